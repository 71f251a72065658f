import errno
import os

import pytest

from bagging._util.atomic import atomic_write


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, error):
    def fail():
        with atomic_write(tmp_path / "f") as file:
            file.write(b"new")
            file.flush()
            assert (tmp_path / "f").read_bytes() == b"old"
            raise error

    (tmp_path / "f").write_bytes(b"old")
    with pytest.raises(type(error)):
        fail()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_links_and_permissions_survive(tmp_path):
    (tmp_path / "f").touch(mode=0o600)
    (tmp_path / "link").symlink_to("f")
    with atomic_write(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "f").read_bytes(), (tmp_path / "f").stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    end = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(tmp_path / "pipe") as file:
        file.write(b"new")
    assert os.read(end, 9) == b"new"
    os.close(end)


def test_an_error_names_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError) as caught, atomic_write(tmp_path / "no" / "f"):
        pass
    assert caught.value.filename == str(tmp_path / "no" / "f")

"""The cache of compiled kernels, and Numba's switches."""

import os
import subprocess
import sys

import numba
import pytest

from bagging._util import kernel_cache
from bagging._util.kernel import kernel
from bagging._util.kernel_cache import sources_of


def double(x):
    return 2 * x


def is_a_hit():
    compiled = kernel(double)
    assert compiled(21) == 42
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def cached(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not is_a_hit()
    [file] = tmp_path.rglob("*.nbc")
    return file


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda b: b[: len(b) // 2], lambda b: b[:500] + bytes(200) + b[700:]],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_file_is_a_miss_and_is_replaced(cached, damage):
    assert is_a_hit()
    cached.write_bytes(damage(cached.read_bytes()))
    assert not is_a_hit()
    assert is_a_hit()


def test_a_file_that_can_be_neither_read_nor_written_is_a_miss(cached):
    cached.unlink()
    cached.mkdir()
    assert not is_a_hit()


def test_a_folder_that_cannot_be_written_is_still_read(cached, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "user_cache_dir", lambda *_: tmp_path / "own")
    for writable in ([], [tmp_path / "own"]):
        monkeypatch.setattr(kernel_cache, "is_writable", writable.__contains__)
        assert is_a_hit()
    (tmp_path / "own").mkdir()
    kernel(double)(1.5)
    assert [len(list(folder.iterdir())) for folder in (cached.parent, tmp_path / "own")] == [1, 1]


def test_the_file_of_another_signature_is_a_miss(cached):
    kernel(double)(1.5)
    [other] = set(cached.parent.glob("*.nbc")) - {cached}
    cached.write_bytes(other.read_bytes())
    assert not is_a_hit()


def test_a_kernel_depends_on_what_it_imports_and_on_nothing_else():
    sources = sources_of("bagging._learners.tree.engine.grow")
    assert {"bagging._learners.tree.engine.vectors", "bagging._util.kernel"} <= sources
    assert all(name.startswith(("bagging._learners.tree.engine.", "bagging._util.")) for name in sources)


def test_numba_switched_off_gets_a_plain_message():
    code = "import bagging; bagging.TreeClassifier().fit([[0.0], [1.0]], [0, 1])"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("ValueError: NUMBA_DISABLE_JIT is set")

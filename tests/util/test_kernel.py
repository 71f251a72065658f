"""The cache of compiled kernels, and Numba's switches."""

import ast
import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numba
import pytest

import bagging
from bagging._util import kernel_cache
from bagging._util.kernel import kernel
from bagging._util.kernel_cache import sources_of

# No kernel can call their functions, since those are not marked for Numba.
PLAIN_PYTHON = "bagging._util.arrays", "bagging._util.atomic", "bagging._util.threads"

TOY = """
from bagging._util.kernel import kernel
from toy.engine.b.factor import FACTOR

@kernel
def scale(x):
    return FACTOR * x

print(scale(21), bool(scale.stats.cache_hits))
"""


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


def imports_of(path):
    """Each of our modules that a file imports from, with the names that it takes."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("bagging") for alias in node.names), path
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, path
            if node.module.startswith("bagging"):
                yield import_module(node.module), [alias.name for alias in node.names]


def test_kernels_take_code_and_constants_only_from_the_files_in_their_checksum():
    source = Path(bagging.__file__).parent
    users = [path for path in source.rglob("*.py") if "_util.kernel import" in path.read_text("utf-8")]
    assert len(users) > 30
    for user in users:
        hashed = set(sources_of(".".join(user.parent.relative_to(source.parent).parts)))
        waiting, seen = {user}, set()
        while waiting:
            seen.add(path := waiting.pop())
            assert path in hashed, f"{user} depends on {path}"
            for module, names in imports_of(path):
                values = [getattr(module, name) for name in names]
                if module.__name__ in PLAIN_PYTHON:
                    assert all(map(inspect.isfunction, values)), f"{path} takes a constant"
                elif module.__name__ != "bagging._util.types":  # Numba ignores annotations
                    origins = [module, *filter(inspect.ismodule, values)]
                    waiting |= {Path(origin.__file__) for origin in origins} - seen
    for name in PLAIN_PYTHON:
        assert not re.search("numba|_util.kernel", inspect.getsource(import_module(name)))


def test_an_edit_anywhere_in_an_engine_is_a_miss_and_one_beside_it_is_not(tmp_path):
    for folder in "toy", "toy/engine", "toy/engine/a", "toy/engine/b":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "__init__.py").touch()
    (tmp_path / "toy/engine/a/scale.py").write_text(TOY)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run_after_writing(name, text):
        (tmp_path / name).write_text(text)
        command = [sys.executable, "-B", "-c", "import toy.engine.a.scale"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert run_after_writing("toy/engine/b/factor.py", "FACTOR = 2") == ["42", "False"]
    assert run_after_writing("toy/other.py", "FACTOR = 2") == ["42", "True"]
    assert run_after_writing("toy/engine/b/factor.py", "FACTOR = 3") == ["63", "False"]


def test_numba_switched_off_gets_a_plain_message():
    code = "import bagging; bagging.TreeClassifier().fit([[0.0], [1.0]], [0, 1])"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("ValueError: NUMBA_DISABLE_JIT is set")

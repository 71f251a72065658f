"""Past a limit, the refusal is quick and takes little memory. A save that fails loses nothing."""

import io
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from rewriting import pack, unpack
from samples import blobs

import bagging
from bagging._state import limits
from bagging._state.migrations import FORMAT

SAVED = Path(__file__).parent / "saved" / f"format-{FORMAT}"
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="sets limits of the process")

# From here on, the process has 200 MB more and 10 s of processor time.
LOAD_UNDER_CAPS = """
import resource, sys, time, bagging
load, pages = bagging.load, int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 200 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 10,) * 2)
for path in sys.argv[1:]:
    try:
        print(type(load(path)).__name__)
    except ValueError as error:
        print(error)
"""

SAVE_PAST_A_SIZE = """
import resource, signal, sys, bagging
model = bagging.load(sys.argv[1])
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
try:
    bagging.save(model, sys.argv[2])
except OSError as error:
    print(error, flush=True)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
bagging.save(model, sys.argv[2])
"""


def claiming(path, keys, number):
    document, entries = unpack(SAVED / "classes.bag")
    node = document["fitted"]
    for key in keys[:-1]:
        node = node[key]
    node[keys[-1]] = number
    return pack(path, document, entries)


def bomb(path):
    pack(path, *unpack(SAVED / "tree.bag"))
    with ZipFile(path, "a", ZIP_DEFLATED) as archive, archive.open("zeros", "w") as entry:
        for _ in range(250):
            entry.write(bytes(2**20))
    return path


def empty_array_of(path, shape):
    document, entries = unpack(SAVED / "tree.bag")
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return pack(path, document, dict.fromkeys(entries, buffer.getvalue()))


@needs_linux
def test_refusals_under_a_cap_on_memory_and_time(tmp_path):
    paths = (tmp_path / f"{k}.bag" for k in range(100))
    tree, entries = unpack(SAVED / "tree.bag")
    cases = {SAVED / "tree.bag": "TreeClassifier", bomb(next(paths)): "would unpack to 262,1"}
    counts = {"rows": ("draws", "rows"), "columns": ("members", "columns", "count"),
              "members": ("members", "count"), "classes or targets": ("outputs", "count")}  # fmt: skip
    for what, keys in counts.items():
        cases[claiming(next(paths), keys, limits.LIMITS[what] + 1)] = f"{what}, and the limit"
        cases[claiming(next(paths), keys, limits.LIMITS[what])] = "damaged"
    cases[empty_array_of(next(paths), (2**40,))] = "size that it states"
    cases[pack(next(paths), b"[" * 10**6, {})] = "damaged"
    cases[pack(next(paths), tree, entries, ZIP_BZIP2)] = "unknown method"
    done = subprocess.run([sys.executable, "-c", LOAD_UNDER_CAPS, *cases], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for line, words in zip(done.stdout.splitlines(), cases.values(), strict=True):
        assert words in line


@pytest.mark.parametrize("what", limits.LIMITS)
def test_save_and_load_have_the_same_limits(what, tmp_path, monkeypatch):
    model, path = bagging.load(SAVED / "classes.bag"), tmp_path / "m.bag"
    path.write_text("old")
    monkeypatch.setitem(limits.LIMITS, what, 2)
    with pytest.raises(ValueError, match=f"{what}, and the limit"):
        bagging.load(SAVED / "classes.bag")
    with pytest.raises(ValueError, match=f"{what}, and the limit"):
        bagging.save(model, path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_bag_too_large_to_save_is_refused_before_it_is_fitted():
    with pytest.raises(ValueError, match=f"'n_estimators'.* from 1 to {limits.LIMITS['members']:,}"):
        bagging.BaggingClassifier(n_estimators=limits.LIMITS["members"] + 1).fit(*blobs(20))


def test_the_docs_state_the_limits():
    page = (Path(__file__).parents[2] / "docs" / "shipping.md").read_text()
    for what, most in limits.LIMITS.items():
        assert f"| {what[0].upper()}{what[1:]} | {most:,}" in page


def test_a_model_that_packs_too_well_still_loads(tmp_path):
    model = bagging.TreeClassifier().fit(*blobs(20))
    model.zeros_ = [np.zeros(2**20)] * 5
    bagging.save(model, tmp_path / "m.bag")
    assert np.array_equal(bagging.load(tmp_path / "m.bag").zeros_, model.zeros_)


@needs_linux
def test_a_full_disk_and_a_kill_leave_the_old_file(tmp_path):
    (path := tmp_path / "m.bag").write_text("old")
    line = [sys.executable, "-c", SAVE_PAST_A_SIZE, SAVED / "numbers.bag", path]
    done = subprocess.run(line, capture_output=True, text=True)
    assert f"File too large: {str(path)!r}" in done.stdout
    assert done.returncode < 0
    assert path.read_text() == "old"

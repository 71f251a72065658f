"""Threads, processes, signals and odd arrays change no result."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import blobs, hills
from sklearn.model_selection import GridSearchCV

from bagging import BaggingClassifier, BaggingRegressor

X, Y = hills(3000)


def predictions(X=X, y=Y):
    return BaggingRegressor(n_estimators=20, n_jobs=2, random_state=0).fit(X, y).predict(X)


def test_many_threads_use_one_model():
    model, twin = (BaggingRegressor(random_state=0).fit(X[:500], Y[:500]) for _ in range(2))
    calls = [(name, X[:rows]) for rows in (1, 9, 3000) for name in ("predict", "predict_interval")] * 6
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda call: getattr(model, call[0])(call[1]), calls))
    assert all(
        np.array_equal(a, getattr(twin, name)(rows)) for a, (name, rows) in zip(results, calls, strict=True)
    )


def test_no_kernel_touches_freed_memory():
    """glibc is told to unmap every freed block of a kilobyte or more, so that a touch would crash."""
    script = (
        "import bagging.datasets; X, y = bagging.datasets.make_waveform(500, random_state=0);"
        "model = bagging.BaggingClassifier(n_estimators=10, random_state=0).fit(X, y);"
        "model.predict(X[:1]); bagging.out_of_bag(model, X, y).importance(); print(model.score(X, y) > 0.95)"
    )
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "1024", "MALLOC_TOP_PAD_": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"True\n"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fit_in_a_forked_process():
    expected = predictions()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(predictions).get(timeout=120), expected)


def test_a_search_in_two_processes():
    model, grid = BaggingClassifier(n_estimators=10, random_state=0), {"max_samples": [0.5, 1.0]}
    one, two = (GridSearchCV(model, grid, cv=2, n_jobs=n).fit(*blobs(300)).cv_results_ for n in (1, 2))
    assert np.array_equal(one["mean_test_score"], two["mean_test_score"])


def test_several_processes_compile_into_one_cache(tmp_path):
    script = (
        "import bagging; print(bagging.ForwardSelection(1).fit([[0], [1], [2]], [1, 3, 5]).coef_.round(9))"
    )

    def run(_=None):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)

    with ThreadPoolExecutor(2) as pool:
        first = list(pool.map(run, range(2)))
    later = run()
    assert [done.stdout for done in [*first, later]] == ["[2.]\n"] * 3
    assert any("Compiling" in done.stderr for done in first)
    assert not later.stderr


def test_ctrl_c_ends_a_fit_and_leaves_no_model():
    expected, model = predictions(), BaggingRegressor(n_estimators=10**6)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    signal.signal(signal.SIGINT, before)
    assert not hasattr(model, "estimators_")
    assert np.array_equal(predictions(), expected)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda array: np.repeat(array, 2, axis=0)[::2],
        lambda array: array[::-1].copy()[::-1],
        lambda array: np.frombuffer(array.tobytes()).reshape(array.shape),
        lambda array: array.astype(">f8"),
        unaligned,
    ],
    ids=["by column", "strided", "backwards", "read-only", "big-endian", "unaligned"],
)
def test_the_layout_of_arrays_changes_nothing(layout):
    assert np.array_equal(predictions(layout(X), layout(Y)), predictions())


def test_ten_thousand_columns_and_a_thousand_classes():
    wide, y = blobs(60, classes=2, columns=10_000)
    assert BaggingClassifier(n_estimators=15, random_state=0).fit(wide, y).oob_score_ > 0.85
    labels = np.arange(3000) // 3
    model = BaggingClassifier(n_estimators=1, bootstrap=False).fit(labels[:, None], labels)
    assert np.array_equal(model.predict(labels[:, None]), labels)

import threading
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import ThreadpoolController

from bagging._util import blas
from bagging._util.blas import one_blas_thread

LIBRARIES = ThreadpoolController().select(user_api="blas")


def counts():
    return {own["num_threads"] for own in LIBRARIES.info()}


def count_inside():
    with one_blas_thread():
        return counts()


def test_a_thread_lowers_a_limit_that_another_has_set():
    with LIBRARIES.limit(limits=2), ThreadPoolExecutor(1) as pool:
        assert pool.submit(count_inside).result() == {1}
        assert counts() == {2}
        with LIBRARIES.limit(limits=1):  # the pool's thread lives on, and does not keep control
            assert counts() == {1}


def test_the_limit_comes_back_when_the_first_thread_in_is_not_the_last_out():
    has_entered = threading.Event()
    may_leave = threading.Event()

    def stay():
        with one_blas_thread():
            has_entered.set()
            may_leave.wait(10)
            return counts()

    with LIBRARIES.limit(limits=2), ThreadPoolExecutor(1) as pool:
        with one_blas_thread():
            later = pool.submit(stay)
            has_entered.wait(10)
        may_leave.set()
        assert later.result() == {1}
        assert counts() == {2}


class CountByThread(threading.local):
    count = 4

    def get_num_threads(self):
        return self.count

    def set_num_threads(self, count):
        self.count = count


def test_a_count_for_each_thread_is_lowered_and_restored_in_each(monkeypatch):
    library = CountByThread()
    monkeypatch.setattr(blas, "_libraries", lambda: ([], [library]))

    def inside_and_after():
        with one_blas_thread():
            inside = library.count
        return inside, library.count

    with one_blas_thread(), ThreadPoolExecutor(1) as pool:
        assert pool.submit(inside_and_after).result() == (1, 4)
    assert library.count == 4

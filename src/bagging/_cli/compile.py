"""`bagging compile`."""

from bagging._cli.output import say

_MAX_PROCESSES = 8  # each takes about 400 MB


def compile_kernels() -> None:
    """Compile every kernel now, so that no later run waits."""
    from joblib import Parallel, delayed

    from bagging._cli.warm_up import learners_to_warm_up, warm_up
    from bagging._util.kernel_cache import cache_folders, is_writable
    from bagging._util.progress import progress_if_slow
    from bagging._util.threads import thread_count

    if not is_writable(folder := cache_folders()[-1]):
        raise ValueError(
            "No folder for compiled kernels can be written. Set NUMBA_CACHE_DIR to one that can."
        )
    jobs = learners_to_warm_up()
    parallel = Parallel(
        min(thread_count(None), _MAX_PROCESSES), return_as="generator_unordered", batch_size=1
    )
    with progress_if_slow(len(jobs), "Compiling") as advance:
        for _ in parallel(map(delayed(warm_up), jobs)):
            advance(1)
    say(f"The kernels are compiled, in {folder}.")

"""What our compiler changes in Numba's, and that it fails loudly if one of its hooks is gone."""

import gc
import runpy
import tracemalloc
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core import caching, codegen, compiler_machinery, lowering, typed_passes
from numba.core.compiler import CompileResult, DefaultPassBuilder
from numba.core.errors import TypingError
from numba.extending import register_jitable

from bagging._learners.tree.engine.simd.packing import Packed
from bagging._util import compiler, kernel_cache
from bagging._util.kernel import inline, kernel, step


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


class Extra(NamedTuple):
    amount: int


class Options(NamedTuple):
    extra: Extra | None
    is_doubled: bool = False


def apply_options(options, x):
    if options.extra is not None:
        x += options.extra.amount
    if options.is_doubled:
        x = options.extra.amount * 2
    return x


def kernel_that_calls(mark, function):
    """Numba remembers how a function was marked, so this marks a copy."""
    marked = mark(type(function)(function.__code__, globals()))
    return kernel(lambda first, second: marked(first, second))


@pytest.mark.parametrize("mark", [step, inline])
def test_a_step_drops_the_branches_that_its_types_rule_out(mark):
    run = kernel_that_calls(mark, apply_options)
    assert run(Packed(Options(None)), 1) == 1
    assert run(Packed(Options(Extra(5))), 1) == 6
    assert run(Packed(Options(Extra(5), is_doubled=True)), 1) == 10


def test_numba_alone_cannot_compile_such_a_step():
    with pytest.raises(TypingError, match="amount"):
        kernel_that_calls(register_jitable, apply_options)(Packed(Options(None)), 1)


def sum_of_multiples(values, factor):
    scratch = np.empty(len(values))
    total = 0.0
    for k in range(len(values)):
        scratch[k] = factor * values[k]
        total += scratch[k]
    return total


def test_a_step_gives_pythons_result_for_each_type_and_frees_its_arrays():
    run = kernel_that_calls(step, sum_of_multiples)
    for values in np.arange(5), np.linspace(0, 1, 7):
        assert run(values, 3) == sum_of_multiples(values, 3)
    tracemalloc.start()
    run(np.ones(10**5), 3)
    kept, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 10**5 < 16 * 10**5 <= most


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (compiler._StepLibrary, "_optimize_final_module"),
        (compiler._StepLibrary, "_finalize_final_module"),
        (compiler._StepLibrary, "get_pointer_to_function"),
        (compiler._Lower, "delvar"),
        (compiler._Lower, "pre_lower"),
        (compiler._RememberedCalls, "resolve_function_type"),
        (compiler.KernelCompiler, "compile_extra"),
    ],
)
def test_numba_calls_each_override(owner, name, monkeypatch):
    original = getattr(owner, name)
    calls = []
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or original(*args))
    assert kernel_that_calls(step, lambda a, b: a + b)(1, 2) == 3
    assert calls


def test_garbage_is_collected_again_after_an_error():
    with pytest.raises(TypingError):
        kernel(lambda x: x.nothing)(1)
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("module", "owner", "name"),
    [
        (compiler, codegen.JITCodeLibrary, "_optimize_final_module"),
        (compiler, lowering.Lower, "pre_lower"),
        (compiler, typed_passes.NativeLowering, "lowering_class"),
        (kernel_cache, CompileResult, "_rebuild"),
        (kernel_cache, CompileResult, "_reduce"),
        (kernel_cache, caching.NullCache, "load_overload"),
    ],
)
def test_a_method_that_is_gone_stops_the_import(module, owner, name, monkeypatch):
    for base in owner.__mro__:
        if name in vars(base):
            monkeypatch.delattr(base, name)
    monkeypatch.setattr(compiler_machinery, "register_pass", lambda **_: lambda same: same)  # only once
    with pytest.raises(RuntimeError, match=f"cannot use Numba .* lacks {name}"):
        runpy.run_path(module.__file__)


@pytest.mark.parametrize("name", ["with_lifting", "dead_branch_prune", "native_lowering"])
def test_a_pass_that_is_gone_stops_the_compiler(name, monkeypatch):
    define = DefaultPassBuilder.define_nopython_pipeline

    def without_it(state):
        manager = define(state)
        manager.passes = [each for each in manager.passes if each[0].name() != name]
        return manager

    monkeypatch.setattr(DefaultPassBuilder, "define_nopython_pipeline", without_it)
    with pytest.raises(RuntimeError, match=f"pipeline lacks {name}"):
        numba.njit(lambda: 1, pipeline_class=compiler.StepCompiler)()


def test_a_dispatcher_without_a_cache_is_refused(monkeypatch):
    monkeypatch.setattr(numba, "njit", lambda function, **_: function)
    with pytest.raises(RuntimeError, match="dispatcher lacks _cache"):
        kernel(lambda: 1)

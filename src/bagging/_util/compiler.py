"""Numba's compiler, changed in two ways.

It decides the tests that a step's argument types settle, such as `work.cells is not None`. The tree engine
needs that to compile at all, because the branch that is dropped reads fields of None. And it skips work that
gains nothing in our kernels, which shortens the first run.

Both use parts of Numba that are not public. So `pyproject.toml` bounds its version, and each hook is checked:
an override of a method that was renamed would otherwise never be called, and nothing would say so.
"""

import gc
import operator
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, ClassVar

import numba
from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.core.untyped_passes import DeadBranchPrune

# Steps have no closures, comprehensions, array expressions or `with`, and each pass takes its time.
_UNUSED_PASSES = {"with_lifting", "inline_closure_likes", "nopython_rewrites", "inline_overloads"}


def require_hooks(place: str, present: Iterable[str], needed: Iterable[str]) -> None:
    """Raise an error unless this place in Numba still has all the names that we use."""
    missing = sorted(set(needed) - set(present))
    if missing:
        raise RuntimeError(
            f"bagging cannot use Numba {numba.__version__}, whose {place} lacks {', '.join(missing)}. "
            "Install bagging again with its dependencies, which brings a version that it can use."
        )


def _overrides(subclass: Any) -> Any:
    """Check that everything a class defines replaces something of its base class."""
    base = subclass.__base__
    own = [name for name in vars(subclass) if not name.startswith("__")]
    require_hooks(base.__name__, dir(base), own)
    return subclass


@register_pass(mutates_CFG=False, analysis_only=False)
class _DecideByTypes(FunctionPass):
    """Puts constants in the place of what the arguments' types decide. Numba then drops the dead branches."""

    _name = "bagging_decide_by_types"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = build_definitions(code.blocks)
        for block in code.blocks.values():
            for line in block.find_insts(ir.Assign):
                if isinstance(line.value, ir.Expr) and (known := _decide(state, line.value)) is not None:
                    line.value = ir.Const(known, line.loc)
        code._definitions = build_definitions(code.blocks)
        return True


def _decide(state: Any, expression: Any) -> bool | None:
    """The value of a test for None, or of a field that is a constant."""
    if expression.op == "binop" and expression.fn in (operator.is_, operator.is_not):
        left, right = _type_of(state, expression.lhs), _type_of(state, expression.rhs)
        if left is not None and right == types.none:
            return (left == types.none) == (expression.fn is operator.is_)
    return getattr(_type_of(state, expression), "literal_value", None)


def _type_of(state: Any, source: Any) -> Any:
    """None unless the arguments' types fix it."""
    if isinstance(source, ir.Var):
        source = guard(get_definition, state.func_ir, source)
    if isinstance(source, ir.Arg):
        return state.args[source.index]
    if isinstance(source, ir.Const) and source.value is None:
        return types.none
    if isinstance(source, ir.Expr) and source.op == "getattr":
        return getattr(_type_of(state, source.value), "field_types", {}).get(source.attr)
    return None


@_overrides
class _StepLibrary(JITCodeLibrary):
    """A step is only linked into kernels. Numba would optimise it alone, and again with each caller."""

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


@_overrides
class _Lower(Lower):
    def delvar(self, name: str) -> None:
        """Only what has a reference count needs code at the end of its life."""
        if self.context.data_model_manager[self.typeof(name)].contains_nrt_meminfo():
            super().delvar(name)

    def pre_lower(self) -> None:
        """Unrolling doubles the time to compile, and gains nothing in loops that are vectors already."""
        super().pre_lower()
        self.function.attributes.add("optsize")


@register_pass(mutates_CFG=True, analysis_only=False)
@_overrides
class _Lowering(NativeLowering):
    _name = "bagging_lowering"
    lowering_class = _Lower

    def run_pass(self, state: Any) -> bool:
        state.library = _StepLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().run_pass(state)


class _RememberedCalls:
    """Numba's typing context. That tries every known form of a function, at each call and in each round."""

    signatures: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self.context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        key = function, tuple(args), tuple(dict(keywords).items())
        if key not in self.signatures:
            self.signatures[key] = self.context.resolve_function_type(function, args, keywords)
        return self.signatures[key]


@_overrides
class KernelCompiler(Compiler):
    """Compiles a function that Python calls."""

    def __init__(self, typing_context: Any, *others: Any) -> None:
        super().__init__(_RememberedCalls(typing_context), *others)

    def compile_extra(self, function: Any) -> Any:
        """Looking for garbage among the compiler's many small objects would take a tenth of its time."""
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


@_overrides
class StepCompiler(KernelCompiler):
    """Compiles a function that only kernels call."""

    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        changed = {*_UNUSED_PASSES, DeadBranchPrune.name(), NativeLowering.name()}
        require_hooks("pipeline", (kind.name() for kind, _ in manager.passes), changed)
        passes = []
        for kind, text in manager.passes:
            if kind.name() in _UNUSED_PASSES:
                continue
            if kind is DeadBranchPrune:
                passes.append((_DecideByTypes, "decide tests by types"))
            passes.append((_Lowering if kind is NativeLowering else kind, text))
        manager.passes = passes
        manager.finalize()
        return [manager]

"""Numba's compiler, with two changes that shorten the first run.

It uses parts of Numba that are not public, so `pyproject.toml` bounds its version.
"""

import operator
from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.core.untyped_passes import DeadBranchPrune


@register_pass(mutates_CFG=False, analysis_only=False)
class _DecideByTypes(FunctionPass):
    """Decides whether an argument, or a field of one, is None. Numba then drops the other branch."""

    _name = "bagging_decide_by_types"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = build_definitions(code.blocks)
        for block in code.blocks.values():
            for line in block.find_insts(ir.Assign):
                test = line.value
                if (
                    isinstance(test, ir.Expr)
                    and test.op == "binop"
                    and test.fn in (operator.is_, operator.is_not)
                ):
                    left, right = _type_of(state, test.lhs), _type_of(state, test.rhs)
                    if left is not None and right == types.none:
                        line.value = ir.Const((left == types.none) == (test.fn is operator.is_), line.loc)
        code._definitions = build_definitions(code.blocks)
        return True


def _type_of(state: Any, variable: Any) -> Any:
    """None unless the arguments' types fix it."""
    source = guard(get_definition, state.func_ir, variable)
    if isinstance(source, ir.Arg):
        return state.args[source.index]
    if isinstance(source, ir.Const) and source.value is None:
        return types.none
    if isinstance(source, ir.Expr) and source.op == "getattr":
        owner = _type_of(state, source.value)
        if isinstance(owner, types.BaseNamedTuple):
            return owner[owner.fields.index(source.attr)]
    return None


class _Lower(Lower):
    """Unrolling doubles the time to compile, and gains nothing in loops that are vectors already."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "bagging_lowering"
    lowering_class = _Lower


class StepCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager, passes = DefaultPassBuilder.define_nopython_pipeline(self.state), []
        for kind, text in manager.passes:
            if kind is DeadBranchPrune:
                passes.append((_DecideByTypes, "decide tests by types"))
            passes.append((_Lowering if kind is NativeLowering else kind, text))
        manager.passes = passes
        manager.finalize()
        return [manager]

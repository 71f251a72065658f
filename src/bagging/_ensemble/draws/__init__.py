"""Which rows and columns each member gets."""

from bagging._ensemble.draws.plan import DrawPlan
from bagging._ensemble.draws.streamed import closing_time, drawn_rows

__all__ = ["DrawPlan", "closing_time", "drawn_rows"]

"""Which rows and columns each member gets."""

from bagging._ensemble.draws.plan import DrawPlan
from bagging._ensemble.draws.streamed import cutoff_key, drawn_rows

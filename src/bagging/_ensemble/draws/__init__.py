"""Which rows and columns each member gets."""

from bagging._ensemble.draws.plan import RECORD, DrawPlan, NoRowsError
from bagging._ensemble.draws.streamed import cutoff_key, drawn_rows

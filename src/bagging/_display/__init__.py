"""How results show themselves: as small tables, and as plots."""

from bagging._display.plots import BLUE, GREY, as_percent, axes, bars
from bagging._display.sheets import Sheet, Shown, ShownArray, figure, loss_name

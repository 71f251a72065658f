"""How results show themselves: as small tables, and as plots."""

from bagging._display.plots import BLUE, GREY, as_percent, axes, bars, legend, name_axis, name_rows, remark
from bagging._display.sheets import Sheet, Shown, figure

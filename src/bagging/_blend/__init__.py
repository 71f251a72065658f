"""The automatic bag: bags of unlike learners, weighted and calibrated by their out-of-bag predictions."""

from bagging._blend.blend import Blend, searched_columns
from bagging._blend.candidates import check_auto_arguments
from bagging._blend.race import Race
from bagging._blend.storage import read_blend, write_blend

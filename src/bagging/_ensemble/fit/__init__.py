"""From a model's arguments and prepared data to a new `Bag`."""

from bagging._ensemble.fit.arguments import MAX_DRAWS, check_arguments, is_instance_with, read_seed
from bagging._ensemble.fit.compatibility import differences
from bagging._ensemble.fit.forest import ForestFit
from bagging._ensemble.fit.local import Fit, summary_of
from bagging._ensemble.fit.record import class_chances, record_of_rows
from bagging._ensemble.fit.runners import Batch, Job, cut
from bagging._ensemble.fit.settings import Settings
from bagging._ensemble.fit.sizing import TOLERANCE
from bagging._ensemble.fit.together import Order, grow_together

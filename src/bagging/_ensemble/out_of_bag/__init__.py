"""What the members predict for the rows that they did not see."""

from bagging._ensemble.out_of_bag.accumulator import Accumulator, CalibrationSample, masks_at_once
from bagging._ensemble.out_of_bag.evaluation import Evaluation, train_accuracy
from bagging._ensemble.out_of_bag.moments import MAX_AUTO_MEMBERS, Moments
from bagging._ensemble.out_of_bag.never import NeverOutOfBag, find_never_out_of_bag

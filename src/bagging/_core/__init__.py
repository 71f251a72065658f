"""The ideas that all other packages share: the task, its losses and the vote."""

from bagging._core.averages import average, effective_size, squared, standard_error
from bagging._core.folds import Folds
from bagging._core.losses import Loss, losses_for
from bagging._core.resampling import FIXED_SEED, assign_folds, draw_counts, independent_units, random_indices
from bagging._core.samplers import SamplerTraits, traits_of
from bagging._core.summaries import ErrorSummary
from bagging._core.survival import MAX_STAGES, Survival, Timeline, kaplan_meier
from bagging._core.tags import is_pairwise, tags_of
from bagging._core.target import Target
from bagging._core.task import Classification, MultiClassification, Regression, Task
from bagging._core.threshold import Threshold, choose_classes, class_position
from bagging._core.voting import vote, vote_weights

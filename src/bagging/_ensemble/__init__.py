"""A bag: its draws, its fit, its vote and its out-of-bag results."""

from bagging._ensemble.arguments import (
    MAX_DRAWS,
    VOTINGS,
    check_arguments,
    plan_draws,
    read_groups,
    read_seed,
)
from bagging._ensemble.bag import Bag, count_threads, read_bag_target
from bagging._ensemble.coefficients import linear_terms
from bagging._ensemble.draws import DrawPlan, closing_time, drawn_rows
from bagging._ensemble.fit import (
    TOLERANCE,
    Advance,
    Batch,
    Fit,
    Job,
    LearningSet,
    Setup,
    cut,
    differences,
    progress_bar,
)
from bagging._ensemble.out_of_bag import (
    MAX_AUTO_MEMBERS,
    Excerpt,
    Judge,
    Moments,
    Tally,
    errors_of,
    masks_at_once,
    says,
    train_accuracy,
)
from bagging._ensemble.predictions import class_sets, intervals, standard_errors
from bagging._ensemble.uncertainty import Reads, Spread, fit_spread

__all__ = [
    "MAX_AUTO_MEMBERS",
    "MAX_DRAWS",
    "TOLERANCE",
    "VOTINGS",
    "Advance",
    "Bag",
    "Batch",
    "DrawPlan",
    "Excerpt",
    "Fit",
    "Job",
    "Judge",
    "LearningSet",
    "Moments",
    "Reads",
    "Setup",
    "Spread",
    "Tally",
    "check_arguments",
    "class_sets",
    "closing_time",
    "count_threads",
    "cut",
    "differences",
    "drawn_rows",
    "errors_of",
    "fit_spread",
    "intervals",
    "linear_terms",
    "masks_at_once",
    "plan_draws",
    "progress_bar",
    "read_bag_target",
    "read_groups",
    "read_seed",
    "says",
    "standard_errors",
    "train_accuracy",
]

"""A bag: its draws, its fit, its vote and its out-of-bag results."""

from bagging._ensemble.bag import Bag
from bagging._ensemble.digest import Digest, write_digest
from bagging._ensemble.draws import DrawPlan, cutoff_key, drawn_rows
from bagging._ensemble.ensemble import PARTS, Ensemble
from bagging._ensemble.fit import (
    TOLERANCE,
    Batch,
    Fit,
    ForestFit,
    Job,
    Order,
    Settings,
    check_arguments,
    cut,
    grow_together,
    is_instance_with,
    read_seed,
    summary_of,
)
from bagging._ensemble.merging import merge_bags
from bagging._ensemble.out_of_bag import (
    MAX_AUTO_MEMBERS,
    Accumulator,
    CalibrationSample,
    Evaluation,
    Moments,
    masks_at_once,
    train_accuracy,
)
from bagging._ensemble.predictions import class_sets, intervals, standard_errors, target_quantiles
from bagging._ensemble.restoring import with_draws
from bagging._ensemble.storage import (
    read_accumulator,
    read_bag,
    read_uncertainty,
    write_accumulator,
    write_bag,
)
from bagging._ensemble.transform import TargetTransform, limits_of, read_limits
from bagging._ensemble.uncertainty import (
    ConformalScores,
    ResidualScale,
    fit_residual_scale,
    readable_data,
    write_scale,
)
from bagging._ensemble.watch import unwatched

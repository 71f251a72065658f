"""What the members of a bag say about its error, its inputs and its rows."""

from bagging._analysis.backtest import backtest, fit_here, run_backtest
from bagging._analysis.baselines import TRIED_MEMBERS, Baselines, compare_errors, compare_losses, loss_of
from bagging._analysis.changes import drift
from bagging._analysis.dates import date_warning
from bagging._analysis.diagnosis import FOLDS, Diagnosis, diagnose
from bagging._analysis.distillation import distill
from bagging._analysis.explaining import (
    Explainer,
    PartialDependence,
    cell_text,
    dependence_over,
    explain,
    join_explanations,
    needs_background,
    partial_dependence,
    signed,
    summarised,
)
from bagging._analysis.flagging import Flagging, flagging_of, judged_rows
from bagging._analysis.out_of_bag import out_of_bag
from bagging._analysis.out_of_bag_data import OPTIMISTIC, OutOfBagData, bag_of
from bagging._analysis.periods import read_times, time_text
from bagging._analysis.results import Importance
from bagging._analysis.thresholds import Thresholds
from bagging._analysis.trials import LEVEL, Backtest, Trial

"""Times to an event, some of which are censored."""

from bagging._core.survival.task import Survival
from bagging._core.survival.timeline import MAX_STAGES, Timeline, kaplan_meier

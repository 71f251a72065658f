"""Any other library's estimator, as a learner."""

from bagging._learners.adapter.learner import Adapter

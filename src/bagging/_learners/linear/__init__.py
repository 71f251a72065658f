"""Ridge and logistic regression, with a curve for each column if asked."""

from bagging._learners.linear.estimators import LinearClassifier, LinearRegressor
from bagging._learners.linear.learner import LinearLearner

"""Why a model predicts what it does: Shapley values and partial dependence."""

from bagging._analysis.explaining.dependence import PartialDependence, dependence_over, partial_dependence
from bagging._analysis.explaining.explainer import Explainer, explain, needs_background
from bagging._analysis.explaining.explanation import join_explanations
from bagging._analysis.explaining.pictures import signed
from bagging._analysis.explaining.predictor import summarised
from bagging._analysis.explaining.wording import cell_text, find_column

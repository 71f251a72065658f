"""What the members of a bag say about its error, its inputs and its rows."""

from bagging._analysis.diagnosis import diagnose
from bagging._analysis.distillation import distill
from bagging._analysis.unseen import OutOfBag, out_of_bag

__all__ = ["OutOfBag", "diagnose", "distill", "out_of_bag"]

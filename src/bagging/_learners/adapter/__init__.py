"""Any other library's estimator, as a learner."""

from bagging._learners.adapter.learner import Adapter, is_pairwise, tags_of
from bagging._learners.adapter.members import AdaptedMembers, Member, Query, in_threads

__all__ = ["AdaptedMembers", "Adapter", "Member", "Query", "in_threads", "is_pairwise", "tags_of"]

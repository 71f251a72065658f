"""What an estimator's scikit-learn tags say of it."""

from typing import Any

from sklearn.utils import Tags, get_tags


def tags_of(estimator: Any) -> Tags | None:
    """A plain object has no tags."""
    try:
        return get_tags(estimator)
    except AttributeError:
        return None


def is_pairwise(estimator: Any) -> bool:
    """Whether X is a precomputed kernel or distance matrix, whose columns are the learning rows."""
    tags = tags_of(estimator)
    return tags is not None and tags.input_tags.pairwise

"""What is to be learned."""

from dataclasses import dataclass

from bagging._util.types import Array


@dataclass(frozen=True)
class Target:
    """What is to be learned."""

    values: Array  # (rows,) int32 positions in `classes`, or (rows, targets) float64
    classes: Array | None  # sorted labels; None for regression
    flat: bool = True  # y had one dimension, so predictions have one too

    @property
    def n_outputs(self) -> int:
        return self.values.shape[1] if self.classes is None else len(self.classes)

    @property
    def original(self) -> Array:
        """The labels or numbers as the user gave them."""
        if self.classes is not None:
            return self.classes[self.values]
        return self.values[:, 0] if self.flat else self.values

"""`--threshold` and `--positive`: another rule than the likeliest class."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from bagging._util.words import listing

if TYPE_CHECKING:
    from bagging._util.types import Floats, Ints


@dataclass(frozen=True)
class Decision:
    """Which class to predict."""

    threshold: Annotated[
        float | None,
        Option(metavar="P", help="Predict the class of --positive wherever its probability reaches this."),
    ] = None
    positive: Annotated[str | None, Option(metavar="LABEL", help="The class that --threshold is for.")] = None

    def check(self, model: Any) -> None:
        """Before any row is read."""
        if not hasattr(model, method := "predict_proba" if hasattr(model, "classes_") else "predict"):
            raise ValueError(
                f"This {type(model).__name__} has no {method}. Use it from Python, with bagging.load."
            )
        if isinstance(getattr(model, "classes_", None), list):
            raise ValueError(
                "This model has several targets of classes. Use it from Python, with bagging.load."
            )
        if self.threshold is None and self.positive is None:
            return
        if not hasattr(model, "classes_"):
            raise ValueError("--threshold and --positive are for classes, and this model has none.")
        if self.threshold is None:
            raise ValueError(
                "--positive names the class for a threshold. Pass one too, as in --threshold 0.2."
            )
        if not 0 <= self.threshold <= 1:
            raise ValueError(
                f"--threshold is a probability from 0 to 1, such as 0.2, not {self.threshold:g}."
            )
        self._position(model)

    def choose(self, model: Any, X: Any, probabilities: "Floats") -> "Ints":
        """The position of each row's class. Below the threshold, it is the likeliest of the others."""
        from bagging._state import is_public

        if self.threshold is None and is_public(type(model)):
            return probabilities.argmax(axis=1)
        if self.threshold is None:  # scikit-learn's object may have a threshold of its own
            return (model.predict(X)[:, None] == model.classes_).argmax(axis=1)
        ranks, k = probabilities.copy(), self._position(model)
        ranks[:, k] = 3 * (probabilities[:, k] >= self.threshold) - 1
        return ranks.argmax(axis=1)

    def _position(self, model: Any) -> int:
        classes = model.classes_.tolist()
        if self.positive is not None:
            return positive_position(self.positive, classes)
        if [str(label).lower() for label in classes] not in (["0", "1"], ["0.0", "1.0"], ["false", "true"]):
            raise ValueError(
                f"--threshold needs --positive, to name its class: one of {listing(classes, 10)}."
            )
        return 1


def positive_position(label: str, classes: list[Any]) -> int:
    """The class that --positive names: exactly or, failing that, as a number or ignoring case."""
    from bagging._tables import label_key

    for key in (str, label_key):
        if len(found := [k for k, own in enumerate(classes) if key(str(own)) == key(label)]) == 1:
            return found[0]
    raise ValueError(f"--positive: {label!r} is not among the classes {listing(classes, 10)}.")

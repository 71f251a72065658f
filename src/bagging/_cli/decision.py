"""`--threshold` and `--positive`: another rule than the likeliest class."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from bagging._util.words import listing

if TYPE_CHECKING:
    from bagging._core import Threshold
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
        from bagging._core import choose_classes
        from bagging._state import is_public

        if self.threshold is not None or is_public(type(model)):
            return choose_classes(probabilities, self.rule(model))
        return (model.predict(X)[:, None] == model.classes_).argmax(axis=1)  # by any threshold of its own

    def rule(self, model: Any) -> "Threshold | None":
        """Give the threshold that decides: this one, or else the model's."""
        from bagging._core import Threshold

        if self.threshold is None:
            return saved_threshold(model)
        return Threshold(self.threshold, self._position(model))

    def _position(self, model: Any) -> int:
        saved = saved_threshold(model)
        if saved and self.positive is None:
            return saved.positive
        return positive_position(self.positive, model.classes_.tolist(), "--threshold")


def saved_threshold(model: Any) -> "Threshold | None":
    """Give the threshold that one of the package's own models holds, if any."""
    return model._fitted().threshold if hasattr(model, "threshold_") else None


def positive_position(label: str | None, classes: list[Any], flag: str = "") -> int:
    """Find the class that --positive names: exactly or, failing that, as a number or ignoring case.

    Of 0 and 1, or false and true, it need not be named. `flag` is the one that needs it.
    """
    from bagging._tables import label_key

    if label is None:
        if [str(own).lower() for own in classes] in (["0", "1"], ["0.0", "1.0"], ["false", "true"]):
            return 1
        raise ValueError(f"{flag} needs --positive, to name its class: one of {listing(classes, 10)}.")
    for key in (str, label_key):
        if len(found := [k for k, own in enumerate(classes) if key(str(own)) == key(label)]) == 1:
            return found[0]
    raise ValueError(f"--positive: {label!r} is not among the classes {listing(classes, 10)}.")

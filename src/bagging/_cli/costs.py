"""`fit --costs`: the threshold of least cost, and what the model's answers then come to."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from bagging._cli.decision import positive_position
from bagging._cli.output import figure, note, say, say_table
from bagging._util.words import for_shell, quoted

if TYPE_CHECKING:
    from bagging._analysis import Flagging


@dataclass(frozen=True)
class CostOptions:
    """What a false alarm and a miss cost."""

    costs: Annotated[
        str | None,
        Option(
            metavar="A:B",
            help="Save the threshold of least cost, where a false alarm costs A and a miss B, as in 1:9.",
        ),
    ] = None
    positive: Annotated[str | None, Option(metavar="LABEL", help="The class that --costs is for.")] = None

    def check(self) -> None:
        """Before any row is read."""
        if self.costs is not None:
            self._amounts()
        elif self.positive is not None:
            raise ValueError("--positive names the class for --costs. Pass those too, as in --costs 1:9.")

    def label(self, classes: Any) -> Any:
        """Find the class to flag in an array of them."""
        if classes is None:
            raise ValueError("--costs is for classes, and this target has none.")
        return classes[positive_position(self.positive, classes.tolist(), "--costs")]

    def set_threshold(self, model: Any) -> None:
        """Give the model the threshold that costs least on its own out-of-bag rows."""
        from bagging._analysis import Thresholds, judged_rows

        bag = model._fitted()
        label = self.label(getattr(model, "classes_", None))
        if not bag.is_judged:
            raise ValueError("--costs chooses by out-of-bag rows, and too many rows were never left out.")
        cuts = Thresholds.of(*judged_rows(bag), label, "out-of-bag")
        alarm, miss = self._amounts()
        threshold = cuts.best(alarm, miss)
        if math.isinf(threshold):
            note("Warning: At these costs, it is cheapest to flag none of the out-of-bag rows.")
            # A true probability pays from the first of these on.
            threshold = max(alarm / (alarm + miss), math.nextafter(cuts.threshold[-1], 1))
        model.set_threshold(threshold, label)

    def _amounts(self) -> tuple[float, float]:
        with suppress(ValueError):
            alarm, miss = map(float, str(self.costs).split(":"))
            if 0 < alarm < math.inf and 0 < miss < math.inf:
                return alarm, miss
        raise ValueError(
            f"--costs takes two numbers above 0, for a false alarm and for a miss, such as 1:9, not "
            f"{self.costs!r}."
        )


def flagging_figures(found: "Flagging") -> dict[str, Any]:
    figures = {"roc_auc": found.roc_auc}
    if not found.leads:
        return figures
    figures |= {"positive": found.label, "positive_share": found.share}
    figures |= {name: getattr(found, name) for name in ("threshold", "flagged", "precision", "recall")}
    return figures | ({} if math.isnan(found.latest_flagged) else {"latest_flagged": found.latest_flagged})


def say_flagging(summary: dict[str, Any]) -> None:
    label = quoted(summary["positive"])
    say(f"\nOut-of-bag ROC AUC: {figure(summary['roc_auc'], '.3f')}, where chance is 0.5.")
    reason = f", which costs least at {summary['costs']}" if "costs" in summary else ""
    say(f"The model answers {label} from the probability {summary['threshold']:.3g} on{reason}.\n")
    titles = {
        "positive_share": f"Rows that are {label}",
        "flagged": "Rows that it flags",
        "latest_flagged": "Rows that it flags in the latest period",
        "precision": f"Flagged rows that are {label} (precision)",
        "recall": f"Rows of {label} that it flags (recall)",
    }
    lines = [(title, figure(summary[name], ".1%")) for name, title in titles.items() if name in summary]
    say_table(["", "Out-of-bag"], lines, right=[1])
    if "costs" not in summary:
        flags = f"--positive {for_shell(summary['positive'])} --costs 1:9"
        say(f"\nIf a miss costs more than a false alarm, say nine times as much, pass {flags}.")

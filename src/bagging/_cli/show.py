"""`bagging show`."""

from typing import Any

from bagging._cli.decision import saved_threshold
from bagging._cli.options import Json, Model, Trusted
from bagging._cli.output import figure, say, say_json, say_leaderboard, say_table
from bagging._util.words import listing, quoted


def show(model_file: Model, trusted: Trusted = None, as_json: Json = False) -> None:
    """Print what a model file holds."""
    from bagging._cli.models import is_bag, kinds_of, layout_of, leaderboard_of, load_model, task_name

    model = load_model(model_file, trusted)
    rule = saved_threshold(model)
    layout = layout_of(model) if hasattr(model, "n_features_in_") else None
    summary = {
        "task": task_name(model),
        "target": layout.target.name if layout and layout.target else None,
        **({"exposure": layout.exposure.name} if layout and layout.exposure else {}),
        "classes": _labels(model.classes_) if hasattr(model, "classes_") else None,
        **({"threshold": rule.level, "positive": _labels(model.classes_)[rule.positive]} if rule else {}),
        "rows": model._fitted().plan.n_rows if is_bag(model) else None,
        "members": model._fitted().n_members if is_bag(model) else None,
        "estimator": _one_line(getattr(model, "estimator_", model) if is_bag(model) else model),
        "voting": getattr(model, "voting", None),
        "sampler": _one_line(model.sampler) if getattr(model, "sampler", None) else None,
        "seed": seed if isinstance(seed := getattr(model, "random_state", None), int) else None,
        "oob_score": model._fitted().oob_score if hasattr(model, "oob_score_") else None,
        "bytes": model_file.stat().st_size,
        "features": kinds_of(layout) if layout else {},
        "levels": {c.name: c.levels for c in layout.columns if c.levels} if layout else {},
        **leaderboard_of(model),
    }
    if as_json:
        say_json(summary)
    else:
        _say_summary(summary)
        if "leaderboard" in summary:
            say_leaderboard(model)


def _labels(classes: Any) -> list[Any]:
    """Several targets have a list each."""
    return list(map(_labels, classes)) if isinstance(classes, list) else classes.tolist()


def _one_line(thing: Any) -> str:
    if steps := getattr(thing, "steps", None):
        return " then ".join([*(type(step).__name__ for _, step in steps[:-1]), _one_line(steps[-1][1])])
    return " ".join(repr(thing).split())


def _threshold_text(summary: dict[str, Any]) -> str | None:
    return f"{summary['threshold']:.4g} for {quoted(summary['positive'])}" if "threshold" in summary else None


def _say_summary(summary: dict[str, Any]) -> None:
    score = "Out-of-bag " + {"regression": "R²", "survival": "concordance"}.get(summary["task"], "accuracy")
    if "threshold" in summary:
        score += ", without the threshold"
    is_one_bag = summary["members"] and "leaderboard" not in summary
    lines = {
        "Task": summary["task"],
        "Target": summary["target"],
        "Exposure": summary.get("exposure"),
        "Classes": summary["classes"] and listing(summary["classes"], 20),
        "Threshold": _threshold_text(summary),
        "Learning rows": summary["rows"] and f"{summary['rows']:,}",
        "Members": summary["members"],
        "Each member" if is_one_bag else "Learner": summary["estimator"],
        "Voting": summary["voting"],
        "Sampler": summary["sampler"],
        "Seed": summary["seed"],
        score: None if summary["oob_score"] is None else figure(summary["oob_score"], ".3f"),
        "File size": f"{summary['bytes']:,} bytes",
    }
    say_table(None, [(title, value) for title, value in lines.items() if value is not None])
    if summary["features"]:
        say()
        rows = [
            (name, kind, listing(summary["levels"].get(name, [])))
            for name, kind in summary["features"].items()
        ]
        say_table(["Column", "Read as", "Levels, without the rare ones"], rows)

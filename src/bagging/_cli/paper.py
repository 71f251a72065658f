"""`bagging paper`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from typer import Argument, Option

from bagging._cli.options import Jobs, Json, Seed, check_outputs
from bagging._cli.output import note, say, say_json, say_table

Name = Literal[
    "classification", "statlog", "regression", "subset", "probabilities", "replicates", "size", "neighbours",
    "theory",
]  # fmt: skip
_PLOTTED = ("subset", "replicates")


def paper(
    experiment: Annotated[
        Name | None,
        Argument(metavar="[EXPERIMENT]", help=f"One of {', '.join(get_args(Name))}. By default, all."),
    ] = None,
    data: Annotated[
        Path | None,
        Option(
            metavar="DIR", exists=True, file_okay=False,
            help="A folder with diabetes.csv, boston.csv and ozone.csv, which are not shipped.",
        ),
    ] = None,
    repetitions: Annotated[
        int | None, Option(min=1, metavar="N", help="Instead of the paper's; 3 gives a quick look.")
    ] = None,
    plots: Annotated[
        Path | None, Option(metavar="DIR", file_okay=False, help="Write subset.png and replicates.png here.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:  # fmt: skip
    """Run the experiments of Breiman's "Bagging Predictors" (1996), and show printed beside measured."""
    from bagging._paper import experiments, results
    from bagging._util.progress import progress_bar

    names = [experiment] if experiment else list(experiments.EXPERIMENTS)
    plans = {name: experiments.plan(name, data, repetitions) for name in names}
    figures = {} if plots is None else _figure_paths(plots, names)
    records = []
    for name, studies in plans.items():
        with progress_bar(sum(study.repetitions for study in studies), name, shown=True) as advance:
            outcomes = [experiments.run(study, seed or 0, jobs, advance) for study in studies]
        records += results.records(name, outcomes)
        if as_json:
            for line in results.absences(outcomes):
                note(line)
        else:
            _show(name, outcomes)
        if name in figures:
            from bagging._paper.plots import save_figure

            save_figure(name, outcomes, figures[name])
            note(f"Wrote {figures[name]}.")
    if as_json:
        say_json(records)


def _figure_paths(folder: Path, names: Sequence[str]) -> dict[str, Path]:
    paths = {name: folder / f"{name}.png" for name in names if name in _PLOTTED}
    if not paths:
        note(f"Warning: {names[0]} has no figure. Only {' and '.join(_PLOTTED)} have one.")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        check_outputs(paths.values(), [])
    return paths


def _show(name: str, outcomes: Sequence[Any]) -> None:
    from bagging._paper import experiments, results

    experiment = experiments.EXPERIMENTS[name]
    header, rows, n_names = results.table(name, outcomes)
    say(f"{name}: {experiment.title}")
    say_table(header, rows, right=range(n_names, len(header)))
    say(f"Repetitions: {max(len(outcome.trials) for outcome in outcomes)}. Standard errors are in brackets.")
    for line in (*results.absences(outcomes), *experiment.notes, ""):
        say(line)

"""The losses that a model can minimise. Each is one module of this package, and one line here."""

from pkgutil import resolve_name

from bagging._core.losses.base import Loss

# By the name that users and model files give: the module and the class.
LOSSES = {
    "squared_error": "squared:SquaredError",
    "absolute_error": "absolute:AbsoluteError",
    "squared_log_error": "squared_log:SquaredLogError",
    "poisson": "poisson:Poisson",
    "brier": "squared:Brier",
    "deviance": "deviance:Deviance",
    "log_loss": "log_loss:LogLoss",
}


def losses_for(task_name: str) -> dict[str, Loss]:
    """The losses that suit a kind of task, by name."""
    kinds = {name: resolve_name(f"{__name__}.{place}") for name, place in LOSSES.items()}
    return {name: kind(name) for name, kind in kinds.items() if kind.task_name == task_name}

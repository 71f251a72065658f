"""What the commands do for `fit --loss`."""

from typing import Any

from bagging._analysis import compare_losses, loss_of
from bagging._cli.output import figure, say_table
from bagging._core import Loss, Regression, Target, losses_for
from bagging._tables import LearningTable
from bagging._util.types import Floats


def check_target(name: str, task: LearningTable) -> None:
    assert task.layout.target
    refusal = losses_for("regression")[name].refusal(task.y[:, None])
    if refusal:
        raise ValueError(
            f"--loss {name} cannot take the target {task.layout.target.name!r}, which has {refusal}."
        )


def with_loss(learner: Any, name: str) -> Any:
    """Make the learner minimise this loss. A mean of deep trees is no median, so they take only Poisson."""
    arguments = learner.get_params()
    if "loss" in arguments:
        return learner.set_params(loss=name)
    if name == "poisson" and "criterion" in arguments:
        return learner.set_params(criterion=name)
    if name == "squared_error":
        return learner
    raise ValueError(
        f"This learner cannot minimise the loss {name}. Pass --learner auto or --learner boosted."
    )


def other_loss(model: Any) -> Loss | None:
    """Find the loss that a regression minimises, unless that is the squared error."""
    loss = loss_of(model, Regression(1))
    return None if loss.name == "squared_error" else loss


def out_of_bag_losses(model: Any, y: Floats) -> dict[str, Any]:
    loss = other_loss(model)
    if loss is None:
        return {}
    found = compare_losses(model._fitted(), Target.of_numbers(y[:, None]), loss)
    return {"loss": loss.name, "oob_loss": found.bag, "constant_loss": found.constant}


def say_losses(model_name: str, summary: dict[str, Any]) -> None:
    title = losses_for("regression")[summary["loss"]].title
    lines = [
        (model_name, figure(summary["oob_loss"], "")),
        ("Constant guess", figure(summary["constant_loss"], "")),
    ]
    say_table(["", f"Out-of-bag {title}"], lines, right=[1])


def measured_losses(loss: Loss | None, truth: Floats, predicted: Floats, exposure: Floats) -> dict[str, Any]:
    """Give the mean loss of the predictions, and of the best constant for each unit of exposure."""
    if loss is None or loss.refusal(truth[:, None]):
        return {}
    is_exposed = exposure > 0
    rates = truth[is_exposed] / exposure[is_exposed]
    constant = loss.best_constant(rates[:, None], exposure[is_exposed] / exposure.sum())
    return {
        "loss": loss.name,
        "mean_loss": loss.value(predicted[:, None], truth[:, None]).mean(),
        "constant_loss": loss.value(exposure[:, None] * constant, truth[:, None]).mean(),
    }

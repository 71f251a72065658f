import numpy as np
import pytest
from samples import rng
from sklearn.metrics import precision_recall_curve

from bagging import BaggingClassifier, BaggingRegressor, out_of_bag

X = rng().normal(size=(400, 3))
Y = np.where(X[:, 0] + rng(1).normal(size=400) > 1.3, "buys", "leaves")


@pytest.mark.parametrize("weights", [np.ones(400), rng(2).integers(0, 3, 400)], ids=["plain", "weighted"])
def test_the_curve_is_scikit_learns_and_the_best_is_the_cheapest(weights):
    model = BaggingClassifier(random_state=0).fit(X, Y, weights)
    cuts, used = out_of_bag(model, X, Y).thresholds("buys"), weights > 0
    p, buys, weights = model.oob_decision_function_[used, 0], Y[used] == "buys", weights[used]
    precision, recall, threshold = precision_recall_curve(buys, p, sample_weight=weights)
    assert cuts.threshold == pytest.approx(threshold)
    assert cuts.precision == pytest.approx(precision[:-1])
    assert cuts.recall == pytest.approx(recall[:-1])
    assert cuts.to_frame()["flagged"].to_numpy() == pytest.approx(
        [np.average(p >= cut, weights=weights) for cut in threshold]
    )
    for alarm, miss in [(1, 1), (1, 9), (9, 1), (0, 1), (1, 0)]:
        costs = {cut: weights @ np.where(buys, miss * (p < cut), alarm * (p >= cut)) for cut in [*p, np.inf]}
        assert cuts.best(alarm, miss) == max(cut for cut in costs if costs[cut] == min(costs.values()))
    assert "'buys'" in repr(cuts)
    assert cuts.plot().get_xlabel() == "recall"


def test_the_class_must_be_clear_and_the_costs_real():
    def oob(model, y):
        return out_of_bag(model(n_estimators=20, random_state=0).fit(X, y), X, y)

    cuts = oob(BaggingClassifier, Y).thresholds()
    assert "'leaves'" in repr(cuts)
    for costs in [(-1, 1), (1, np.nan), (0, 0), ("1", 1)]:
        with pytest.raises(ValueError, match="false_"):
            cuts.best(*costs)
    with pytest.raises(ValueError, match="pos_label: one of 0, 1, 2"):
        oob(BaggingClassifier, np.arange(400) % 3).thresholds()
    with pytest.raises(ValueError, match="for classification"):
        oob(BaggingRegressor, X[:, 0]).thresholds()

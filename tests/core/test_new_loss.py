"""The manual's toy loss needs one file and one line."""

USE = """
import pickle, bagging, numpy as np, pytest
rng = np.random.default_rng(0)
X = rng.normal(size=(600, 3))
y = np.exp(X[:, 0] + 0.3 * rng.normal(size=600))
def relative(predicted):
    return np.mean((predicted / y - 1) ** 2)
learners = {"trees": bagging.TreeRegressor(min_samples_leaf=5), "line": bagging.LinearRegressor()}
plain = bagging.AutoBaggingRegressor(learners, effort="fast", random_state=0).fit(X, y)
model = bagging.AutoBaggingRegressor(learners, effort="fast", random_state=0, loss="relative_error").fit(X, y)
board = model.leaderboard_
assert board.loss[-1] == pytest.approx(relative(model.oob_prediction_))
assert board.loss[0] == pytest.approx(relative(model.bags_["trees"].oob_prediction_))
assert board.loss[-1] < 0.8 * relative(plain.oob_prediction_)
bagging.save(model, "m.bag")
for twin in bagging.load("m.bag"), pickle.loads(pickle.dumps(model)):
    assert (twin.predict_interval(X) == model.predict_interval(X)).all()
    assert twin.loss == "relative_error" and "Mean squared relative error" in repr(twin.leaderboard_)
with pytest.raises(ValueError, match="'relative_error' cannot take y, which has zeros"):
    model.fit(X, y.round())
with pytest.raises(ValueError, match="'relative_error' or 'squared_error'.*, not 'brier'"):
    model.set_params(loss="brier").fit(X, y)
"""


def test_the_automatic_bag_weights_and_ranks_by_the_manuals_toy_loss(run_with_toy):
    run_with_toy("Add a loss", "_core/losses/relative.py", "_core/losses/__init__.py", "LOSSES", USE)

"""The manual's toy loss needs one file and one line."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import bagging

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


def test_the_automatic_bag_weights_and_ranks_by_the_manuals_toy_loss(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")
    code, entry = re.search(
        r"## Add a loss.*?```python\n(.*?)```.*?```text\n(.*?)```", page, re.DOTALL
    ).groups()
    losses = shutil.copytree(Path(bagging.__file__).parent, tmp_path / "bagging") / "_core" / "losses"
    (losses / "relative.py").write_text(code)
    registry = losses / "__init__.py"
    registry.write_text(registry.read_text().replace("LOSSES = {\n", "LOSSES = {\n" + entry))
    done = subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

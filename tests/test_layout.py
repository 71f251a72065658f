"""Other packages use a package only through its `__init__`. `lint-imports` holds the layers."""

import ast
from pathlib import Path

import bagging

SOURCE = Path(bagging.__file__).parent
# These are collections of modules that stand alone, or have no users.
OPEN = {
    "bagging",
    "bagging._util",
    "bagging._cli",
    "bagging._paper",
    "bagging._learners",
    "bagging._learners.tree.engine",
}


def name_of(path):
    return ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")


def test_nothing_reaches_into_a_private_package():
    packages = {name for path in SOURCE.rglob("__init__.py") if "._" in (name := name_of(path))} - OPEN
    packages = {name for name in packages if ".engine." not in name}  # its folders only sort it by job
    packages.add("bagging.dask")
    reaches = [
        (name_of(path), node.module)
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module not in packages
        if (owner := node.module.rpartition(".")[0]) in packages and not name_of(path).startswith(owner)
    ]
    assert packages
    assert not reaches


USE = """
import pickle, bagging, numpy as np
from bagging._cli import main
X, y = np.arange(80.0).reshape(40, 2), np.arange(40.0)
model = bagging.BaggingRegressor(bagging.MeanRegressor(), 30, random_state=0).fit(X, y)
assert np.allclose(model.predict_members(X)[:, 0], [y[rows].mean() for rows in model.estimators_samples_])
bagging.save(model, "m.bag")
for twin in bagging.load("m.bag"), pickle.loads(pickle.dumps(model)):
    assert (twin.predict_interval(X) == model.predict_interval(X)).all()
assert model.oob_score_ < 0 and bagging.MeanRegressor().fit(X, y).predict(X)[0] == 19.5
np.savetxt("t.csv", np.c_[X[:, 0] % 7, y / 3], delimiter=",", header="a,b", comments="")
main(["fit", "t.csv", "--target", "b", "--learner", "mean"])
"""


def test_the_manuals_toy_learner_needs_one_package_and_one_line(run_with_toy):
    said = run_with_toy(
        "Add a learner", "_learners/mean/__init__.py", "_learners/registry.py", "LEARNERS", USE
    )
    assert "Bag of 100 means" in said

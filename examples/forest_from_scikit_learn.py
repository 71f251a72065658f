"""A script for scikit-learn's random forest, in which only that import has changed. It needs pandas."""

from pathlib import Path

import joblib
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.inspection import PartialDependenceDisplay
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder

from bagging import RandomForestClassifier  # was: from sklearn.ensemble import RandomForestClassifier

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv")).dropna(subset="sex")
X, X_test, y, y_test = train_test_split(penguins.drop(columns="sex"), penguins["sex"], random_state=0)

numbers = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
prepare = ColumnTransformer(
    [("numbers", SimpleImputer(), numbers), ("text", OneHotEncoder(), ["species", "island"])],
    verbose_feature_names_out=False,
)
forest = RandomForestClassifier(n_estimators=60, class_weight="balanced", oob_score=True, random_state=0)
grid = {"forest__max_features": ["sqrt", 0.6], "forest__min_samples_leaf": [1, 5]}
search = GridSearchCV(Pipeline([("prepare", prepare), ("forest", forest)]), grid, cv=3).fit(X, y)
best = search.best_estimator_
print(search.best_params_)
print(f"out-of-bag: {best['forest'].oob_score_:.3f}, on the test rows: {best.score(X_test, y_test):.3f}")

names, encoded = best["prepare"].get_feature_names_out(), best["prepare"].transform(X)
print(pd.Series(best["forest"].feature_importances_, names).nlargest(4).round(2).to_string())
print("above the mean importance:", *names[SelectFromModel(best["forest"], prefit=True).get_support()])
print("the last two standing:", *names[RFE(forest, n_features_to_select=2).fit(encoded, y).support_])

effects = PartialDependenceDisplay.from_estimator(
    best, X, ["bill_depth_mm", "body_mass_g"], grid_resolution=20
)
effects.figure_.savefig("effects.png")

calibrated = CalibratedClassifierCV(best, cv=3).fit(X, y)
joblib.dump(calibrated, "sex.joblib")
probabilities = joblib.load("sex.joblib").predict_proba(X_test)[:, 1]
print(f"Brier score: {brier_score_loss(y_test == 'male', probabilities):.3f}")

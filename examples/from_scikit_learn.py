"""A script for scikit-learn's BaggingClassifier, in which only that import has changed."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from bagging import BaggingClassifier  # was: from sklearn.ensemble import BaggingClassifier

X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
network = MLPClassifier((8,), learning_rate_init=0.05, tol=0.01)
pipeline = Pipeline(
    [("scale", StandardScaler()), ("bag", BaggingClassifier(network, n_estimators=5, random_state=0))]
)
grid = {"bag__max_samples": [0.5, 1.0], "bag__estimator__alpha": [0.001, 0.1]}
search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2).fit(X, y)

print(search.best_params_)
print(f"accuracy on the test rows: {search.score(X_test, y_test):.3f}")
print(f"members: {len(search.best_estimator_['bag'].estimators_)}")

"""Find a rare class with a balanced bag, tune it without a test set, and save it."""

import bagging
from bagging import datasets
from bagging.sampling import Balanced

X, letters = datasets.load("letters")
X, y = X[:4000], letters[:4000] == "H"  # one row in 27


def fit(sampler=None, **tree):
    model = bagging.BaggingClassifier(bagging.TreeClassifier(**tree), sampler=sampler, random_state=0)
    return model.fit(X, y)


def score(model, metric):
    return bagging.out_of_bag(model, X, y).score(metric)


for name, model in {"plain": fit(), "balanced": fit(Balanced())}.items():
    print(f"{name}: finds {score(model, 'recall'):.0%} of the class, AUC {score(model, 'roc_auc'):.3f}")

# Each fit scores itself, so tuning needs no folds. The winner's score is then a little optimistic.
candidates = [fit(Balanced(), max_features=columns) for columns in (2, 4, 8)]
best = max(candidates, key=lambda model: score(model, "roc_auc"))
print(f"best: {best.estimator_}, AUC {score(best, 'roc_auc'):.3f}")
print(bagging.out_of_bag(best, X, y).importance())

bagging.save(best, "letter_h.bag")
print(bagging.load("letter_h.bag").predict_proba(X[:3]))

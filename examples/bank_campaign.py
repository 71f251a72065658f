"""Whom should a bank call? Choose a threshold by cost, check it on later calls, and ship one model file.

The calls are simulated. For your own, read them with `bagging.read_table("calls.csv")`.
It writes campaign.bag, campaign.html and call_list.csv to the current folder.
"""

import numpy as np
import polars as pl
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier

import bagging

COST_OF_A_CALL, PROFIT_OF_A_SALE = 8, 80
# Only what is known before a call. Its length predicts a sale very well, and comes too late to help.
INPUTS = ["age", "job", "balance", "has_mortgage", "last_campaign"]


def fit(calls):
    """The forest, and the probability from which a call pays."""
    X, y = calls[INPUTS], calls["subscribed"]
    model = bagging.RandomForestClassifier(300, min_samples_leaf=20, random_state=0).fit(X, y)
    cuts = bagging.out_of_bag(model, X, y).thresholds(pos_label="yes")
    return model, cuts.best(false_positive=COST_OF_A_CALL, false_negative=PROFIT_OF_A_SALE - COST_OF_A_CALL)


def chances(model, customers):
    return model.predict_proba(customers[INPUTS])[:, list(model.classes_).index("yes")]


def profit(calls):
    return PROFIT_OF_A_SALE * (calls["subscribed"] == "yes").sum() - COST_OF_A_CALL * len(calls)


def rehearse(calls):
    """Do the whole job on the earlier calls, and count what it would have earned on the latest fifth."""
    is_later = calls["day"] > calls["day"].sort()[int(0.8 * len(calls))]
    model, threshold = fit(calls.filter(~is_later))
    later = calls.filter(is_later)
    chosen = later.filter(chances(model, later) >= threshold)
    print(f"Calling all {len(later):,} later customers earns {profit(later):,}.")
    print(f"Calling the {len(chosen):,} chosen ones earns {profit(chosen):,}.")


def ship(calls):
    """A report to sign off, and a file that holds the threshold. `bagging predict` runs it too."""
    model, threshold = fit(calls)
    X, y = calls[INPUTS], calls["subscribed"]
    bagging.report(model, X, y, title="Who will subscribe").save("campaign.html")
    rule = FixedThresholdClassifier(FrozenEstimator(model), threshold=threshold, pos_label="yes")
    bagging.save(rule.fit(X, y), "campaign.bag")
    print(f"Shipped with the threshold {threshold:.3f}.")


def call_list(customers):
    """In production: the customers to call, best first, each with the column that speaks most for it."""
    rule = bagging.load("campaign.bag")
    chosen = customers.filter(rule.predict(customers[INPUTS]) == "yes")
    model = rule.estimator.estimator
    why = bagging.explain(model, chosen[INPUTS]).to_frame("yes")[INPUTS].to_numpy()
    reasons = [f"{INPUTS[j]} = {chosen[row, INPUTS[j]]}" for row, j in enumerate(why.argmax(axis=1))]
    listed = chosen.select("customer", chance=chances(model, chosen).round(3), reason=pl.Series(reasons))
    return listed.sort("chance", descending=True)


def simulate(n_calls, seed):
    rng = np.random.default_rng(seed)
    age, balance = rng.integers(18, 85, n_calls), rng.lognormal(6.5, 1.3, n_calls).round()
    last = rng.choice(["none", "failure", "success"], n_calls, p=[0.8, 0.15, 0.05])
    has_mortgage, job = rng.random(n_calls) < 0.5, rng.choice(["office", "manual", "own business"], n_calls)
    odds = 0.07 * np.exp(2.3 * (last == "success") - 0.9 * has_mortgage + ((age - 45) / 30) ** 2)
    odds *= (balance / 700) ** 0.3
    is_sold = rng.random(n_calls) < odds / (1 + odds)
    columns = {
        "customer": np.arange(n_calls),
        "day": np.datetime64("2024-01-01") + rng.integers(365, size=n_calls),
        "age": age,
        "job": np.where(age > 66, "retired", job),
        "balance": np.where(rng.random(n_calls) < 0.03, np.nan, balance),
        "has_mortgage": has_mortgage,
        "last_campaign": last,
        "call_seconds": rng.exponential(np.where(is_sold, 600, 200)).round(),
        "subscribed": np.where(is_sold, "yes", "no"),
    }
    return pl.DataFrame(columns, nan_to_null=True)


if __name__ == "__main__":
    history = simulate(10_000, seed=0)
    rehearse(history)
    ship(history)
    to_call = call_list(simulate(500, seed=1).select("customer", *INPUTS))
    to_call.write_csv("call_list.csv")
    print(to_call.head(3))

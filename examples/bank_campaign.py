"""Whom should a bank call? Choose a threshold by cost, check it on later calls, and ship one model file.

The calls are simulated. For your own, read them with `bagging.read_table("calls.csv")`.
It writes campaign.bag, campaign.html and call_list.csv to the current folder.
"""

import numpy as np
import polars as pl
from sklearn.metrics import make_scorer

import bagging

COST_OF_A_CALL, PROFIT_OF_A_SALE = 8, 80
# Only what is known before a call. Its length predicts a sale very well, and comes too late to help.
INPUTS = ["age", "job", "balance", "has_mortgage", "last_campaign"]


def fit(calls):
    """A forest that answers "yes" from the probability at which a call pays."""
    X, y = calls[INPUTS], calls["subscribed"]
    model = bagging.RandomForestClassifier(300, min_samples_leaf=20, random_state=0).fit(X, y)
    cuts = bagging.out_of_bag(model, X, y).thresholds(pos_label="yes")
    threshold = cuts.best(false_positive=COST_OF_A_CALL, false_negative=PROFIT_OF_A_SALE - COST_OF_A_CALL)
    return model.set_threshold(threshold, pos_label="yes")


def profit(outcomes, answers):
    """What it earns to call the customers for whom the answer is "yes"."""
    called = outcomes[answers == "yes"]
    return PROFIT_OF_A_SALE * np.sum(called == "yes") - COST_OF_A_CALL * len(called)


def rehearse(model, calls):
    """Count what the rule would have earned in the latest periods, after a fit to the calls before each."""
    test = bagging.backtest(model, calls[INPUTS], calls["subscribed"], time=calls["day"])
    later = calls.filter(calls["day"] >= test.to_frame()["start"][0])["subscribed"].to_numpy()
    print(f"Calling all {len(later):,} later customers earns {profit(later, np.full(len(later), 'yes')):,}.")
    print(f"Calling the chosen ones earns {test.score(make_scorer(profit)):,.0f}.")


def ship(model, calls):
    """A report to sign off, and a file that holds the threshold. `bagging predict` runs it too."""
    X, y = calls[INPUTS], calls["subscribed"]
    bagging.report(model, X, y, title="Who will subscribe", time=calls["day"]).save("campaign.html")
    bagging.save(model, "campaign.bag")
    print(f"Shipped with the threshold {model.threshold_:.3f}.")


def call_list(customers):
    """In production: the customers to call, best first, each with the column that speaks most for it."""
    model = bagging.load("campaign.bag")
    changed = bagging.drift(model, customers).changed
    if changed:
        raise ValueError(f"These columns are not as they were at the fit: {changed}.")
    chosen = customers.filter(model.predict(customers) == "yes")
    reasons = bagging.explain(model, chosen).top(1, "yes")
    listed = reasons.select(chosen["customer"], "probability", "reason_1", "value_1")
    return listed.sort("probability", descending=True)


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
    forest = fit(history)
    rehearse(forest, history)
    ship(forest, history)
    to_call = call_list(simulate(500, seed=1).select("customer", *INPUTS))
    to_call.write_csv("call_list.csv")
    print(to_call.head(3))

"""How long will a support ticket take? Learn from its text and its time, and promise an answer by then.

The tickets are simulated. For your own, read them with `bagging.read_table("tickets.csv")`.
It writes tickets.bag and tickets.html to the current folder.
"""

import numpy as np
import polars as pl

import bagging

INPUTS = ["opened", "message", "plan"]
# Each problem with the hours of work that it takes.
PROBLEMS = {
    "I forgot my password": 1,
    "I cannot log in": 2,
    "please send the invoice again": 2,
    "we were charged twice and want a refund": 9,
    "the export is slow": 6,
    "the app crashes on start": 14,
    "our data is missing since the update": 22,
}


def rehearse(tickets):
    """Fit to the earlier tickets, and see how the promises would have held for the latest fifth."""
    earlier = tickets.head(int(0.8 * len(tickets)))
    later = tickets.tail(-len(earlier))
    model = bagging.AutoBaggingRegressor(effort="fast", random_state=0).fit(earlier[INPUTS], earlier["hours"])
    promises = model.predict_quantiles(later[INPUTS], [0.9])[:, 0]
    score = model.score(later[INPUTS], later["hours"])
    print(f"R² is {model.oob_score_:.2f} out-of-bag, and {score:.2f} on later tickets.")
    print(
        f"{np.mean(later['hours'].to_numpy() <= promises):.0%} of the later tickets were solved as promised."
    )


def ship(tickets):
    """Save the model, and a report that shows the slow hours, the slow days and the words that matter."""
    model = bagging.AutoBaggingRegressor(effort="fast", random_state=0).fit(tickets[INPUTS], tickets["hours"])
    print("Derived:", ", ".join(name for name in model.derived_columns_ if not name.startswith("topic")))
    bagging.report(model, tickets[INPUTS], tickets["hours"], title="Hours to solve a ticket").save(
        "tickets.html"
    )
    bagging.save(model, "tickets.bag")


def promise(tickets):
    """In production: the hours to expect for new tickets, and those within which nine in ten are solved."""
    model = bagging.load("tickets.bag")
    expected = model.predict(tickets[INPUTS])
    promised = model.predict_quantiles(tickets[INPUTS], [0.9])[:, 0]
    return tickets.select("opened", "message", expected=expected.round(1), promised=np.ceil(promised))


def simulate(n_tickets, first_day, n_days, seed):
    rng = np.random.default_rng(seed)
    minutes = np.sort(rng.integers(n_days * 24 * 60, size=n_tickets)).astype("timedelta64[m]")
    opened = pl.Series(np.datetime64(first_day, "ms") + minutes).dt.replace_time_zone("UTC")
    opened = opened.dt.convert_time_zone("Europe/Lisbon")
    problems = rng.choice(list(PROBLEMS), n_tickets)
    greetings = rng.choice(["Hello,", "Hi team,", "Dear support,", "Urgent:", "Sorry, but"], n_tickets)
    endings = rng.choice(["Thanks.", "Can you help?", "This is for account", "See order"], n_tickets)
    numbers = rng.integers(10**5, size=n_tickets)
    messages = [
        f"{a} {b}. {c} #{d}" for a, b, c, d in zip(greetings, problems, endings, numbers, strict=True)
    ]
    plan = rng.choice(["free", "team", "enterprise"], n_tickets)
    work = np.array([PROBLEMS[problem] for problem in problems]) * np.where(plan == "enterprise", 0.6, 1)
    hour = opened.dt.hour().to_numpy()
    wait = np.where((hour >= 8) & (hour < 18), 0, (8 - hour) % 24) + 12 * (opened.dt.weekday() > 5).to_numpy()
    hours = (wait + work * rng.lognormal(0, 0.3, n_tickets)).round(1)
    return pl.DataFrame({"opened": opened, "message": messages, "plan": plan, "hours": hours})


if __name__ == "__main__":
    history = simulate(3000, "2024-01-01", 150, seed=0)
    rehearse(history)
    ship(history)
    print(promise(simulate(5, "2024-06-01", 7, seed=1)))

"""Free text as derived columns."""

import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

import bagging
from bagging import BaggingRegressor, LinearRegressor, RandomForestClassifier, RandomForestRegressor
from bagging._core import Classification, Regression
from bagging._data import Encoding, PreparedData
from bagging._data.derived.base import Learning
from bagging._data.derived.text import scores
from bagging._data.derived.text.tokens import words_and_pairs
from bagging._data.derived.text.vocabulary import Counts, Vocabulary
from bagging._util.phrases import Wording

WORDS = np.array([a + b + c for a in "bdfgklmn" for b in "aeiou" for c in ("lo", "mer", "stin")])

pytestmark = pytest.mark.filterwarnings("error")


def rng(seed=0):
    return np.random.default_rng(seed)


def forest():
    return RandomForestRegressor(24, random_state=0)


def reviews(n_rows=900, words=WORDS, glue=" "):
    picks = rng().integers(len(words), size=(n_rows, 6))
    y = rng(1).normal(size=len(words))[picks].sum(axis=1) + rng(2).normal(0, 0.5, n_rows)
    return pd.DataFrame(
        {"review": [glue.join(words[row]) for row in picks], "price": rng(3).random(n_rows)}
    ), y


@pytest.fixture(scope="module")
def fitted():
    X, y = reviews()
    X.loc[:3, "review"] += " Zygmunt"
    return forest().fit(X, y), X, y


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't  STOP!", ["don", "'", "t", "stop", "!"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा", "।"]),
        ("好吃ok👍", ["好", "吃", "ok", "👍"]),
        ("cafe\u0301 \uff21", ["café", "a"]),
    ],
)
def test_words_in_any_script(text, words):
    assert words_and_pairs(text)[: len(words)] == words


@pytest.mark.parametrize(
    ("pattern", "size", "is_text", "is_read"),
    [
        ("the {word} was fine", 1, True, True),
        ("www.{word}.org/shop", 1, True, True),
        ("head of {word}", 10, False, True),
        ("head of {word}", 50, False, False),
        ("{word}{number}", 1, False, True),
        ("shop {number}", 10, False, False),
        ("order {number}", 1, False, False),
        ("12/03/2024 10:{number}", 1, False, False),
    ],
)
def test_what_counts_as_text(pattern, size, is_text, is_read):
    texts = [pattern.format(word=word, number=number) for number, word in enumerate(WORDS)]
    wording = Wording.of(texts, [size] * len(texts))
    assert (wording.is_free_text, wording.is_worth_reading) == (is_text, is_read)


def test_vectors_and_scores_are_those_of_scikit_learn(monkeypatch):
    texts = [" ".join(rng(row).choice(WORDS[:30], 5, replace=False)) for row in range(200)]
    counts = Counts.of(texts)
    vocabulary = Vocabulary.learn(counts, np.ones(200))
    vectors = vocabulary.vectors(counts)
    words = CountVectorizer(ngram_range=(1, 2), min_df=5).fit_transform(texts).toarray()
    groups = CountVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=5).fit_transform(texts).toarray()
    expected = np.hstack(
        [normalize(own * np.sqrt(1 + np.log(200 / (own > 0).sum(0)))) for own in (words, groups)]
    )
    assert (vectors.left @ vectors.right).toarray() == pytest.approx(expected, abs=1e-3)

    monkeypatch.setattr(scores, "_STEPS", 60)
    weights = rng(1).choice([0.5, 1], 200)
    data = PreparedData.read(expected, expected[:, 0] > 0, weights, task_type=Classification)
    found = next(
        scores.fit_scores(
            vectors,
            np.arange(200),
            rng().normal(size=(200, 12)),
            Learning(data.target, weights, data.folds, None, ()),
        )
    )
    is_held = data.folds(5) == 2
    ridge = Ridge(8).fit(
        expected[~is_held], data.target.values[~is_held], (weights / weights.mean())[~is_held]
    )
    centre = np.average(data.target.values[~is_held], weights=weights[~is_held])
    assert found.crossed[is_held, 0] == pytest.approx(ridge.predict(expected[is_held]) - centre, abs=1e-3)


@pytest.mark.parametrize("model", [forest(), BaggingRegressor(LinearRegressor(), 24, random_state=0)])
@pytest.mark.parametrize(
    ("words", "glue"), [(WORDS, " "), (np.array([chr(0x4E00 + k) for k in range(120)]), "")]
)
def test_the_score_is_good_and_honest(model, words, glue):
    X, y = reviews(1800, words, glue)
    score = model.fit(X[:900], y[:900]).score(X[900:], y[900:])
    assert score > 0.75
    assert score - 0.08 < model.oob_score_ < score + 0.02


@pytest.mark.parametrize("n_classes", [4, 40])
def test_many_classes(n_classes):
    X, _ = reviews(1600)
    y = rng(4).integers(n_classes, size=1600)
    X["review"] += [f" about {WORDS[label]}x" for label in y]
    model = RandomForestClassifier(24, random_state=0).fit(X[:1200], y[:1200])
    assert model.score(X[1200:], y[1200:]) > 0.9
    assert ("words(review) for 3" in model.derived_columns_) == (n_classes == 4)


def test_noise_and_groups_give_no_words():
    X, _ = reviews(200)
    n_found = 0
    for seed in range(12):
        rows = np.arange(200).repeat(1 + 3 * (seed % 2))
        table = X.iloc[rows].assign(
            review=X["review"].to_numpy()[rows] + " " + rng(seed).choice(WORDS, len(rows))
        )
        data = PreparedData.read(table, rng(seed).normal(size=200)[rows], groups=rows, task_type=Regression)
        n_found += data.encoded(Encoding()).columns.width > 3
    assert n_found <= 1


@pytest.mark.parametrize("is_numbered", [False, True])
def test_texts_that_repeat_do_not_flatter_the_score(is_numbered):
    titles = np.array([" ".join(pair) for pair in rng().choice(WORDS, (60, 2))])
    picks = rng(1).integers(60, size=4000)
    X = pd.DataFrame({"title": titles[picks], "x": rng(2).random(4000)})
    X["title"] += [f" {chr(0x4E00 + row)}" if is_numbered else "" for row in range(4000)]
    y = rng(3).normal(size=60)[picks] + rng(4).normal(size=4000)
    model = forest().fit(X[:1000], y[:1000])
    assert np.mean((model.oob_prediction_ - y[:1000]) ** 2) > 0.95 * np.mean(
        (model.predict(X) - y)[1000:] ** 2
    )


def test_a_file_holds_no_rare_word_and_predicts_the_same(fitted, tmp_path):
    model, X, y = fitted
    bagging.save(model, tmp_path / "m.bag")
    with zipfile.ZipFile(tmp_path / "m.bag") as file:
        contents = b"".join(map(file.read, file.namelist())).lower()
    assert b"bastin" in contents
    assert b"zygm" not in contents
    assert not model._fitted().columns.rare
    for again in (bagging.load(tmp_path / "m.bag"), pickle.loads(pickle.dumps(model))):
        assert (again.predict(X) == model.predict(X)).all()
        assert bagging.out_of_bag(again, X, y).score() == pytest.approx(model.oob_score_, abs=1e-3)


def test_a_long_text_of_a_few_rows_is_no_level():
    X, y = reviews(200)
    X = X.iloc[np.arange(200).repeat(3)].assign(price=rng(4).random(600))
    X["review"] += ", as Zygmunt said"
    assert forest().fit(X, y.repeat(3) + rng(5).normal(0, 0.1, 600))._fitted().columns.levels[0] == ()


def test_names_are_not_stored():
    X = pd.DataFrame({"name": [" ".join(pair).title() for pair in rng().choice(WORDS, (900, 2))]})
    assert forest().fit(X, rng(1).normal(size=900)).derived_columns_ == ["length(name)"]


def test_a_row_has_the_same_bits_alone_and_in_any_frame(fitted):
    model, X, y = fitted
    columns = model._fitted().columns
    assert (columns.encode(X[7:8]) == columns.encode(X)[7:8])[:, 1:].all()
    assert (forest().set_params(n_jobs=1).fit(pl.from_pandas(X), y).predict(X) == model.predict(X)).all()


def test_any_cell_is_ordinary(fitted):
    cells = ["", " ", None, "배깅은 분산을", "balo " * 200_000, "x" * 100_000, 7, "\ud800"]
    new = pd.DataFrame({"review": pd.Series(cells, dtype=object), "price": 0.5})
    assert np.isfinite(fitted[0].predict(new)).all()
    assert np.isfinite(fitted[0].predict(new.assign(review=np.nan))).all()


def test_rows_of_no_weight_teach_no_word():
    X, y = reviews()
    X.loc[:99, "review"] += " secret"
    model = forest().fit(X, y, np.arange(900) >= 100)
    assert "secret" not in model._fitted().columns.derived[0].words.vocabulary.words


def test_onnx_refuses_with_advice_that_works():
    pytest.importorskip("onnx")
    X, y = reviews(100)
    X, y = (
        X.iloc[np.arange(100).repeat(8)],
        y.repeat(8) + 5 * X["review"].str.contains("stin").to_numpy().repeat(8),
    )
    X = X.assign(price=rng().random(800))
    with pytest.raises(ValueError, match=r"column 'review', 'title'\..*category"):
        bagging.to_onnx(forest().fit(X.assign(title=X["review"]), y))
    assert bagging.to_onnx(forest().fit(X.astype({"review": "category"}), y))


def test_results_are_by_the_users_columns(fitted):
    model, X, y = fitted
    why = bagging.explain(model, X[:5])
    assert why.values.sum(axis=1) + why.base_values == pytest.approx(model.predict(X[:5]))
    effect = bagging.partial_dependence(model, X[:30], "review")
    assert effect.mean[0] == pytest.approx(model.predict(X[:30].assign(review=effect.grid[0])).mean())
    strongest = WORDS[rng(1).normal(size=len(WORDS)).argmin()]
    assert f"<th>{strongest}</th>" in bagging.report(model, X, y)._html

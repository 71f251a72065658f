import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from samples import blobs, hills, rng
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.pipeline import make_pipeline

import bagging
from bagging import BaggingClassifier, BaggingRegressor
from bagging._report import calibration, findings, tables
from bagging._report.classification import ClassificationSubject, confusion
from bagging.sampling import Balanced

NAMES = ["<script>document.title='run'</script>", "$_^$ 섬", "a_very_long_name_" * 6]
LABELS = np.array(["<img src=x>", "{{ 1 + 1 }}", "펭귄 $a$"])


@pytest.fixture(scope="module")
def fitted():
    """A classification and a regression with awkward names, each with its report."""
    results = []
    for Bagging, (X, y) in [
        (BaggingClassifier, blobs(200, columns=3)),
        (BaggingRegressor, hills(200, columns=3)),
    ]:
        frame = pd.DataFrame(X, columns=NAMES, index=[f"case-{row}" for row in range(200)])
        y = pd.Series(LABELS[y] if Bagging is BaggingClassifier else y, name="</title><i>y")
        model = Bagging(n_estimators=30, random_state=0).fit(frame, y)
        results.append((model, frame, y, bagging.report(model, frame, y)))
    return results


def saved(report, folder):
    report.save(folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_page_in_a_browser(fitted, tmp_path):
    with sync_playwright() as playwright:
        places = ["chromium", "chromium-browser", playwright.chromium.executable_path]
        if not (chromium := next(filter(None, map(shutil.which, places)), None)):
            pytest.skip("Chromium is not installed")
        page, requests = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        for (*_, report), texts in zip(fitted, [[*NAMES, *LABELS], NAMES], strict=True):
            saved(report, tmp_path)
            page.goto((tmp_path / "report.html").as_uri())
            assert page.title() == "Predicting </title><i>y"
            assert all(text in page.inner_text("body") for text in texts)
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            for width in (1200, 340):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") == width
                assert page.evaluate(
                    "[...document.querySelectorAll('.confusion')]"
                    ".every(table => table.offsetWidth <= table.parentElement.clientWidth)"
                )
        assert {url.partition(":")[0] for url in requests} <= {"file", "data"}


def test_the_page_holds_the_models_figures(fitted, tmp_path):
    model, frame, y, report = fitted[0]
    page, outputs = saved(report, tmp_path), model.oob_decision_function_
    assert f"wrong {1 - model.oob_score_:.1%} of the time" in page
    assert f"<b>{1 - y.value_counts(normalize=True).max():.1%}</b> error of a constant guess" in page
    recorded = outputs[y.to_numpy()[:, None] == model.classes_]
    listed = [int(row) for row in re.findall("<td>case-([0-9]+)", page)]
    assert np.array_equal(recorded[listed], np.sort(recorded)[:10])
    assert "(the bag agrees on " in page
    assert not re.search("<script|<img src=x|//", re.sub('base64,[^"]*', "", page))
    assert saved(bagging.report(model, frame, y), tmp_path) == page
    model, _, y, report = fitted[1]
    assert f"<b>{np.sqrt(np.mean((model.oob_prediction_ - y) ** 2)):.3g}</b>" in saved(report, tmp_path)


def test_terminal_and_notebook(fitted, tmp_path):
    report = fitted[0][-1]
    assert "On new rows" in str(report)
    assert NAMES[1] in str(report)
    assert html.unescape(re.search('srcdoc="([^"]*)"', report._repr_html_())[1]) == saved(report, tmp_path)


def test_texts_get_the_sections_that_apply(tmp_path):
    texts, y = ["good day", "bad day"] * 20, [0, 1] * 20
    model = BaggingClassifier(make_pipeline(CountVectorizer(), LogisticRegression()), 5).fit(texts, y)
    page = saved(bagging.report(model, texts, y, title="Moods"), tmp_path)
    assert re.findall("<h[12]>(.*)</h", page) == [
        "Moods", "Precision against recall", "Thresholds", "Confusion matrix", "Calibration", "Rows to check",
        "Error as members are added",
    ]  # fmt: skip


def test_the_confusion_matrix():
    X, y = blobs(300, classes=15)
    model = BaggingClassifier(n_estimators=30, random_state=0).fit(X, y)
    found = confusion(ClassificationSubject(model, X, y))
    counts = np.array([[int(count) for count, _ in row["cells"]] for row in found["rows"]])
    kept = [int(label) for label in found["labels"][:-1]]
    assert np.array_equal(
        counts[:-1, :-1], confusion_matrix(y, model.oob_decision_function_.argmax(1), labels=kept)
    )
    assert (counts.sum(), found["labels"][-1]) == (300, "4 others")


def test_thin_calibration_bins_are_joined():
    said = np.repeat([0.05, 0.35, 0.45, 0.85, 0.95], [50, 4, 12, 30, 2])
    x, y, errors = calibration.binned_means(said, said > 0.4, np.ones(98), np.arange(1, 10) / 10)
    assert np.allclose([x, y], [[0.05, 0.425, 0.85625], [0, 0.75, 1]])
    assert errors[1] == pytest.approx(np.sqrt(0.75 * 0.25 / 16))


@pytest.mark.parametrize("n_classes", [2, 7])
def test_calibration_shows_a_rare_class_by_itself(n_classes):
    """Balanced draws give it far more probability than it has."""
    X, y = (
        rng().random((1500, 2)),
        np.where(np.arange(1500) < 60, "rare", rng(1).integers(1, n_classes, 1500)),
    )
    model = BaggingClassifier(bagging.TreeClassifier(max_depth=2), 30, sampler=Balanced(), random_state=0)
    curves = calibration.class_curves(ClassificationSubject(model.fit(X, y), X, y))
    assert (curves[0].label, len(curves)) == ("rare", 1 if n_classes == 2 else 4)
    assert np.median(curves[0].said - curves[0].happened) > 0.6 * (1 / n_classes - 0.04)


def test_among_rows_without_a_vote_the_surest_miss_comes_first():
    X = np.repeat([0.0, 1, 2], 400)[:, None]
    y = np.concatenate([np.arange(400) % 2, np.full(400, 2), np.full(400, 3)])
    y[:15], y[-3:] = np.arange(4, 19), [19, 20, 21]  # labels that no other row has
    model = BaggingClassifier(n_estimators=40, random_state=0).fit(X, y)
    rows = tables.suspects(ClassificationSubject(model, X, y), None, int)["rows"]
    assert {row[0] for row in rows[:3]} == {1197, 1198, 1199}


X, Y = blobs(300)


@pytest.mark.parametrize(
    ("X", "y", "size", "words"),
    [
        (X, Y, 40, None),
        (X, rng().permutation(Y), 40, "not clearly better"),
        (np.column_stack([X, Y]), Y, 40, "“x6” alone"),
        (X, np.where(np.arange(300) < 9, 3, Y), 40, "rarest, “3”"),
        (X[:25], Y[:25], 40, "only 25 rows"),
        (X, Y, 3, "no member could judge"),
    ],
)
def test_each_warning_has_its_cause(X, y, size, words):
    oob = ClassificationSubject(BaggingClassifier(n_estimators=size, random_state=0).fit(X, y), X, y)
    cautions = findings.cautions(oob, oob.importance())
    assert words in " ".join(cautions) if words else not cautions


def test_copies_are_counted():
    copies, y = np.repeat(X[:100], 3, axis=0), np.repeat(Y[:100], 3)
    oob = ClassificationSubject(BaggingClassifier(n_estimators=40, random_state=0).fit(copies, y), copies, y)
    assert "Copies of earlier rows make up 200 rows" in findings.setting(oob)


@pytest.mark.parametrize(("size", "words"), [(1, "too few"), (8, "would help:"), (400, "would not help")])
def test_advice_on_the_size(size, words):
    oob = ClassificationSubject(BaggingClassifier(n_estimators=size, random_state=0).fit(X, Y), X, Y)
    assert words in findings.size(oob)


@pytest.mark.parametrize(
    ("sampler", "advice"),
    [(None, "draws would find"), (Balanced(), None), (Balanced(True), "without correct_prior would find")],
)
def test_advice_on_a_rare_class_knows_the_sampler(sampler, advice):
    y = np.where(X[:, 0] + rng(7).normal(0, 3, 300) > np.quantile(X[:, 0], 0.9) + 3, "rare", "usual")
    model = BaggingClassifier(n_estimators=40, sampler=sampler, random_state=0).fit(X, y)
    oob, outputs = ClassificationSubject(model, X, y), model.oob_decision_function_
    cautions, (ranking, decision) = " ".join(findings.cautions(oob, None)), findings.findings(oob, None)
    assert advice in cautions if advice else "would find" not in cautions
    assert f"finds {np.mean(outputs[y == 'rare'].argmax(1) == 0):.1%} of them" in decision
    assert f"is {roc_auc_score(y == 'rare', outputs[:, 0]):.3f} out-of-bag" in ranking

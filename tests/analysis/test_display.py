import io
import warnings

import matplotlib
import pandas as pd
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.figure import Figure
from samples import blobs, hills

from bagging import BaggingClassifier, BaggingRegressor, diagnose, out_of_bag
from bagging._display.sheets import figure

NAMES = ["<b>bold</b>", "$_^$", "\x1b[31mred"]


def analyse(Bagging, make, names):
    X, y = make(80, columns=len(names))
    frame = pd.DataFrame(X, columns=names)
    return out_of_bag(Bagging(n_estimators=8, random_state=0).fit(frame, y), frame, y)


def draw(result):
    ax = Figure((3, 2)).subplots()
    assert result.plot(ax) is ax
    with warnings.catch_warnings(action="error"):
        ax.figure.savefig(io.BytesIO(), format="raw", dpi=30)
    return ax


@pytest.mark.parametrize(("Bagging", "make"), [(BaggingClassifier, blobs), (BaggingRegressor, hills)])
def test_every_result_prints_renders_and_plots(Bagging, make):
    oob = analyse(Bagging, make, NAMES)
    results = oob, oob.curve(), oob.importance(), oob.row_values(), oob.decomposition()
    for result in (*results, diagnose(None, *make(80), n_estimators=3)):
        assert 4 <= len(str(result).splitlines()) <= 15
        assert "<table>" in result._repr_html_()
        assert draw(result).has_data()
        assert result.to_frame().height


def test_a_frame_holds_the_whole_result_unrounded():
    oob = analyse(BaggingRegressor, hills, [f"x{j}" for j in range(25)])
    importance, values = oob.importance(), oob.row_values()
    rows = zip(importance.names, importance.mean, importance.standard_error, strict=True)
    assert importance.to_frame().rows() == list(rows)
    assert oob.curve().to_frame().rows() == list(enumerate(oob.curve(), 1))
    assert values.to_frame()["value"].to_list() == [None if pd.isna(value) else value for value in values]
    assert oob.decomposition().to_frame()["variance"].item() == oob.decomposition().variance


def test_names_stay_text():
    importance = analyse(BaggingClassifier, blobs, NAMES).importance()
    assert "&lt;b&gt;bold" in importance._repr_html_()
    assert "\x1b" not in str(importance)
    assert {label.get_text() for label in draw(importance).get_yticklabels()} == {*NAMES[:2], "\\x1b[31mred"}


def test_korean_is_drawn_in_a_font_that_has_it():
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("no Korean font is installed")
    labels = draw(analyse(BaggingClassifier, blobs, ["섬", "날개"]).importance()).get_yticklabels()
    assert len(labels[0].get_fontfamily()) == 2


def test_plot_makes_its_own_figure():
    matplotlib.use("agg")
    curve = analyse(BaggingRegressor, hills, NAMES).curve()
    assert curve.plot().lines[0].get_ydata().tolist() == curve.tolist()
    pyplot.close()


def test_figures():
    assert [figure(v) for v in (0.012345, 999.7, 1234567.0, float("nan"))] == [
        "0.0123",
        "1,000",
        "1,234,567",
        "unknown",
    ]
    assert [figure(v, percent=True) for v in (0, 0.1234, 0.000123)] == ["0.0%", "12.3%", "0.012%"]

"""Numbers, dates and labels as people type them."""

import csv
import datetime as dt

import pytest

from bagging import read_table

pytestmark = pytest.mark.filterwarnings("error")
FEB_1, JAN_2, JAN_31 = dt.date(2024, 2, 1), dt.date(2024, 1, 2), dt.date(2024, 1, 31)
MANY = [str(k) for k in range(30)]


@pytest.fixture
def read(tmp_path):
    def read(values, beside="1", sep=",", **options):
        with open(tmp_path / "t.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=sep).writerows([("v", "other"), *((v, beside) for v in values)])
        return read_table(tmp_path / "t.csv", **options)["v"].to_list()

    return read


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["1", "+2", "NA", "9007199254740993"], [1, 2, None, 9007199254740993]),
        (["1.5", "-.5", "1e3", "NAN"], [1.5, -0.5, 1000, None]),
        (["1.234", "2"], [1.234, 2]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1,234", "1.234"], [1234.5, 1.234, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1\u202f234,5", "1'234"], [1234.5, 1234]),
        (["\u22121.5", "(2.5)", "3.5-", "\uff14\uff0e\uff15"], [-1.5, -2.5, -3.5, 4.5]),
        (["$1,200.50", "-$3", "($4.00)", "0"], [1200.5, -3, -4, 0]),
        (["12 %", "7.5%", "0"], [0.12, 0.075, 0]),
        ([f"{k} kg" for k in range(12)], list(range(12))),
        (["TRUE", "false", ""], [True, False, None]),
        (["2024-01-31", "2024/2/1", "2 Jan 2024", "January 2, 2024"], [JAN_31, FEB_1, JAN_2, JAN_2]),
        (["31-Jan-24", "01.02.2024", "02JAN2024"], [JAN_31, FEB_1, JAN_2]),
        (["01/02/2024", "31/01/24"], [FEB_1, JAN_31]),
        (["01/02/2024", "1/31/2024"], [JAN_2, JAN_31]),
        (
            ["2024-01-02T09:30:00.25+09:00", "2024-01-01 19:30:00.25-0500"],
            [dt.datetime(2024, 1, 2, 0, 30, 0, 250000)] * 2,
        ),
        (["1/31/2024 12:05 AM", "1/31/2024 1:05 pm"], [dt.datetime(2024, 1, 31, h, 5) for h in (0, 13)]),
        (
            ["5/14/95", "6/20/24", "1/13/70"],
            [dt.date(1995, 5, 14), dt.date(2024, 6, 20), dt.date(1970, 1, 13)],
        ),
        (["9999-12-31", "0001-01-01"], [dt.date.max, dt.date.min]),
        (["31.01.2024 09.30.00"], [dt.datetime(2024, 1, 31, 9, 30)]),
        (["09:30", "0:00:01.5", "24:00", "36:00:00"], [34200, 1.5, 86400, 129600]),
        (["12:05 AM", "1:05\u202fpm", "9:00 a.m."], [300, 47100, 32400]),
        (["09.30.00", "10.05.00", "23.59.59"], [34200, 36300, 86399]),
        (["10.05.2024", "11.06.24"], [dt.date(2024, 5, 10), dt.date(2024, 6, 11)]),
        (["Re\u0302ve", "Rêve", "a\xa0b", "None"], ["Rêve", "Rêve", "a b", "None"]),
    ],
)
def test_values_mean_what_they_say(read, typed, meant):
    assert read(typed) == meant


@pytest.mark.parametrize(
    "labels",
    [
        ["0", "1", "2", "3+"] * 5,
        ["10th", "11th", "9th"],
        ["1.2.3", "1.10.2"],
        ["10²", "A1", "B2"],
        ["20-45-77", "40-11-62", "10-12-01"],
        ["1234-56-78", "4410-20-03"],
        ["45.67.89", "33.70.15"],
        ["2:1", "0:3"],
        ["45:10", "59:59", "12:30"],
    ],
)
def test_labels_with_digits_stay_labels(read, labels):
    assert read(labels) == labels


@pytest.mark.parametrize(
    ("typed", "words", "options", "meant"),
    [
        (["1,234"], "'v' holds '1,234' in line 2.*`decimal", {"decimal": "point"}, 1234),
        (["1,234"], "is 1234, or `decimal='comma'` if it is 1.234", {"decimal": "comma"}, 1.234),
        (["01/02/2024"], "'v' holds '01/02/2024'.*`dates", {"dates": "day-first"}, FEB_1),
        (["01/02/2024"], "`dates='month-first'`", {"dates": "month-first"}, JAN_2),
        (
            ["3.l", *MANY],
            "'v' holds numbers, but line 2 has '3.l'.*`categorical",
            {"categorical": "V"},
            "3.l",
        ),
        (["x", *MANY[:5]], "`missing='x'`", {"missing": "x"}, None),
        (["-"] * 20 + MANY, r"'-' \(20 such cells", {"missing": ["-"]}, None),
        (["300", *(f"{k}k" for k in MANY)], "line 2 has '300'", {"missing": "300"}, None),
        (["24-01-31", "24-02-01"], "may start with the year", {"dates": "year-first"}, JAN_31),
        (["inf", "1"], "infinite value 'inf' in line 2", {"missing": ["inf"]}, None),
        (["2024-02-30", "2024-02-01"], "dates, but line 2 has '2024-02-30'", {"missing": "2024-02-30"}, None),
        (
            ["YES", "yes", "yes"],
            "'v' holds both 'yes' and 'YES'.*`ignore_case",
            {"ignore_case": True},
            "yes",
        ),
        (["a.", "a", "a"], "`categorical='v'`", {"categorical": ["v"]}, "a."),
    ],
)
def test_what_is_unclear_is_refused_until_an_option_settles_it(read, typed, words, options, meant):
    with pytest.raises(ValueError, match=words):
        read(typed)
    assert read(typed, **options)[0] == meant


@pytest.mark.parametrize("typed", [["1,5", "2.5"], ["31/01/2024", "01/31/2024"]])
def test_one_column_has_one_convention(read, typed):
    with pytest.raises(ValueError, match="but line"):
        read(typed)


def test_other_columns_settle_what_they_can(read):
    assert read(["1,234"], beside="0.5") == [1234]
    assert read(["1,234"], beside="0,5", sep=";") == [1.234]
    assert read(["1.234"], beside="0,5", sep=";") == [1234]
    assert read(["1.234"], beside="0.5", sep=";") == [1.234]
    assert read(["01/02/2024"], beside="31/01/2024") == [FEB_1]
    for options in ({"sep": ";"}, {"beside": "1,2"}):
        with pytest.raises(ValueError, match="`decimal"):
            read(["1.234"], **options)


def test_missing_values_can_be_named_and_unnamed(read):
    assert read(["-999", "-999.0", "1.5"], missing=["-999"]) == [None, None, 1.5]
    assert read(["NA", "EU", "?"], not_missing=["NA"]) == ["NA", "EU", None]


def test_leading_zeros_earn_a_warning(read):
    with pytest.warns(UserWarning, match="holds '007'.*`categorical='v'`"):
        assert read(["120", "007"]) == [120, 7]


def test_numbers_among_much_text_earn_a_warning(read):
    with pytest.warns(UserWarning, match="'v' mixes numbers with text such as 'low'"):
        assert read([*MANY, "low", "high", "none"])[0] == "0"


@pytest.mark.parametrize(
    "years", [[1955, 1968, 1972, 1999], [1931, 1950, 1969, 1988, 2005], [1960, 2005], [2030, 2045]]
)
@pytest.mark.parametrize("form", ["5/14/{:02}", "14-May-{:02}", "14.05.{:02} 00:00"])
def test_years_of_two_digits_stay_together_and_a_doubtful_century_is_named(read, years, form):
    with pytest.warns(UserWarning, match=f"read as {years[0]} to {years[-1]}"):
        assert read([form.format(year % 100) for year in years]) == [dt.date(year, 5, 14) for year in years]


def test_numbers_that_differ_only_as_text_earn_a_warning(read):
    with pytest.warns(UserWarning, match=r"both '3.1' and '3.10'.*`categorical='v'`"):
        assert read(["3.1", "3.9", "3.10"]) == [3.1, 3.9, 3.1]
    assert read(["1", "1.0", "2.5"]) == [1, 1, 2.5]

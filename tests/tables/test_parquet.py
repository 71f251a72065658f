"""Parquet files as pandas, Spark and databases write them."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bagging import read_table
from bagging._tables.folders import list_pieces

pytestmark = pytest.mark.filterwarnings("error")
NOON = dt.datetime(2024, 1, 31, 12, tzinfo=dt.UTC)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.parquet"


@pytest.mark.parametrize(
    ("column", "meant"),
    [
        *(
            (pa.array([NOON], pa.timestamp("ns", zone)), NOON)
            for zone in ("+05:30", "-03:30", "Asia/Kolkata")
        ),
        (pa.array([Decimal("-1.25")], pa.decimal256(76, 38)), -1.25),
        (pa.array([Decimal("1.25")], pa.decimal256(20, 2)), 1.25),
        (pa.array([Decimal("1.25")], pa.decimal128(38, 30)), 1.25),
        (pa.array(np.array([1.5], np.float16)), 1.5),
        (pa.array([dt.time(9, 30)], pa.time32("s")), 34200),
        (pa.array([dt.timedelta(days=10**6 * 200)], pa.duration("s")), 86400 * 10**6 * 200),
        (pa.array(["NA"]), "NA"),
        (pa.array([" null "]).dictionary_encode(), "null"),
        (pa.array([None]), None),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_a_file_and_a_folder_give_the_value_that_was_written(path, column, meant):
    pq.write_table(pa.table({"c": column}), path)
    assert read_table(path)["c"].to_list() == [meant]
    assert list_pieces(path.parent)[0].names == list_pieces(path.parent)[0].read().frame.columns == ["c"]


def test_a_text_that_the_user_names_is_missing(path):
    pq.write_table(pa.table({"c": ["NA", "?", "EU"]}), path)
    assert read_table(path, missing=["?"])["c"].to_list() == ["NA", None, "EU"]


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D", "h", "min", "s"]
)
def test_a_period_is_its_first_moment(path, frequency):
    periods = pd.PeriodIndex(["1965-03-09 10:30", "2024-02-29", "2024-12-31", None], freq=frequency)
    pd.DataFrame({"c": periods}).to_parquet(path)
    assert read_table(path)["c"].to_list() == [*periods[:-1].to_timestamp(), None]


def test_a_period_needs_no_pandas(path):
    pd.DataFrame({"c": pd.period_range("2020-03", periods=1, freq="M")}).to_parquet(path)
    code = "import sys, bagging; print(bagging.read_table(sys.argv[1])[0, 0], 'pandas' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", code, path], text=True).strip()
        == "2020-03-01 00:00:00 False"
    )


def test_the_timestamps_of_spark_reach_the_year_9999(path):
    moments = [dt.datetime(9999, 12, 31), dt.datetime(1500, 1, 1)]
    pq.write_table(pa.table({"c": moments}), path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert (
        read_table(path)["c"].to_list() == list_pieces(path.parent)[0].read().frame["c"].to_list() == moments
    )


@pytest.mark.parametrize(
    "column",
    [
        pa.array([1_700_000_000_000_000], pa.timestamp("ms")),
        pa.array([-(2**62)], pa.timestamp("ms", "+05:30")),
        pa.array([2**31 - 1], pa.date32()),
        pa.array([[NOON]], pa.list_(pa.timestamp("us", "+05:30"))),
        pa.array([{"a": 1}]),
        pa.array([b"\xff"]),
        pa.array(pd.interval_range(0, 1).array),
    ],
    ids=lambda column: str(column.type),
)
def test_a_column_that_cannot_be_read_is_named_and_can_be_dropped(path, column):
    pq.write_table(pa.table({"c": column, "x": [1]}), path)
    with pytest.raises(ValueError, match=r"Column 'c' holds .*`drop"):
        read_table(path)
    assert read_table(path, drop=["c"]).rows() == [(1,)]


def test_only_a_named_index_is_a_column(path):
    frame = pd.DataFrame({"x": [1, 2, 3]}, index=[7, 2, 4])
    frame.to_parquet(path)
    assert read_table(path).columns == ["x"]
    frame.rename_axis("shop").to_parquet(path)
    assert read_table(path).columns == ["x", "shop"]


def test_a_file_without_rows_has_its_columns(path):
    pq.write_table(pa.table({"c": pa.array([], pa.string()), "x": pa.array([], pa.int8())}), path)
    assert read_table(path).shape == (0, 2)

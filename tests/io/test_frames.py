"""pandas and Arrow tables read as their CSV files do, in memory and saved."""

import os
from datetime import datetime, timedelta, timezone

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import spans, stamps, walk

import shapegrep as sg


@pytest.fixture(params=["pandas", "arrow", "parquet"])
def saved(request, tmp_path):
    def save(frame):
        if request.param == "parquet":
            frame.to_parquet(tmp_path / "a.parquet")
            return tmp_path / "a.parquet"
        return pa.table(frame) if request.param == "arrow" else frame

    return save


@pytest.mark.parametrize("zone", ["+09:00", "+05:30", "-03:30", dateutil.tz.gettz("Asia/Tokyo")])
def test_a_fixed_offset_is_kept(saved, zone, capfd):
    index = pd.date_range("2024-01-01", periods=96, freq="h", tz=zone)
    best = sg.search(saved(pd.DataFrame({"v": walk(96)}, index)), "2024-01-02..2024-01-02", top=1)
    assert (spans(best), best[0].start.isoformat()) == ([(24, 47)], index[24].isoformat())
    assert best.to_pandas()["start"][0] == best.to_polars()["start"][0] == index[24]
    assert "panic" not in capfd.readouterr().err


@pytest.mark.parametrize("zone", ["UTC", "+05:30"])
def test_reading_leaves_the_users_polars_as_it_was(saved, zone, monkeypatch):
    monkeypatch.delenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", raising=False)
    before = dict(os.environ)
    index = pd.date_range("2024-01-01", periods=9, freq="h", tz=zone)
    assert sg.read(saved(pd.DataFrame({"v": walk(9)}, index))).time_at(0) == index[0]
    assert dict(os.environ) == before
    with pytest.raises(pl.exceptions.ComputeError, match="time zone"):
        pl.Series([datetime(2024, 1, 1)]).dt.replace_time_zone("+05:30")


def test_offsets_of_python_times_and_of_arrow_types_in_pandas():
    zones = [timezone(timedelta(hours=hours)) for hours in (5.5, 5.5, 6.5)]
    moments = [datetime(2024, 1, day, tzinfo=zone) for day, zone in enumerate(zones, 1)]
    for times in (
        moments,
        moments[:2],
        pd.Series(moments[:2], dtype=pd.ArrowDtype(pa.timestamp("s", "+05:30"))),
    ):
        assert stamps(sg.read({"t": times, "v": walk(len(times))})) == [
            str(m) for m in moments[: len(times)]
        ]


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]", "category"])
def test_integer_keys_stay_whole(saved, dtype):
    keys = pd.Series([1, 1, None, 2**53 + 1, 2**53 + 1, 2**53, 2**53], dtype="Int64").astype(dtype)
    members = sg.read_groups(saved(pd.DataFrame({"k": keys, "v": walk(7)})), by="k").members
    assert [key for key, _ in members] == ["1", str(2**53 + 1), str(2**53)]


@pytest.mark.parametrize("step", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-FRI", "D", "h", "15min"])
def test_a_period_index(saved, step):
    index = pd.period_range("1969-06-02", periods=5, freq=step)
    series = sg.read(saved(pd.DataFrame({"v": walk(5)}, index)))
    assert stamps(series) == [str(start) for start in index.start_time]


@pytest.mark.parametrize("name", [None, "depth"])
def test_an_index_is_times_if_it_has_fractions_and_never_values(saved, name):
    frame = pd.DataFrame({"v": walk(4)}, pd.Index([0.5, 1, 1.5, 3], name=name))
    assert sg.read(saved(frame)).times.tolist() == [0.5, 1, 1.5, 3]
    series = sg.read(saved(frame.set_axis(pd.Index([7, 3, 9, 4], name=name))))
    assert (series.times, series.values.tolist()) == (None, walk(4).tolist())


@pytest.mark.parametrize(("tickers", "value"), [("A", None), ("A", "Close A"), ("BA", "Close A")])
def test_a_header_of_two_levels(saved, tickers, value):
    columns = pd.MultiIndex.from_product(
        [["Open", "Close"], list(tickers)], names=["Price", "Ticker"]
    )
    frame = pd.DataFrame(
        walk((5, len(columns))), pd.date_range("2024", periods=5, name="Date"), columns
    )
    assert sg.read(saved(frame), value=value).values.tolist() == frame["Close", "A"].tolist()


def test_channels_first_arrays_are_refused():
    wide = walk((3, 100))
    for call in (sg.dtw.distance, sg.dtw.align, lambda x, y: sg.dtw.pairwise(np.array([x, y]))):
        with pytest.raises(sg.ShapegrepError, match="3 samples of 100 channels"):
            call(wide, wide + 1)
    assert sg.dtw.distance(sg.Series(wide), sg.Series(wide)) == 0


def test_a_list_of_times_with_a_missing_one():
    series = sg.read({"t": [pd.Timestamp("2024"), pd.NaT, pd.Timestamp("2025")], "v": [1, 2, 3]})
    assert series.values.tolist() == [1, 3]

"""Tables and files."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import SUNSPOTS, Q, T, shared, spans, walk

import shapegrep as sg

DATES = [date(2024, 1, day) for day in range(1, len(T) + 1)]
TABLE = {"day": DATES, "level": [float(level) for level in T]}
CSV = "day,level\n" + "".join(f"{day},{level}\n" for day, level in zip(DATES, T, strict=True))


def read_text(tmp_path, text, **options):
    (tmp_path / "data.csv").write_bytes(text.encode())
    return sg.read(tmp_path / "data.csv", **options)


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        pl.DataFrame(TABLE),
        pl.LazyFrame(TABLE),
        pa.table(TABLE),
        pa.record_batch(TABLE),
        pd.DataFrame(TABLE),
        pd.DataFrame(TABLE).astype({"day": str, "level": "Float64"}),
        pd.DataFrame(TABLE).astype({"level": "double[pyarrow]", "day": "date32[pyarrow]"}),
        pd.DataFrame(TABLE).set_index("day"),
        pd.Series(T, pd.DatetimeIndex(DATES)),
        pd.Series(T, pd.period_range("2024-01-01", periods=len(T), freq="D")),
        sg.Series(np.array(T), np.array(DATES, "M8[D]")),
    ],
    ids=lambda data: type(data).__module__,
)
def test_tables_of_every_library(data):
    best = sg.search(data, Q, duration="4d")[0]
    assert (best.start, best.end, best.score) == (datetime(2024, 1, 4), datetime(2024, 1, 8), 1)


@pytest.mark.parametrize(
    "make", [pl.Series, pa.array, lambda v: pa.chunked_array([v[:2], v[2:]]), pd.Series]
)
def test_single_columns_with_nulls(make):
    best = sg.search(make([None, *map(float, T)]), make(Q))[0]
    assert (best.start, best.start_row, best.end_row) == (None, 4, 8)


def test_several_channels_by_name_in_data_and_example():
    values = walk((300, 3))
    table = pl.DataFrame(values, schema=["x", "y", "z"])
    matches = sg.search(table, table[100:140], value=["z", "x"])
    assert matches == sg.search(values[:, [2, 0]], values[100:140, [2, 0]])
    assert matches[0].window.values.shape == (40, 2)


def test_csv_and_parquet_agree(tmp_path):
    series = sg.read(SUNSPOTS)
    assert (len(series), series.values[0], str(series.times[-1])) == (3126, 58.0, "2009-06-01")
    pl.read_csv(SUNSPOTS, try_parse_dates=True).write_parquet(tmp_path / "[copy].parquet")
    copy = sg.read(tmp_path / "[copy].parquet")
    assert np.array_equal(copy.values, series.values)
    assert np.array_equal(copy.times, series.times)


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace("\n", "\r\n"),
        "\ufeff" + CSV,
        CSV.replace(",", " , "),
        CSV.partition("\n")[2],
        CSV + "\n\n",
        CSV.rstrip(),
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        CSV.replace("\n", "\n,\n", 3),
        CSV.replace(",", "T00:00:00,").replace("dayT00:00:00", ""),
    ],
)
def test_common_spellings_of_one_file(tmp_path, text):
    series = read_text(tmp_path, text)
    assert series.values.tolist() == T
    assert np.array_equal(series.times, np.array(DATES, "M8[D]"))


def test_a_bare_list_of_numbers_keeps_its_first_line(tmp_path):
    (tmp_path / "example.txt").write_text("\n".join(map(str, Q)))
    assert sg.read(tmp_path / "example.txt").values.tolist() == Q
    assert spans(sg.search(TABLE, tmp_path / "example.txt"))[0] == (3, 7)


def test_a_fraction_or_a_missing_value_far_down(tmp_path):
    series = read_text(
        tmp_path, "t,v\n" + "".join(f"{i},1\n" for i in range(500)) + "500,\n501,NA\n501.5,2.5"
    )
    assert np.array_equal(series.values[-3:], [np.nan, np.nan, 2.5], equal_nan=True)
    assert series.times[-1] == 501.5


def test_a_temperature_is_not_taken_for_the_time(tmp_path):
    series = read_text(tmp_path, "T,RH\n21,40\n19,50\n20,45\n", value="RH")
    assert (series.times, series.values.tolist()) == (None, [40, 50, 45])


def test_offsets_that_change_within_a_column(tmp_path):
    series = read_text(tmp_path, "t,v\n2024-03-08 00:00-05:00,1\n2024-03-11 00:00-04:00,2\n")
    assert series.time_at(1) - series.time_at(0) == timedelta(hours=71)


def test_the_conventional_value_column_is_named_in_a_note(tmp_path):
    text = "Date,Open,Close,Adj Close\n2024-01-01,1,2,3\n2024-01-02,4,5,6\n"
    series = read_text(tmp_path, text)
    assert (series.values.tolist(), "'Adj Close'" in series.notes[0]) == ([3, 6], True)
    assert read_text(tmp_path, text, value="open").values.tolist() == [1, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n", "'a', 'b'.*`value`"),
        ("a,a\n1,2\n", "several columns named 'a'"),
        ("t,v\n1,2\n2,oops\n", "row 1 of column 'v' is 'oops'"),
        ("t,v\n1,x\n2,y\n", "row 0 of column 'v' is 'x'"),
        ("t,v\n1,2\n2,3,4\n", "cannot read"),
        ("when,v\n07/03/2024,1\n08/03/2024,2\n", "row 0 of the time column 'when'"),
        ("t,v\n2024-01-01,1\n2024-13-01,2\n", "row 1 of the time column 't'"),
        ("t,v\n2024-01-01 10:00Z,1\n2024-01-01 11:00,2\n", "row 1 of the time column 't'"),
        (
            "date,time,v\n2024-01-01,10:00,1\n2024-01-01,11:00,2\n",
            "several columns could be the time",
        ),
        ("t,id,v\n1,A,5\n1,B,6\n2,A,7\n2,B,8\n", "several series.*'id'"),
        ("Report,\n" + CSV, "remove any title"),
        (CSV.replace("\n", "\r"), "CR alone"),
        ("t;v\n1;2,5\n2;3,5\n", "row 0 of column 'v' is '2,5'"),
        ("PAR1 cut short", "cannot read"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        read_text(tmp_path, text)


def test_real_files():
    assert np.isnan(sg.read(shared("data/sensors/co2_mauna_loa_weekly.csv")).values).sum() == 59
    machine = sg.read(shared("data/sensors/nab_machine_temperature_system_failure.csv"))
    assert machine.notes == ("averaged 12 rows that repeat an earlier time",)
    for name, key in (("stocks20_long", "ticker"), ("fx_fed_daily_long", "(?i)country")):
        with pytest.raises(sg.ShapegrepError, match=key):
            sg.read(shared(f"data/markets/{name}.parquet"))

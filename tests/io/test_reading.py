"""Tables and files."""

import pickle
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import SUNSPOTS, Q, T, column_of, read_text, shared, spans, stamps, walk

import shapegrep as sg

DATES = [date(2024, 1, day) for day in range(1, len(T) + 1)]
TABLE = {"day": DATES, "level": [float(level) for level in T]}
CSV = "day,level\n" + "".join(f"{day},{level}\n" for day, level in zip(DATES, T, strict=True))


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
    ("cells", "options", "first", "last"),
    [
        (
            ["07-03-2024", "06-03-2024", "25-02-2024"],
            {},
            "2024-02-25 00:00:00",
            "2024-03-07 00:00:00",
        ),
        (
            ["01/11/2023", "01/12/2023", "01/01/2024", "01/02/2024"],
            {},
            "2023-11-01 00:00:00",
            "2024-02-01 00:00:00",
        ),
        (
            ["1/2/2024 22:00", "1/2/2024 23:00", "1/3/2024 0:00", "1/3/2024 1:00"],
            {},
            "2024-01-02 22:00:00",
            "2024-01-03 01:00:00",
        ),
        (
            ["01/02/2024", "02/02/2024"],
            {"day_first": False},
            "2024-01-02 00:00:00",
            "2024-02-02 00:00:00",
        ),
        (
            ["12/31/29", "12/31/55", "12/31/80", "12/31/01"],
            {},
            "1929-12-31 00:00:00",
            "2001-12-31 00:00:00",
        ),
        (["1749-01", "1749-02"], {}, "1749-01-01 00:00:00", "1749-02-01 00:00:00"),
        (["Dec-99", "Jan-00"], {}, "1999-12-01 00:00:00", "2000-01-01 00:00:00"),
        (["2023Q4", "2024-Q1"], {}, "2023-10-01 00:00:00", "2024-01-01 00:00:00"),
        (
            ["1st Sept 2024", "Monday, November 4, 2024 at 3 PM"],
            {},
            "2024-09-01 00:00:00",
            "2024-11-04 15:00:00",
        ),
        (["2024年3月7日", "2024年3月8日"], {}, "2024-03-07 00:00:00", "2024-03-08 00:00:00"),
        (["2024-03-07", "2024-03-07 12:05 AM"], {}, "2024-03-07 00:00:00", "2024-03-07 00:05:00"),
        (
            ["2024-03-07 23:00", "2024-03-07 24:00"],
            {},
            "2024-03-07 23:00:00",
            "2024-03-08 00:00:00",
        ),
        (
            ["20240307T101500Z", "20240307T1016Z"],
            {},
            "2024-03-07 10:15:00+00:00",
            "2024-03-07 10:16:00+00:00",
        ),
        (["202403071015", "202403071016"], {}, "2024-03-07 10:15:00", "2024-03-07 10:16:00"),
        (
            ["2024-03-07 10:15:00,25", "2024-03-07 10:15:01,5"],
            {},
            "2024-03-07 10:15:00.250000",
            "2024-03-07 10:15:01.500000",
        ),
        (
            ["2024-03-08 00:00-05:00", "2024-03-11 00:00-04:00"],
            {},
            "2024-03-08 00:00:00-05:00",
            "2024-03-11 00:00:00-04:00",
        ),
        (
            ["15.12.2017 00:00:00.000 GMT+0530", "16.12.2017 00:00:00.000 GMT+0530"],
            {},
            "2017-12-15 00:00:00+05:30",
            "2017-12-16 00:00:00+05:30",
        ),
        (
            ["2024-01-01T00:00:00Z", "2024-07-01T01:00:00+01:00"],
            {"timezone": "Asia/Tokyo"},
            "2024-01-01 09:00:00+09:00",
            "2024-07-01 09:00:00+09:00",
        ),
        (
            ["2024-01-01", "2024-07-01"],
            {"timezone": "Europe/Berlin"},
            "2024-01-01 00:00:00+01:00",
            "2024-07-01 00:00:00+02:00",
        ),
        (
            ["2024-01-01", "2024-07-01"],
            {"timezone": "-03:30"},
            "2024-01-01 00:00:00-03:30",
            "2024-07-01 00:00:00-03:30",
        ),
        (
            ["2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00.000000002"],
            {},
            "2024-01-01T00:00:00.000000001",
            "2024-01-01T00:00:00.000000002",
        ),
        (
            ["13/01/2024 00:00:00.000000001", "13/01/2024 00:00:01"],
            {},
            "2024-01-13T00:00:00.000000001",
            "2024-01-13 00:00:01",
        ),
        (
            ["1700000000", "1700000000.25"],
            {},
            "2023-11-14 22:13:20+00:00",
            "2023-11-14 22:13:20.250000+00:00",
        ),
        (
            ["1700000000000", "1700000060000000"],
            {},
            "2023-11-14 22:13:20+00:00",
            "2023-11-14 22:14:20+00:00",
        ),
        (
            ["1700000000000000001", "1700000000000000002"],
            {},
            "2023-11-14T22:13:20.000000001",
            "2023-11-14T22:13:20.000000002",
        ),
        (
            ["1700000000.000000001", "1700000000.000000002"],
            {},
            "2023-11-14T22:13:20.000000001",
            "2023-11-14T22:13:20.000000002",
        ),
        (
            ["-86400", "0"],
            {"time_format": "s"},
            "1969-12-31 00:00:00+00:00",
            "1970-01-01 00:00:00+00:00",
        ),
        (["1700000000", "1700000001"], {"time_format": "number"}, "1700000000", "1700000001"),
        (
            ["45292", "45292.75"],
            {"time_format": "excel"},
            "2024-01-01 00:00:00",
            "2024-01-01 18:00:00",
        ),
        (
            ["Thu Mar  7 10:00:00.5 2024", "Fri Mar  8 10:00:00.25 2024"],
            {"time_format": "%a %b %e %H:%M:%S.%f %Y"},
            "2024-03-07 10:00:00.500000",
            "2024-03-08 10:00:00.250000",
        ),
        (["0,5", "1", "1,25"], {}, "0.5", "1.25"),
        (["23:58:00", "23:59:00", "00:00:00", "00:01:00"], {}, "23:58:00", "1 day, 0:01:00"),
        (["00:59.5", "01:00.0"], {}, "0:00:59.500000", "0:01:00"),
    ],
)
def test_spellings_of_times(tmp_path, cells, options, first, last):
    times = stamps(read_text(tmp_path, column_of("time", cells), **options))
    assert (times[0], times[-1], len(times)) == (first, last, len(cells))
    table = pd.DataFrame({"time": cells, "v": 1.0})
    assert stamps(sg.read(table, **options)) == times


def test_a_clock_that_repeats_an_hour(tmp_path):
    clock = [
        f"2024-10-27 {time}" for time in ("01:30", "02:00", "02:30", "02:00", "02:30", "03:00")
    ]
    series = read_text(tmp_path, column_of("time", clock))
    assert (series.values.tolist(), series.notes) == (
        [0, 2, 3, 5],
        ("averaged 2 rows that repeat an earlier time",),
    )
    for order in (1, -1):
        series = read_text(tmp_path, column_of("time", clock[::order]), timezone="Europe/Berlin")
        assert (np.diff(series.elapsed).tolist(), series.values.tolist()) == (
            [1800] * 5,
            [0, 1, 2, 3, 4, 5][::order],
        )


def test_written_offsets_reach_the_results(tmp_path):
    days = [f"2024-03-{day:02} 00:00-0{5 - (day > 10)}:00" for day in range(5, 16)]
    data = read_text(
        tmp_path, "t,v\n" + "".join(f"{d},{v}\n" for d, v in zip(days, T, strict=True))
    )
    matches = sg.search(pickle.loads(pickle.dumps(data)), "2024-03-08..2024-03-12", top=1)
    assert (str(matches[0].start), str(matches[0].end)) == (
        "2024-03-08 00:00:00-05:00",
        "2024-03-12 00:00:00-04:00",
    )
    assert matches.to_polars()["end"][0] == matches.to_pandas()["end"][0] == matches[0].end
    matches.plot(tmp_path / "zoned.png")


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (
            ["$273.36", "2,574.90", "266.16K", "-$5", "1.5M"],
            {},
            [273.36, 2574.9, 266160, -5, 1.5e6],
        ),
        (["-0.53%", "0", "1.5 %"], {}, [-0.53, 0, 1.5]),
        (["(1,200.5)", "3-", "\u22124", "\uff15.\uff15"], {}, [-1200.5, -3, -4, 5.5]),
        (["1.234", "12,5", "1.234.567", "1 000,25"], {}, [1234, 12.5, 1234567, 1000.25]),
        (["1,234", "987", "1,002"], {}, [1234, 987, 1002]),
        (["1.234", "2.345"], {}, [1.234, 2.345]),
        (["1.234", "2.345"], {"decimal": ","}, [1234, 2345]),
        (["1,234", "2,345"], {"decimal": ","}, [1.234, 2.345]),
        (["12,34,567.5", "1,5E-3"], {"decimal": "."}, [1234567.5, 0.0015]),
        (["273.5 K", "274 K"], {}, [273.5, 274]),
        (["1", "Bad Input", "N/A", ".", "", "<0.5", "2"], {}, [1, *[np.nan] * 5, 2]),
        (["1", "-200.0", "off", "3"], {"missing": [-200, "off"]}, [1, np.nan, np.nan, 3]),
        (["1,5", "-200", "-200,0"], {"missing": "-200"}, [1.5, np.nan, np.nan]),
    ],
)
def test_spellings_of_numbers(tmp_path, cells, options, expected):
    text = "t\tv\n" + "".join(f"{i}\t{cell}\n" for i, cell in enumerate(cells))
    for series in (read_text(tmp_path, text, **options), sg.read({"v": cells}, **options)):
        np.testing.assert_array_equal(series.values, expected)


def test_what_is_missing_is_counted(tmp_path):
    series = read_text(tmp_path, "t,v\n1,5\n2,Bad Input\n3,N/A\n4,-999\n5,6\n")
    assert series.notes == (
        "took 2 cells of 'v' as missing, such as 'Bad Input' in row 1",
        "took 1 value of 'v' as missing, since -999 stood far outside the rest; "
        "`missing` overrides that",
    )
    marked = sg.read(pl.DataFrame({"v": np.float32([1, -99.99])}), missing=-99.99)
    assert marked.notes == ("1 value of 'v' marked as missing",)


TOA5 = """"TOA5","Site","CR1000","1234"
"TIMESTAMP","RECORD","AirT","RH"
"TS","RN","Deg C","%"
"","","Avg","Smp"
"2024-03-07 18:00:00",0,1.5,80
"2024-03-08 18:00:00",1,2.5,"NAN"
"""


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (TOA5, "airt"),
        (
            "Price,Close,Open\nTicker,A,A\nDate,,\n2024-03-07 18:00,1.5,0\n"
            "2024-03-08 18:00,2.5,0\n",
            None,
        ),
        (
            "Price,Close,Close\nTicker,A,B\nDate,,\n2024-03-07 18:00,0,1.5\n"
            "2024-03-08 18:00,0,2.5\n",
            "Close B",
        ),
        (
            "<DATE>\t<TIME>\t<OPEN>\t<CLOSE>\n2024.03.07\t18:00:00\t0\t1.5\n"
            "2024.03.08\t18:00:00\t0\t2.5\n",
            None,
        ),
        ("<TICKER>,<DATE>,<TIME>,<VOL>\nA,20240307,180000,1.5\nA,20240308,180000,2.5\n", "vol"),
        ("Time;Date;T;;\n18.00.00;2024-03-07;1,5;;\n18.00.00;2024-03-08;2,5;;\n;;;;\n", None),
        ("year,month,day,hour,co2\n2024,3,7,18,1.5\n2024,3,8,18,2.5\n", None),
        ('"at" "x"\n"1" "2024-03-07 18:00" 1.5\n"2" "2024-03-08 18:00" 2.5\n', None),
        ("time,10m,20m\n2024-03-07 18:00,1.5,0\n2024-03-08 18:00,2.5,0\n", "10m"),
        ("date,2023,2024\n2024-03-07 18:00,1.5,0\n2024-03-08 18:00,2.5,0\n", "2023"),
        (
            "# Site 4, 1 m\n# date,x\n2024-03-07 18:00,1.5\n# restart 12\n"
            "2024-03-08 18:00,2.5\n# end",
            None,
        ),
        ('date,x,pipe\n2024-03-07 18:00,1.5,5" steel\n2024-03-08 18:00,2.5,"two\nlines"\n', None),
        (
            "date,x,remark\n2024-03-07 18:00,1.5\n2024-03-08 18:00,2.5,late\n\n"
            "Source: site 4, 2024, draft, 2",
            None,
        ),
        ("^date$,*\n2024-03-07 18:00,1.5\n2024-03-08 18:00,2.5\n", "*"),
    ],
)
def test_layouts(tmp_path, text, value):
    series = read_text(tmp_path, text, value=value)
    assert series.values.tolist() == [1.5, 2.5]
    assert stamps(series) == ["2024-03-07 18:00:00", "2024-03-08 18:00:00"]


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,3",
        "1.5 2 3\n",
        "1,5; 2; 3",
        "[1.5, 2, 3]",
        "level\n1,5\n2\n3\n",
        ",0\n0,1.5\n1,2\n2,3\n",
        "name,level\na,1.5\nb,2\nc,3\nTotal,6.5\n",
        "1.5\n\n2\n \n3\n",
        '{"v": 1.5}\n{"v": 2}\n\n{"v": "3"}',
    ],
)
def test_plain_numbers(tmp_path, text):
    series = read_text(tmp_path, text)
    assert (series.values.tolist(), series.times) == ([1.5, 2, 3], None)


@pytest.mark.parametrize(
    "text", ['v\n1\n""\n3\n', "1\nNaN\n3", '{"v": 1}\n{"v": NaN}\n{"v": 3}', "a,v\nx,1\nx,\n\nx,3"]
)
def test_a_missing_value_keeps_its_row(tmp_path, text):
    np.testing.assert_array_equal(read_text(tmp_path, text).values, [1, np.nan, 3])


@pytest.mark.parametrize(
    ("late", "expected"),
    [
        ("2024-02-01 00:00:00,Bad Input", np.nan),
        ('2024-02-01 00:00:00,"1,5"', 1.5),
        ("\n,\n2024-02-01,7", 7),
        ("time,v\n1 Feb 2024 00:00,7", 7),
    ],
)
def test_an_odd_row_below_those_that_were_looked_at(tmp_path, late, expected):
    rows = "".join(f"{datetime(2024, 1, 1) + timedelta(minutes=i)},{i}\n" for i in range(3000))
    series = read_text(tmp_path, f"time,v\n{rows}{late}\n2024-02-02 00:00:00,8\n")
    np.testing.assert_array_equal(series.values, [*range(3000), expected, 8])
    assert series.time_at(-2) == datetime(2024, 2, 1)


def test_another_code_page(tmp_path):
    (tmp_path / "a.csv").write_bytes("Дата;Цена\n2024-01-01;1,5\n2024-01-02;2\n".encode("cp1251"))
    assert sg.read(tmp_path / "a.csv").values.tolist() == [1.5, 2]
    assert sg.read(tmp_path / "a.csv", encoding="cp1251").names == ("Цена",)
    with pytest.raises(sg.ShapegrepError, match="give `encoding`"):
        sg.read(tmp_path / "a.csv", value="Цена")


MANY_ROWS = "".join(f"{i},1\n" for i in range(3000))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        (" \n\n", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        ("a,b\n1,2\n3,4\n", {}, "'a', 'b'.*`value`"),
        ("a,a\n1,2\n", {"value": "a"}, "fits several columns: choose from 'a 1', 'a 2'"),
        ("t,v\n1,x\n2,y\n", {}, "'v' holds text that is not a number, such as 'x' in row 0"),
        ("t,v\n1,\n2,\n", {}, "'v' holds no numbers"),
        ("t,v\n1,5 kg\n2,700 g\n", {}, "mixes units"),
        ('t,v\n1,"1,234"\n2,"2,345"\n', {}, "`decimal`"),
        ("v\n987\n1.023\n995\n", {}, "'1.023'.*`decimal`"),
        ("1,5\n2,25\n", {}, "`decimal`"),
        ("t,v\n1,2,5\n2,3,5\n", {}, "rows have 3 cells, but the header names 2"),
        (f"t,v\n{MANY_ROWS}3000,1,234.5\n3001,1\n", {}, "row 3000 has a cell, '234.5', beyond"),
        (f"t,v\n{MANY_ROWS}30", {}, "cut short"),
        ('t,v\n1,"2\n2,3\n3,4\n', {}, "quote|no numbers|not a number|cut short"),
        ("when,v\n07/03/2024,1\n08/03/2024,2\n", {}, "either order.*`day_first`"),
        ("when,v\n13/03/2024,1\n03/14/2024,2\n", {}, "row 1 of the time column 'when'"),
        ("when,v\n13/03/2024,1\n", {"day_first": False}, "row 0 of the time column"),
        ("t,v\n2024-01-01,1\n2024-13-01,2\n", {}, "row 1 of the time column 't'"),
        ("t,v\n2024-01-01 10:61,1\n", {}, "row 0 of the time column 't'"),
        ("t,v\n2024-01-01,1\n1700000000,2\n2024-01-03,1\n", {}, "row 1 of the time column 't'"),
        ("t,v\n2024-01-01 10:00Z,1\n2024-01-01 11:00,2\n", {}, "row 1.*no offset"),
        ("t,v\n2024-03-31 02:30,1\n", {"timezone": "Europe/Berlin"}, "skipped"),
        (CSV, {"timezone": "Mars/Olympus"}, "`timezone`"),
        (CSV, {"time_format": "%d.%m.%Y"}, "does not fit `time_format`"),
        (CSV, {"time_format": "dd.mm.yyyy"}, "`time_format` must be"),
        (CSV, {"time_format": "%Y %Q"}, "`time_format`"),
        (CSV, {"encoding": "rot13"}, "`encoding`"),
        (CSV, {"encoding": "utf-16"}, "`encoding`"),
        ("t,v\n1,2\n", {"timezone": "UTC"}, "needs dates"),
        ("t,id,v\n1,A,5\n1,B,6\n2,A,7\n2,B,8\n", {}, "several series.*'id'.*`by`"),
        ("t,id,v\n1,7,5\n2,7,6\n1,8,7\n2,8,8\n", {"value": "v"}, "several series.*'id'"),
        ("t,sensor,v\n1,A,5\n1.1,B,6\n2,A,7\n2.1,B,8\n", {}, "several series.*'sensor'"),
        ("ticker,v\nA,5\nA,6\nB,7\nB,8\n", {}, "several series.*'ticker'"),
        (
            "t,a,b,v\n" + "".join(f"{t},{a},{b},1\n" for t in "123" for a in "xy" for b in "pq"),
            {},
            "'a' and 'b'",
        ),
    ],
    ids=lambda given: given[:40] if isinstance(given, str) else "",
)
def test_what_cannot_be_read_is_named(tmp_path, text, options, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        read_text(tmp_path, text, **options)


@pytest.mark.parametrize(
    ("name", "value", "rows", "first", "last"),
    [
        (
            "exports/airquality.xlsx",
            "T",
            299,
            "2004-03-10 18:00:00 13.6",
            "2004-03-23 04:00:00 10.075",
        ),
        (
            "exports/airquality_semicolon_decimal_comma.csv",
            "T",
            299,
            "2004-03-10 18:00:00 13.6",
            "2004-03-23 04:00:00 10.1",
        ),
        (
            "exports/binance_klines_ALGOUSDT_1m.csv",
            None,
            299,
            "2023-02-01 00:00:00+00:00 0.2418",
            "2023-02-01 04:58:00+00:00 0.2394",
        ),
        (
            "exports/dukascopy_EURUSD_daily.csv",
            None,
            299,
            "2017-12-15 00:00:00 1.17492",
            "2018-10-09 00:00:00 1.15046",
        ),
        (
            "exports/eia_brent_monthly.xls",
            None,
            375,
            "1987-05-15 00:00:00 18.58",
            "2018-07-15 00:00:00 74.25",
        ),
        (
            "exports/investing_com_gold.csv",
            None,
            25,
            "2024-10-14 00:00:00 2653.7",
            "2024-11-15 00:00:00 2574.9",
        ),
        (
            "exports/metatrader4_EURUSD1440.csv",
            None,
            300,
            "1971-01-04 00:00:00 0.5369",
            "1972-04-05 00:00:00 0.6164",
        ),
        (
            "exports/nasdaq_com_AAPL.csv",
            None,
            299,
            "2018-12-20 00:00:00 156.83",
            "2020-02-28 00:00:00 273.36",
        ),
        (
            "exports/r_write_table_occupancy.txt",
            "co2",
            299,
            "2015-02-02 14:19:00 749.2",
            "2015-02-02 19:17:00 602",
        ),
        (
            "exports/yfinance_multiheader_NVDA.csv",
            None,
            297,
            "2020-01-02 00:00:00 5.97108",
            "2021-03-08 00:00:00 11.5607",
        ),
        (
            "markets/sp500_1min_2019-11.csv",
            None,
            1563,
            "2019-11-05 09:30:00 3080.49",
            "2019-11-08 15:59:00 3092.91",
        ),
        (
            "markets/wti_oil_daily.csv",
            None,
            10226,
            "1986-01-02 00:00:00 25.56",
            "2026-08-18 00:00:00 86.48",
        ),
        (
            "sensors/co2_mauna_loa_weekly.csv",
            None,
            2284,
            "1958-03-29 00:00:00 316.1",
            "2001-12-29 00:00:00 371.5",
        ),
        (
            "sensors/nab_machine_temperature_system_failure.csv",
            None,
            22683,
            "2013-12-02 21:15:00 73.9673",
            "2014-02-19 15:25:00 96.9039",
        ),
    ],
)
def test_real_files(name, value, rows, first, last):
    series = sg.read(shared(f"data/{name}"), value=value)
    ends = [f"{series.time_at(i)} {series[i]:g}" for i in (0, -1)]
    assert (len(series), *ends) == (rows, first, last)


@pytest.mark.parametrize(
    ("name", "key"), [("stocks20_long", "ticker"), ("fx_fed_daily_long", "country")]
)
def test_real_long_tables_need_by(name, key):
    with pytest.raises(sg.ShapegrepError, match=f"'{key}'.*`by`"):
        sg.read(shared(f"data/markets/{name}.parquet"))

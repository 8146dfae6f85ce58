"""Queries, the choice of a table, types and the order of rows, in each kind of database."""

import gzip
import io
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import polars as pl
import pytest
from databasing import (
    FLOW,
    PEAK_ROW,
    QUERY,
    ROWS,
    START,
    in_duckdb,
    in_postgres,
    in_sqlite,
    readings,
)

import shapegrep as sg
from shapegrep.io import stored
from shapegrep.support import extras, memory

in_files = pytest.mark.parametrize("database", ["sqlite", "duckdb"], indirect=True)
with_types = pytest.mark.parametrize("database", ["duckdb", "postgres"], indirect=True)
TIMES = np.datetime64(START) + np.arange(ROWS) * np.timedelta64(1, "m")


def test_a_query_gives_what_the_same_table_does(database):
    table = pl.DataFrame({"time": TIMES, "flow": FLOW})
    matches = sg.search(database(readings()), "peak", sql=QUERY, top=3)
    assert matches[0].start_row < PEAK_ROW < matches[0].end_row
    assert matches.to_polars().equals(sg.search(table, "peak", top=3).to_polars())


@pytest.mark.parametrize(
    "command",
    [
        "search peak",
        "search --like 190..210rows",
        "anomalies",
        "backtest peak --duration 10..40rows",
        "learn 190..210rows -o peak.shape",
        "review 190..210rows",
        "pips",
        "variance --window 10",
    ],
)
def test_commands_take_a_query(database, shapegrep, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO("q\n"))
    pl.DataFrame({"time": TIMES, "flow": FLOW}).write_csv("flow.csv")
    data = database(readings() + readings("others", range(5)))
    code, printed = shapegrep(*command.split(), data, "--sql", QUERY)
    monkeypatch.setattr(sys, "stdin", io.StringIO("q\n"))
    assert (code, printed) == shapegrep(*command.split(), "flow.csv")
    assert code == 0


@pytest.mark.parametrize("ending", [";", " ;\n", " -- all of it", "; -- all of it\n"])
def test_a_query_may_end_as_in_a_script(database, ending):
    assert len(sg.read(database(readings()), sql=QUERY + ending)) == ROWS


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("select flwo from readings", "the query failed: .*flwo"),
        ("selec 1", "the query failed: .*syntax"),
        ("select * from readings where flow < 0", "gives no rows"),
        ("-- nothing", "`sql` must be one query"),
        (" ", "`sql` must be a query"),
        ("select 1\0 from readings", "`sql` must be a query"),
        ("select '\udcff'", "`sql` must be a query"),
        (5, "`sql` must be a query"),
    ],
)
def test_a_bad_query_gets_one_line(database, sql, message):
    with pytest.raises(sg.ShapegrepError, match=message) as raised:
        sg.read(database(readings()), sql=sql)
    assert "\n" not in str(raised.value)


def test_a_result_that_outgrows_memory_is_refused(database, monkeypatch):
    monkeypatch.setattr(memory, "_SURELY_FITS", 0)
    monkeypatch.setattr(memory, "_available_bytes", lambda: 100_000)
    sql = "select a.flow from readings a, readings b, readings c limit 500000"
    with pytest.raises(sg.ShapegrepError, match="select fewer rows"):
        sg.read(database(readings()), sql=sql)


# What the query applies to


def test_the_query_is_not_for_examples_or_labels(database, shapegrep, tmp_path):
    data = database(readings())
    pl.DataFrame({"flow": FLOW[185:216]}).write_csv(example := tmp_path / "example.csv")
    (labels := tmp_path / "labels.csv").write_text("start_row,end_row\n190,210\n")
    code, printed = shapegrep(
        "search", example, data, "--sql", QUERY, "--top", 1, "--labels", labels
    )
    assert code == 0
    assert "185..215" in printed
    assert sg.search(data, sg.examples(labels), sql=QUERY)[0].start_row == 190
    other = in_sqlite(tmp_path / "example.db", readings("example", range(185, 216)))
    assert sg.search(data, other, sql=QUERY)[0].start_row == 185


def test_a_database_can_be_aligned_with_a_file(database, shapegrep, tmp_path):
    pl.DataFrame({"flow": FLOW}).write_csv(file := tmp_path / "golden.csv")
    data = database(readings())
    expected = shapegrep("align", file, file)
    assert shapegrep("align", data, file, "--sql", QUERY) == expected
    assert shapegrep("align", file, data, "--sql", QUERY) == expected
    assert shapegrep("align", file, file, "--sql", QUERY)[0] == 2


@pytest.mark.parametrize("kind", ["csv", "parquet", "npy", "array", "frame", "groups"])
def test_a_query_needs_a_database(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "LARGE_ROWS", 10)
    frame = pl.DataFrame({"flow": FLOW})
    frame.write_csv(tmp_path / "data.csv")
    frame.write_parquet(tmp_path / "data.parquet")
    np.save(tmp_path / "data.npy", FLOW)
    in_memory = {"array": FLOW, "frame": frame, "groups": sg.read_groups(frame, each=True)}
    with pytest.raises(sg.ShapegrepError, match="this data is no database"):
        sg.search(in_memory.get(kind, tmp_path / f"data.{kind}"), "peak", sql=QUERY)


def test_a_watch_takes_no_query(shapegrep):
    code, printed = shapegrep("watch", "peak", "--sql", QUERY)
    assert code == 2
    assert "--sql needs a SQLite" in printed


def test_one_query_serves_several_files(tmp_path):
    paths = [in_duckdb(tmp_path / "a.db", readings()), in_sqlite(tmp_path / "b.db", readings())]
    matches = sg.search(str(tmp_path / "*.db"), "peak", sql=QUERY, top=2)
    assert [match.key for match in matches] == paths


# Choosing a table

SIDE_TABLES = """
    create table settings (name text, setting text); insert into settings values ('unit', 'l/s');
    create table stations (id int, height int); insert into stations values (1, 20), (2, 35);
    create table notes (time timestamp, station_id int, note text);
    insert into notes values ('2024-03-01 00:00:00', 1, 'cleaned');
    create table spare (time timestamp, flow float8);
    create view recent as select * from readings;
"""


@in_files
def test_a_lone_table_needs_no_query(database):
    series = sg.read(database(readings('"odd ""name"" order"')))
    assert np.array_equal(series.values, FLOW)
    assert np.array_equal(series.times, TIMES)
    assert series.notes == ()


@in_files
def test_the_only_suitable_table_needs_no_query(database):
    series = sg.read(database(readings() + SIDE_TABLES))
    assert np.array_equal(series.values, FLOW)
    assert series.notes == ("reading table 'readings'; `sql` chooses another",)


def test_the_error_lists_the_tables_and_a_query_that_works(database):
    data = database(readings('"order"') + readings())
    with pytest.raises(sg.ShapegrepError, match="it has 'order', 'readings', so give") as raised:
        sg.read(data)
    suggested = str(raised.value).rpartition("`sql` like ")[2].strip("'")
    assert len(sg.read(data, sql=suggested)) == ROWS


@in_files
def test_a_short_log_is_not_preferred_to_samples_without_times(database):
    script = (
        readings("runs", range(3)) + "create table samples as select a.flow from runs a, runs b"
    )
    with pytest.raises(sg.ShapegrepError, match="several tables could be searched"):
        sg.read(database(script))


@in_files
def test_a_view_is_listed_but_never_run_unasked(database):
    with pytest.raises(sg.ShapegrepError, match=r"no stored table.*'ones'"):
        sg.read(database("create view ones as select 1 as flow"))


def test_a_server_always_needs_a_query(server):
    in_postgres(server, "create schema plant;" + readings("plant.readings"))
    with pytest.raises(sg.ShapegrepError, match=r'a server needs.*from "plant"\."readings"'):
        sg.read(server)


def test_a_table_in_a_schema_of_duckdb(tmp_path):
    path = in_duckdb(tmp_path / "a.db", "create schema plant;" + readings("plant.readings"))
    assert len(sg.read(path)) == ROWS


def test_a_database_without_tables(database):
    with pytest.raises(sg.ShapegrepError, match="it has no tables"):
        sg.read(database("create table gone (a int); drop table gone"))


# Files


@in_files
def test_a_packed_file_and_an_odd_name(database, tmp_path):
    path = Path(database(readings()))
    (packed := tmp_path / "packed.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert len(sg.read(packed)) == ROWS
    assert len(sg.read(path.rename(tmp_path / "50% #1's.csv"))) == ROWS


@in_files
@pytest.mark.parametrize("share", [0.01, 0.5])
def test_a_file_that_is_cut_short(database, shapegrep, share):
    path = Path(database(readings()))
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    code, printed = shapegrep("pips", path)
    assert (code, printed.count("\n")) == (2, 1)
    assert "cut short" in printed


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(sg.ShapegrepError, match="pip install duckdb pyarrow"):
        sg.read(in_duckdb(tmp_path / "a.db", readings()))
    with pytest.raises(sg.ShapegrepError, match="pip install adbc-driver-postgresql pyarrow"):
        sg.read(f"postgresql:///plant?host={tmp_path}", sql=QUERY)


def test_sqlite_loads_no_other_library(tmp_path):
    program = (
        f"import sys, shapegrep; shapegrep.read({in_sqlite(tmp_path / 'a.db', readings())!r}); "
        "assert not {'duckdb', 'adbc_driver_manager', 'pyarrow'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


# Types


def test_columns_of_one_name_are_told_apart(database):
    sql = "select time, flow, 2 * flow as flow from readings"
    series = sg.read(database(readings()), value="flow 3", sql=sql)
    assert np.array_equal(series.values, 2 * FLOW)


def test_booleans_are_numbers(database):
    series = sg.read(database(readings()), sql="select time, flow > 25 as high from readings")
    assert np.array_equal(series.values, FLOW > 25)


def test_exact_numbers(database):
    script = """
        create table prices (t numeric(19, 0), price numeric(10, 3));
        insert into prices values (1700000000000000001, 1.234), (1700000000000000002, null),
            (1700000000000000003, 987)
    """
    series = sg.read(database(script), sql="select * from prices")
    assert np.array_equal(series.values, [1.234, np.nan, 987], equal_nan=True)
    assert series.times.astype("M8[ns]").view(int).tolist() == [17 * 10**17 + n for n in (1, 2, 3)]


@with_types
@pytest.mark.parametrize(
    ("kind", "texts", "expected"),
    [
        ("date", ["2024-03-01", "2024-03-02"], [datetime(2024, 3, 1), datetime(2024, 3, 2)]),
        (
            "timestamptz",
            ["2024-10-27 02:30+02", "2024-10-27 02:30+01"],
            [datetime(2024, 10, 27, hour, 30, tzinfo=UTC) for hour in (0, 1)],
        ),
        (
            "interval",
            ["-0.5 seconds", "1 month 1 day 2 hours"],
            [timedelta(seconds=-0.5), timedelta(days=31, hours=2)],
        ),
        ("time", ["06:00", "06:30"], [timedelta(hours=6), timedelta(hours=6.5)]),
    ],
)
def test_kinds_of_time(database, kind, texts, expected):
    first, second = texts
    script = f"""
        create table log (t {kind}, flow int);
        insert into log values ('{first}', 1), (null, 2), ('{second}', 3)
    """
    series = sg.read(database(script), sql="select * from log")
    assert [series.time_at(0), series.time_at(1)] == expected
    assert series.values.tolist() == [1, 3]


@with_types
@pytest.mark.parametrize("kind", ["date", "timestamp", "timestamptz"])
def test_an_infinite_time_is_no_time(database, kind):
    script = f"""
        create table log (t {kind}, flow int);
        insert into log values ('-infinity', 1), ('2024-03-01', 2), ('infinity', 3)
    """
    series = sg.read(database(script), sql="select * from log")
    assert series.values.tolist() == [2]
    assert "left out 2 rows with no time" in series.notes


@with_types
def test_other_types_serve_as_keys_or_do_no_harm(database):
    device = "00000000-0000-0000-0000-00000000002a"
    sql = f"""
        select time, flow, '{device}'::uuid as device, 'on'::mode as mode,
            array[interval '1 day'] as waits, 'x'::bytea as raw, '{{}}'::json as more
        from readings
    """
    data = database(readings() + "create type mode as enum ('on', 'off')")
    for column, key in [("device", device), ("mode", "on")]:
        [(found, series)] = sg.read_groups(data, by=column, sql=sql).members
        assert found == key
        assert np.array_equal(series.values, FLOW)


def test_money_and_numerics_that_are_not_finite(server):
    sql = "select 12.5::money as price, n from unnest('{1.5, NaN}'::numeric[]) as n"
    series = sg.read(server, value=["price", "n"], sql=sql)
    assert np.array_equal(series.values, [[12.5, 1.5], [12.5, np.nan]], equal_nan=True)


def test_a_server_with_another_encoding(server):
    name = urlsplit(server).path[1:]
    in_postgres(server, f"create database {name}_2 encoding latin1 template template0")
    sql = "select 'K' || chr(246) || 'ln' as site, 1 as flow"
    try:
        groups = sg.read_groups(server.replace(name, f"{name}_2"), by="site", sql=sql)
    finally:
        in_postgres(server, f"drop database {name}_2")
    assert groups.members[0][0] == "Köln"


def test_sqlite_cells_of_mixed_types(tmp_path):
    script = """
        create table log (t, flow);
        insert into log values (1, 987), (2, 1.044), (3, ''), (4, '2.5'), (5, 'N/A'), (6, null)
    """
    values = sg.read(in_sqlite(tmp_path / "a.db", script)).values
    assert np.array_equal(values, [987, 1.044, np.nan, 2.5, np.nan, np.nan], equal_nan=True)


def test_sqlite_values_that_start_late_and_turn_fractional(tmp_path):
    script = """
        create table settings (name); insert into settings values ('x');
        create table log as
        with recursive n(t) as (select 0 union all select t + 1 from n where t < 4999)
        select t, case when t = 4999 then 0.5 when t >= 3000 then 7 end as flow from n
    """
    values = sg.read(in_sqlite(tmp_path / "a.db", script)).values
    assert np.isnan(values[:3000]).all()
    assert values[-2:].tolist() == [7, 0.5]


def test_sqlite_stamps_that_change_their_form(tmp_path):
    script = """
        create table log as
        with recursive n(t) as (select 0 union all select t + 1 from n where t < 1999)
        select datetime(t, 'unixepoch') as time, t as flow from n;
        insert into log values ('1970-01-01T00:33:20.5', 2000)
    """
    series = sg.read(in_sqlite(tmp_path / "a.db", script))
    assert series.time_at(2000) == datetime(1970, 1, 1, 0, 33, 20, 500_000)


def test_sqlite_virtual_tables_can_be_queried(tmp_path):
    script = "create virtual table words using fts5(flow); insert into words values ('1'), ('2')"
    path = in_sqlite(tmp_path / "a.db", script)
    assert len(sg.read(path, sql="select flow from words")) == 2
    assert len(sg.read(path, sql="select value from json_each('[1, 2, 3]')")) == 3


# Order

# An update of every other row leaves this order, in which a file's clock would start again.
INTERLEAVED = [*range(0, ROWS, 2), *range(1, ROWS, 2)]


@pytest.mark.parametrize("rows", [INTERLEAVED, np.random.default_rng(0).permutation(ROWS)])
def test_rows_in_no_order_are_sorted(database, rows):
    data = database(readings(rows=rows))
    assert np.array_equal(sg.read(data, sql="select * from readings").values, FLOW)
    groups = sg.read_groups(data, by="pump", sql="select 'a' as pump, * from readings")
    assert np.array_equal(groups.members[0][1].values, FLOW)


def test_rows_in_no_order_are_not_late_in_a_backtest(database):
    data = database(readings(rows=INTERLEAVED))

    def alerts(sql):
        found = sg.backtest(data, "peak", duration="10..40rows", sql=sql)
        return [(match.start, match.end) for match in found.matches]

    assert alerts("select * from readings") == alerts(QUERY) != []


def test_two_runs_over_the_same_times_are_not_merged(database):
    sql = "select time, flow from readings union all select time, flow + 5 from readings"
    with pytest.raises(sg.ShapegrepError, match="the time starts again"):
        sg.read(database(readings()), sql=sql)


def test_rows_of_a_server_without_times_or_order_get_a_note(server):
    in_postgres(server, readings())
    assert "add ORDER BY" in sg.read(server, sql="select flow from readings").notes[0]
    assert sg.read(server, sql="select flow from readings order by time").notes == ()
    assert sg.read(server, sql="select * from readings").notes == ()


def test_an_index_does_not_reorder_samples_without_times(tmp_path):
    script = """
        create table log (n integer primary key, value real); create index by_value on log (value);
        insert into log (value) values (3), (1), (2)
    """
    assert sg.read(in_sqlite(tmp_path / "a.db", script)).values.tolist() == [3, 1, 2]

"""A folder gives what one file with the same rows gives, however its files are cut and named."""

import gzip
import os
import pickle
import sqlite3
import tempfile
from concurrent.futures import Executor, Future
from contextlib import closing
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from cases import HEAD_AND_SHOULDERS, drawn, use_chunks_of, walk

import shapegrep as sg
from shapegrep.cli import run
from shapegrep.io import copying, stored
from shapegrep.io.folders import copying as folder_copying
from shapegrep.io.folders import files, opening
from shapegrep.io.formats import text_tables
from shapegrep.io.tables import table as tables
from shapegrep.sources import axis, disk
from shapegrep.support import memory

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
DURATION = "3h..12h"
ROWS_A_DAY = 144
DAYS = 12
MIDNIGHT = datetime(2024, 4, 1)


def recording(seed=0, days=DAYS):
    """A sample every ten minutes, with an event across the third midnight."""
    size = days * ROWS_A_DAY
    values = walk(size + seed)[seed:] * 0.2
    start = 3 * ROWS_A_DAY - 20
    values[start : start + 40] = values[start] + 5 * drawn(HEAD_AND_SHOULDERS, 40)
    times = [MIDNIGHT + timedelta(minutes=10 * row) for row in range(size)]
    return pl.DataFrame({"time": times, "cpu": values.round(4)})


def pods():
    names = ["api", "db", "web"]
    return pl.concat(
        recording(seed).with_columns(pod=pl.lit(name)) for seed, name in enumerate(names)
    )


def days_of(table):
    return table.group_by(pl.col("time").dt.date().alias("day"), maintain_order=True)


def save(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".gz":
        path.write_bytes(gzip.compress(table.write_csv().encode()))
    else:
        writers = {".csv": "csv", ".parquet": "parquet", ".arrow": "ipc", ".jsonl": "ndjson"}
        getattr(table, f"write_{writers[path.suffix]}")(path)
    return path


def daily(folder, table, name="{day}.csv"):
    for (day,), rows in days_of(table):
        save(rows, folder / name.format(day=day))
    return folder


def lake(folder, suffix="parquet"):
    for (pod,), rows in pods().group_by("pod"):
        daily(folder / f"pod={pod}", rows.drop("pod"), "date={day}/part-0." + suffix)
    return folder


def found(data, rows=True, **options):
    matches = sg.search(data, options.pop("pattern", SKETCH), **{"duration": DURATION, **options})
    assert len(matches) > 1
    return [
        (match.key, match.start, match.end, round(match.score, 6), rows and match.start_row)
        for match in matches
    ]


def assert_same_series(series, expected):
    np.testing.assert_array_equal(series.times, expected.times)
    np.testing.assert_array_equal(series.values, expected.values)
    assert series.row_at(len(series) - 1) == expected.row_at(len(expected) - 1)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lake").mkdir()
    return tmp_path / "lake"


@pytest.fixture
def large(monkeypatch, tmp_path):
    """A function after whose call even these small folders stay on disk."""

    def switch():
        monkeypatch.setattr(stored, "LARGE_ROWS", 100)
        monkeypatch.setattr(copying, "STAMP_FIT_ROWS", 300)
        monkeypatch.setattr(folder_copying, "SORTED_ROWS", 1000)
        monkeypatch.setattr(text_tables, "PIECE_BYTES", 5000)
        monkeypatch.setattr(tables, "PIECE_ROWS", 301)
        monkeypatch.setattr(disk, "PIECE_ROWS", 500)
        monkeypatch.setattr(axis, "_MARK_STRIDE", 37)
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        use_chunks_of(monkeypatch, 250)

    yield switch
    assert not list(tmp_path.glob("shapegrep-*"))


@pytest.fixture
def opened(monkeypatch):
    """The paths of the files that have been opened."""
    paths = set()
    likely_rows = files.likely_rows

    def spy(part):
        paths.add(part.name)
        return likely_rows(part)

    monkeypatch.setattr(opening, "likely_rows", spy)
    return paths


class Elsewhere(Executor):
    """Runs work as a cluster's worker would get it, and counts the bytes that it is sent."""

    _max_workers = 2
    sent = 0

    def submit(self, function, /, *arguments):
        self.sent += len(pickle.dumps(arguments))
        future = Future()
        future.set_result(function(*arguments))
        return future


# One table


@pytest.mark.parametrize("seed", range(10))
def test_any_cut_into_any_files_gives_one_table(folder, tmp_path, large, seed):
    rng = np.random.default_rng(seed)
    table = recording()
    is_kept = rng.random(table.height) > 0.02 * (seed % 2)
    table = table.with_columns(
        cpu=pl.Series(np.where(rng.random(table.height) < 0.003, -9999, table["cpu"]))
    )
    table = table.filter(is_kept)
    cuts = [0, *np.sort(rng.integers(table.height, size=7)), table.height]
    suffixes = [["parquet", "arrow"], ["csv"], ["csv", "parquet", "csv.gz", "jsonl"]][seed % 3]
    overlap = 5 * (seed >= 6)
    parts = [table[max(first - overlap, 0) : stop] for first, stop in pairwise(cuts)]
    for part in parts:
        columns = part.columns[:: rng.choice([1, -1])]
        save(part[columns], folder / f"{rng.integers(1e9):x}.{rng.choice(suffixes)}")
    one_file = save(pl.concat(parts), tmp_path / "one.csv")

    assert_same_series(sg.read(folder), sg.read(one_file))
    expected = found(one_file)
    assert found(folder) == expected
    assert found(folder, executor=Elsewhere()) == expected
    large()
    assert found(folder) == expected
    assert not sg.search(folder, SKETCH, duration=DURATION).series


def test_an_event_crosses_midnight_but_not_in_a_glob(folder):
    daily(folder, recording())
    best = sg.search(folder, SKETCH, duration=DURATION)[0]
    assert best.start < datetime(2024, 4, 4) < best.end
    assert best.key is None
    for pattern in ("*.csv", "**"):
        matches = sg.search(f"{folder}/{pattern}", SKETCH, duration=DURATION)
        assert all(match.key.endswith(".csv") for match in matches)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"each": True},
        {"top_per_series": 1},
        {"rules": "height > 1"},
        {"pattern": "db:2024-04-03T20:40..2024-04-04T03:10", "only": "web", "since": "2024-04-06"},
        {"pattern": "rise then fall", "duration": None},
    ],
    ids=["plain", "each", "each series", "rules", "example", "sequence"],
)
def test_folders_of_keys_are_columns(folder, tmp_path, large, suffix, options):
    expected = found(save(pods(), tmp_path / "one.parquet"), by="pod", **options)
    lake(folder, suffix)
    assert found(folder, by="pod", **options) == expected
    assert found(folder, by="pod", executor=Elsewhere(), **options) == expected
    large()
    assert found(folder, by="pod", **options) == expected


def test_keys_within_the_files(folder, tmp_path, large):
    table = pods().sort("time", "pod")
    expected = found(save(table, tmp_path / "one.csv"), by="pod")
    daily(folder, table)
    assert found(folder, by="pod") == expected
    large()
    assert found(folder, by="pod") == expected
    assert found(folder, by="pod", executor=Elsewhere()) == expected
    matches = sg.search(folder, SKETCH, duration=DURATION, by="pod", only="db")
    assert not matches.series
    assert list(matches.origin.series()) == ["db"]
    with pytest.raises(sg.ShapegrepError, match=r"several series.*'pod'"):
        sg.search(folder, SKETCH)


def test_keys_in_both_the_paths_and_the_files_stay_in_place(folder, large, monkeypatch):
    table = pods().with_columns(day=pl.col("time").dt.date())
    table.write_parquet(folder, partition_by=["pod", "day"])
    expected = found(pods(), by="pod")
    assert found(folder, by="pod") == expected
    large()
    monkeypatch.delattr(folder_copying.FolderCopier, "copy")
    assert found(folder, by="pod") == expected


def test_keys_are_decoded(folder):
    for name in ("a%2Fb%20c", "007", "__HIVE_DEFAULT_PARTITION__"):
        save(recording(), folder / f"pod={name}" / "year=2024" / "month=4" / "0.parquet")
    groups = sg.read_groups(folder, by="pod")
    assert [key for key, _ in groups.members] == ["007", "a/b c"]
    assert "left out 1,728 rows with nothing in the `by` column" in groups.notes
    assert sg.read_groups(folder, by=["pod", "month"]).members[0][0] == "007, 4"


def test_a_folder_gives_the_date_to_times_of_day(folder):
    for (day,), rows in days_of(recording()):
        rows = rows.with_columns(pl.col("time").dt.strftime("%H:%M"))
        save(rows, folder / f"date={day}" / "log.csv")
    assert_same_series(sg.read(folder), sg.read(recording()))


def test_files_without_times_follow_their_names(folder, large):
    values = recording()["cpu"].to_numpy()
    for number, part in enumerate(np.split(values, 12), 1):
        np.save(folder / f"part-{number}.npy", part)
    np.testing.assert_array_equal(sg.read(folder).values, values)
    expected = found(values, duration="3h..12h", step="10min")
    assert found(folder, step="10min") == expected
    assert found(folder, step="10min", executor=Elsewhere()) == expected
    large()
    assert found(folder, step="10min") == expected


def test_a_clock_that_wraps_follows_the_names(folder, tmp_path):
    table = recording()[100:200].with_columns(pl.col("time").dt.strftime("%H:%M:%S"))
    for number, part in enumerate(table.iter_slices(11)):
        save(part, folder / f"{number}.csv")
    assert_same_series(sg.read(folder), sg.read(save(table, tmp_path / "one.csv")))


def test_newest_first(folder, tmp_path):
    table = recording().reverse()
    assert found(daily(folder, table)) == found(save(table, tmp_path / "one.csv"))


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_other_files_tell_the_order_of_day_and_month(folder, large, form):
    table = recording(days=14)
    for number, (_, rows) in enumerate(days_of(table)):
        save(rows.with_columns(pl.col("time").dt.strftime(form)), folder / f"{number * 5 % 14}.csv")
    expected = found(table)
    assert found(folder) == expected
    assert found(folder, executor=Elsewhere()) == expected
    large()
    assert found(folder) == expected


def test_columns_that_change(folder):
    (folder / "a.csv").write_text("time,cpu\n2024-04-01 10:00,1\n2024-04-01 11:00,2\n")
    (folder / "b.csv").write_text(
        "CPU;mem;Time\n2,5;7;2024-04-01 12:00:30\n3,5;8;2024-04-01 13:00:00\n"
    )
    late = pl.Series([datetime(2024, 4, 2)], dtype=pl.Datetime("ns"))
    save(pl.DataFrame({"time": late, "cpu": [1.234]}), folder / "c.parquet")
    assert sg.read(folder, value="cpu").values.tolist() == [1, 2, 2.5, 3.5, 1.234]
    added = sg.read(folder, value="mem")
    np.testing.assert_array_equal(added.values, [np.nan, np.nan, 7, 8, np.nan])
    assert "no column 'mem' in 2 files, such as 'a.csv'" in added.notes[0]


@pytest.mark.parametrize(
    "rows",
    [
        "2024-05-01T10:00:00.000000,1\nTotal,1\n",
        "2024-05-01T10:00:00.000000,1\n\n# checked, fine\n2024-05-01T10:10:00.000000,ERR\n",
        "2024-05-01T10:00:00.000000,1\n,\n2024-05-01T10:10:00.000000,\n",
        '2024-05-01T10:00:00.000000,"1"\r\n2024-05-01 10:10,2',
    ],
    ids=["total", "comment", "blank", "quotes"],
)
def test_a_file_with_the_usual_header_may_have_unusual_rows(folder, rows):
    (daily(folder, recording()) / "odd.csv").write_text(f"time,cpu\n{rows}")
    alone = sg.read(folder / "odd.csv")
    series = sg.read(folder)
    assert len(series) == series.row_at(len(series) - 1) + 1 == DAYS * ROWS_A_DAY + len(alone)
    np.testing.assert_array_equal(series.values[-len(alone) :], alone.values)


@pytest.mark.parametrize("commas_in", ["a", "ab", "bc"])
def test_each_file_has_its_own_decimal_mark(folder, commas_in):
    for day, name in enumerate("abc", 1):
        text = f"time;cpu\n2024-04-0{day} 10:00;0.5\n2024-04-0{day} 11:00;-1.234\n"
        (folder / name).write_text(text.replace(".", ",") if name in commas_in else text)
    assert sg.read(folder).values.tolist() == [0.5, -1.234] * 3


def test_a_renamed_column_is_not_passed_over(folder):
    save(recording()[:1200], folder / "a.csv")
    save(recording()[1200:].rename({"cpu": "load"}), folder / "b.csv")
    with pytest.raises(sg.ShapegrepError, match=r"no column 'cpu' in 'b\.csv'"):
        sg.read(folder)


def test_times_with_and_without_zones_are_not_mixed(folder):
    save(recording()[:100], folder / "a.parquet")
    zoned = recording()[100:].with_columns(pl.col("time").dt.replace_time_zone("Asia/Tokyo"))
    save(zoned, folder / "b.parquet")
    with pytest.raises(sg.ShapegrepError, match=r"'a\.parquet'.* has no offset"):
        sg.read(folder)


# What else lies in a folder


def test_side_files_are_left_out(folder, capsys):
    daily(folder, recording())
    expected = found(folder)
    for name in ("_SUCCESS", ".2024-04-01.csv.crc", "README.md", "plot.png", "_temporary/0.csv"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("time,cpu\n2024-04-01 00:05,500\n")
    (folder / "empty.csv").touch()
    (folder / "header.csv").write_text("time,cpu\n")
    save(recording()[:0], folder / "no rows.parquet")
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to(folder)
    (folder / "up").symlink_to(folder.parent)
    (folder / "itself").symlink_to(folder / "itself")
    (folder / "0-latest.csv").symlink_to(folder / "2024-04-12.csv")
    for form in ("table", "csv", "json"):
        assert run(["search", "peak", str(folder), "--format", form]) == 0
        (folder / f"found-{form}").write_text(capsys.readouterr().out)
    sg.search(folder, "peak").to_polars().write_parquet(folder / "found.parquet")

    assert found(folder) == expected
    side_files, outputs, empty = sg.read(folder).notes
    assert "'README.md'" in side_files
    assert "_SUCCESS" not in side_files
    assert outputs.count("found") == 4
    assert empty.endswith("'empty.csv', 'header.csv'")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.parquet", b"PAR1 cut short", r"x\.parquet' is damaged"),
        ("x.csv.gz", gzip.compress(b"time,cpu\n" * 99)[:-9], r"x\.csv\.gz' is damaged"),
        ("x.csv", b"time,cpu\n2024-05-01 10:00,1\n2024-05-41 10:00,2\n", r"row 1 of 'x\.csv'"),
        ("x.csv", b"pod,cores\napi,4\ndb,8\n", r"no column 'time' in 'x\.csv'"),
        ("x.csv", b"time,cpu\n2024-05-01T10:00:00.000000,1,5\n", r"x\.csv'.*3 cells"),
        ("_delta_log/0.json", b"{}", "Delta table"),
    ],
    ids=["parquet", "gzip", "date", "other table", "long row", "delta"],
)
def test_a_bad_file_is_named(folder, large, name, content, message):
    daily(folder, recording())
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    for _ in range(2):
        with pytest.raises(sg.ShapegrepError, match=message) as caught:
            sg.search(folder, SKETCH, value="cpu")
        assert "2024-04-01.csv" not in str(caught.value)
        large()


@pytest.mark.parametrize("host", ["example.sh", "app.py", "trade-journal", "db-wal"])
def test_a_key_that_ends_like_a_side_file_is_data(folder, host):
    for name in (host, "web"):
        save(recording(), folder / f"host={name}" / "part-0.csv")
    assert {key for key, _ in sg.read_groups(folder, by="host").members} == {host, "web"}


def test_an_iceberg_table_is_refused(folder):
    daily(folder / "data", recording(), "{day}.parquet")
    (folder / "metadata").mkdir()
    assert len(sg.read(folder)) == DAYS * ROWS_A_DAY
    (folder / "metadata" / "v1.metadata.json").write_text("{}")
    with pytest.raises(sg.ShapegrepError, match="an Iceberg table"):
        sg.read(folder)


@pytest.mark.parametrize("answer", ["[]", '{"data": {"resultType": "matrix", "result": []}}'])
def test_an_export_of_a_day_without_samples_is_left_out(folder, answer):
    daily(folder, recording(), "{day}.jsonl")
    (folder / "2024-04-13.json").write_text(answer)
    assert_same_series(sg.read(folder), sg.read(recording()))


def test_a_query_need_not_give_rows_in_every_database(folder):
    for day in (1, 2):
        with closing(sqlite3.connect(folder / f"{day}.sqlite")) as database:
            rows = f"('2024-04-0{day} 10:00', {day}), ('2024-04-0{day} 11:00', 5)"
            database.executescript(f"create table log (time, cpu); insert into log values {rows}")
    series = sg.read(folder, sql="select * from log where time > '2024-04-02'")
    assert series.values.tolist() == [2, 5]


def test_a_link_to_nothing_is_an_error(folder):
    (daily(folder, recording()) / "gone.csv").symlink_to(folder / "absent")
    with pytest.raises(sg.ShapegrepError, match=r"gone\.csv'.*No such file"):
        sg.read(folder)


def test_an_empty_folder(folder):
    (folder / "_SUCCESS").touch()
    with pytest.raises(sg.ShapegrepError, match="it holds no file of data"):
        sg.search(folder, SKETCH)


# Several series are never mixed


@pytest.mark.parametrize("names", [("pod=a", "pod=b"), ("pod=1", "pod=2")])
def test_keys_in_folders_need_by(folder, names):
    for seed, name in enumerate(names):
        save(recording(seed), folder / name / "0.csv")
    with pytest.raises(sg.ShapegrepError, match=r"several series, told apart by 'pod'"):
        sg.search(folder, SKETCH)
    assert len(sg.read(folder, merge=True)) == DAYS * ROWS_A_DAY


def test_numbered_batches_are_one_series(folder):
    for number, part in enumerate(recording().iter_slices(500)):
        save(part, folder / f"batch={number}" / "0.csv")
    assert found(folder) == found(recording())


def test_files_of_the_same_days_are_refused_unless_they_are_copies(folder):
    daily(folder, recording())
    save(recording()[-200:], folder / "again.parquet")
    assert found(folder, rows=False) == found(recording(), rows=False)
    save(recording(seed=9)[-200:], folder / "again.parquet")
    with pytest.raises(sg.ShapegrepError, match=r"'again\.parquet'.* different values"):
        sg.read(folder)


# Skipping


@pytest.mark.parametrize(
    "name",
    [
        "{day}.csv",
        "log_{day:%Y%m%d}.csv.gz",
        "date={day}/part-{day:%a}.parquet",
        "year={day.year}/month={day.month}/day={day.day}/0.csv",
    ],
)
def test_dates_in_paths_skip_files_unopened(folder, opened, name):
    daily(folder, recording(), name)
    span = {"since": "2024-04-03", "until": "2024-04-05"}
    assert found(folder, rows=False, **span) == found(recording(), rows=False, **span)
    assert len(opened) == 3
    matches = sg.search(folder, SKETCH, duration=DURATION, **span)
    assert "skipped 9 files" in matches.notes[0]
    best = matches[0]
    assert best.start_row == (best.start - datetime(2024, 4, 3)) / timedelta(minutes=10)


@pytest.mark.parametrize("hours", [-72, -24, -5, 5, 24, 72])
@pytest.mark.parametrize("since", ["2024-04-03", "2024-04-09T02:00"])
def test_dates_in_paths_are_not_taken_on_trust(folder, hours, since):
    table = recording()
    named = table.group_by((pl.col("time") + timedelta(hours=hours)).dt.date(), maintain_order=True)
    for (day,), rows in named:
        save(rows, folder / f"date={day}" / "0.parquet")
    options = {"since": since, "until": "2024-04-11"}
    searched = sg.search(folder, SKETCH, **options).origin.series()[None]
    np.testing.assert_array_equal(
        searched.times, sg.search(table, SKETCH, **options).origin.series()[None].times
    )


def test_a_file_named_for_its_first_day_is_not_skipped(folder):
    table = recording()
    for part in (table[: 5 * ROWS_A_DAY], table[5 * ROWS_A_DAY : -ROWS_A_DAY], table[-ROWS_A_DAY:]):
        save(part, folder / f"{part['time'][0].date()}.csv")
    assert found(folder, False, since="2024-04-08") == found(table, False, since="2024-04-08")


def test_a_file_with_an_unusual_name_is_always_read(folder, opened):
    table = recording()
    daily(folder, table[:-ROWS_A_DAY])
    save(table[-ROWS_A_DAY:], folder / "since-2024-01-01.csv")
    assert found(folder, False, since="2024-04-10") == found(table, False, since="2024-04-10")
    assert len(opened) == 3
    with pytest.raises(sg.ShapegrepError, match="the data has 2024-04-01"):
        sg.search(folder, SKETCH, since="2025")


def test_files_are_skipped_by_their_times(folder):
    daily(folder, recording(), "{day:%a%d}.parquet")
    matches = sg.search(folder, SKETCH, since="2024-04-11")
    assert "skipped 10 files" in matches.notes[0]
    with pytest.raises(sg.ShapegrepError, match="the data has 2024-04-01"):
        sg.search(folder, SKETCH, since="2025")


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_rule_sees_the_stretch_before_the_range(folder, opened, zone):
    table = recording().with_columns(pl.col("time").dt.replace_time_zone(zone))
    daily(folder, table, "{day}.parquet")
    options = {"since": "2024-04-10", "rules": "mean > before.mean"}
    assert found(folder, False, **options) == found(table, False, **options)
    assert min(opened) == ("2024-04-06.parquet" if zone else "2024-04-07.parquet")


def test_only_skips_the_other_keys(folder, opened):
    lake(folder)
    (folder / "pod=api" / "date=2024-04-01" / "part-0.parquet").write_bytes(b"PAR1")
    options = {"by": "pod", "only": "db", "since": "2024-04-10"}
    assert found(folder, False, **options) == found(pods(), False, **options)
    assert len(opened) == 3
    assert all(name.startswith("pod=db") for name in opened)


@pytest.mark.parametrize(
    "options",
    [
        {"since": "500rows"},
        {"since": "last 3d"},
        {"since": "2024-04-08", "pattern": "412..451rows"},
    ],
    ids=["rows", "last", "example"],
)
def test_nothing_is_skipped_that_a_search_may_need(folder, options):
    assert found(daily(folder, recording()), **options) == found(recording(), **options)


@pytest.mark.parametrize(("since", "files_read"), [("2500rows", 3 * DAYS), ("last 9d", DAYS)])
def test_only_does_not_move_a_range_of_rows(folder, opened, since, files_read):
    options = {"by": "pod", "only": "db", "since": since}
    assert found(lake(folder), False, **options) == found(pods(), False, **options)
    assert len(opened) == files_read


# Size


def test_a_folder_that_stays_in_place_has_the_notes_of_its_files(folder):
    for day in (1, 2):
        rows = "".join(f'<at time="2024-04-0{day}T1{i}:00" cpu="{i % 4}"/>' for i in range(9))
        alarms = '<alarm level="1"/><alarm level="2"/>'
        (folder / f"{day}.xml").write_text(f"<log>{rows}{alarms}</log>")
    notes = sg.search(folder, [0, 1, 0], executor=Elsewhere()).notes
    assert any("'alarm'" in note for note in notes)
    assert notes == sg.search(folder, [0, 1, 0]).notes


def test_every_series_is_searched_when_long_windows_need_them_in_memory(folder, large, monkeypatch):
    lake(folder)
    expected = found(folder, by="pod")
    large()
    monkeypatch.setattr(disk, "LONGEST_WINDOW", 10)
    assert found(folder, by="pod") == expected
    assert len({key for key, *_ in expected}) > 1


def test_a_folder_that_does_not_fit_is_searched_but_not_read(folder, large, monkeypatch):
    lake(folder, "csv")
    expected = found(folder, by="pod")
    large()
    monkeypatch.setattr(memory, "_SURELY_FITS", 0)
    monkeypatch.setattr(memory, "_available_bytes", lambda: 100_000)
    assert found(folder, by="pod") == expected
    with pytest.raises(sg.ShapegrepError, match="reading it whole needs"):
        sg.read_groups(folder, by="pod")


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_workers_read_their_own_files(folder, suffix):
    size = 400_000
    table = pl.DataFrame(
        {"time": np.arange(size).astype("M8[s]").astype("M8[us]"), "cpu": walk(size)}
    )
    daily(folder, table, "{day}." + suffix)
    workers = Elsewhere()
    assert found(folder, duration="60rows", executor=workers) == found(table, duration="60rows")
    assert workers.sent < table["cpu"].estimated_size() / 2

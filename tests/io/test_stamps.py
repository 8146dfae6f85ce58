"""Clocks that wrap, restart or are too coarse, and the options that give times."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from cases import column_of, drawn, read_text, stamps, walk

import shapegrep as sg
from shapegrep.cli import run


@pytest.mark.parametrize(
    ("name", "cells", "options", "last"),
    [
        ("time", ["2024010122", "2024010123", "2024010200"], {}, "2024-01-02 00:00:00"),
        ("time", ["2024010123", "2024010124"], {}, "2024-01-02 00:00:00"),
        (
            "x",
            ["2024010122", "2024010123"],
            {"time": "x", "time_format": "%Y%m%d%H"},
            "2024-01-01 23:00:00",
        ),
        ("time", ["1701010100", "1701010101"], {}, "2023-11-26 14:48:21+00:00"),
        ("YYYYMMDD", ["20240101", "20240102"], {}, "2024-01-02 00:00:00"),
        ("yyyymm", ["202312", "202401"], {}, "2024-01-01 00:00:00"),
        ("DDMMYY", ["311223", "10124"], {}, "2024-01-01 00:00:00"),
        ("tag", ["20240101", "20240102", "20240105"], {}, "2024-01-05 00:00:00"),
        ("date\thour", ["20240101\t23", "20240101\t24"], {}, "2024-01-02 00:00:00"),
        ("date\ttime", ["2024-01-01\t22:00", "\t23:00"], {}, "2024-01-01 23:00:00"),
        (
            "time",
            ["Sun Nov  3 00:00:00 UTC 2024", "Sun Nov  3 01:00:00 UTC 2024"],
            {},
            "2024-11-03 01:00:00+00:00",
        ),
        ("time", ["1/13/2024 9:30\u202fAM", "1/13/2024\xa01:30\xa0PM"], {}, "2024-01-13 13:30:00"),
        ("time", ["2024-01-11t09:00:00", "2024-01-11t10:00:00"], {}, "2024-01-11 10:00:00"),
        ("time", ["2024-01-11T09:00z", "2024-01-11t10:00z"], {}, "2024-01-11 10:00:00+00:00"),
        ("time", ["20240111t090000", "20240111t100000"], {}, "2024-01-11 10:00:00"),
        ("time", ["2024-01-11t09", "2024-01-11t10"], {}, "2024-01-11 10:00:00"),
        (
            "date\ttime",
            ["2024-01-11t00:00:00\t09:00", "2024-01-11t00:00:00\t10:00"],
            {},
            "2024-01-11 10:00:00",
        ),
        ("time", ["0:00.004", "75:30.5"], {}, "1:15:30.500000"),
    ],
)
def test_stamps_of_digits_and_in_parts(tmp_path, name, cells, options, last):
    series = read_text(tmp_path, column_of(name, cells), **options)
    assert (stamps(series)[-1], series.values.tolist()) == (last, list(range(len(cells))))


@pytest.mark.parametrize(
    ("cells", "steps"),
    [
        (["59:59.5", "00:00.5"], [1]),
        (["59:58.5", "59:59.5", "00:00.5", "00:01.5"], [1, 1, 1]),
        (["59:58", "59:59", "00:00", "00:01"], [1, 1, 1]),
        (["12:00", "01:00"], [3600]),
        ([f"{hour % 12 + 1}:00" for hour in range(9, 40)], [3600] * 30),
        (["2024-01-01 11:00", "2024-01-01 12:00", "2024-01-01 01:00"], [3600] * 2),
        (
            [f"{datetime(2024, 1, 1, 15) + timedelta(hours=i):%Y-%m-%d %I:%M}" for i in range(60)],
            [3600] * 59,
        ),
        (["23:00", "23:30", "00:00", "00:30"], [1800] * 3),
        ([65_520, 65_530, 4, 14], [10] * 3),
        ([86_398.5, 86_399.5, 0.5], [1, 1]),
        (["2024-11-03 00:00 EDT", "2024-11-03 01:00 EDT", "2024-11-03 01:00 EST"], [3600] * 2),
        (["2024-10-27 01:30 BST", "2024-10-27 01:30 GMT"], [3600]),
    ],
)
def test_a_clock_that_wraps_keeps_its_order(tmp_path, cells, steps):
    series = read_text(tmp_path, column_of("time", cells))
    assert series.values.tolist() == list(range(len(cells)))
    assert np.diff(series.elapsed).tolist() == steps


def test_a_zone_in_a_column_of_its_own(tmp_path):
    cells = ["2024-11-03 01:00\tEDT", "2024-11-03 01:30\tEDT", "2024-11-03 01:00\tEST"]
    assert read_text(tmp_path, column_of("time\ttz", cells)).elapsed.tolist() == [0, 1800, 3600]


def test_newest_first_across_midnight(tmp_path):
    series = read_text(tmp_path, column_of("time", ["00:02", "00:01", "00:00", "23:59", "23:58"]))
    assert (series.values.tolist(), series.elapsed[-1]) == ([4, 3, 2, 1, 0], 240)


MINUTES = [f"2000-01-01 00:{minute:02}" for minute in range(30)]


@pytest.mark.parametrize(
    "cells",
    [
        [0, 1, 2, 3, 0.5, 1.5],
        [*range(50), *range(50), *range(20)],
        [*range(5000, 5100), *range(10, 60)],
        [f"00:{minute:02}:00" for minute in [*range(40), *range(10)]],
        MINUTES + MINUTES[:20],
        (np.r_[0:20, 2:20] * 5000).tolist(),
        [f"{hour}:00:00" for hour in np.r_[100:120, 102:120]],
    ],
)
def test_a_clock_that_restarts_is_refused(tmp_path, cells):
    text = column_of("time", cells)
    with pytest.raises(sg.ShapegrepError, match=r"starts again at row.*`by`.*`merge`"):
        read_text(tmp_path, text)
    assert len(read_text(tmp_path, text, merge=True)) == len(set(cells))
    if cells[0] not in MINUTES:
        assert read_text(tmp_path, text, step=1).values.tolist() == list(range(len(cells)))


@pytest.mark.parametrize(
    "times",
    [
        np.random.default_rng(0).permutation(200),
        np.r_[50:100, 0:50],
        np.r_[0:20, 30:100, 20:30],
        np.r_[0:10, 11:40, 41:100, 10, 40],
        np.r_[0:100, 10:150],
        np.r_[0:10, 11:80, 10, 80:100],
        np.arange(2000) + np.random.default_rng(0).normal(0, 0.8, 2000),
    ],
)
def test_rows_that_are_only_out_of_order_are_sorted(times):
    assert sg.read({"t": times, "v": 2.0 * times}).values.tolist() == sorted(set(2.0 * times))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("skipped", [0, 20, 49])
def test_whole_seconds_on_quicker_samples(tmp_path, order, skipped):
    start = datetime(2024, 1, 1)
    moments = [start + timedelta(seconds=(i + skipped) / 50) for i in range(500)]
    rows = [f"{moment:%Y-%m-%d %H:%M:%S},{i}\n" for i, moment in enumerate(moments)]
    series = read_text(tmp_path, "t,v\n" + "".join(rows[::order]))
    assert series.values.tolist() == list(range(500))
    assert [series.time_at(i) for i in range(500)] == moments
    assert len(read_text(tmp_path, "t,v\n" + "".join(rows), merge=True)) == 10 + bool(skipped)


def test_coarse_stamps_of_other_kinds():
    rows = np.arange(600)
    for times in (rows * 4 // 5, np.datetime64("2024-01-01") + rows // 24, rows[:40] * 0):
        series = sg.read(
            {"t": times, "count": rows[: len(times)] % 24, "value": rows[: len(times)]}
        )
        assert series.values.tolist() == list(range(len(times)))
        assert (series.times.astype(times.dtype) == times).all()
    assert sg.read({"t": rows // 2, "v": rows // 2}).times.tolist() == list(range(300))


def test_rate_and_step_give_times(tmp_path, capsys):
    values = np.zeros(3600)
    values[720:901] = drawn([0, 1, 0], 181)
    np.savetxt(path := tmp_path / "a.txt", values)
    for data in (path, values, {"v": values}):
        best = sg.search(data, "0,1,0", rate=360, duration="0.5s")[0]
        assert (best.start, best.end) == (timedelta(seconds=2), timedelta(seconds=2.5))
    assert sg.query(path, "0,1,0", window="0.5s", rate=360)[0].end_row > 720
    assert sg.read(path, step="5min").time_at(12) == timedelta(hours=1)
    assert sg.read(path, rate=44_100).elapsed[441] == pytest.approx(0.01)
    groups = sg.read_groups({"id": [1, 2] * 3, "v": values[:6]}, by="id", rate=2)
    assert [series.elapsed.tolist() for _, series in groups.members] == [[0, 0.5, 1]] * 2
    assert run(["search", "0,1,0", str(path), "--duration", "0.5s"]) == 2
    assert "--rate or --step" in capsys.readouterr().err
    assert run(["search", "2..2.5", str(path), "--rate", "360"]) == 0
    assert "720..900" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0}, "above 0"),
        ({"rate": "fast"}, "samples in a second"),
        ({"rate": 1, "step": "1s"}, "one of them"),
        ({"step": "5rows"}, "time between samples"),
        ({"rate": 1, "time": "day"}, "dates of its own"),
        ({"hold": True}, "`hold` needs"),
        ({"rat": 1}, "no keyword 'rat'.*'rate'"),
        ({"by": "day"}, "read_groups"),
    ],
)
def test_bad_options(options, message):
    table = {"v": [1, 2]} | ({"day": ["2024-01-01", "2024-01-02"]} if "time" in options else {})
    with pytest.raises(sg.ShapegrepError, match=message):
        sg.read(table, **options)


def test_a_held_value_lasts_until_the_next_row():
    log = {
        "t": np.datetime64("2024-01-01T00", "h") + np.array([0, 5, 6, 20, 21, 30]),
        "v": [0, 9, 0, 9, 0, 0],
    }
    series = sg.read(log, hold=True)
    rows = log["t"].searchsorted(series.times, "right") - 1
    assert (series.rows.tolist(), series.values.tolist()) == (
        rows.tolist(),
        [log["v"][r] for r in rows],
    )
    assert len(sg.read(log, hold=True, step="1min")) == 30 * 60 + 1
    found = sg.search(log, "0@0,0@2,1@2.01,1@4,0@4.01,0@6", hold=True, duration="3h", min_score=0.9)
    assert sorted(match.start_row for match in found) == [0, 2]
    assert "`hold`" in sg.search(log, "0,1,0", duration="14h..15h", max_gap="5h").notes[-1]


@pytest.mark.parametrize(
    ("name", "per_second"),
    [("Time (s)", 1), ("t_ms", 1000), ("Elapsed [min]", 1 / 60), ("seconds", 1)],
)
def test_lengths_of_time_on_an_axis_that_names_its_unit(name, per_second):
    table = {name: np.arange(600) * per_second, "v": walk(600)}
    in_rows = sg.search(table["v"], "0,1,0", duration=(31, 61))
    for pattern, options in (
        ("0,1,0", {"duration": "30s..1min", "max_gap": "2s"}),
        ("0,1,0", {"duration": (30 * per_second, 60 * per_second)}),
    ):
        matches = sg.search(table, pattern, **options)
        assert [m.start_row for m in matches[:3]] == [m.start_row for m in in_rows[:3]]
    changes = [matches.outcomes(horizon).changes for horizon in ("9s", "9rows")]
    assert np.isfinite(changes).sum() > 10
    assert np.array_equal(*changes, equal_nan=True)
    timed = sg.sketch([0, 1, 0], ["20s", "20s"])
    assert all(30 <= len(match.window) <= 55 for match in sg.search(table, timed))
    assert len(sg.query(table, timed)[0].window) == 49


@pytest.mark.parametrize("order", [1, -1])
def test_rate_replaces_stamps_that_arrive_in_bursts(order):
    rows = np.arange(500)
    start = np.datetime64("2024-01-01T10:00:00.000")
    arrived = start + (rows // 25 * 500 + rows % 25 // 10).astype("m8[ms]")
    series = sg.read({"time": arrived[::order], "v": rows[::order] * 1.5}, rate=50)
    assert series.values.tolist() == (rows * 1.5).tolist()
    assert (series.times == start + (20 * rows).astype("m8[ms]")).all()
    assert "moved them by up to" in series.notes[-1]
    with pytest.raises(sg.ShapegrepError, match=r"dates of its own.*`rate`"):
        sg.read({"time": arrived, "v": rows}, rate=500)


def two_sensors(keys, times, gap=50):
    values = np.where(keys == keys[0], walk(len(keys)) / 9, gap + walk(len(keys), 1) / 9)
    return {"t": times, "what": keys, "value": values}


RNG = np.random.default_rng(0)
UNEVEN = RNG.exponential(size=400).cumsum()
ROWS = np.arange(400)


@pytest.mark.parametrize(
    "table",
    [
        two_sensors(np.tile(["a", "b"], 200), ROWS),
        two_sensors(np.tile(["a", "b"], 200), UNEVEN, gap=0),
        two_sensors(RNG.choice(["a", "b"], 400), UNEVEN),
        two_sensors(RNG.choice(["a", "b"], 400), ROWS),
        two_sensors(RNG.choice([3, 4], 400), UNEVEN),
        two_sensors(np.where(ROWS % 20 == 7, "b", "a"), np.where(ROWS % 20 == 7, 0.3, 1).cumsum()),
        two_sensors(np.repeat(["a", "b"], 200), np.r_[0:400:2, 1:400:2], gap=0),
        {"what": np.tile(["a", "b"], 200), "value": two_sensors(ROWS % 2, ROWS)["value"]},
    ],
)
def test_series_whose_times_never_coincide_are_a_long_table(table):
    with pytest.raises(sg.ShapegrepError, match=r"'what'.*`by`"):
        sg.read(table)
    assert len(sg.read(table, merge=True)) == 400


@pytest.mark.parametrize(
    "table",
    [
        two_sensors(np.tile(np.repeat(["on", "off"], 20), 10), UNEVEN),
        two_sensors(np.where(ROWS % 20 == 7, "spike", "fine"), ROWS),
        two_sensors(np.tile(["Mon", "Tue", "Wed", "Thu"], 100), ROWS),
        two_sensors(ROWS % 4, ROWS),
        {"t": UNEVEN, "what": RNG.choice(["buy", "sell"], 400), "value": walk(400)},
    ],
)
def test_labels_of_one_series_are_no_keys(table):
    assert sg.read(table).values.tolist() == table["value"].tolist()


@pytest.mark.parametrize("stray", [0, 170_000, 9_999_999_999])
@pytest.mark.parametrize("row", [0, 7])
def test_a_stray_stamp_among_times_since_1970_is_no_time(row, stray):
    times = 1_700_000_000 + np.arange(20)
    times[row] = stray
    series = sg.read({"time": times, "v": np.arange(20)})
    assert (series.is_dated, series.notes) == (True, ("left out 1 row with no time",))
    assert not sg.read({"time": np.arange(20) * 10**8, "v": np.arange(20)}).is_dated


def test_a_second_series_that_starts_far_down():
    keys = np.array(["a"] * 150_000 + ["b", "a"] * 500)
    with pytest.raises(sg.ShapegrepError, match=r"'what'.*`by`"):
        sg.read(two_sensors(keys, np.cumsum(np.where(keys == "a", 1, 0.3))))


@pytest.mark.parametrize(("name", "day"), [("YYYYMMDD", 20240111), ("date", 45302)])
def test_a_bad_time_of_day_is_reported_under_the_name_of_its_date(tmp_path, name, day):
    cells = [f"{day}\t{clock}" for clock in ["09:00", "10:00", "10:75"]]
    with pytest.raises(sg.ShapegrepError, match=f"column '{name}' is '2024-01-11 10:75'"):
        read_text(tmp_path, column_of(f"{name}\ttime", cells))

"""Ranges, other columns, real units, logarithms and counts."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from cases import EXACT, HEAD_AND_SHOULDERS, drawn, spans, walk

import shapegrep as sg
from shapegrep.io import stored

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
DAYS = np.datetime64("2020-01-01") + np.arange(1500)
VALUES = 100 + walk(1500)
PRICES = pl.DataFrame({"date": DAYS, "Close": VALUES, "Volume": np.exp(walk(1500, 1) / 9)})


def found_in(data, pattern=SKETCH, **options):
    return sg.search(data, pattern, **{"duration": "20..60rows", "top": 30} | options)


def windows(matches, shift=0):
    return [(m.start_row + shift, m.end_row + shift, m.score) for m in matches]


@pytest.mark.parametrize(
    ("since", "until"),
    [
        ("2021", "2021-06"),
        ("2021-01-01", "546rows"),
        (date(2021, 1, 1), datetime(2021, 6, 30, 12)),
        (np.datetime64("2021-01-01"), np.datetime64("2021-06")),
        ("last 181rows", "2021-06"),
        ("last 180d", "2021-06"),
    ],
)
def test_a_range_is_searched_as_if_it_were_all(since, until):
    found = found_in(PRICES, since=since, until=until)
    assert windows(found) == windows(found_in(PRICES[366:547]), 366)
    assert (len(found.series), len(found.labels())) == (181, 1500)


def test_a_range_without_dates_and_in_a_file_that_runs_backwards():
    expected = windows(found_in(VALUES[400:901]), 400)
    assert windows(found_in(VALUES, since=400, until=900)) == expected
    assert windows(found_in(VALUES, rate=10, since="40s", until=timedelta(seconds=90))) == expected
    backwards = found_in(PRICES.reverse(), since="599rows", until="1099rows")
    assert [(1499 - a, 1499 - b, s) for a, b, s in windows(backwards)] == expected


@pytest.mark.parametrize("method", [sg.DTW(), EXACT, sg.PIP()])
def test_rules_see_what_came_before_the_range(method):
    values = np.r_[np.linspace(9, 0, 100), drawn(HEAD_AND_SHOULDERS, 43), np.zeros(100)]
    options = {"duration": 43, "since": 100, "top": 1, "method": method, "min_score": 0.9}
    assert spans(sg.search(values, SKETCH, rules="before.slope < 0", **options)) == [(100, 142)]
    assert not sg.search(values, SKETCH, rules="before.slope > 0", **options)
    assert not sg.search(values, SKETCH, rules="before.slope < 0", **options | {"since": 120})


def test_a_series_that_lies_outside_the_range_is_passed_over():
    table = pl.concat(
        [PRICES[:300].with_columns(k=pl.lit("a")), PRICES.with_columns(k=pl.lit("b"))]
    )
    assert {match.key for match in found_in(table, by="k", since="2022")} == {"b"}


@pytest.mark.parametrize(
    "options",
    [
        {"since": "2021", "until": "2021-06"},
        {"since": "700rows", "rules": "before.mean > mean and Volume.last > Volume.mean"},
        {"log": True, "rules": "height > 8", "since": "last 900d"},
        {"until": "2022", "ending": "100d", "forming": 0.7},
        {"pattern": "2020-02..2020-03", "since": "2022", "duration": None},
        {"pattern": "last 40rows", "until": "2022", "log": True},
    ],
)
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_file_in_pieces_gives_the_same(tmp_path, monkeypatch, options, suffix):
    getattr(PRICES, f"write_{suffix}")(path := tmp_path / f"prices.{suffix}")
    whole = found_in(path, **options)
    monkeypatch.setattr(stored, "LARGE_ROWS", 10)
    monkeypatch.setattr(stored, "LARGE_TEXT_BYTES", 10)
    found = found_in(path, **options)
    assert (len(found.series), len(whole) > 1) == (0, True)
    assert found.to_polars().equals(whole.to_polars())


def test_nothing_outside_the_range_is_read_from_a_large_file(tmp_path, monkeypatch):
    PRICES.write_parquet(path := tmp_path / "prices.parquet")
    monkeypatch.setattr(stored, "LARGE_ROWS", 10)
    read, rows = stored.Columnar._read, set()

    def spy(self, places, first, stop):
        rows.update(range(first, stop))
        return read(self, places, first, stop)

    monkeypatch.setattr(stored.Columnar, "_read", spy)
    assert found_in(path, since="2021", until="2021-06")
    assert len(rows - set(range(366, 547))) < 40


def test_open_spans_and_the_latest_stretch():
    for text, closed in (("2024-01..", "2024-01..2030"), ("..50rows", "0..50rows")):
        assert sg.search(PRICES, text) == sg.search(PRICES, closed)
    itself, *others = sg.search(PRICES, "1440rows..", top=6)
    analogs = sg.search(PRICES, "last 60rows", top=5)
    assert (itself.start_row, itself.is_example) == (1440, True)
    assert max(match.end_row for match in analogs) < 1440
    assert analogs[0].start_row == pytest.approx(others[0].start_row, abs=5)
    assert max(m.end_row for m in sg.search(PRICES, "last 60rows", until="999rows")) < 940
    assert sg.search(PRICES, sg.learn(PRICES, ["last 60rows"]))[0].start_row == 1440


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ("Volume.last > 1.1 * Volume.mean", lambda own, _: own[-1] > 1.1 * own.mean()),
        ("volume.min > before.Volume.mean", lambda own, before: own.min() > before.mean()),
        ("'Volume'.before.last < Vol.p0", lambda own, before: before[-1] < own[0]),
    ],
)
@pytest.mark.parametrize("by", [None, "k"])
def test_an_expression_on_another_column_is_the_function_on_it(rule, holds, by):
    table = PRICES.with_columns(k=pl.int_range(1500) // 500) if by else PRICES
    volumes = table["Volume"].to_numpy()

    def function(window, _):
        first, size = window.row_at(0), len(window)
        before = volumes[max(first - size + 1, first // 500 * 500 if by else 0) : first]
        assert window["Volume"].tolist() == volumes[first : first + size].tolist()
        return (len(before) or "before" not in rule) and holds(window["Volume"], before)

    found = found_in(table, "0,1,0", rules=rule, by=by, min_score=0.6)
    assert len(found) > 3
    assert found == found_in(table, "0,1,0", rules=function, keep="Volume", by=by, min_score=0.6)


def test_another_columns_missing_values_cost_no_sample():
    table = PRICES.with_columns(pl.when(pl.int_range(1500) % 3 == 0).then("Volume"))
    assert found_in(table, prefilter="Volume.count < count / 2") == found_in(PRICES)


def test_each_of_several_channels_has_its_name():
    values = np.column_stack([np.tile(drawn([0, 1, 0], 20), 2), np.repeat([1.0, 5], 20)])
    values[:, 1] *= values[:, 0]
    table, pattern = {"x": values[:, 0], "y (m/s)": values[:, 1]}, values[:20]
    options = {"value": list(table), "method": sg.DTW(shape_only=True), "top": 1}
    assert spans(sg.search(table, pattern, rules="y.max > 2 * x.max", **options)) == [(20, 39)]
    assert sg.search(values, pattern, rules="column_2.height > 2 and count > 3")[0].start_row > 15
    with pytest.raises(sg.ShapegrepError, match="put a column's name"):
        sg.search(values, pattern, rules="height > 2")


def test_columns_reach_the_scan_saved_patterns_and_pictures(tmp_path):
    rule = "Volume.min > 0.02"
    found = sg.query(PRICES, [0, 1, 0], window="9rows", rules=rule)
    assert len(found) > 3
    assert all(match.window["Volume"].min() > 0.02 for match in found)
    sg.learn(PRICES, [SKETCH], duration="20..60rows", rules=rule).save(path := tmp_path / "a.shape")
    found = sg.search(PRICES, path, top=30)
    assert found == found_in(sg.read(PRICES, keep="Volume"), rules=rule)
    labels = [axes.get_ylabel() for axes in found.plot(panels=2).axes]
    assert labels == ["Close", "Volume", "", "Volume", "", "Volume"]


@pytest.mark.parametrize("duration", [None, "50..70rows"])
@pytest.mark.parametrize("by", [None, "k"])
def test_a_rise_in_degrees_and_minutes(duration, by):
    def heating(degrees, minutes):
        return np.r_[np.linspace(0, degrees, minutes + 1), np.full(60, degrees), np.zeros(99)]

    values = 20 + np.concatenate([heating(6, 18), heating(12, 24), heating(12, 19)])
    table = {"time": np.arange(len(values)).astype("M8[m]"), "value": values}
    table["k"] = np.where(np.arange(len(values)) < 178, "a", "b" if by else "a")
    options = {"duration": duration, "by": by, "min_score": 0.95}
    assert len(sg.search(table, "0@0,10@20min,10@1h", **options)) == 3
    for limit in ("19min", "19rows"):
        rule = f"p1 - p0 >= 11 and t1 <= {limit}"
        [found] = sg.search(table, "0@0,10@20min,10@1h", rules=rule, **options)
        assert found.start_row == pytest.approx(362, abs=1)


@pytest.mark.parametrize("pattern", [SKETCH, "peak", "100..140rows"])
def test_log_is_the_search_of_the_logarithms_in_the_datas_units(pattern):
    prices = np.exp(VALUES / 9)
    found = found_in(prices, pattern, log=True)
    assert windows(found) == windows(found_in(np.log(prices), pattern))
    best = found[0]
    assert best.window.values.tolist() == prices[best.start_row : best.end_row + 1].tolist()
    assert found.series.values.tolist() == prices.tolist()
    later = found.outcomes(5, percent=True, wait=0).changes[0]
    assert later == pytest.approx(100 * (prices[best.end_row + 5] / prices[best.end_row] - 1))
    least = float(np.median([match.min for match in found]))
    ruled = found_in(prices, pattern, log=True, rules=f"min >= {least!r}")
    assert min(match.min for match in ruled) >= least
    assert np.nanmax(ruled.chance(3)) <= 1


def test_a_pattern_remembers_that_it_was_learned_from_logarithms(tmp_path):
    prices = np.exp(VALUES / 9)
    sg.learn(prices, ["100..140rows"], log=True).save(path := tmp_path / "a.shape")
    assert sg.load_pattern(path).like[0].values.tolist() == prices[100:141].tolist()
    ours, theirs = sg.search(prices, path), sg.search(prices, "100..140rows", log=True)
    assert np.array(windows(ours)) == pytest.approx(np.array(windows(theirs)), abs=1e-4)


def test_counts_go_by_the_main_feature_and_the_local_clock():
    values = np.zeros(24 * 10)
    values[[22, 49, 60, 200]] = 1  # In Berlin, the first is at 23:00 and the second at 02:00.
    hours = np.datetime64("2024-01-05T00") + np.arange(len(values))
    table = pl.DataFrame({"time": hours.astype("M8[ms]"), "a": values, "b": 0 * values})
    table = table.with_columns(pl.col("time").dt.replace_time_zone("UTC"))
    options = {"each": True, "duration": "11rows", "top": None, "timezone": "Europe/Berlin"}
    found = sg.search(table, "spike", **options)
    days = found.counts("day")
    assert (list(days)[::10], list(days.values())) == (
        ["2024-01-05", "2024-01-15"],
        [1, 0, 2, 0, 0, 0, 0, 0, 1, 0, 0],
    )
    assert found.counts("week") == {"2024-01-01": 3, "2024-01-08": 1, "2024-01-15": 0}
    assert found.counts("key") == {"a": 4, "b": 0}
    assert found.counts(["key", "month"]) == {("a", "2024-01"): 4}
    assert sg.search(values, "spike", duration=11).counts("100rows") == {0: 3, 100: 0, 200: 1}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (PRICES, {"since": 2021}, "`since` '2021' does not fit.*as text"),
        (PRICES, {"until": "yesterday"}, "`until` 'yesterday' does not fit"),
        (PRICES, {"since": "2030"}, "the data has 2020-01-01 to 2024-02-08"),
        (PRICES, {"since": "2022", "until": "2021"}, "nothing lies"),
        (PRICES, {"since": [1]}, "`since` must be a time"),
        (PRICES, {"rules": "Volum3.max > 1"}, "did you mean 'Volume'"),
        (PRICES, {"rules": "date.max > 1"}, "holds no numbers"),
        (sg.read(PRICES), {"rules": "Volume.max > 1"}, "no column 'Volume'.*`keep`"),
        (VALUES, {"rules": "t1 < 20min"}, "no clock"),
        (VALUES, {"pattern": "0@0,1@20min", "duration": None}, "no time column"),
        (VALUES, {"pattern": "0@0,1@20min,0@30"}, "one kind of unit"),
        (VALUES, {"pattern": "0@0,1@20parsecs"}, "not a length"),
        (VALUES - 101, {"log": True}, "above 0, but row 0 of the data is -0.87"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(sg.ShapegrepError, match=message):
        found_in(data, **options)

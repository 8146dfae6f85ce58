"""A watch with a delay, a watch of many series, and the back-test."""

from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import naive
import numpy as np
import polars as pl
import pytest
from cases import EXACT, HEAD_AND_SHOULDERS, drawn, spans, uneven_times, walk

import shapegrep as sg
from shapegrep.api import watch
from shapegrep.kernels.settle import choose_alerts
from shapegrep.model.windows import candidates, ranked

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
EXAMPLE = drawn(HEAD_AND_SHOULDERS, 30) + walk(30) / 9
SHAPES = sg.examples([EXAMPLE, SKETCH], ["0,6,5,6,0"])
WATCHES = {
    "sketch": (SKETCH, {"duration": (20, 50), "min_score": 0.7}),
    "names": (sg.any_of("double-top", "peak"), {"duration": (9, 70), "min_score": 0.85}),
    "shapes": (SHAPES, {"duration": (20, 50), "min_score": 0.6}),
    "example": (EXAMPLE, {"min_score": 0.3}),
    "exact": (SKETCH, {"duration": 30, "min_score": 0.5, "method": EXACT}),
    "pip": (SKETCH, {"duration": (20, 50), "min_score": 0.5, "method": sg.PIP()}),
}


def fed_singly(values, times, pattern, **options):
    """Each match of a real watch, with the sample whose push gave it."""
    watcher, found = sg.Watcher(pattern, **options), []
    for sample, value in enumerate(values.tolist()):
        matches = watcher.push(value, None if times is None else times[sample])
        found += [(match, sample) for match in matches]
    return found + [(match, len(values) - 1) for match in watcher.close()]


def with_events(knots, sizes, seed=0):
    values = np.random.default_rng(seed).normal(0, 0.02 * np.ptp(knots), 400 * len(sizes) + 300)
    for start, size in zip(range(300, len(values), 400), sizes, strict=True):
        values[start : start + size] += drawn(knots, size) - knots[0]
        values[start + size :] += knots[-1] - knots[0]
    return values


@pytest.mark.parametrize(("pattern", "options"), WATCHES.values(), ids=WATCHES)
@pytest.mark.parametrize(("delay", "is_uneven"), [(0, 0), (0, 1), (7, 0), (90, 1), (None, 0)])
def test_a_backtest_is_a_real_watch_fed_one_sample_at_a_time(pattern, options, delay, is_uneven):
    values, times, rng = walk(600, 3), None, np.random.default_rng(5)
    if is_uneven:
        times = np.append(np.arange(20.0), 19 + uneven_times(rng, 580))
        values[rng.integers(600, size=20)] = np.nan
    real = fed_singly(values, times, pattern, delay=delay, **options)
    replayed = sg.backtest(values, pattern, time=times, delay=delay, **options).matches
    assert len(real) > 1
    assert list(replayed) == [match for match, _ in real]
    assert all(m.known_at == (at if times is None else times[at]) for m, at in real)
    assert all(one[1] < other[0] for one, other in pairwise(sorted(spans(replayed))))
    if delay is not None and not is_uneven:
        assert max(match.known_at - match.end_row for match in replayed) <= delay


@pytest.mark.parametrize(("pattern", "options"), WATCHES.values(), ids=WATCHES)
def test_no_alert_depends_on_a_later_sample(pattern, options):
    values = walk(900, 8)
    alerts = sg.backtest(values, pattern, **options).matches
    for count in np.unique(np.linspace(1, len(alerts), 4, dtype=int)):
        changed = values.copy()
        changed[alerts[count - 1].known_at + 1 :] *= -1000
        assert sg.backtest(changed, pattern, **options).matches[:count] == alerts[:count]


@pytest.mark.parametrize("seed", range(3))
def test_with_no_delay_an_alert_comes_at_the_first_sample_that_reaches_the_score(seed):
    values = with_events(HEAD_AND_SHOULDERS, [41 + 7 * seed], seed)[270:400]
    shape = naive.averaged(np.arange(7.0), np.c_[HEAD_AND_SHOULDERS], 0, 6, 32)

    def best_score(last):
        windows = (
            values[last - rows + 1 : last + 1, None] for rows in range(35, min(last + 1, 60) + 1)
        )
        costs = (
            naive.reduced_cost(np.arange(len(w) * 1.0), w, shape, 3, "center", 19) for w in windows
        )
        return max(naive.score(cost, shape, "center") for cost in costs)

    options = {"duration": (35, 60), "min_score": 0.8, "method": sg.DTW(normalize="center")}
    [alert] = sg.backtest(values, SKETCH, **options).matches
    assert alert.known_at == alert.end_row
    assert alert.score == pytest.approx(best_score(alert.end_row), abs=0.01)
    assert (
        max(best_score(alert.end_row - back) for back in (1, 2, 3)) < 0.81
    )  # A climb can stop short.


@pytest.mark.parametrize("delay", [0, 5, 40])
@pytest.mark.parametrize(
    ("pattern", "knots"),
    [
        (SKETCH, HEAD_AND_SHOULDERS),
        ("peak", [0, 1, 0]),
        ("step-down", [1] * 9 + [0] * 9),
        ("rise", [0, 1]),
    ],
)
def test_one_event_gives_one_alert(pattern, knots, delay):
    values = with_events(knots, [45, 110, 70, 120, 90])
    options = {"duration": (30, 120), "min_score": 0.93, "delay": delay}
    alerts = sg.backtest(values, pattern, **options).matches
    assert [(match.end_row - 300) // 400 for match in alerts] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("delay", [0, 10, 100])
def test_events_that_follow_each_other_each_give_one(delay):
    values = np.tile(drawn([0, 5, 1, 3, 0], 51)[:-1], 20) + walk(1000) / 50
    found = sg.backtest(values, "0,5,1,3,0", duration=(35, 70), min_score=0.93, delay=delay)
    assert [match.at_row // 50 for match in found.matches] == list(range(20))


@pytest.mark.parametrize("seed", range(20))
def test_alerts_are_those_of_the_naive_rule(seed):
    rng = np.random.default_rng(seed)
    lasts, delay = rng.integers(20, 300, 200), int(rng.choice([0, 3, 12, 40]))
    table = ranked(candidates(lasts - rng.integers(3, 20, 200), lasts, rng.random(200), lasts))
    table = table.take(np.argsort(table["last"], kind="stable"))
    chosen, event = np.empty(200, np.int64), np.full(5, -1)
    _, count = choose_alerts(table, table["last"] + delay, 999, np.ones(1, bool), event, chosen)
    windows = table[["first", "last", "score"]].tolist()
    assert [windows[index] for index in chosen[:count]] == naive.alerts(windows, delay)


def test_a_delay_in_time_is_kept_whatever_the_lengths_are_measured_in():
    values = with_events(HEAD_AND_SHOULDERS, [60, 80])
    times = np.arange(len(values)).astype("M8[m]")
    for duration in ("40..100rows", "40min..100min"):
        for delay in ("5min", "5.5min", "5rows"):
            options = {"duration": duration, "min_score": 0.95, "delay": delay}
            found = [match for match, _ in fed_singly(values, times, SKETCH, **options)]
            assert [m.known_at - m.end for m in found] == [timedelta(minutes=5)] * 2


def test_the_default_delay_is_little_over_the_longest_window_and_is_told():
    options = {"duration": (30, 120), "min_score": 0.95}
    [(match, _)] = fed_singly(with_events(HEAD_AND_SHOULDERS, [46]), None, SKETCH, **options)
    assert 120 <= match.known_at - match.end_row <= 146
    assert str(sg.Watcher("peak", duration="30..120rows").delay) == "141 rows"
    assert str(sg.Watcher("step-down", duration="1h..10h").delay) == "11.7h"
    assert str(sg.Watcher("step-down", duration="1h..10h", delay="5min").delay) == "5min"


def test_random_walks_show_no_edge():
    options = {"duration": (20, 80), "min_score": 0.9, "horizon": 10}
    for pattern in ("0,1", "1,0,1"):  # A search would cut these off at their peaks.
        found = [sg.backtest(walk(6000, seed), pattern, **options).outcomes for seed in range(40)]
        assert sum(not low <= 0 <= high for low, high in (one.interval for one in found)) <= 5
        edges = np.array([one.edge for one in found])
        assert abs(edges.mean()) < 2.5 * edges.std() / np.sqrt(len(edges))


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_outcomes_are_counted_from_when_a_match_was_known(zone):
    values = 100 + walk(2000)
    table = {"time": np.arange(2000).astype("M8[h]").astype("M8[ms]"), "value": values}
    options = {"duration": "20..60rows", "delay": "4rows", "horizon": "10h", "timezone": zone}
    found = sg.backtest(table, SKETCH, min_score=0.8, percent=True, log=True, **options)
    known = np.array([match.end_row + 4 for match in found.matches if match.end_row < 1985])
    expected = 100 * (values[known + 10] / values[known] - 1)
    assert found.outcomes.changes[: len(known)] == pytest.approx(expected)
    assert "moment at which each match was known" in repr(found)


@pytest.mark.parametrize("delay", [0, None])
def test_many_series_in_one_stream_are_each_watched_as_if_alone(delay):
    rng, size = np.random.default_rng(0), 3000
    table = pl.DataFrame({"key": rng.choice(list("abc"), size), "time": np.arange(size) * 1.0})
    table = table.with_columns(value=pl.Series(rng.normal(size=size)))
    table = table.with_columns(pl.col("value").cum_sum().over("key"))
    table = table.with_columns(
        pl.int_range(pl.len()).over("key").alias("time"), on=pl.Series(rng.random(size))
    )
    options = {"duration": "20..50rows", "min_score": 0.7, "delay": delay, "rules": "on.last > 0.3"}
    expected = sg.backtest(table, SKETCH, by="key", value="value", **options).matches

    def described(matches):
        return sorted((m.key, m.start, m.end, m.score, m.known_at) for m in matches)

    singly, in_blocks = sg.Watcher(SKETCH, **options), sg.Watcher(SKETCH, **options)
    found = [m for k, t, v, on in table.rows() for m in singly.push(v, t, k, others={"on": on})]
    assert described([*found, *singly.close()]) == described(expected)
    found = [
        match
        for key, time, value, on in table.iter_slices(400)
        for match in in_blocks.push(value, time, key, others={"on": on})
    ]
    assert set(found) | set(in_blocks.close()) == set(expected)
    assert {match.key for match in expected} == set("abc")


def test_too_many_series_are_refused(monkeypatch):
    monkeypatch.setattr(watch, "MAX_SERIES", 3)
    with pytest.raises(sg.ShapegrepError, match="limited to 3 series"):
        sg.Watcher("peak", duration=9).push([1, 2, 3, 4], key=list("abcd"))


def test_a_watch_needs_the_same_columns_in_every_push():
    watcher = sg.Watcher("peak", duration=9, rules="on.min > 0")
    with pytest.raises(sg.ShapegrepError, match="no column 'on'"):
        watcher.push(1.0)
    watcher.push(1.0, others={"on": 1})
    with pytest.raises(sg.ShapegrepError, match="same `others`"):
        watcher.push(1.0)


@pytest.mark.parametrize(("pattern", "options"), WATCHES.values(), ids=WATCHES)
@pytest.mark.parametrize("is_timed", [False, True])
def test_a_backtest_of_many_series_is_that_of_each(pattern, options, is_timed):
    rng, every = np.random.default_rng(1), []
    for seed, size in enumerate([1, 20, 256, 257, 700, 1100]):
        values, times = walk(size, seed), np.arange(size * 1.0)
        if seed % 2:
            times[20:] = 19 + uneven_times(rng, size)[20:]
            values[rng.integers(size, size=size // 30)] = np.nan
        every.append((str(seed), sg.Series(values, times if is_timed else None)))
    together = sg.backtest(sg.Groups(every, ()), pattern, delay=3, **options).matches
    alone = [
        replace(match, key=key)
        for key, series in every
        for match in sg.backtest(series, pattern, delay=3, **options).matches
    ]
    assert len(alone) > 5
    assert list(together) == sorted(alone, key=lambda match: match.known_at)


def test_a_packed_backtest_keeps_the_alerts_from_before_the_clock_was_set_back():
    values = np.random.default_rng(0).normal(0, 0.03, 600)
    for start in (60, 200, 380, 520):
        values[start : start + 31] += 1 - np.abs(np.linspace(-1, 1, 31))
    times = np.append(np.arange(300.0), np.arange(300.0) + 199.5)
    options = {"time": "t", "value": "v", "duration": 30, "min_score": 0.8, "delay": 3}

    def starts_of_alerts(keys):
        table = {
            "key": np.repeat(keys, len(values)),
            "t": np.tile(times, len(keys)),
            "v": np.tile(values, len(keys)),
        }
        alerts = sg.backtest(table, [0, 1, 0], by="key", **options).matches
        return [alert.start_row for alert in alerts if alert.key == "a"]

    alone = starts_of_alerts(["a"])
    assert len(alone) == 4
    assert starts_of_alerts(["a", "b"]) == alone


def test_a_long_rest_after_one_step_does_not_hide_the_next():
    values = np.repeat([9.0, 0.0, 9.0, 0.0], [300, 300, 20, 300])
    values += np.random.default_rng(0).normal(0, 0.2, len(values))
    alerts = sg.backtest(values, "step-down", duration="11..1024rows").matches
    assert [alert.at_row for alert in alerts] == [300, 620]

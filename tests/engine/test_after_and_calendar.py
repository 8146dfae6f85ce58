"""Rules on the stretch after a window, and on the hour and the weekday of its main feature."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from cases import use_chunks_of

import shapegrep as sg

DOUBLE_TOP = "0,6,2,6,0"
FALLS_AFTERWARDS = "after.min < min - 0.5 * height"


def walk(size=6000, seed=0):
    return np.random.default_rng(seed).normal(size=size).cumsum()


def spans(matches):
    return sorted((match.start_row, match.end_row) for match in matches)


def falls_afterwards(values, match):
    after = values[match.end_row + 1 : 2 * match.end_row - match.start_row + 1]
    return after.min() < match.min - 0.5 * match.height


def hourly_spikes():
    """A spike every 50 hours, so that they fall on many hours and on every weekday."""
    values = np.random.default_rng(0).normal(size=3000)
    values[25::50] += 100
    times = np.datetime64("2024-03-01T00", "ns") + np.arange(3000).astype("m8[h]")
    return pl.DataFrame({"time": times, "load": values})


@pytest.mark.parametrize("method", [sg.DTW(), sg.PIP(), sg.DTW(resolution=None)])
@pytest.mark.parametrize("argument", ["rules", "prefilter"])
def test_after_is_as_long_as_the_window_and_chunks_change_nothing(method, argument, monkeypatch):
    values = walk()
    duration = 40 if method.is_exact else "30..60rows"
    options = {"duration": duration, "method": method, argument: FALLS_AFTERWARDS, "top": 20}
    matches = sg.search(values, DOUBLE_TOP, **options)
    assert len(matches) >= 10
    assert all(falls_afterwards(values, match) for match in matches)
    use_chunks_of(monkeypatch, 200)
    with ThreadPoolExecutor(2) as executor:
        assert sg.search(values, DOUBLE_TOP, executor=executor, **options) == matches


def test_after_stays_within_its_own_series():
    rises_last = np.concatenate([np.zeros(30), np.linspace(0, 9, 10)])
    frame = pl.DataFrame({"first": rises_last, "second": np.full(40, 100.0)})
    assert not sg.search(frame, "0,1", each=True, duration=10, rules="after.max > 50")


def test_a_screen_sees_what_came_after(monkeypatch):
    values = walk(1500)
    options = {"duration": "30..60rows", "rules": FALLS_AFTERWARDS, "ending": "1200rows"}
    matches = sg.search(values, DOUBLE_TOP, **options)
    assert len(matches) >= 3
    monkeypatch.setattr("shapegrep.engine.screening.ENDS_PER_CHUNK", 25)
    assert sg.search(values, DOUBLE_TOP, **options) == matches


def test_the_sliding_scan_sees_past_its_chunks(monkeypatch):
    values = walk(3000)
    options = {"rules": "after.count == 400 and after.last < last", "window": "401rows"}
    matches = sg.query(values, [0, 1, 0], **options)
    assert len(matches) >= 2
    monkeypatch.setattr("shapegrep.engine.sliding.STARTS_PER_CHUNK", 16)
    assert sg.query(values, [0, 1, 0], **options) == matches


@pytest.mark.parametrize("block_size", [7, 1000])
def test_a_watch_waits_for_the_stretch_after(block_size):
    values = walk(3000)
    options = {"duration": "30..60rows", "rules": FALLS_AFTERWARDS, "min_score": 0.3}
    # A watch learns the noise as it goes, so it equals a search only where noise does not count.
    options["method"] = sg.DTW(normalize="center")
    watcher = sg.Watcher(DOUBLE_TOP, **options)
    alerts = []
    for first in range(0, len(values), block_size):
        alerts += watcher.push(values[first : first + block_size])
    alerts += watcher.close()
    assert len(alerts) >= 5
    assert spans(alerts) == spans(sg.search(values, DOUBLE_TOP, top=None, **options))


def test_a_prompt_watch_cannot_know_what_comes_after():
    with pytest.raises(sg.ShapegrepError, match="must wait for it"):
        sg.backtest(walk(), DOUBLE_TOP, duration=40, rules=FALLS_AFTERWARDS)


def test_a_sequence_alerts_once_the_stretch_after_it_is_over():
    values = np.zeros(600)
    values[100:150] = values[300:350] = 10
    values[380] = -5
    text = "(value > 5) for 10..100rows"
    assert spans(sg.search(values, text, rules="after.min < 0")) == [(300, 349)]
    [alert] = sg.backtest(values, text, rules="after.min >= 0").matches
    assert alert.start_row == 100
    assert 198 <= alert.known_at <= 202


def test_a_column_that_is_named_after_goes_in_quotes():
    frame = pl.DataFrame({"load": [0, 5, 0, 0, 0, 4, 0], "after": [0, 0, 0, 0, 1, 1, 1]})
    matches = sg.search(frame, [0, 1, 0], value="load", duration=3, rules="'after'.min == 1")
    assert spans(matches) == [(4, 6)]


@pytest.mark.parametrize("pattern", ["spike", "spike then no spike within 5h"])
@pytest.mark.parametrize("timezone", [None, "America/New_York"])
def test_hour_and_weekday_are_those_of_at(pattern, timezone):
    frame = hourly_spikes()
    if timezone:
        frame = frame.with_columns(pl.col("time").dt.convert_time_zone(timezone))
    everywhere = sg.search(frame, pattern, min_score="auto")
    expected = [match.at for match in everywhere if match.at.hour < 9 and match.at.weekday() >= 5]
    found = sg.search(frame, pattern, min_score="auto", rules="hour < 9 and weekday >= 5")
    assert len(expected) >= 4
    assert sorted(match.at for match in found) == sorted(expected)


def test_each_of_many_series_has_its_own_hours():
    days = [hourly_spikes().slice(50 * day, 50).with_columns(day=day) for day in range(12)]
    matches = sg.search(pl.concat(days), "spike", by="day", min_score="auto", rules="hour == 5")
    assert [(match.key, match.at) for match in matches] == [("2", datetime(2024, 3, 6, 5))]


def test_a_part_has_its_own_hour():
    text = "spike then spike within 60h"
    matches = sg.search(hourly_spikes(), text, rules="part2.hour == 3", top=None)
    assert [match.parts[1].at.hour for match in matches] == [3] * 5


def test_an_hour_needs_dates():
    with pytest.raises(sg.ShapegrepError, match="names 'hour', but the data has no dates"):
        sg.search(walk(), "peak", rules="hour < 6")

"""A watch that is fed one sample, or one line, at a time."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from cases import EXACT, HEAD_AND_SHOULDERS, walk

import shapegrep as sg
from shapegrep.io import feed
from shapegrep.io.options import Reading
from shapegrep.live.stream import Stream

SKETCH = sg.sketch(HEAD_AND_SHOULDERS)
START = datetime(2024, 10, 26, 20, tzinfo=UTC)  # Berlin's clocks go back five hours later.
CLOCKS = {
    "none": (None, (20, 50)),
    "numbers": (float, (20, 50)),
    "whole numbers, by rows": (int, "20..50rows"),
    "naive": (lambda m: START.replace(tzinfo=None) + timedelta(minutes=m), "20min..50min"),
    "local": (
        lambda m: (START + timedelta(minutes=m)).astimezone(ZoneInfo("Europe/Berlin")),
        "20min..50min",
    ),
    "numpy": (lambda m: np.datetime64(m, "m"), "20min..50min"),
    "dates": (lambda m: START.date() + timedelta(days=m), "20d..50d"),
    "months": (lambda m: np.datetime64(m, "M"), "20..50rows"),
    "elapsed": (lambda m: timedelta(minutes=m), "20min..50min"),
}


def given_at(watcher, pushes):
    """Each match with the number of the push that gave it, and what was skipped."""
    found = [(i, match) for i, push in enumerate(pushes) for match in watcher.push(*push)]
    return found + [(None, match) for match in watcher.close()], watcher.skipped


@pytest.mark.parametrize(("clock", "duration"), CLOCKS.values(), ids=CLOCKS)
def test_a_plain_sample_gives_what_a_block_of_one_does(clock, duration):
    rng = np.random.default_rng(0)
    values = walk(600)
    minutes = np.append(np.ones(20, int), rng.choice([1, 2, 30], 580, p=[0.9, 0.09, 0.01])).cumsum()
    minutes[[150, 151, 400]] += [-9, -9, 500]
    values[rng.integers(600, size=9)] = np.nan
    pushes = [
        (v, clock and clock(m)) for v, m in zip(values.tolist(), minutes.tolist(), strict=True)
    ]
    blocks = [([value], None if time is None else [time]) for value, time in pushes]
    plainly = given_at(sg.Watcher("0,1,0", duration=duration, min_score=0.6), pushes)
    as_blocks = given_at(sg.Watcher("0,1,0", duration=duration, min_score=0.6), blocks)
    assert plainly == as_blocks
    assert len(plainly[0]) > 5


@pytest.mark.parametrize(
    ("pattern", "options"),
    [
        (walk((30, 2), seed=1), {"min_score": 0.1}),
        (SKETCH, {"duration": 30, "min_score": 0.3, "method": EXACT}),
        (SKETCH, {"duration": (20, 50), "min_score": 0.5, "method": sg.PIP()}),
        (sg.any_of(a="0,1", b="1,0,1"), {"duration": (4, 90), "min_score": 0.8}),
        (SKETCH, {"duration": "2s..5s", "min_score": 0.6, "rate": 10}),
    ],
)
def test_so_it_does_with_any_pattern_and_a_buffer_that_is_used_again(pattern, options):
    values = walk((500, 2) if isinstance(pattern, np.ndarray) else 500)
    buffer = np.empty(values.shape[1:])

    def pushes():
        for value in values:
            buffer[...] = value
            yield [buffer if buffer.ndim else value]

    plainly = given_at(sg.Watcher(pattern, **options), pushes())
    assert plainly == given_at(sg.Watcher(pattern, **options), ([[value]] for value in values))
    assert len(plainly[0]) > 2


def test_most_single_samples_start_no_search(monkeypatch):
    searches = []
    add = Stream.add
    monkeypatch.setattr(Stream, "add", lambda *args: searches.append(1) or add(*args))
    watcher = sg.Watcher(SKETCH, duration=(40, 160), min_score=0.9)
    assert sum(len(watcher.push(value)) for value in walk(5000))
    assert 0 < len(searches) < 140


def test_a_bad_sample_is_refused_at_its_own_push_and_costs_no_other():
    values = walk(400).tolist()
    options = {"duration": (20, 50), "min_score": 0.6}
    watcher = sg.Watcher(SKETCH, **options)
    found = []
    for row, value in enumerate(values):
        found += watcher.push(value)
        for bad in [("x",), (1.0, 5)] if row % 7 == 3 else []:
            with pytest.raises(sg.ShapegrepError):
                watcher.push(*bad)
    at_once = sg.Watcher(SKETCH, **options)
    assert found == list(at_once.push(values)) != []


MOMENTS = [datetime(2024, 3, 30, 23, 40) + timedelta(seconds=47.25 * i) for i in range(140)]
LINES = {
    "iso": ("{t:%Y-%m-%d %H:%M:%S.%f},{v}", {}),
    "offset": ("{t:%Y-%m-%dT%H:%M:%S}+05:30,{v}", {}),
    "local": ("{t:%Y-%m-%d %H:%M:%S},{v}", {"timezone": "Atlantic/Canary"}),
    "twelve hours": ("{t:%m/%d/%Y %I:%M:%S %p},{v}", {}),
    "two columns": ("{t:%d.%m.%Y};{t:%H:%M:%S};{comma}", {}),
    "clock": ("{t:%H:%M:%S},{v}", {}),
    "minutes": ("{t:%M:%S}.5,{v}", {}),
    "epoch": ("{epoch}000,{v}", {}),
    "numbers": ("{i}.5,{v}", {}),
    "whole numbers": ("{i},{v}", {}),
}


@pytest.mark.parametrize(("form", "options"), LINES.values(), ids=LINES)
def test_shortcuts_read_a_line_as_the_full_parser_does(monkeypatch, form, options):
    values = [*walk(100).round(4), "-9999", "x", "", "1e3", "1_0", "nan", *walk(34).round(2)]
    lines = ["date;time;v" if ";" in form else "time,v"] + [
        form.format(t=t, v=v, i=i, comma=str(v).replace(".", ","), epoch=1_700_000_000 + i)
        for i, (t, v) in enumerate(zip(MOMENTS, values, strict=True))
    ]
    lines[60] = lines[59].replace("2", "9")
    in_full = feed.Feed._parse_in_full
    parsed = []
    monkeypatch.setattr(
        feed.Feed, "_parse_in_full", lambda *args: parsed.append(1) or in_full(*args)
    )

    def read():
        samples = list(feed.Feed(([line] for line in lines), Reading(**options)))
        return [np.concatenate(column) for column in list(zip(*samples, strict=True))[:2]]

    quickly = read()
    full_parses = len(parsed)
    monkeypatch.setattr(feed, "_MOST_QUICK_ROWS", 0)
    for quick, full in zip(quickly, read(), strict=True):
        assert np.array_equal(quick, full, equal_nan=True)
    assert full_parses < len(lines) / 2 or form == LINES["minutes"][0]

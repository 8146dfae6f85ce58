"""Durations, uneven sampling, gaps and the order of rows."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from cases import EXACT, HEAD_AND_SHOULDERS, Q, T, both_modes, drawn, spans, walk

import shapegrep as sg

SHOULDERS = sg.sketch(HEAD_AND_SHOULDERS)
DAYS = np.datetime64("2020-01-01") + np.arange(2000)


@both_modes
@pytest.mark.parametrize(
    "duration",
    ["42d", "6w", "1008h", "42 days", timedelta(42), np.timedelta64(6, "W"), pd.Timedelta(days=42)],
)
def test_clock_time_on_even_data_is_a_number_of_rows(method, duration):
    by_clock = sg.search(walk(2000), SHOULDERS, time=DAYS, duration=duration, method=method)
    assert by_clock == sg.search(walk(2000), SHOULDERS, time=DAYS, duration="43rows", method=method)
    assert {match.end - match.start for match in by_clock} == {timedelta(42)}


@pytest.mark.parametrize(
    "duration", ["30d..90d", "30..90d", ("30d", timedelta(90)), ["30d", "90d"]]
)
def test_ranges_keep_to_their_ends(duration):
    weekdays = DAYS[np.is_busday(DAYS)]
    values = walk(len(weekdays))
    matches = sg.search(values, SHOULDERS, time=weekdays, duration=duration, top=None)
    assert len(matches) > 15
    assert all(timedelta(30) <= match.end - match.start <= timedelta(90) for match in matches)


@both_modes
def test_one_clock_duration_ends_at_the_last_sample_within_it(method):
    weekdays = DAYS[np.is_busday(DAYS)]
    values = walk(len(weekdays))
    matches = sg.search(values, "0,1,0", time=weekdays, duration="45d", method=method, top=None)
    assert {(match.end - match.start).days for match in matches} == {43, 44, 45}


@pytest.mark.parametrize(
    ("unit", "duration", "rows"), [("Y", "11y", 12), ("M", "2y", 25), ("M", "9mo", 10)]
)
def test_whole_years_and_months_fit_the_calendar(unit, duration, rows):
    times = np.datetime64("1700", unit) + np.arange(600)
    matches = sg.search(walk(600), sg.sketch([0, 1, 0]), time=times, duration=duration, top=None)
    assert {len(match.window) for match in matches} == {rows}


@both_modes
def test_a_bare_number_is_in_the_units_of_a_numeric_axis(method):
    times = 1.7e9 + np.arange(2000) * 0.1
    matches = sg.search(walk(2000), SHOULDERS, time=times, duration=6, method=method)
    assert spans(matches) == spans(sg.search(walk(2000), SHOULDERS, duration=61, method=method))
    assert matches[0].start == times[matches[0].start_row]


def test_a_sketch_with_intervals_has_their_proportions_and_length():
    values = walk(3000) / 10
    for first, rise, fall in ((200, 10, 50), (1000, 50, 10), (2000, 3, 15)):
        values[first : first + rise + fall + 1] = np.interp(
            range(rise + fall + 1), [0, rise, rise + fall], [0, 30, 0]
        )
    minutes = np.datetime64("2024-01-01T00:00") + np.arange(3000)
    matches = sg.search(values, sg.sketch([0, 1, 0], [600, "50min"]), time=minutes, min_score=0.999)
    assert spans(matches) == [(200, 260)]


def test_an_example_with_times_is_sought_in_clock_time():
    shape = drawn(HEAD_AND_SHOULDERS, 61)
    example = pd.Series(shape[::5], pd.date_range("2001-01-01", periods=13, freq="5D"))
    values = walk(2000)
    values[700:761] = shape
    assert spans(sg.search(values, example, time=DAYS))[0] == (700, 760)


@both_modes
def test_a_dense_burst_weighs_no_more_than_a_sparse_stretch(method):
    times = np.union1d(np.arange(400.0), np.linspace(110, 115, 200))
    values = np.interp(
        times, np.arange(400), np.r_[walk(100), drawn(HEAD_AND_SHOULDERS, 61), walk(239)]
    )
    for pattern in (SHOULDERS, drawn(HEAD_AND_SHOULDERS, 61)):
        best = sg.search(values, pattern, time=times, duration=60, method=method)[0]
        assert (best.start, best.end) == (100, 160)
    assert best.score == 1


@both_modes
@pytest.mark.parametrize("as_missing", [False, True])
def test_a_window_with_a_long_gap_is_skipped_and_counted(method, as_missing):
    values = np.r_[walk(100), drawn([0, 9], 61), walk(100)]
    present = (np.arange(261) <= 120) | (np.arange(261) >= 140)
    times = np.arange(261)
    data = (
        (np.where(present, values, np.nan), times)
        if as_missing
        else (values[present], times[present])
    )

    def search(**options):
        return sg.search(
            data[0], sg.sketch([0, 1]), time=data[1], duration=60, method=method, **options
        )

    for strict in (search(), search(max_gap=19)):
        assert not any(match.start <= 120 and match.end >= 140 for match in strict)
        assert strict.skipped == {"gap": 60}
    lenient = search(max_gap=20)
    assert (lenient[0].start, lenient[0].end, lenient.skipped) == (100, 160, {})


def test_too_few_samples_to_show_the_shape():
    matches = sg.search(walk(100), SHOULDERS, duration=5)
    assert not matches
    assert matches.skipped == {"too few samples": 96}
    assert "under 7 samples" in str(matches)


@pytest.mark.parametrize("method", [sg.DTW(), EXACT, sg.PIP()])
def test_a_duration_far_under_the_step_is_explained_at_once(method):
    matches = sg.search(walk(2000), SHOULDERS, time=DAYS, duration="1s", method=method)
    assert not matches
    assert "raise `duration`" in matches.notes[0]


def test_rows_ignore_the_clock():
    minutes = np.datetime64("2024-01-01T09:30") + np.arange(2000) + np.arange(2000) // 50 * 1000
    in_rows = sg.search(walk(2000), SHOULDERS, time=minutes, duration="60..120rows")
    assert spans(in_rows) == spans(sg.search(walk(2000), SHOULDERS, duration=(60, 120)))
    in_time = sg.search(walk(2000), SHOULDERS, time=minutes, duration="1h..2h")
    assert not in_time
    assert "`max_gap`" in str(in_time)
    assert spans(sg.search(walk(2000), "130..210rows", time=minutes))[0] == (130, 210)


def test_a_gap_of_ages_takes_no_time():
    times = np.r_[np.arange(500), 10**12 + np.arange(500)]
    assert len(sg.search(walk(1000), SHOULDERS, time=times, max_gap=np.inf)) == 10
    with pytest.raises(sg.ShapegrepError, match="stray time"):
        sg.search(walk(1000), SHOULDERS, time=np.r_[times[:-1], 10**18])


@both_modes
def test_rows_are_searched_in_time_order_and_reported_as_given(method):
    best = sg.search([*T[::-1], 9], Q, time=[*range(11, 0, -1), 0], method=method)[0]
    assert (best.start, best.end, best.start_row, best.end_row) == (4, 8, 7, 3)
    assert best.window.values.tolist() == Q


def test_repeated_times_are_averaged_and_missing_ones_left_out():
    matches = sg.search([1, 3, 5, 99, 2, 6, 3], Q, time=[0, 1, 1, np.nan, 2, 3, 4], method=EXACT)
    assert (spans(matches), matches[0].score) == ([(0, 6)], 1)
    assert "left out 1 row" in matches.notes[0]
    assert "averaged 1 rows" in matches.notes[1]


def test_times_keep_their_zone_and_precision():
    index = pd.date_range("2024-03-09 21:00", periods=len(T), freq="h", tz="America/New_York")
    matches = sg.search(pd.Series(T, index), Q, duration="4h")
    assert matches[0].start.isoformat() == "2024-03-10T00:00:00-05:00"
    assert matches[0].end.isoformat() == "2024-03-10T05:00:00-04:00"
    assert matches.to_pandas()["end"][0] == matches.to_polars()["end"][0] == index[7]
    assert spans(sg.search(pd.Series(T, index), "2024-03-10..2024-03-10T05:00"))[0] == (3, 7)

    nanoseconds = np.datetime64("2024-01-01", "ns") + np.arange(len(T))
    assert sg.search(T, Q, time=nanoseconds, duration="4ns")[0].start == nanoseconds[3]
    moments = [datetime(1960, 1, day, tzinfo=UTC) for day in range(1, 12)]
    assert sg.search(T, Q, time=moments)[0].start == moments[3]


@pytest.mark.parametrize(
    ("span", "rows"),
    [
        ("2020-03-01..2020-04-15", (60, 105)),
        ("2020-03..2020-04", (60, 120)),
        ("2021..2021", (366, 730)),
        ("100..150rows", (100, 150)),
    ],
)
def test_a_span_includes_both_its_ends(span, rows):
    assert spans(sg.search(walk(2000), span, time=DAYS))[0] == rows

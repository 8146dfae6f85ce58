"""What a match says of itself, and what a search says it left out."""

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from cases import EXACT, drawn, shared, use_chunks_of, walk

import shapegrep as sg
from shapegrep.output.tables import cells_of
from shapegrep.scoring.overlay import overlay_of

MINUTES = np.datetime64("2024-01-01T00:00") + np.arange(9000)


@pytest.mark.parametrize("method", [sg.DTW(), EXACT, sg.PIP()])
@pytest.mark.parametrize(
    ("pattern", "places", "heights", "row"),
    [
        ("0,1,0", [0, 27, 60], [0, 1, 0], 27),
        ("1,0,2", [0, 33, 60], [1, 0, 2], 33),
        ("0,4,2,6,2,4,0", [0, 9, 21, 32, 40, 50, 60], [0, 4, 2, 6, 2, 4, 0], 32),
        ("10,2,0,0,2,10", [0, 12, 24, 33, 36, 48, 60], [10, 2, 0.1, 0, 0.1, 2, 10], 33),
        ("0,0,1,1,0,0", [0, 12, 23, 37, 48, 60], [0, 0, 1, 1, 0, 0], 17),
        ("spike", [0, 27, 31, 35, 60], [0, 0, 1, 0, 0], 31),
        ("step-up", [0, 27, 28, 60], [0, 0, 1, 1], 28),
        ("step-down", [0, 32, 33, 60], [1, 1, 0, 0], 33),
        ("pulse", [0, 12, 13, 47, 48, 60], [0, 0, 1, 1, 0, 0], 13),
        ([3, 3, 0, 3, 3.5], [0, 15, 29, 45, 60], [3, 3, 0, 3, 3.5], 29),
    ],
)
def test_at_is_the_main_feature(pattern, places, heights, row, method):
    values, times = np.interp(np.arange(61), places, heights), MINUTES[:61]
    match = sg.search(values, pattern, duration="61rows", method=method)[0]
    assert (match.at, match.at_row) == (None, row)
    match = sg.search(values[::-1], pattern, time=times[::-1], duration="1h", method=method)[0]
    assert (match.at, match.at_row) == (times[row].item(), 60 - row)


def test_each_of_several_patterns_has_its_own_feature():
    values = np.r_[drawn([0, 5, 0], 41), np.zeros(30), drawn([0, -5, 0], 41)]
    matches = sg.search(values, sg.examples(["0,1,0", "1,0,1"]), duration=41, top=2)
    assert sorted(match.at_row for match in matches) == [20, 91]


def test_measures_leave_out_missing_samples_and_come_for_each_channel():
    values = np.array([1, 4, np.nan, 9, 5, np.inf, 1])
    match = sg.search(values, "0,1,0", duration=7)[0]
    assert (match.height, match.min, match.max, match.mean, match.at_row) == (8, 1, 9, 4, 3)
    matches = sg.search(
        np.column_stack([values, -10 * values]), sg.sketch([[0, 1], [1, 0], [0, 1]]), duration=7
    )
    assert (matches[0].height, matches[0].mean, matches[0].at_row) == ((8, 80), (4, -40), 3)
    assert matches.to_polars()["min"].to_list() == [[1, -90]]
    assert matches.to_pandas()["min"][0].tolist() == [1, -90]
    assert "8.00 80.0" in str(matches)


@pytest.mark.parametrize(
    ("scale", "level", "cells"),
    [
        (1, 1e9, ["1.00", "1000000000.00", "1000000001.00"]),
        (1234.5, -1, ["1234", "-1", "1234"]),
        (1e-12, 0, ["1e-12", "0", "1e-12"]),
        (1e200, 0, ["1e+200", "0", "1e+200"]),
    ],
)
def test_the_table_shows_three_digits_of_the_height(scale, level, cells):
    header, row = cells_of(sg.search(np.array([0, 1, 0]) * scale + level, "0,1,0"))
    assert row[header.index("height") :][:3] == cells


def test_at_keeps_its_zone_in_frames():
    times = pl.Series(MINUTES[:41].astype("M8[us]")).dt.replace_time_zone("Asia/Tokyo")
    matches = sg.search(pl.DataFrame({"t": times, "v": drawn([0, 1, 0], 41)}), "peak")
    assert (
        matches[0].at == matches.to_polars()["at"][0] == matches.to_pandas()["at"][0] == times[20]
    )


def test_dips_are_counted_on_the_day_of_their_trough():
    path = shared("data/sensors/nab_machine_temperature_system_failure.csv")
    dips = sg.search(path, "valley", duration="12h..3d")
    assert all(m.window[list(m.rows).index(m.at_row)] == m.min for m in dips)
    assert any(m.at.date() != m.start.date() for m in dips)


def test_a_panel_has_context_and_the_pattern_warped_onto_the_corners():
    values = np.r_[np.zeros(50), np.interp(np.arange(61), [0, 25, 60], [0, 9, 0]), np.zeros(50)]
    matches = sg.search(values, "0,1,0", duration=61, top=1, rules="first == last")
    figure = matches.plot()
    context, match, pattern, corners = figure.axes[1].lines
    assert (context.get_xdata()[[0, -1]].tolist(), match.get_xdata()[[0, -1]].tolist()) == (
        [33, 127],
        [50, 110],
    )
    assert pattern.get_xydata() == pytest.approx(np.array([[50, 0], [75, 9], [110, 0]]), abs=0.01)
    assert corners.get_xydata().tolist() == [[50, 0], [75, 9], [110, 0]]
    plt.close(figure)


def test_an_example_is_drawn_along_its_warping_path():
    example = np.exp(-(np.linspace(-3, 3, 100) ** 2))
    values = np.interp(np.arange(100), np.interp(np.arange(100), [0, 50, 99], [0, 57, 99]), example)
    shares, pattern, *_ = overlay_of(sg.search(values, example, duration=100)[0])
    assert 99 * shares[pattern.argmax()] == pytest.approx(values.argmax(), abs=2)


def test_weekends_are_no_gap():
    days = np.datetime64("2020-01-01") + np.arange(900)
    days = np.delete(days[np.is_busday(days)], [3, 7])  # And two long weekends.
    for duration in (None, "7d", "30d..90d"):
        matches = sg.search(walk(len(days)), "0,1,0", time=days, duration=duration)
        assert len(str(matches).splitlines()) == 12  # The header, ten rows, and how to list more.
        assert duration is None or "gap" not in matches.skipped


@pytest.mark.parametrize("rows", [31, 1 << 19])
def test_a_stretch_that_no_window_can_reach_is_named(rows, monkeypatch):
    use_chunks_of(monkeypatch, rows)
    times = MINUTES[np.r_[0:900, 2000:2040, 3000:3010, 4000:5000, 6000, 7000:8000, 8900:8930]]
    values = walk(len(times))
    assert sg.search(values, "0,1,0", time=times, duration="1h..2h").notes == (
        "left out 80 rows that long gaps cut too short for any window (raise `max_gap`, or shorten "
        "`duration`): 2024-01-02 09:20:00 to 2024-01-03 02:09:00, "
        "2024-01-07 04:20:00 to 2024-01-07 04:49:00",
    )
    for options in ({"duration": "5min..2h"}, {"duration": "1h..4d"}, {}):
        assert not sg.search(values, "0,1,0", time=times, **options).notes


def test_each_series_is_told_its_own_stretches():
    values = np.column_stack([walk(500, seed) for seed in range(3)])
    values[400:480, 0] = values[20:100, 1] = np.nan
    matches = sg.search(
        dict(zip("abc", values.T, strict=True)), "0,1,0", each=True, duration=(50, 60)
    )
    told = [
        (note.split(":")[0], note.split(": ")[-1]) for note in matches.notes if "left out" in note
    ]
    assert told == [("'a'", "rows 480 to 499"), ("'b'", "rows 0 to 19")]

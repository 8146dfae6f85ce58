"""Results as values, tables and pictures."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from cases import SUNSPOTS, Q, T, walk

import shapegrep as sg
from shapegrep.model.notes import NoteKind, note_kind
from shapegrep.model.schema import column_names
from shapegrep.output.tables import format_score
from shapegrep.output.thinning import visible_samples


@pytest.fixture(scope="module")
def cycles():
    return sg.search(SUNSPOTS, "0,3,10,8,5,3,1,0", duration="9y..14y")


def test_a_sequence_that_slices_and_pickles(cycles):
    assert isinstance(cycles[:3], sg.Matches)
    assert list(cycles[:3]) == [cycles[0], cycles[1], cycles[-8]]
    assert pickle.loads(pickle.dumps(cycles)) == cycles


def test_a_window_outlives_the_callers_buffer():
    values = np.array(T)
    match = sg.search(values, Q)[0]
    values[:] = 0
    assert np.array_equal(match.window, Q)


@pytest.mark.parametrize("count", [10, 0])
def test_frames_hold_every_field(cycles, count):
    matches = cycles[:count]
    table, frame = matches.to_polars(), matches.to_pandas()
    assert table.columns == list(frame.columns) == column_names()
    assert table.rows() == [
        tuple(getattr(match, name) for name in table.columns) for match in matches
    ]
    assert frame["start"].tolist() == [match.start for match in matches]
    assert table.schema["start"] == pl.Datetime


def test_a_mask_or_a_list_chooses_matches(cycles):
    tall = [match for match in cycles if match.height > 180]
    table, frame = cycles.to_polars(), cycles.to_pandas().set_index("start_row")
    assert 0 < len(tall) < len(cycles)
    for mask in (table["height"] > 180, frame["height"] > 180, [m in tall for m in cycles]):
        assert cycles[mask] == tall
    assert cycles[[2, -1, 0]] == [cycles[2], cycles[len(cycles) - 1], cycles[np.int64(0)]]
    assert cycles[[]] == []
    assert cycles[[1, 3]].chance(trials=5).tolist() == cycles.chance(trials=5)[[1, 3]].tolist()
    for index, error in (
        ([True], IndexError),
        ([99], IndexError),
        ([0.5], TypeError),
        ([[0]], TypeError),
        ("a", TypeError),
    ):
        with pytest.raises(error):
            cycles[index]


def test_to_numpy_stretches_each_match_along_its_times():
    values, times = [0, 1, np.nan, 4, 0], [0, 1, 2, 4, 8]
    matches = sg.search(values, "0,1,0", time=times, duration=8)
    assert matches.to_numpy(length=9).tolist() == [[0, 1, 2, 3, 4, 3, 2, 1, 0]]
    assert (matches.to_numpy().shape, matches[:0].to_numpy(7).shape) == ((1, 5), (0, 7))
    several = sg.search(walk((300, 2)), walk((20, 2), seed=1), top=3)
    assert several.to_numpy(6).shape == (3, 6, 2)
    assert np.array_equal(several.to_numpy(6)[1, [0, -1]], several[1].window[[0, -1]])
    for length in (1, 2.5, 10**13):
        with pytest.raises(sg.ShapegrepError, match="`length`"):
            matches.to_numpy(length)


def test_matches_can_be_aligned_and_averaged():
    values = walk(600)
    values[::7] = np.nan
    matches = sg.search(values, "0,1,0", duration=(20, 50), top=4)
    arrays = [match.window[np.isfinite(match.window)] for match in matches]
    assert np.array_equal(sg.dtw.pairwise(matches), sg.dtw.pairwise(arrays))
    assert np.array_equal(sg.dtw.average(matches), sg.dtw.average(arrays))
    assert sg.dtw.align(*matches[:2]).distance == sg.dtw.distance(*arrays[:2])
    assert sg.dtw.distance(*matches[:2]) == sg.dtw.distance(*arrays[:2])
    assert np.array_equal(sg.dtw.nearest(matches[2], matches), sg.dtw.nearest(arrays[2], arrays))


def test_frames_without_times():
    assert sg.search(T, Q, top=1).to_polars().row(0)[:5] == (None, None, 3, 7, 1.0)
    assert sg.search(T, Q, top=1).to_pandas()["end_row"].tolist() == [7]


def test_the_text_table():
    assert str(sg.search([0, 7, 14, 7, 0], [0, 1, 2, 1, 0])) == (
        "#  length  rows   score  height  min   max  mean  at  shape\n"
        "1       5  0..4  1.0000    14.0  0.0  14.0   5.6  2   ▁▂▂▃▄▄▅▅▆▇▇██▇▇▆▅▅▄▄▃▂▂▁"
    )


def test_shown_scores_round_down():
    assert [format_score(s) for s in (0.98769, 0.9876, -0.00001)] == ["0.9876", "0.9876", "-0.0001"]


def test_names_stay_text_in_notebooks_and_pictures(tmp_path):
    name = "<b>$\\oops{$ 温度"
    matches = sg.search({name: T}, Q)
    assert matches.plot(tmp_path / "found.png").axes[0].get_ylabel() == name
    html = sg.search({"<close>": T, "other": T}, Q)._repr_html_()
    assert "&lt;close&gt;" in html
    assert "<td>3..7</td>" in html


def test_the_picture_marks_each_match_and_lays_the_pattern_over_it():
    values = np.r_[walk(100), 10 * np.array(Q) + 50, walk(100)]
    figure = sg.search(values, Q, top=3).plot()
    overview, best, *others = figure.axes
    assert (len(overview.patches), len(others)) == (3, 2)
    context, match, pattern, corners = best.lines
    assert context.get_xdata().tolist() == list(range(99, 106))
    assert corners.get_xydata() == pytest.approx(match.get_xydata())
    assert match.get_xydata() == pytest.approx(np.column_stack([range(100, 105), values[100:105]]))
    assert pattern.get_xydata() == pytest.approx(match.get_xydata())
    plt.close(figure)


@pytest.mark.parametrize(
    "options",
    [
        {"min_score": 1},
        {"time": np.arange(300) * np.timedelta64(1, "ms")},
        {"time": np.datetime64("2024-01-01", "ns") + np.arange(300)},
        {"time": np.datetime64("2024-01-01") + np.arange(300)[::-1], "duration": "20rows"},
        {"data": walk((300, 5)), "pattern": walk((20, 5), seed=1)},
        {"method": sg.DTW(normalize="none")},
    ],
)
def test_other_results_print_and_draw(options, tmp_path):
    matches = sg.search(**({"data": walk(300), "pattern": walk(20, seed=1), "top": 2} | options))
    assert len(str(matches).splitlines()) == max(len(matches), 1) + 1
    matches.plot(tmp_path / "found.svg")
    assert [path.name for path in tmp_path.iterdir()] == ["found.svg"]


def test_a_long_series_is_thinned_but_keeps_its_spikes():
    values = walk(1_000_000)
    values[[12_345, 654_321, 500_000]] = 1e6, -1e6, np.nan
    samples = visible_samples(values)
    assert len(samples) <= 8000
    assert {12_345, 654_321} <= set(samples)


def test_exports_keep_their_columns_in_the_released_order():
    released = (
        "start end start_row end_row score distance rho pip_rows key "
        "height min max mean at at_row pattern is_example complete"
    )
    assert " ".join(column_names()).startswith(released)


def test_a_note_is_text_that_keeps_its_kind_through_pickling():
    nothing = pickle.loads(pickle.dumps(sg.search(walk(200), "0,1,0", min_score=1)))
    note = nothing.notes[-1]
    assert note == "no window scores 1 or more (lower `min_score`)"
    assert note_kind(note) is NoteKind.NOTHING_FOUND
    assert note_kind("any other text") is NoteKind.OTHER

"""Values on which searches often go wrong."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cases import EXACT, Q, T, both_modes, spans, walk

import shapegrep as sg


@both_modes
@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-8, 0), (1, 1e9), (1e200, 0), (1e-200, 0), (3, -7)]
)
def test_units_and_level_change_nothing(method, scale, offset):
    plain = sg.search(T, Q, method=method)
    moved = sg.search(np.array(T) * scale + offset, np.array(Q) * scale + offset, method=method)
    assert spans(moved) == spans(plain)
    assert spans(plain)[0] == (3, 7)
    assert moved[0].score == plain[0].score == 1


@both_modes
@pytest.mark.parametrize(("scale", "offset"), [(1e-8, 0), (1, 1e9), (1e60, 0), (1e-60, 0)])
def test_units_and_level_change_no_imperfect_match(method, scale, offset):
    values, pattern = walk(20_000), walk(60, seed=1)
    shape_only = replace(method, shape_only=True)
    for how, other in ((method, pattern * scale + offset), (shape_only, pattern)):
        plain = sg.search(values, pattern, method=how)
        moved = sg.search(values * scale + offset, other, method=how)
        assert spans(moved) == spans(plain)
        assert [m.score for m in moved] == pytest.approx([m.score for m in plain], abs=1e-6)


@both_modes
@pytest.mark.parametrize("distance", [3, 300, 9000])
def test_a_huge_spike_spoils_no_later_window(method, distance):
    values = np.concatenate([walk(10_000), T])
    values[10_000 - distance] = 1e12
    best = sg.search(values, Q, method=method)[0]
    assert (best.start_row, best.end_row, best.score) == (10_003, 10_007, 1)


@both_modes
@pytest.mark.parametrize("level", [0, 0.1, 1e9 + 0.1])
def test_a_constant_stretch_never_matches(method, level):
    values = np.concatenate([np.full(3000, level), level + np.array(T), np.full(3000, level)])
    matches = sg.search(values, Q, method=method, top=None)
    assert spans(matches)[0] == (3003, 3007)
    assert all(np.isfinite(m.score) and np.ptp(m.window) > 0 for m in matches)
    assert matches.skipped["flat"] > 5000


@pytest.mark.parametrize("resolution", ["auto", None])
@pytest.mark.parametrize("unit", [1, 1e-8])
def test_a_constant_pattern_needs_and_works_with_normalize_none(resolution, unit):
    values, pattern = np.array([0, 9, 4, 4, 4, 4, 9, 5, 5, 5, 5, 0]) * unit, [5 * unit] * 4
    with pytest.raises(sg.ShapegrepError, match='normalize="none"'):
        sg.search(values, pattern)
    matches = sg.search(values, pattern, duration=4, method=sg.DTW(0.1, resolution, "none"))
    assert spans(matches)[:2] == [(7, 10), (2, 5)]
    assert matches[0].score == 1 > matches[1].score


@pytest.mark.parametrize("resolution", ["auto", None])
def test_what_each_normalisation_ignores(resolution):
    shape = np.array(Q, float)
    values = np.concatenate([3 * shape + 40, [-50], shape + 20, [-50], shape])
    perfect = {
        how: [
            m.start_row
            for m in sg.search(values, Q, method=sg.DTW(0.1, resolution, how), min_score=1)
        ]
        for how in ("z", "center", "none")
    }
    assert perfect == {"z": [0, 6, 12], "center": [6, 12], "none": [12]}


@pytest.mark.parametrize("resolution", ["auto", None])
@pytest.mark.parametrize("how", ["z", "center", "none"])
def test_a_reported_score_finds_its_match_again(resolution, how):
    values, pattern, method = walk(5000), walk(50, seed=1), sg.DTW(0.1, resolution, how)
    matches = sg.search(values, pattern, method=method)
    for rank in (0, 4, 9):
        again = sg.search(values, pattern, method=method, top=None, min_score=matches[rank].score)
        assert again == matches[: rank + 1]


def test_exact_distance_is_the_root_of_the_summed_squares():
    small = np.array([300, 0], np.int16)
    match = sg.search(small, [0, 0], method=sg.DTW(resolution=None, normalize="none"))[0]
    assert match.distance == 300
    match = sg.search([3, 2, 1], [1, 2, 3], method=EXACT)[0]
    assert (match.distance, match.score) == pytest.approx((12**0.5, -1))


def read_only(values):
    values = np.array(values)
    values.flags.writeable = False
    return values


@both_modes
@pytest.mark.parametrize(
    "form",
    [
        read_only,
        lambda values: np.repeat(values, 2)[::2],
        lambda values: np.array(values[::-1])[::-1],
        lambda values: np.array(values, ">f8"),
        lambda values: np.array(values, np.float32),
        lambda values: np.array(values, object),
        lambda values: np.array(values)[:, None],
        tuple,
        lambda values: pd.Series(values[::-1])[::-1],
        lambda values: pd.Series(values, index=range(10, 10 + len(values))),
    ],
)
def test_any_array_is_read_as_float64_by_position(method, form):
    assert sg.search(form(T), form(Q), method=method) == sg.search(T, Q, method=method)


@both_modes
def test_masked_none_and_infinite_samples_are_missing(method):
    values, pattern = walk(300), walk(300)[100:160]
    holes = np.isin(np.arange(300), [120, 121, 250])
    expected = sg.search(np.where(holes, np.nan, values), pattern, method=method)
    assert spans(expected)[0] == (100, 159)
    for data in (
        np.ma.array(np.where(holes, 1e6, values), mask=holes),
        np.where(holes, -np.inf, values),
        np.where(holes, None, values).tolist(),
    ):
        assert sg.search(data, pattern, method=method) == expected


@both_modes
def test_inputs_are_left_alone(method):
    values, times, pattern = walk(500), np.arange(500.0)[::-1].copy(), walk(30, seed=1)
    values[7] = np.inf
    before = [array.copy() for array in (values, times, pattern)]
    sg.search(values, pattern, time=times, method=method)
    for array, original in zip((values, times, pattern), before, strict=True):
        assert np.array_equal(array, original)
        assert array.flags.writeable

"""What rules see: a window's corners or PIPs, and the stretch before it."""

import naive
import numpy as np
import pytest
from cases import EXACT, HEAD_AND_SHOULDERS, drawn, spans, uneven_times, use_chunks_of, walk

import shapegrep as sg
from shapegrep.engine import sliding
from shapegrep.scoring.corners import corner_template, fit_corners
from shapegrep.scoring.shape import Shape
from shapegrep.sources.blocks import as_stretch

SKETCHES = (
    "0,1",
    "0,1,0",
    "0,0,1,1",
    "0,1,2,0",
    "0,4,2,6,2,4,0",
    "spike",
    "pulse",
    "cup-and-handle",
)


def seen_by_rules(values, pattern, **options):
    """The rows of the points that a rule is shown for the best match."""
    shown = {}

    def note(window, points):
        shown.setdefault((window.rows[0], window.rows[-1]), points.rows.tolist())
        return True

    return shown[spans(sg.search(values, pattern, rules=note, top=1, **options))[0]]


@pytest.mark.parametrize("text", SKETCHES)
@pytest.mark.parametrize("is_even", [True, False])
def test_corners_are_the_naive_ones(text, is_even):
    rng = np.random.default_rng(SKETCHES.index(text))
    pattern = sg.catalogue().get(text) or sg.sketch(list(map(float, text.split(","))))
    values, times = walk(600, 1), np.arange(600.0) if is_even else uneven_times(rng, 600)
    firsts = rng.integers(400, size=25)
    lasts = firsts + rng.choice([7, 8, 12, 31, 32, 60, 199], 25)
    template = corner_template(Shape.of(pattern, by_time=False), 0.1)
    fit = fit_corners(as_stretch(values[None], times), template, firsts, lasts)
    shares = pattern.offsets / pattern.offsets[-1]
    for first, last, found, rho in zip(firsts, lasts, fit.pips, fit.rhos, strict=True):
        window = slice(first, last + 1)
        expected = naive.corners(times[window], values[window], shares, pattern.values, 3)
        assert (found - first).tolist() == expected
        assert rho == pytest.approx(naive.spearman(values[found], pattern.values))


@pytest.mark.parametrize("seed", range(5))
def test_the_corners_of_a_noisy_flat_top_are_its_edges(seed):
    values = np.repeat([0.0, 1, 0], [40, 55, 40]) + np.random.default_rng(seed).normal(0, 0.03, 135)
    edges = [0, 39, 40, 94, 95, 134]
    for pattern in ("pulse", "0,0,1,1,0,0"):
        assert seen_by_rules(values, pattern, duration=135) == pytest.approx(edges, abs=2)


def test_each_corner_is_the_peak_or_trough_that_the_sketch_has_there():
    places = [0, 17, 42, 55, 83, 97, 120]
    values = np.interp(np.arange(121), places, HEAD_AND_SHOULDERS)
    values[8] += 1.7  # A glitch, which is a PIP but no corner.
    values[110] -= 4
    assert seen_by_rules(values, sg.sketch(HEAD_AND_SHOULDERS), duration=121) == places
    pips = sg.pips(values, 7, distance="vertical").tolist()
    assert pips != places
    for method in (EXACT, sg.PIP(0)):
        assert (
            seen_by_rules(values, sg.sketch(HEAD_AND_SHOULDERS), duration=121, method=method)
            == pips
        )


@pytest.mark.parametrize("method", [sg.DTW(), EXACT, sg.PIP()])
@pytest.mark.parametrize("name", ["head-and-shoulders", "rectangle", "step-up", "rising-wedge"])
def test_units_break_no_tie_in_a_search(name, method):
    whole = np.round(walk(6000, 3))
    options = {"method": method, "duration": (20, 36), "top": None, "min_score": 0.3}
    plain = sg.search(whole, name, **options)
    assert plain
    for scale, level in ((0.1, 20), (0.3, -7.7), (1 / 7, 0)):
        assert spans(sg.search(whole * scale + level, name, **options)) == spans(plain)


@pytest.mark.parametrize("distance", ["vertical", "perpendicular", "euclidean"])
def test_units_break_no_tie_between_pips(distance):
    scale = 0.1 if distance == "vertical" else 1  # The others depend on the scale by definition.
    for whole in np.random.default_rng(0).integers(5, size=(200, 14)):
        plain = sg.pips(whole, 7, distance=distance)
        assert sg.pips(whole * scale + 20.1, 7, distance=distance).tolist() == plain.tolist()


def test_numbers_that_differ_by_rounding_are_equal():
    values = [0.1, 0.3, 0.2]
    assert sg.search(values, "0,1,0", rules="p1 == p0 + p2 and not p0 + p2 > p1")
    assert not sg.search(values, "0,1,0", rules="p1 == p0 + p2 + 1e-14")


@pytest.mark.parametrize("distance", ["vertical", "perpendicular", "euclidean"])
@pytest.mark.parametrize("seed", range(6))
def test_a_span_finds_itself_first_by_pips(seed, distance, monkeypatch):
    rng = np.random.default_rng(seed)
    values, times = walk(3000, seed), np.cumsum(rng.choice([1, 1, 3], 3000)) if seed % 2 else None
    values[rng.integers(3000, size=seed % 3 * 40)] = np.nan
    first, last = np.flatnonzero(np.isfinite(values))[[1001, 1001 + rng.choice([9, 57, 313])]]
    use_chunks_of(monkeypatch, 500)
    best = sg.search(values, f"{first}..{last}rows", time=times, method=sg.PIP(distance=distance))[
        0
    ]
    assert (best.start_row, best.end_row, best.score) == (first, last, 1)


def before(match, values):
    return values[max(2 * match.start_row - match.end_row, 0) : match.start_row]


@pytest.mark.parametrize("method", [sg.DTW(), EXACT, sg.PIP()])
@pytest.mark.parametrize("argument", ["rules", "prefilter"])
def test_before_is_the_stretch_of_the_same_length_whatever_the_chunks(
    method, argument, monkeypatch
):
    values = walk(2500)

    def has_fallen(window, *_):
        earlier = values[max(2 * window.rows[0] - window.rows[-1], 0) : window.rows[0]]
        return len(earlier) > 0 and earlier.mean() > window[0] + 2

    options = {"method": method, "duration": (20, 60), "top": None, "min_score": 0.8}
    expected = sg.search(values, "1,0,1", rules=has_fallen, **options)
    assert len(expected) > 3
    use_chunks_of(monkeypatch, 31)
    assert (
        sg.search(values, "1,0,1", **{argument: "before.mean > first + 2"}, **options) == expected
    )


def test_before_does_not_reach_into_another_series():
    table = {"a": np.arange(50.0, 0, -1), "b": drawn([1, 0, 1], 50)}
    options = {"each": True, "duration": 50, "min_score": 0.9}
    assert not sg.search(table, "1,0,1", rules="before.slope < 0", **options)
    assert sg.search(table, "1,0,1", rules="before.count == 0", **options)[0].key == "b"


@pytest.mark.parametrize("prefilter", [None, lambda window: True])
def test_the_sliding_scan_sees_before_its_chunks(prefilter, monkeypatch):
    values, rule = walk(3000), "before.count == 301 and before.mean > first"
    options = {"window": 301, "rules": rule, "prefilter": prefilter}
    expected = sg.query(values, "0,1,0", **options)
    assert len(expected) > 1
    assert all(before(match, values).mean() > match.window[0] for match in expected)
    monkeypatch.setattr(sliding, "STARTS_PER_CHUNK", 50)
    assert sg.query(values, "0,1,0", **options) == expected

"""Bounds, guesses, chunks and threads never change the answer of brute force."""

import math

import naive
import numpy as np
import pytest
from cases import (
    EXACT,
    HEAD_AND_SHOULDERS,
    TEXTURES,
    assert_same,
    drawn,
    planned,
    spans,
    textured,
    uneven_times,
    use_chunks_of,
    walk,
)

import shapegrep as sg
from shapegrep.engine.filters import Filters
from shapegrep.engine.scan import Scan, scan
from shapegrep.engine.scanner import Scanner
from shapegrep.matchers import shapes as default_matcher
from shapegrep.matchers.choice import matcher_for
from shapegrep.matchers.exact import ExactMatcher
from shapegrep.matchers.matcher import Threshold
from shapegrep.matchers.shapes import DefaultMatcher
from shapegrep.sources.chunks import Chunk
from shapegrep.support.pool import Pool


def first_guess(plan, source, top):
    return Scan(Scanner.of(plan).fitted(source), source, top, -math.inf, Pool(1)).first_guess()


def check_against(windows, rng, monkeypatch, *args, **options):
    """Searches for the best few, for all, and for all down to a score that some window has."""
    everything = naive.select(windows)
    cut = everything[min(4, len(everything) - 1)][2] - 1e-10 if everything else 0.5
    results = []
    for top, min_score in ((1, None), (3, None), (None, cut), (None, None)):
        expected = [w for w in everything if min_score is None or w[2] >= min_score][:top]
        use_chunks_of(monkeypatch, rng.choice([31, 32, 33, 100, 257, 1 << 19]))
        workers = rng.integers(1, 4)
        results.append(sg.search(*args, top=top, min_score=min_score, workers=workers, **options))
        assert_same(results[-1], expected)
    assert all(result.skipped == results[0].skipped for result in results)
    return results[0]


@pytest.mark.parametrize("texture", TEXTURES)
@pytest.mark.parametrize("rows", [3, 8, 15, 16, 17, 31, 32, 33, 65])
def test_exact_mode(rows, texture, monkeypatch):
    rng = np.random.default_rng([rows, TEXTURES.index(texture)])
    channels, how = rng.choice([1, 1, 2]), str(rng.choice(["z", "z", "center", "none"]))
    values = textured(rng, texture, rng.integers(rows, 1300), channels)
    pattern, warp = rng.normal(size=(rows, channels)).cumsum(axis=0), rng.choice([0, 0.1, 0.25])
    windows = list(naive.exact_windows(values, pattern, [rows], warp, how))
    method = sg.DTW(warp, None, how)
    check_against(windows, rng, monkeypatch, values, pattern, duration=rows, method=method)


@pytest.mark.parametrize("seed", range(4))
def test_exact_mode_over_a_range_of_lengths(seed, monkeypatch):
    values, pattern = walk(400, seed), walk(20, seed + 50)
    windows = list(naive.exact_windows(values, pattern, range(14, 23), 0.1))
    rng = np.random.default_rng(seed)
    check_against(windows, rng, monkeypatch, values, pattern, duration=(14, 22), method=EXACT)


@pytest.mark.parametrize("texture", ["walk", "spiky", "plateaus"])
def test_exact_mode_with_a_pattern_long_enough_for_a_first_guess(texture, monkeypatch):
    rng = np.random.default_rng(7)
    values, pattern = textured(rng, texture, 4000), walk(200, seed=8)
    plan, source = planned(values, pattern, method=EXACT)
    assert first_guess(plan, source, top=3) > -math.inf
    windows = list(naive.exact_windows(values, pattern, [200], 0.1))
    check_against(windows, rng, monkeypatch, values, pattern, method=EXACT)


@pytest.mark.parametrize("guess", [0.5, 0.9, 0.97, 1.0])
def test_a_guess_that_is_too_hopeful_costs_only_time(guess):
    plan, source = planned(walk(3000), walk(40, seed=1), method=EXACT)
    found = [
        Scan(Scanner.of(plan), source, 20, -math.inf, Pool(1)).run(guess=threshold).table
        for threshold in (-math.inf, guess)
    ]
    assert len(found[0]) == 20
    assert np.array_equal(*found)


@pytest.mark.parametrize("seed", range(12))
def test_exact_mode_on_uneven_and_missing_samples(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    values, pattern = textured(rng, "plateaus", 700), walk((24, 1), seed)
    times = (None, uneven_times(rng, 700), np.cumsum(rng.choice([1] * 30 + [3, 8], 700)))[seed % 3]
    for first in rng.integers(1, 680, size=8):
        values[first : first + rng.integers(1, 9)] = rng.choice([np.nan, np.inf])
    options = {"time": times, "duration": 24, "method": EXACT, "max_gap": [None, 3][seed % 2]}
    plan, source = planned(values, pattern, **options)
    length = float(ExactMatcher(plan).groups[0].lengths[0])
    limits = plan.limits._replace(shortest=length, longest=length)
    rows = np.flatnonzero(np.isfinite(values[:, 0]))
    positions, points = source.axis.positions(rows), int(length) + 1
    shape = naive.sampled(np.arange(24), pattern, np.linspace(0, 23, points))
    windows = []
    for first in range(len(rows)):
        if (last := naive.window_end(positions, limits, first, first)) is not None:
            places = np.linspace(positions[first], positions[last], points)
            total = naive.cost(naive.sampled(positions, values[rows], places), shape, points // 10)
            if total < math.inf:
                windows.append((rows[first], rows[last], naive.score(total, shape)))
    matches = check_against(windows, rng, monkeypatch, values, pattern, **options)
    assert matches.skipped == naive.skipped(positions, values[rows], limits, length)


def both(sieve, other):
    return (lambda table: sieve(table) & other(table)) if sieve and other else sieve or other


def all_candidates(plan, source, passes=None):
    """With no threshold nothing is screened or abandoned, and one chunk has no boundary."""
    scanner = Scanner.of(plan).fitted(source)
    matcher = matcher_for(plan)
    whole_shape = Filters(whole_shape=scanner.filters[0].whole_shape)
    for group in matcher.groups:
        chunk = Chunk(group, -source.axis.extent, 2 * source.axis.extent, 1.0)
        block = source.block(chunk, plan.limits, scanner.noise_floors)
        unasked = (None, block, None, None)  # The test of a whole shape needs only the block.
        sieve = both(passes, whole_shape.sieve(*unasked))
        table = matcher.candidates(chunk, block, Threshold(-math.inf), sieve)
        table = whole_shape.passing(None, block, table, None, None)
        yield from {found[:3] for found in table.tolist()}


@pytest.mark.parametrize("seed", range(48))
def test_default_search(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    size, channels = rng.integers(200, 900), rng.choice([1, 1, 2])
    values = textured(rng, TEXTURES[seed % 6], size, channels)
    pattern = rng.normal(size=(rng.integers(3, 60), channels)).cumsum(axis=0)
    if seed % 4 == 0:
        pattern = sg.sketch(pattern[:6])
    elif seed % 4 == 1:
        pattern = values[100 : 100 + len(pattern)] + pattern / 20
    if rng.random() < 0.4:
        values[rng.integers(size, size=size // 30)] = np.nan
    options = {
        "time": uneven_times(rng, size) if rng.random() < 0.4 else None,
        "duration": [None, 33, (8, 30), (20, 90), (5, 180)][rng.integers(5)],
        "method": sg.DTW(
            rng.choice([0, 0.1, 0.1]), normalize=["z", "z", "center", "none"][rng.integers(4)]
        ),
        "max_gap": [None, None, 4, math.inf][rng.integers(4)],
    }
    windows = list(all_candidates(*planned(values, pattern, **options)))
    assert windows
    check_against(windows, rng, monkeypatch, values, pattern, **options)


@pytest.mark.parametrize("seed", range(18))
def test_sketches_at_any_length_with_gaps_and_faint_stretches(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    channels = 1 + seed % 5 // 4
    values = textured(rng, TEXTURES[seed % 6], 700, channels)
    values[200:400] /= 30
    pattern = sg.sketch(rng.normal(size=(rng.integers(2, 6), channels)))
    options = {
        "time": uneven_times(rng, 700) if seed % 2 else None,
        "duration": [None, (3, 12), (5, 90)][seed // 6],
    }
    windows = list(all_candidates(*planned(values, pattern, **options)))
    check_against(windows, rng, monkeypatch, values, pattern, **options)


@pytest.mark.parametrize("seed", range(18))
def test_several_examples(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    size, channels = rng.integers(500, 1100), rng.choice([1, 1, 2])
    values = textured(rng, TEXTURES[seed % 6], size, channels)
    members = [values[at : at + rng.integers(20, 50)] for at in rng.integers(400, size=5)]
    members = [member + walk(member.shape, seed) / 10 for member in members]
    if seed % 5 == 0:
        members[0] = sg.sketch(members[0][::6])
    pattern = sg.examples(members[: rng.integers(1, 4)], members[3 : rng.integers(3, 6)])
    values[rng.integers(size, size=seed % 3 * 8)] = np.nan
    options = {
        "time": uneven_times(rng, size) if seed % 4 == 3 else None,
        "duration": [None, 33, (8, 150)][rng.integers(3)],
        "method": sg.DTW(normalize=["z", "z", "z", "center"][rng.integers(4)]),
    }
    windows = list(all_candidates(*planned(values, pattern, **options)))
    assert windows
    check_against(windows, rng, monkeypatch, values, pattern, **options)


@pytest.mark.parametrize("seed", range(4))
def test_a_rule_that_always_holds_changes_nothing_for_an_example(seed):
    values, example = walk(3000, seed), walk(19, seed + 50)
    assert sg.search(values, example, top=None, rules="count > 0") == sg.search(
        values, example, top=None
    )


@pytest.mark.parametrize("seed", range(3))
def test_nor_does_it_for_a_sketch(seed):
    values, sketch = walk(3000, seed), sg.sketch(HEAD_AND_SHOULDERS)
    assert sg.search(values, sketch, top=None, rules="p3 > -1e9") == sg.search(
        values, sketch, top=None
    )


@pytest.mark.parametrize("seed", range(8))
def test_rules_bring_out_windows_beside_those_that_they_reject(seed, monkeypatch):
    rng, values, pattern = np.random.default_rng(seed), walk(3000, seed), sg.sketch([0, 6, 2, 6, 0])
    plan, source = planned(values, pattern, duration=(20, 90))

    def sieve(table):
        return np.abs(values[table["first"]] - values[table["last"]]) < 0.05

    def passing(windows):
        return [w for w in windows if abs(values[w[0]] - values[w[1]]) < 0.05]

    without_rules, windows = (passing(all_candidates(plan, source, s)) for s in (None, sieve))
    assert set(without_rules) < set(windows)
    options = {"duration": (20, 90), "rules": "abs(first - last) < 0.05"}
    check_against(windows, rng, monkeypatch, values, pattern, **options)


@pytest.mark.parametrize("seed", range(4))
def test_default_search_from_a_guessed_threshold(seed, monkeypatch):
    monkeypatch.setattr(default_matcher, "GUESS_WINDOWS", 5)
    rng, pattern = np.random.default_rng(seed), sg.sketch(HEAD_AND_SHOULDERS)
    options = {"time": uneven_times(rng, 2000) if seed % 2 else None, "duration": (20, 60)}
    plan, source = planned(walk(2000, seed), pattern, **options)
    assert first_guess(plan, source, top=3) > -math.inf
    check_against(
        list(all_candidates(plan, source)), rng, monkeypatch, walk(2000, seed), pattern, **options
    )


@pytest.mark.parametrize("seed", range(3))
def test_windows_long_enough_to_be_summed_in_blocks(seed, monkeypatch):
    values, pattern = walk(150_000, seed), sg.sketch(HEAD_AND_SHOULDERS)
    values[np.random.default_rng(seed).integers(len(values), size=seed * 5)] = np.nan
    plan, source = planned(values, pattern, duration=(17_000, 22_000))
    assert DefaultMatcher(plan).groups[0].uses_blocks
    windows, rng = list(all_candidates(plan, source)), np.random.default_rng(seed)
    check_against(windows, rng, monkeypatch, values, pattern, duration=(17_000, 22_000))


def test_one_long_match_that_swallows_the_best_short_ones(monkeypatch):
    values = np.concatenate([np.linspace(0, 100, 1500), 100 + 3 * walk(700)])
    pattern = sg.sketch([0, 1])
    plan, source = planned(values, pattern, duration=(12, 2000))
    passes, one_pass = [], Scan._one_pass
    monkeypatch.setattr(Scan, "_one_pass", lambda *args: passes.append(1) or one_pass(*args))
    found = scan(Scanner.of(plan).fitted(source), source, 5, -math.inf, Pool(1)).table
    assert len(passes) > 1
    assert [match[:3] for match in found.tolist()] == naive.select(all_candidates(plan, source), 5)


@pytest.mark.parametrize("method", [sg.DTW(), EXACT])
def test_equal_matches_come_in_order_of_start(method, monkeypatch):
    shape = drawn(HEAD_AND_SHOULDERS, 43)
    values = np.tile(np.concatenate([shape, [9, -3, 5, 1]]), 12)
    use_chunks_of(monkeypatch, 64)
    matches = sg.search(values, shape, top=7, method=method)
    assert spans(matches) == [(47 * i, 47 * i + 42) for i in range(7)]


@pytest.mark.parametrize("seed", range(18))
def test_search_by_pips(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    values, pattern = textured(rng, TEXTURES[seed % 6], 700), sg.sketch([0, 6, 2, 5, 1])
    values[rng.integers(700, size=seed % 4 * 5)] = np.nan
    options = {
        "time": uneven_times(rng, 700) if rng.random() < 0.4 else None,
        "duration": [None, 33, (20, 90)][rng.integers(3)],
        "method": sg.PIP(0.5, ("perpendicular", "vertical", "euclidean")[seed % 3]),
    }
    windows = list(all_candidates(*planned(values, pattern, **options)))
    assert windows
    check_against(windows, rng, monkeypatch, values, pattern, **options)


@pytest.mark.parametrize("method", [sg.DTW(), EXACT, sg.PIP()])
@pytest.mark.parametrize("as_functions", [False, True])
def test_top_k_stays_exact_when_rules_reject_the_best(method, as_functions, monkeypatch):
    values, pattern = walk(900, seed=2), sg.sketch([0, 6, 2, 6, 0])

    def passes(first, last, _):
        window = values[first : last + 1]
        heights = window[naive.pips(np.arange(40.0), window, 5, "vertical")]
        if method == sg.DTW():
            heights = window[
                naive.corners(np.arange(40.0), window, np.arange(5) / 4, pattern.values, 3)
            ]
        return np.ptp(window) > 7 and heights[3] > heights[1]

    def sieve(table):
        return np.array([passes(*window[:3]) for window in table.tolist()], bool)

    if method == EXACT:
        windows = list(naive.exact_windows(values, pattern.values, [40], 0.1))
    else:
        windows = list(all_candidates(*planned(values, pattern, duration=40, method=method), sieve))
    passing = [window for window in windows if passes(*window)]
    assert naive.select(passing, 3) != naive.select(windows, 3)
    tests = {"prefilter": "height > 7", "rules": "p3 > p1"}
    if as_functions:
        tests = {"prefilter": lambda w: np.ptp(w) > 7, "rules": lambda w, p: p[3] > p[1]}
    rng = np.random.default_rng(0)
    check_against(passing, rng, monkeypatch, values, pattern, duration=40, method=method, **tests)

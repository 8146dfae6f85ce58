"""Each kernel against its naive twin."""

import math

import naive
import numpy as np
import pytest
from cases import TEXTURES, planned, textured, uneven_times, walk

import shapegrep as sg
from shapegrep.kernels.climb.probes import UNPLACED, Probes
from shapegrep.kernels.climb.suppression import suppress_non_maxima
from shapegrep.kernels.cost.rescore import clip_windows
from shapegrep.kernels.line import average_line
from shapegrep.matchers.finder import Finder
from shapegrep.model.arrays import read_only
from shapegrep.scoring.dtw import TILE_WINDOWS, DtwScorer
from shapegrep.sources.chunks import Chunk, LengthGroup

GO_ON = np.zeros(1, np.int64)
AROUND_LANES = [1, 15, 16, 17, 31, 32, 33, 63, 64, 65]
AROUND_TILES = [TILE_WINDOWS - 1, TILE_WINDOWS, TILE_WINDOWS + 1, 2 * TILE_WINDOWS + 33]


def whole(plan, source, uses_blocks=False):
    group = LengthGroup(np.array([plan.limits.shortest]), 1.0, uses_blocks)
    return source.block(Chunk(group, 0, source.axis.extent, 0), plan.limits)


@pytest.mark.parametrize("texture", TEXTURES)
@pytest.mark.parametrize("windows", AROUND_LANES + AROUND_TILES)
def test_costs_are_naive_dtw_and_the_screen_keeps_all_under_any_max_cost(windows, texture):
    rng = np.random.default_rng([windows, TEXTURES.index(texture)])
    points = rng.choice([2, 3, 4, 5, 16, 29, 30, 31, 32, 33, 61, 62, 124, 245])
    channels, penalty = rng.choice([1, 1, 2, 3]), rng.choice([0.0, 0.125])
    method = sg.DTW(
        rng.choice([0, 0.1, 0.3, 1]), normalize=str(rng.choice(["z", "center", "none"]))
    )
    values = textured(rng, texture, windows + points - 1, channels)
    pattern = values[rng.integers(windows) :][:points] + rng.normal(0, 0.1, (points, channels))
    scorer, series = DtwScorer.of(pattern.T, method, penalty), read_only(values.T)

    band = math.floor(method.warp * points + 1e-9)
    expected = [
        naive.cost(values[i : i + points], pattern, band, method.normalize, penalty * channels)
        for i in range(windows)
    ]
    costs = scorer.costs(series, np.arange(windows), math.inf, GO_ON)
    assert costs == pytest.approx(expected, rel=1e-6, abs=1e-9)
    for max_cost in np.sort(costs)[[0, windows // 20, windows // 2]]:
        wanted = np.flatnonzero((costs <= max_cost) & (costs < math.inf))
        survivors = scorer.screen(series, max_cost, GO_ON)
        assert set(wanted) <= set(survivors)
        assert len(set(survivors)) == len(survivors)
        abandoned = scorer.costs(series, np.arange(windows), max_cost, GO_ON)
        assert np.array_equal(abandoned, np.where(costs <= max_cost, costs, math.inf))


def test_the_screen_rules_out_nearly_everything():
    scorer, series = DtwScorer.of(walk(100, seed=1)[None], sg.DTW()), read_only(walk(20_000)[None])
    best = scorer.costs(series, np.arange(19_901), math.inf, GO_ON).min()
    assert len(scorer.screen(series, best, GO_ON)) < 64


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("uses_blocks", [False, True])
def test_bin_averages(seed, uses_blocks):
    rng = np.random.default_rng(seed)
    values, times = walk(3000, seed), uneven_times(rng, 3000) if seed % 3 == 1 else None
    if seed % 3 == 2:
        values[rng.integers(1, 2999, 400)] = np.nan
    block = whole(*planned(values, sg.sketch([0, 1]), times), uses_blocks)
    positions = block.positions(np.arange(len(block)))
    for bins in (1, 5, 32, 5000):
        start, stop = np.sort(rng.uniform(0, positions[-1], 2))
        means = np.empty(bins)
        average_line(block.stretch, 0, start, (stop - start) / bins, 0, bins, means, 1)
        expected = naive.averaged(positions, block.stretch.values.T, start, stop, bins)
        assert means == pytest.approx(expected[:, 0], abs=1e-8)


@pytest.mark.parametrize("width", [0.125, 1.0, 39 / 32, 2.7, 30.03])
def test_even_averages_equal_the_general_ones_to_the_last_bit(width):
    even = whole(*planned(walk(2000), [0, 1])).stretch
    results = np.empty((2, int(1999 / width)))
    for stretch, out in zip(
        (even, even._replace(positions=np.arange(2000.0))), results, strict=True
    ):
        average_line(stretch, 0, 0.0, width, 0, len(out), out, 1)
    assert np.array_equal(*results)


@pytest.mark.parametrize("seed", range(10))
def test_non_maximum_suppression(seed):
    rng = np.random.default_rng(seed)
    sizes, radii, reach = rng.integers(0, 25, 4), rng.uniform(1, 4, 4), seed % 2
    middles = np.concatenate([np.sort(rng.integers(40, size=size)) for size in sizes]) * 1.0
    costs, other_costs = rng.integers(5, size=(2, len(middles))) * 1.0
    flags = np.empty(len(middles), bool)
    suppress_non_maxima(
        np.cumsum([0, *sizes]),
        radii,
        reach,
        np.zeros(len(middles), int),
        middles,
        costs,
        other_costs,
        flags,
    )
    scales = np.repeat(range(4), sizes)
    assert flags.tolist() == naive.is_peak(scales, radii, reach, middles, costs, other_costs)


@pytest.mark.parametrize("seed", range(12))
def test_a_climb_tries_the_same_windows_at_the_same_costs(seed):
    rng = np.random.default_rng(seed)
    channels, how = 1 + seed % 2, ("z", "center", "none")[seed % 3]
    values, pattern = walk((500, channels), seed), walk((50, channels), seed + 99)
    times = uneven_times(rng, 500) if seed % 4 > 1 else None
    duration = 90 if seed % 5 == 0 else (20, 200)
    plan, source = planned(
        values, pattern, times, duration=duration, method=sg.DTW(normalize=how, shape_only=True)
    )
    finder, block = Finder(plan, plan.like[0], 32), whole(plan, source)
    positions = block.positions(np.arange(500))
    shape = naive.averaged(np.arange(50.0), pattern, 0, 49, 32)

    def cost_of(first, last):
        window = slice(first, last + 1)
        return naive.reduced_cost(positions[window], values[window], shape, 3, how, 25)

    compared = 0
    for start in positions[rng.integers(400, size=4)] + 0.2:
        length = 89.6 if duration == 90 else rng.uniform(20, 150)
        probe = Probes(*(np.array([x]) for x in (start, length, 0.0, True, UNPLACED, UNPLACED, 0)))
        limits = plan.limits._replace(ample_samples=25)
        found = finder.climb(block, limits, probe, finder.scorer, lambda: math.inf, GO_ON).windows
        tried = naive.climb(positions, limits, cost_of, start, length, 32)
        assert {(a, b): cost for a, b, cost in zip(*found, strict=True)} == pytest.approx(tried)
        compared += len(tried)
    assert compared


@pytest.mark.parametrize("texture", TEXTURES)
@pytest.mark.parametrize("unit", [1, 0.3, 1e-6])
def test_the_screen_keeps_all_under_any_max_cost(texture, unit):
    rng = np.random.default_rng(TEXTURES.index(texture))
    values = textured(rng, texture, 3000, rng.integers(1, 4))
    pattern = unit * (values[500:530] + rng.normal(0, 0.1, values[:30].shape))
    scorer, series = DtwScorer.of(pattern.T, sg.DTW(), 0.125), read_only(values.T)
    costs = scorer.costs(series, np.arange(2971), math.inf, GO_ON)
    for max_cost in np.sort(costs)[[0, 10, 150, 1400]]:
        wanted = np.flatnonzero((costs <= max_cost) & (costs < math.inf))
        survivors = scorer.screen(series, max_cost, GO_ON)
        assert set(wanted) <= set(survivors)
        assert texture != "walk" or len(survivors) < 1.1 * len(wanted) + 32


@pytest.mark.parametrize("seed", range(4))
def test_clipping(seed):
    rng = np.random.default_rng(seed)
    plan, source = planned(
        walk(400), walk(30), uneven_times(rng, 400) if seed else None, duration=(25, 90)
    )
    block, firsts = whole(plan, source), rng.integers(330, size=60)
    positions, lasts = block.positions(np.arange(400)), firsts + rng.integers(20, 70, 60)
    expected = [
        naive.clipped(positions, plan.limits, *w, 0.1, 0.2) for w in zip(firsts, lasts, strict=True)
    ]
    clip_windows(block.stretch, plan.limits, 0.1, 0.2, firsts, lasts)
    assert [(a, b) if b >= 0 else None for a, b in zip(firsts, lasts, strict=True)] == expected
    assert any(expected)

"""Each kernel against its naive twin."""

import math

import naive
import numpy as np
import pytest
from cases import TEXTURES, planned, textured, uneven_times, walk

import shapegrep as sg
from shapegrep.kernels.climb.state import VARIES, Probes
from shapegrep.kernels.cost.full_resolution import score_starts
from shapegrep.kernels.cost.rescore import clip_windows
from shapegrep.kernels.line import Runs
from shapegrep.kernels.probe_costs import Bounds
from shapegrep.kernels.records import Limits
from shapegrep.matchers.climbing import Climber
from shapegrep.matchers.lattice import LatticeScorer
from shapegrep.matchers.peaks import ProbeField
from shapegrep.model.arrays import read_only
from shapegrep.scoring.dtw import DtwScorer
from shapegrep.scoring.lower_bounds import TILE_WINDOWS
from shapegrep.scoring.shape_cost import PatternScorer
from shapegrep.sources.blocks import as_stretch, averages_of
from shapegrep.sources.chunks import Chunk, LengthGroup

GO_ON = np.zeros(1, np.int64)
AROUND_LANES = [1, 15, 16, 17, 31, 32, 33, 63, 64, 65]
AROUND_TILES = [TILE_WINDOWS - 1, TILE_WINDOWS, TILE_WINDOWS + 1, 2 * TILE_WINDOWS + 33]


def whole(plan, source, uses_blocks=False):
    group = LengthGroup(np.array([plan.limits.shortest]), 1.0, uses_blocks)
    return source.block(Chunk(group, 0, source.axis.extent, 0), plan.limits)


def bins_of(stretch, start, width, count):
    run = (np.array([x]) for x in (0, start, width, 0, count, -math.inf, math.inf))
    return averages_of(stretch, Runs(*run))[0]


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
    costs = scorer.costs(series, np.arange(windows), GO_ON)
    assert costs == pytest.approx(expected, rel=1e-6, abs=1e-9)
    for max_cost in np.sort(costs)[[0, windows // 20, windows // 2]]:
        wanted = np.flatnonzero((costs <= max_cost) & (costs < math.inf))
        survivors = scorer.screen(series, max_cost, GO_ON)
        assert set(wanted) <= set(survivors)
        assert len(set(survivors)) == len(survivors)
        if not penalty:
            pruned = pruned_costs(scorer, series, windows, max_cost * (1 + 1e-12))
            assert pruned[wanted] == pytest.approx(costs[wanted], rel=1e-12)
            assert np.isinf(pruned[costs > max_cost * (1 + 1e-9)]).all()


def pruned_costs(scorer, series, windows, max_cost):
    firsts, lasts, costs = np.arange(windows), np.full(windows, -1), np.empty(windows)
    limits = Limits(scorer.points - 1.0, scorer.points - 1.0, False, 1.0, 1.0, 2, 0)
    scoring = scorer.template, scorer.scaling, scorer.workspace(GO_ON), max_cost
    assert (
        score_starts(as_stretch(series, np.empty(0)), limits, *scoring, firsts, lasts, costs)
        == windows
    )
    return costs


def test_the_screen_rules_out_nearly_everything():
    scorer, series = DtwScorer.of(walk(100, seed=1)[None], sg.DTW()), read_only(walk(20_000)[None])
    best = scorer.costs(series, np.arange(19_901), GO_ON).min()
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
        means = bins_of(block.stretch, start, (stop - start) / bins, bins)
        expected = naive.averaged(positions, block.stretch.values.T, start, stop, bins)
        assert means == pytest.approx(expected[:, 0], abs=1e-8)


@pytest.mark.parametrize("width", [0.125, 1.0, 39 / 32, 2.7, 30.03])
def test_even_averages_equal_the_general_ones_to_the_last_bit(width):
    even = whole(*planned(walk(2000), [0, 1])).stretch
    both = (even, even._replace(positions=np.arange(2000.0)))
    assert np.array_equal(*(bins_of(stretch, 0.0, width, int(1999 / width)) for stretch in both))


@pytest.mark.parametrize("seed", range(10))
def test_non_maximum_suppression(seed):
    rng = np.random.default_rng(seed)
    sizes, radii = rng.integers(0, 25, 4), rng.uniform(-2, 4, (4, 4))
    middles = np.concatenate([np.sort(rng.integers(40, size=size)) for size in sizes]) * 1.0
    costs, other_costs = rng.integers(5, size=(2, len(middles))) * 1.0
    scales, bars = np.repeat(range(4), sizes), costs - seed % 2
    field = ProbeField(scales * 2.0, np.zeros(len(costs), int), middles - scales, costs)
    flags = field.peaks(np.arange(4) * 2.0, radii, None, bars, other_costs)
    assert flags.tolist() == naive.is_peak(scales, radii, middles, costs, bars, other_costs)


def probes_in(values, pattern, how="z", times=None, span=(-99, 9999), **limits):
    """The probes at three lengths, by default all of them, and their rigid costs."""
    plan, source = planned(values, sg.sketch(pattern), times, duration=(9, 150), max_gap=math.inf)
    scorer = DtwScorer.of(pattern.T, sg.DTW(0.12, normalize=how), 0.125)
    chunk = Chunk(LengthGroup(np.array([9.0, 50, 130]), 1.0), *span, 0)
    bounds = Bounds(most=math.inf, copy=math.inf)._replace(**limits)
    block = source.block(chunk, plan.limits)
    return LatticeScorer(scorer).cheapest(chunk, block, plan.limits, bounds, GO_ON)


@pytest.mark.parametrize("seed", range(12))
def test_probes_have_the_naive_costs(seed):
    rng = np.random.default_rng(seed)
    channels, how = 1 + seed % 2, ("z", "center", "none")[seed % 3]
    values, pattern = walk((700, channels), seed), walk((18, channels), seed + 99)
    times = np.cumsum(rng.choice([1.0, 1, 1, 3], 700)) if seed % 4 > 1 else None
    positions = np.arange(700.0) if times is None else times - times[0]
    field, rigid_costs = probes_in(values, pattern, how, times)
    inside = (field.starts > field.lengths) & (field.starts + 2 * field.lengths < positions[-1])
    by_cost = np.flatnonzero(inside)[np.argsort(field.costs[inside])]
    for probe in [*by_cost[:20], *rng.choice(by_cost, 20)]:
        spacing = np.diff(field.starts[field.lengths == field.lengths[probe]]).min()
        bins = naive.probe_bins(positions, values, field.starts[probe] + spacing, spacing, 18)
        expected = naive.probe_costs(bins, pattern, 2, how)
        assert (field.costs[probe], rigid_costs[probe]) == pytest.approx(expected, 1e-3, 1e-3)


@pytest.mark.parametrize("texture", TEXTURES)
def test_only_the_least_probes_along_each_length_are_listed(texture):
    values, pattern = textured(np.random.default_rng(1), texture, 1500), walk((18, 1))
    every, _ = probes_in(values, pattern)
    most = np.quantile(every.costs, 0.3, method="lower")
    listed, _ = probes_in(values, pattern, most=most, copy=-1)
    costs = {(round(s / (n / 20)), n): c for n, _, s, c in zip(*every, strict=True)}
    expected = [
        cost
        for (at, n), cost in costs.items()
        if costs.get((at - 1, n), math.inf) > cost <= min(costs.get((at + 1, n), math.inf), most)
    ]
    assert listed.costs.tolist() == expected != []


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values * 2.0**-700,
        lambda values: values * 2.0**800,
        lambda values: np.r_[values[:300], [[1e300]], values[301:]],
        lambda values: np.r_[values[:300], [[np.nan]], values[301:]],
        lambda values: np.r_[values[:300] * 1e-200, values[300:]],
    ],
)
def test_a_probe_has_the_same_bits_whatever_its_unit_its_chunk_and_its_neighbours(change):
    def costs(field):
        own = (field.starts > 320) & (field.starts < 800)
        return field.costs[own].tolist()

    values, pattern = walk((1500, 1)), walk((18, 1), seed=1)
    expected = costs(probes_in(values, pattern)[0])
    for span in ((-99, 9999), (320, 800)):
        assert costs(probes_in(change(values), pattern, span=span)[0]) == expected != []


@pytest.mark.parametrize("seed", range(12))
def test_a_climb_gives_the_same_windows_at_the_same_costs(seed):
    rng = np.random.default_rng(seed)
    channels, how = 1 + seed % 2, ("z", "center", "none")[seed % 3]
    values, pattern = walk((500, channels), seed), walk((50, channels), seed + 99)
    values[100:190] = values[100] + naive.sampled(np.arange(50), pattern, np.linspace(0, 49, 90))
    times = uneven_times(rng, 500) if seed % 4 > 1 else None
    duration = 90 if seed % 5 == 0 else (20, 200)
    plan, source = planned(
        values, pattern, times, duration=duration, method=sg.DTW(normalize=how, shape_only=True)
    )
    scorer = PatternScorer(plan, plan.like[0], 32)
    block = whole(plan, source)
    positions = block.positions(np.arange(500))
    shape = naive.averaged(np.arange(50.0), pattern, 0, 49, 32)

    def cost_of(first, last):
        window = slice(first, last + 1)
        return naive.reduced_cost(positions[window], values[window], shape, 3, how, 25)

    compared = 0
    for start in positions[[102, *rng.integers(400, size=3)]] + 0.2:
        length = 89.6 if duration == 90 else rng.uniform(20, 150) if compared else 85.0
        place = (np.array([x]) for x in (start, length, 0.0))
        probe = Probes.unplaced(*place, VARIES, np.zeros(1, int))
        limits = plan.limits._replace(ample_samples=25)
        found, _ = Climber(scorer, limits).climb(block, probe, lambda: math.inf, GO_ON, True)
        tried = naive.climb(positions, limits, cost_of, start, length, 32, 0.15 * 64 * channels)
        assert {(a, b): cost for a, b, cost in zip(*found, strict=True)} == pytest.approx(tried)
        compared += len(tried)
    assert compared


@pytest.mark.parametrize("texture", TEXTURES)
@pytest.mark.parametrize("unit", [1, 0.3, 1e-6])
def test_the_screen_keeps_all_under_any_max_cost(texture, unit):
    rng = np.random.default_rng(TEXTURES.index(texture))
    values = textured(rng, texture, 3000, rng.integers(1, 4))
    pattern = unit * (values[500:530] + rng.normal(0, 0.1, values[:30].shape))
    scorer, series = DtwScorer.of(pattern.T, sg.DTW()), read_only(values.T)
    costs = scorer.costs(series, np.arange(2971), GO_ON)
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

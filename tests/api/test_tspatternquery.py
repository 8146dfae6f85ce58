"""PIPs, Spearman's rho, the sliding scan and the search by PIPs."""

import math

import naive
import numpy as np
import pytest
from cases import HEAD_AND_SHOULDERS, TEXTURES, drawn, planned, spans, textured, uneven_times, walk

import shapegrep as sg
from shapegrep.engine import sliding
from shapegrep.matchers.matcher import Threshold
from shapegrep.matchers.pips import PipMatcher
from shapegrep.model.methods import DISTANCES
from shapegrep.sources.chunks import Chunk
from shapegrep.sources.noise_floor import fit_noise_floors

SHOULDERS = sg.sketch(HEAD_AND_SHOULDERS)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("seed", range(18))
def test_pips_with_ties(seed, distance):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 60)
    values = textured(rng, TEXTURES[seed % 6], size)[:, 0]
    times = 1.7e9 + np.cumsum(rng.integers(1, 2 + seed % 4, size))
    count = rng.integers(2, size + 1)
    expected = naive.pips(times, values, count, distance)
    assert sg.pips(values, count, time=times, distance=distance).tolist() == expected
    nanoseconds = times.astype("M8[s]").astype("M8[ns]")
    assert sg.pips(values, count, time=nanoseconds, distance=distance).tolist() == expected


def test_pips_pass_over_missing_rows_and_are_rows_of_the_input():
    assert sg.pips([np.nan, 0, 1, 9, np.inf, 2, 0], 3).tolist() == [1, 3, 6]
    assert sg.pips([0, 1, 2, 9, 0], 3, time=[5, 4, 3, 2, 1]).tolist() == [0, 3, 4]


@pytest.mark.parametrize("seed", range(10))
def test_spearman_with_ties(seed):
    values, template = np.random.default_rng(seed).integers(4, size=(2, 9))
    assert sg.spearman(values, template) == pytest.approx(naive.spearman(values, template))


def test_rho_must_be_strictly_above_the_threshold():
    values, template = [1, 2, 3, 4, 5], [1, 3, 4, 2, 5]
    for rho, matched in ((0.7, False), (0.699, True)):
        assert sg.matches_template(values, template, rho) is matched
        assert bool(sg.query(values, template, rho=rho)) is matched
    assert math.isnan(sg.spearman([2, 2, 2], [1, 2, 3]))
    assert not sg.query([2] * 9, [1, 2, 3], rho=0)


@pytest.mark.parametrize("seed", range(24))
def test_query_in_any_chunks(seed, monkeypatch):
    rng = np.random.default_rng([seed, 2])
    values = textured(rng, ("walk", "few levels", "plateaus")[seed % 3], 250)[:, 0]
    values[rng.integers(250, size=seed % 2 * 20)] = np.nan
    times = np.cumsum(rng.choice([1, 2, 9], 250) if seed % 4 > 1 else np.ones(250))
    template, length, distance = [0, 6, 2, 5, 0], rng.integers(8, 30), DISTANCES[seed // 8]
    tests = [
        (None, None),
        ("max > min + 1.5", None),
        (lambda w: np.ptp(w) > 1.5, "p1 >= p3"),
        (["count > 0", lambda w: np.ptp(w) > 1.5], lambda w, p: p[1] >= p[3]),
        (None, ["p1 >= p3"]),
    ]
    prefilter, rules = tests[seed % 5]
    expected = naive.query(
        times,
        values,
        template,
        length,
        0.6,
        distance,
        lambda window: prefilter is None or np.ptp(window) > 1.5,
        lambda window, pips: rules is None or pips[1] >= pips[3],
    )
    assert expected
    for starts, samples in ((1, 1), (7, 100), (64, 200), (1000, 10**6)):
        monkeypatch.setattr(sliding, "STARTS_PER_CHUNK", starts)
        monkeypatch.setattr(sliding, "SAMPLES_PER_BATCH", samples)
        options = {"rho": 0.6, "distance": distance, "prefilter": prefilter, "rules": rules}
        matches = sg.query(values, template, time=times, window=length, **options)
        assert [match.pip_rows for match in matches] == expected


def test_a_window_includes_its_end_when_times_are_rounded():
    values = np.tile([*HEAD_AND_SHOULDERS, 0], 50)
    matches = sg.query(values, SHOULDERS, time=1.7e9 + np.arange(400) / 10, window=0.6, rho=0.99)
    assert spans(matches) == [(first, first + 6) for first in range(0, 400, 8)]


@pytest.mark.parametrize("seed", range(6))
def test_the_search_by_pips_has_the_naive_candidates(seed):
    rng = np.random.default_rng(seed)
    values, template = walk(130, seed), np.array([0, 6, 2, 5, 1.0])
    times = uneven_times(rng, 130) if seed % 2 else None
    plan, source = planned(
        values, sg.sketch(template), times, duration=(50, 55), method=sg.PIP(0.5)
    )
    matcher = PipMatcher(plan)
    chunk = Chunk(matcher.groups[0], 0, source.axis.extent, 1)
    block = source.block(chunk, plan.limits, fit_noise_floors(source))
    positions = block.positions(np.arange(130))

    floors = [naive.noise_floors(values)]

    def cost_of(first, last):
        window = positions[first : last + 1], values[first : last + 1]
        chosen = naive.pips(*window, 5, "vertical")
        if not naive.spearman(window[1][chosen], template) > 0.5 + 1e-9:
            return math.inf
        length = window[0][-1] - window[0][0]
        charge = naive.noise_charge(window[1], len(window[1]), length, floors)
        return naive.pip_cost(*window, chosen, template, np.arange(5) / 4) + charge

    expected = {}
    probes, firsts = matcher._starts(chunk, block, Threshold(-math.inf))
    for length, gate, first in zip(probes.lengths, probes.costs, firsts, strict=True):
        path = naive.climb_pips(positions, plan.limits, cost_of, first, length)
        expected |= {(first, last): 1 - cost for cost, first, last in path if cost >= gate}
    found = matcher.candidates(chunk, block, Threshold(-math.inf))
    assert {(first, last): score for first, last, score, *_ in found.tolist()} == pytest.approx(
        expected
    )


@pytest.mark.parametrize("as_example", [False, True])
def test_the_search_by_pips_finds_a_planted_shape_to_the_sample(as_example):
    values, shape = walk(5000), drawn(HEAD_AND_SHOULDERS, 121)
    values[2000:2121] = values[2000] + 4 * shape
    best = sg.search(values, shape if as_example else SHOULDERS, method=sg.PIP())[0]
    assert best.pip_rows == tuple(range(2000, 2121, 20))
    assert (best.score, best.rho) == pytest.approx((1, 1), abs=0.03)


def test_variance_density():
    values = 1e9 + walk(300)
    values[5] += 1e12
    density = sg.variance_density(values, 10)
    variances = [np.var(values[i : i + 10] - values[i], ddof=1) for i in range(291)]
    assert density.variances == pytest.approx(variances)

    density = sg.variance_density(walk(300), 10)
    gaussians = np.exp(-0.5 * ((2 - density.variances) / density.bandwidth) ** 2)
    assert density(2) == pytest.approx(
        gaussians.mean() / density.bandwidth / math.sqrt(2 * math.pi)
    )
    assert np.trapezoid(density.density, density.x) == pytest.approx(1, abs=0.01)
    assert sg.variance_density(np.zeros(50), 5).mode == pytest.approx(0, abs=0.01)


def test_pictures_show_the_pips_and_the_patterns_variance(tmp_path):
    figure = sg.plot_pips([0, 1, 9, 2, 0], 3, tmp_path / "pips.png")
    assert figure.axes[0].lines[1].get_xydata().tolist() == [[0, 0], [2, 9], [4, 0]]
    figure = sg.variance_density(walk(99), 8).plot(tmp_path / "density.png", pattern="0,3,0")
    assert figure.axes[0].lines[1].get_xdata() == [3, 3]


def test_time_in_days_as_r_has_it_for_dates():
    days = np.flatnonzero(np.arange(700) % 7 < 5)
    values, dates = 30 * walk(len(days)), np.datetime64("2024-01-01") + days
    in_days = sg.pips(values, 15, time=days)
    assert np.array_equal(sg.pips(values, 15, time=dates, time_unit="d"), in_days)
    assert not np.array_equal(sg.pips(values, 15, time=dates), in_days)
    shape, options = sg.sketch([0, 4, 2, 6, 0], [5] * 4), {"rules": "duration > 21"}
    expected = [m.pip_rows for m in sg.query(values, shape, time=days, **options)]
    assert len(expected) > 3
    for window in (None, 24, "24d"):
        found = sg.query(values, shape, time=dates, window=window, time_unit="1d", **options)
        assert [match.pip_rows for match in found] == expected

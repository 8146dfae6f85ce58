"""A sketch prefers what stands clear of its series' noise, at any length."""

import naive
import numpy as np
import pytest
from cases import HEAD_AND_SHOULDERS, TEXTURES, Q, T, drawn, planned, shared, spans, textured, walk

import shapegrep as sg
from shapegrep.sources.chunks import Chunk, LengthGroup
from shapegrep.sources.noise_floor import fit_noise_floors
from shapegrep.sources.packed import PackedSource
from shapegrep.sources.source import MemorySource

PEAK = [0, 1, 0]


def source_of(values):
    return MemorySource.of(sg.Series(values))


@pytest.mark.parametrize("texture", TEXTURES)
@pytest.mark.parametrize("size", [1, 2, 9, 300, 5000])
def test_the_noise_floor_is_the_naive_one(texture, size):
    rng = np.random.default_rng(size)
    values = textured(rng, texture, size, 2)
    values[rng.integers(size, size=size // 5), 1] = np.nan
    floors = fit_noise_floors(source_of(values))
    for channel in range(2):
        expected = naive.noise_floors(values[:, channel])
        assert floors.deviations[0, channel] == pytest.approx(expected, rel=1e-4)


def test_each_series_of_a_pack_has_its_own_noise_floor():
    members = [source_of(walk(size, size) * size) for size in (*range(2, 300), 50, 50)]
    alone = [fit_noise_floors(member) for member in members]
    packed = fit_noise_floors(PackedSource(members))
    deviations = np.concatenate([floors.deviations for floors in alone])
    least_jumps = np.concatenate([floors.least_jumps for floors in alone])
    assert np.array_equal(packed.deviations, deviations)
    assert np.array_equal(packed.least_jumps, least_jumps)


@pytest.mark.parametrize("size", [3000, 500_000])
def test_the_floor_of_white_noise_is_five_standard_errors_and_a_slope_does_not_raise_it(size):
    noise = np.random.default_rng(0).normal(0, 3, size)
    expected = 5 * 3 / np.sqrt(256)
    sloped = noise + np.linspace(0, 30, size)
    for values in (noise, sloped):
        floor_of_256_samples = fit_noise_floors(source_of(values)).deviations[0, 0, 7]
        assert floor_of_256_samples == pytest.approx(expected, rel=0.4)


def test_the_least_jump_of_white_noise_is_eight_of_its_deviations_in_each_channel():
    noise = np.random.default_rng(0).normal(0, [3, 50], (3000, 2))
    floors = fit_noise_floors(source_of(noise))
    assert floors.least_jumps[0] == pytest.approx([8 * 3, 8 * 50], rel=0.1)


def test_a_block_without_noise_floors_is_charged_for_roughness_instead_of_clarity():
    plan, source = planned(walk(300), sg.sketch(PEAK))
    chunk = Chunk(LengthGroup(np.array([50.0]), 1.0), 0, source.axis.extent, 0)
    block = source.block(chunk, plan.limits, fit_noise_floors(source))
    window = np.array([100]), np.array([150])

    with_floors = block.paa(*window, points=32, ample_samples=6)
    assert with_floors.factors[0] == 1
    assert with_floors.addends[0] > 0
    without_floors = block.without_noise_floors().paa(*window, points=32, ample_samples=6)
    assert without_floors.factors[0] > 1
    assert without_floors.addends[0] == 0


@pytest.mark.parametrize("seed", range(4))
def test_a_score_is_the_naive_one(seed):
    values = walk((900, 1 + seed % 2), seed) * [1, 1000][: 1 + seed % 2]
    points = walk((4, values.shape[1]), seed + 9)
    bins = naive.averaged(np.arange(4.0), points, 0, 3, 32)
    floors = [naive.noise_floors(channel) for channel in values.T]
    for match in sg.search(values, sg.sketch(points), top=30):
        window = match.window.columns
        cost = naive.sketch_cost(np.arange(len(window) * 1.0), window, bins, 3, floors)
        assert match.score == pytest.approx(naive.score(cost, bins), abs=1e-9)


def great_and_small():
    """A rough peak, a perfect one that is tiny, and a perfect one of three samples."""
    values = np.random.default_rng(0).normal(0, 0.3, 3000)
    values[500:701] += 20 * drawn(PEAK, 201)
    values[1500:1561] = 0.01 * drawn(PEAK, 61)
    values[2500:2503] = 0, 0.5, 0
    return values


@pytest.mark.parametrize("method", [sg.DTW(), sg.PIP()])
def test_the_great_peak_is_first_and_small_ones_are_found_when_asked_for(method):
    values = great_and_small()
    best = sg.search(values, "0,1,0", method=method)[0]
    assert (abs(best.at_row - 600) < 5, best.height > 15, best.score > 0.98) == (True,) * 3
    assert not sg.search(values, "peak", rules="height < 0.1", method=method)
    asked = {"method": method, "min_score": 0.3}
    assert sg.search(values, "peak", rules="height < 0.1", **asked)[0].at_row == 1530
    short = sg.search(values, "peak", duration=3, rules="first == last", **asked)
    assert (2500, 2502) in spans(short)


def test_a_few_samples_do_not_lead_where_every_window_is_faint():
    values = great_and_small() + 1e4 * (np.arange(3000) // 900)
    assert {match.at_row // 10 for match in sg.search(values, "0,1,0", top=2)} <= {59, 60, 153}


@pytest.mark.parametrize("points", [PEAK, [1, 0, 2], [0, 0, 1, 1], HEAD_AND_SHOULDERS])
def test_no_match_of_a_few_samples_leads_in_a_random_walk(points):
    assert min(len(m.window) for m in sg.search(walk(20_000), sg.sketch(points))) > 10


@pytest.mark.parametrize(
    ("scale", "level"), [(1e-8, 0), (1, 1e9), (0.1, 20), (1e200, 0), (1e-200, 0)]
)
def test_units_change_nothing(scale, level):
    for values, points in ((np.array(T), Q), (walk(2000), PEAK)):
        plain, other = (sg.search(v, sg.sketch(points)) for v in (values, values * scale + level))
        assert spans(other) == spans(plain)
        assert [m.score for m in other] == pytest.approx([m.score for m in plain], abs=1e-6)


def test_a_wild_sample_elsewhere_hardly_changes_a_score():
    values = great_and_small()
    plain = sg.search(values, "0,1,0", duration=(100, 300))[0]
    for row in range(0, 400, 37):
        spoilt = values.copy()
        spoilt[row] = 1e12
        best = sg.search(spoilt, "0,1,0", duration=(100, 300))[0]
        assert spans([best]) == spans([plain])
        assert best.score == pytest.approx(plain.score, abs=2e-4)


def test_a_copy_of_an_example_still_scores_1_however_small():
    values = great_and_small()
    assert sg.search(values, "1500..1560rows")[0].score == 1


def test_the_great_peaks_and_crashes_of_oil():
    oil = sg.read(shared("data/markets/wti_oil_daily.csv"))
    peaks, crashes = sg.search(oil, "0,1,0"), sg.search(oil, "1,0,1", min_score="auto")
    assert "2008-07-03" in {str(match.at.date()) for match in peaks[:3]}
    assert {"2008-12-23", "2020-04-20"} <= {str(match.at.date()) for match in crashes}
    assert min(match.height for match in (*peaks, *crashes[:10])) > 5


def test_switching_the_light_on_is_a_step_and_no_flicker_is():
    light = sg.read(shared("data/sensors/office_occupancy.parquet"), value="Light")
    switches = np.flatnonzero((light[:-2] < 50) & (light[2:] > 400))
    steps = sg.search(light, "step-up", top=None)
    assert min(match.height for match in steps) > 40  # The light itself is about 400 lux.
    assert len(switches) > 5
    edges = np.array([match.at_row for match in steps])
    assert np.abs(switches[:, None] + 1 - edges).min(axis=1).max() <= 1

    days = {3, 5, 6, 9, 16, 17}  # Those without a gap, on which the light was on throughout.
    pulses = sg.search(light, "pulse")
    assert days <= {match.at.day for match in pulses if len(match.window) > 12 * 60}
    assert min(match.height for match in pulses) > 200
    assert {match.at.day for match in sg.search(light, "pulse", duration="12h..30h")[:6]} == days


def test_a_pegged_currency_has_no_double_tops_worth_the_name():
    path = shared("data/markets/fx_fed_daily_long.parquet")
    matches = sg.search(path, "double-top", by="country", top=100)
    assert len(matches) == 100
    # Hong Kong's peg allows a band of 1.3%, and a tenth of that is still clear of its noise.
    assert min(match.height / match.mean for match in matches) > 0.0013
    assert sum(match.height / match.mean < 0.002 for match in matches) <= 1

"""The shortcuts of discovery, against comparing every window with every other."""

from functools import partial

import numpy as np
import pytest
from discovering import planted, with_notches

from shapegrep import Series
from shapegrep.discovery.anomalies.discords import DiscordSearch
from shapegrep.discovery.anomalies.evidence import Peaks
from shapegrep.discovery.anomalies.extents import best_run
from shapegrep.discovery.anomalies.signals import Signal, second_differences
from shapegrep.discovery.anomalies.views import FLOOR, Profiler, View
from shapegrep.discovery.anomalies.window_sets import Pieces, Windows
from shapegrep.discovery.concatenation import Concatenation
from shapegrep.discovery.motifs.candidates import MIN_CANDIDATES, neighbour_ratios
from shapegrep.discovery.motifs.distance_profiles import EXCLUSION_ZONE, nearest_neighbours
from shapegrep.discovery.motifs.sliding_sets import COARSE
from shapegrep.discovery.motifs.subsequences import Resolution, Subsequences, WindowGrid
from shapegrep.discovery.nearest import Points, squared_distances
from shapegrep.discovery.tasks import Cancellation

RUNNING = Cancellation()


def subsequences_of(values, length, resolution):
    data = Concatenation.of([(None, Series(values))], None, None)
    return Subsequences.of(data, length, resolution)


def naive_shapes(subsequences):
    """The unit vector of every window, if they all lie in one run."""
    values = subsequences.bin_means
    grid = subsequences.grid
    count = grid.runs.sizes[0] - grid.span + 1
    windows = np.array([values[:, at : at + grid.span : grid.spacing] for at in range(count)])
    windows = (windows - windows.mean(axis=2, keepdims=True)).reshape(count, -1)
    return windows / np.linalg.norm(windows, axis=1, keepdims=True)


@pytest.mark.parametrize(("bins", "spacing", "size"), [(16, 1, 700), (5, 3, 256), (64, 4, 253)])
def test_moments_and_features(bins, spacing, size):
    values = np.random.default_rng(bins).normal(size=(2, size)) + 1e6
    subsequences = Subsequences(WindowGrid(None, bins, spacing), values)
    starts = np.arange(size - (bins - 1) * spacing)
    windows = np.array([values[:, at::spacing][:, :bins] for at in starts])
    np.testing.assert_allclose(subsequences.moments, [windows.mean(2).T, windows.var(2).T], 1e-8)
    centred = (windows - windows.mean(2, keepdims=True)).reshape(len(starts), -1)
    gains = np.full(len(starts), 2.0)
    np.testing.assert_allclose(subsequences.centred(starts, gains), 2 * centred, atol=1e-5)


def naive_distances(queries, references):
    distances = np.linalg.norm(queries.features[:, None] - references.features, axis=2)
    return np.where(abs(queries.places[:, None] - references.places) < 1, np.inf, distances)


@pytest.mark.parametrize(("count", "size", "groups"), [(1, 4, 1), (37, 16, 3), (50, 7, 10)])
def test_the_nearest_of_each_group(count, size, groups):
    rng = np.random.default_rng(count)
    queries = Points(rng.normal(size=(count, size)).astype("f4"), rng.integers(40, size=count) / 4)
    references = Points(rng.normal(size=(30, size)).astype("f4"), rng.integers(40, size=30) / 4)
    expected = naive_distances(queries, references).reshape(count, groups, -1).min(axis=2).T
    np.testing.assert_allclose(squared_distances(queries, references, groups), expected**2, 1e-4)


def signal_of(values):
    roughness = second_differences(values, np.ones(len(values) - 1))
    return Signal(values, roughness, np.zeros(len(values), int))


def windows_of(signal, length, starts):
    return Windows.within(Pieces.up_to(len(signal.values)), length, starts)


@pytest.mark.parametrize("length", [16, 23, 64])
def test_bins_and_shapes(length):
    signal = signal_of(np.random.default_rng(length).normal(size=200).cumsum())
    windows = windows_of(signal, length, 4)
    edges = np.floor(np.arange(17) * length / 16 + 0.5).astype(int)
    parts = [np.split(signal.values[first:][:length], edges[1:-1]) for first in windows.firsts]
    bins = np.array([[part.mean() for part in window] for window in parts])
    np.testing.assert_allclose(signal.value_bins(windows, 16), bins, atol=1e-5)

    profiler = Profiler(usual_size=2.0, still_share=0.0, is_causal=False)
    rises = bins - [[np.concatenate(window).mean()] for window in parts]
    sizes = np.sqrt(np.square(rises).mean(axis=1, keepdims=True))
    expected = rises / np.sqrt((sizes + 2 * FLOOR) * 2 * 16)
    shapes = profiler.points(View.SHAPE, signal, windows).features
    np.testing.assert_allclose(shapes, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_peaks_are_apart_and_hold_every_window_that_leads_its_surroundings(seed):
    profile = np.random.default_rng(seed).normal(size=500).astype("f4")
    windows = Windows(4 * np.arange(500), 4 * np.arange(500) + 16, 16, 4)
    peaks = Peaks.of(profile, windows, 500)
    assert np.diff(np.sort(peaks.windows.firsts)).min() >= 24
    assert (np.diff(peaks.heights) <= 0).all()
    leading = [at for at in range(500) if profile[at] == profile[max(at - 6, 0) : at + 7].max()]
    assert {*windows.firsts[leading]} <= {*peaks.windows.firsts}


@pytest.mark.parametrize("seed", range(3))
def test_the_sample_keeps_the_most_remote_window(seed):
    signal = signal_of(with_notches([700], 4000, seed))
    windows = windows_of(signal, 16, 4)
    references = windows_of(signal, 16, 16)
    describe = partial(Profiler.fitted(signal, windows).points, View.SHAPE, signal)
    exact = naive_distances(describe(windows), describe(references)).min(axis=1)
    smoothed = np.convolve(exact, np.ones(3) / 3, "same")
    _, peaks = DiscordSearch(describe, windows, references, np.ones(4000, bool)).run(RUNNING)
    assert peaks.windows.firsts[0] == windows.firsts[smoothed.argmax()]
    assert peaks.heights[0] == pytest.approx(smoothed.max(), abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_run_is_that_of_trying_all(seed):
    gains = np.random.default_rng(seed).normal(size=30) - 0.2
    runs = [(first, stop) for first in range(15) for stop in range(max(first, 12) + 1, 31)]
    assert best_run(gains, 12, 15) == max(runs, key=lambda run: gains[slice(*run)].sum())


@pytest.mark.parametrize("rough_count", [1000, 20, 7, 2])
def test_spread_windows_are_an_even_selection_of_all(rough_count):
    pieces = Pieces(np.array([0, 30, 34, 50, 61]), np.array([27, 33, 42, 55, 120]))
    all_firsts = []
    for first, stop in zip(*pieces, strict=True):
        all_firsts += range(first, stop - 4)
    windows = Windows.spread_over(pieces, 5, rough_count)
    assert windows.firsts.tolist() == all_firsts[:: windows.stride]


def test_neighbours_are_those_of_a_greedy_search():
    values, [truth] = planted(0, each=5)
    subsequences = subsequences_of(values, 100, Resolution(bins=32, starts=64))
    span = subsequences.grid.span
    shapes = naive_shapes(subsequences)
    candidates = np.array([truth[2][0] * span // 100])
    distances, windows = nearest_neighbours(
        subsequences, candidates, subsequences.shapes(candidates), RUNNING
    )
    profile = 1 - shapes @ shapes[candidates[0]]
    taken = candidates[0]
    for rank in range(4):
        profile[abs(np.arange(len(profile)) - taken) < EXCLUSION_ZONE * span] = 9
        taken = profile.argmin()
        assert windows[0, rank] == taken
        assert distances[0, rank] == pytest.approx(profile.min(), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_hashing_pairs_two_occurrences_among_thousands_of_windows(seed):
    values, [truth] = planted(seed, each=2, apart=15_000)
    subsequences = subsequences_of(values, 96, COARSE)
    windows = np.arange(len(naive_shapes(subsequences)))
    paired = np.argsort(neighbour_ratios(subsequences, windows, RUNNING))[: MIN_CANDIDATES // 2]
    starts = paired * 96 / subsequences.grid.span
    assert min(abs(start - first) for start in starts for first, _ in truth) < 48

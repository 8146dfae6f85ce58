"""The shortcuts of discovery, against comparing every window with every other."""

from functools import partial

import numpy as np
import pytest
from discovering import planted, with_notches

from shapegrep import Series
from shapegrep.discovery.anomalies.discords import discords
from shapegrep.discovery.anomalies.extents import best_run
from shapegrep.discovery.anomalies.normal import Peaks
from shapegrep.discovery.anomalies.signals import Signal, Windows, bin_means, second_differences
from shapegrep.discovery.anomalies.views import FLOOR, Describer, View
from shapegrep.discovery.fields import OCCURRENCES_APART, Field, nearest
from shapegrep.discovery.frames import Averages, Frames
from shapegrep.discovery.motifs import MOTIF_GRIDS
from shapegrep.discovery.neighbours import Points, squared_distances
from shapegrep.discovery.pairing import pairings
from shapegrep.discovery.recurrence import CANDIDATES
from shapegrep.discovery.tape import Tape

RUNNING = np.zeros(1, np.int64)


def field_of(values, length, bins=16, starts=16):
    tape = Tape.of([(None, Series(values))], None, None)
    frames = Frames.within(tape.block, *tape.pieces(length), length, bins, starts)
    return Field(frames, frames.averaged(tape.block))


def naive_shapes(field):
    """The unit vector of every window of a field that has one run."""
    values, span = field.averages.values, field.frames.span
    count = field.frames.runs.sizes[0] - span + 1
    windows = np.array([values[:, at : at + span : field.frames.spacing] for at in range(count)])
    windows = (windows - windows.mean(axis=2, keepdims=True)).reshape(count, -1)
    return windows / np.linalg.norm(windows, axis=1, keepdims=True)


@pytest.mark.parametrize(("bins", "spacing", "size"), [(16, 1, 700), (5, 3, 256), (64, 4, 253)])
def test_moments_and_features(bins, spacing, size):
    values = np.random.default_rng(bins).normal(size=(2, size)) + 1e6
    averages, starts = Averages(values, bins, spacing), np.arange(size - (bins - 1) * spacing)
    windows = np.array([values[:, at::spacing][:, :bins] for at in starts])
    np.testing.assert_allclose(averages.moments, [windows.mean(2).T, windows.var(2).T], 1e-8)
    centred = (windows - windows.mean(2, keepdims=True)).reshape(len(starts), -1)
    np.testing.assert_allclose(averages.features(starts, starts * 0 + 2.0), 2 * centred, atol=1e-5)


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
    return Windows.within(np.array([0]), np.array([len(signal.values)]), length, starts)


@pytest.mark.parametrize("length", [16, 23, 64])
def test_bins_and_shapes(length):
    signal = signal_of(np.random.default_rng(length).normal(size=200).cumsum())
    windows = windows_of(signal, length, 4)
    edges = np.floor(np.arange(17) * length / 16 + 0.5).astype(int)
    parts = [np.split(signal.values[first:][:length], edges[1:-1]) for first in windows.firsts]
    bins = np.array([[part.mean() for part in window] for window in parts])
    np.testing.assert_allclose(bin_means(signal.value_totals, windows, 16), bins, atol=1e-5)

    describer = Describer(usual_size=2.0, stillness=0.0, is_live=False)
    rises = bins - [[np.concatenate(window).mean()] for window in parts]
    sizes = np.sqrt(np.square(rises).mean(axis=1, keepdims=True))
    expected = rises / np.sqrt((sizes + 2 * FLOOR) * 2 * 16)
    shapes = describer.points(View.SHAPE, signal, windows).features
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
    describe = partial(Describer.fitted(signal, windows).points, View.SHAPE, signal)
    exact = naive_distances(describe(windows), describe(references)).min(axis=1)
    smoothed = np.convolve(exact, np.ones(3) / 3, "same")
    _, peaks = discords(describe, windows, references, np.ones(4000, bool), RUNNING)
    assert peaks.windows.firsts[0] == windows.firsts[smoothed.argmax()]
    assert peaks.heights[0] == pytest.approx(smoothed.max(), abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_run_is_that_of_trying_all(seed):
    gains = np.random.default_rng(seed).normal(size=30) - 0.2
    runs = [(first, stop) for first in range(15) for stop in range(max(first, 12) + 1, 31)]
    assert best_run(gains, 12, 15) == max(runs, key=lambda run: gains[slice(*run)].sum())


def test_neighbours_are_those_of_a_greedy_search():
    values, [truth] = planted(0, each=5)
    field = field_of(values, 100, 32, 64)
    shapes, own = naive_shapes(field), np.array([truth[2][0] * field.frames.span // 100])
    distances, windows = nearest(field, field.shapes(own), own, RUNNING)
    left, taken = 1 - shapes @ shapes[own[0]], [own[0]]
    for rank in range(4):
        left[abs(np.arange(len(left)) - taken[-1]) < OCCURRENCES_APART * field.frames.span] = 9
        taken.append(left.argmin())
        assert (windows[0, rank], distances[0, rank]) == (
            taken[-1],
            pytest.approx(left.min(), abs=1e-5),
        )


@pytest.mark.parametrize("seed", range(3))
def test_hashing_pairs_two_occurrences_among_thousands_of_windows(seed):
    values, [truth] = planted(seed, each=2, apart=15_000)
    field = field_of(values, 96, *MOTIF_GRIDS[1])
    windows = np.arange(len(naive_shapes(field)))
    paired = np.argsort(pairings(field, windows, RUNNING))[: CANDIDATES[0] // 2]
    starts = paired * 96 / field.frames.span
    assert min(abs(start - first) for start in starts for first, _ in truth) < 48

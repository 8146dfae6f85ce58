"""The shortcuts of discovery, against comparing every window with every other."""

import numpy as np
import pytest
from discovering import planted, with_notches

from shapegrep import Series
from shapegrep import constants as K
from shapegrep.discovery.fields import Field, nearest
from shapegrep.discovery.frames import Averages, Frames
from shapegrep.discovery.neighbours import remoteness
from shapegrep.discovery.pairing import pairings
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


def naive_remoteness(shapes, span):
    """The distance from the nearest window in another place, and from the next in a third."""
    cells, found = np.arange(len(shapes)) // span, []
    for shape, cell in zip(shapes, cells, strict=True):
        distances = np.where(abs(cells - cell) > 1, np.linalg.norm(shapes - shape, axis=1), np.inf)
        second = distances[abs(cells - cells[distances.argmin()]) > 1].min()
        found.append((distances.min(), max(distances.min(), K.TWIN_SHARE * second)))
    return np.array(found).T


@pytest.mark.parametrize(("bins", "spacing", "size"), [(16, 1, 700), (5, 3, 256), (64, 4, 253)])
def test_moments_and_features(bins, spacing, size):
    values = np.random.default_rng(bins).normal(size=(2, size)) + 1e6
    averages, starts = Averages(values, bins, spacing), np.arange(size - (bins - 1) * spacing)
    windows = np.array([values[:, at::spacing][:, :bins] for at in starts])
    np.testing.assert_allclose(averages.moments, [windows.mean(2).T, windows.var(2).T], 1e-8)
    centred = (windows - windows.mean(2, keepdims=True)).reshape(len(starts), -1)
    np.testing.assert_allclose(averages.features(starts, starts * 0 + 2.0), 2 * centred, atol=1e-5)


@pytest.mark.parametrize(("length", "channels"), [(8, 1), (11, 2), (40, 1)])
def test_small_series_get_exact_distances(length, channels):
    field = field_of(np.random.default_rng(length).normal(size=(401, channels)).cumsum(0), length)
    cells = np.arange(len(field.frames.cells.runs))
    values, settled = remoteness(field.frames, field.shapes, cells, [cells], len(cells), RUNNING)
    least, expected = naive_remoteness(naive_shapes(field), field.frames.span)
    values = values.ravel()[: len(least)]
    assert len(settled) == len(cells)
    assert (values >= least - 1e-3).all()
    # The second neighbour may differ where three cells in a row each hold a near window.
    assert np.mean(abs(values - expected) < 1e-3) > 0.98


@pytest.mark.parametrize("seed", range(3))
def test_pruning_keeps_the_most_remote_windows(seed):
    field = field_of(with_notches([700, 2200], 4000, seed) + np.arange(4000) / 900, 16)
    cells = np.arange(len(field.frames.cells.runs))
    values, settled = remoteness(field.frames, field.shapes, cells, [cells], 30, RUNNING)
    least, expected = naive_remoteness(naive_shapes(field), 16)
    assert len(settled) == 30 < len(cells) / 8
    assert (values.ravel()[: len(least)] >= least - 1e-3).all()
    assert {*np.argsort(-expected)[:3] // 16} <= {*settled}
    assert values[settled].max() == pytest.approx(expected.max(), abs=1e-3)


def test_neighbours_are_those_of_a_greedy_search():
    values, [truth] = planted(0, each=5)
    field = field_of(values, 100, 32, 64)
    shapes, own = naive_shapes(field), np.array([truth[2][0] * field.frames.span // 100])
    distances, windows = nearest(field, field.shapes(own), own, RUNNING)
    left, taken = 1 - shapes @ shapes[own[0]], [own[0]]
    for rank in range(4):
        left[abs(np.arange(len(left)) - taken[-1]) < K.OCCURRENCES_APART * field.frames.span] = 9
        taken.append(left.argmin())
        assert (windows[0, rank], distances[0, rank]) == (
            taken[-1],
            pytest.approx(left.min(), abs=1e-5),
        )


@pytest.mark.parametrize("seed", range(3))
def test_hashing_pairs_two_occurrences_among_thousands_of_windows(seed):
    values, [truth] = planted(seed, each=2, apart=15_000)
    field = field_of(values, 96, *K.MOTIF_GRIDS[1])
    windows = np.arange(len(naive_shapes(field)))
    paired = np.argsort(pairings(field, windows, RUNNING))[: K.CANDIDATES[0] // 2]
    starts = paired * 96 / field.frames.span
    assert min(abs(start - first) for start in starts for first, _ in truth) < 48

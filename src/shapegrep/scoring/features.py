"""Describes windows by features that a model can learn from.

The features of a channel come in *views*:

    slopes    15 rises between sixteenths of the window, scaled to a mean square of 1
    shape     12 eighths, from a quarter before it to a quarter after, less its mean, over its size
    heights   the same, over the usual size
    level     its mean
    size      its standard deviation
    energy    the detail in each octave, in 8 quarters from half before it to half after
    texture   the same, relative to the window's mean energy
    spectrum  each octave's energy in the window, relative to that mean
    contrast  each octave's energy in the window, relative to that around it

All but the slopes are logarithmic, so that no wild window outweighs the rest.
"""

from collections.abc import Iterator

import numpy as np

from ..kernels.features import (
    CELLS,
    ENERGY,
    HEIGHTS,
    LANES,
    LEVEL,
    SHAPE,
    SIZE,
    Bench,
    Units,
    describe_windows,
)
from ..kernels.line import Runs
from ..model.series import Array, deviation
from ..sources.blocks import Block, averages_of
from ..support.scratch import Scratch, aligned

# The fewest and the most averages of a window. More see finer octaves.
FEATURE_BINS = (32, 128)
# Under this share of the usual size or energy, all windows are equally quiet.
FEATURE_FLOOR = 0.1

CONTEXT = 0.5  # How far features look past each end, as a share of the window.
VIEWS = ("slopes", "shape", "heights", "level", "size", "energy", "texture", "spectrum", "contrast")
_VALUES_AT_ONCE = 1 << 17  # So that they stay in the processor's cache.


def bins_for(length: float) -> int:
    """About one bin for each step of a window of that length."""
    return int(np.clip(2 ** np.round(np.log2(length)), *FEATURE_BINS))


def bands_in(bins: int) -> int:
    """How many octaves lie between one bin and an eighth of the window."""
    return bins.bit_length() - 3


def views_of(bins: int, channels: int) -> Array:
    """The number of each feature's view."""
    bands = bands_in(bins)
    fixed = np.diff([0, SHAPE, HEIGHTS, LEVEL, SIZE, ENERGY])
    sizes = [*fixed, CELLS * bands, CELLS * bands, bands, bands]
    return np.tile(np.repeat(np.arange(len(VIEWS)), sizes), channels)


def view_scales(views: Array, variances: Array) -> Array:
    """A scale for each feature that gives every view an equal share of a total variance of 1.

    The features of a view that does not vary get 0.
    """
    totals = np.bincount(views, variances)
    varies = totals > 1e-8
    shares = varies / (varies.sum() or 1)
    return np.asarray(np.sqrt(shares / np.maximum(totals, 1e-8))[views])


def looks_around(bins: int, channels: int) -> Array:
    """Which features describe a window's context."""
    bands, eighths = bands_in(bins), [1, 1, *[0] * 8, 1, 1]
    quarters = [1, 1, 0, 0, 0, 0, 1, 1] * (2 * bands)
    own = [*[0] * SHAPE, *eighths, *eighths, 0, 0, *quarters, *[0] * bands, *[1] * bands]
    return np.tile(np.array(own, bool), channels)


def looks_ahead(bins: int, channels: int) -> Array:
    """Which features depend on what comes after a window."""
    bands, eighths = bands_in(bins), [*[0] * 10, 1, 1]
    quarters = [0, 0, 0, 0, 0, 0, 1, 1] * (2 * bands)
    own = [*[0] * SHAPE, *eighths, *eighths, 0, 0, *quarters, *[0] * bands, *[1] * bands]
    return np.tile(np.array(own, bool), channels)


def window_averages(
    block: Block, firsts: Array, lasts: Array, bins: int, sees_ahead: bool = True
) -> Array:
    """The bins of some windows of a block, and of their contexts."""
    starts, ends, parts = block.positions(firsts), block.positions(lasts), block.parts(firsts)
    reach = CONTEXT * (ends - starts) + 1
    known = block.samples_within(parts, starts - reach, ends + reach * sees_ahead)
    first_bins, sizes = (np.full(len(starts), n, np.int64) for n in (-bins // 2, 2 * bins))
    runs = Runs(
        parts, starts, (ends - starts) / bins, first_bins, sizes, *map(block.positions, known)
    )
    return averages_of(block.stretch, runs)


def moments_of(averages: Array, bins: int) -> tuple[Array, Array]:
    """The level and the size of windows that lie end to end, each as (windows, channels)."""
    own = averages.reshape(len(averages), -1, 2 * bins)[:, :, bins // 2 : -bins // 2]
    cells = (own - own[:, :, :1]).reshape(*own.shape[:2], 16, -1).mean(axis=3).T
    return own[:, :, 0].T + cells.mean(axis=0), deviation(cells)


def units_of(averages: Array, bins: int, is_sized: bool) -> Units:
    """What is usual in the windows that lie end to end in `averages`."""
    levels, sizes = moments_of(averages, bins)
    middle, size = np.median(levels, axis=0), _usual(sizes)
    spreads = 2 * np.maximum(np.median(np.abs(levels - middle), axis=0), size)
    ones = np.ones((len(averages), bands_in(bins)), np.float32)
    plain = Units(middle, spreads, size, ones, 1e-12, is_sized)
    logs = Describer(plain, bins).features(averages)
    logs = logs[:, views_of(bins, len(averages)) == VIEWS.index("energy")]
    energies = np.exp(logs.reshape(len(logs), -1, CELLS)[:, :, CELLS // 2].astype(float))
    # Straight lines have no detail but rounding, and that must count as none.
    usual = np.maximum(_usual(energies * (energies > 1e-4)), 1e-3).reshape(ones.shape)
    return plain._replace(energies=usual.astype(np.float32), floor=FEATURE_FLOOR)


def _usual(amounts: Array) -> Array:
    """Each column's median. A sensor at rest says nothing of its moves."""
    moving = np.count_nonzero(amounts > 0, axis=0)
    middles = np.sort(amounts, axis=0)[-1 - moving // 2, np.arange(amounts.shape[1])]
    return np.where(middles > 0, middles, np.where(moving, amounts.max(axis=0), 1.0))


class Describer:
    """Computes the features of windows in some units. Thread-safe."""

    def __init__(self, units: Units, bins: int) -> None:
        self.units, self.bins, self._scratch = units, bins, Scratch()
        self.size = len(views_of(bins, len(units.sizes)))

    def tiles(self, averages: Array, stride: int) -> Iterator[Array]:
        """The features of the windows that start every `stride` bins, as (tiles, features * lanes).

        Each batch overwrites the last. Lanes past the last window hold nothing of use.
        """
        tiles = -(-((averages.shape[1] - 2 * self.bins) // stride + 1) // LANES)
        room, batch = LANES * (2 * self.bins + 1), 1 + _VALUES_AT_ONCE // (self.size * LANES)
        *bench, out = self._scratch.kept(
            "buffers",
            lambda: [aligned(n, np.float32) for n in (room, room, room, batch * self.size * LANES)],
        )
        for done in range(0, tiles, batch):
            some = out.reshape(batch, len(averages), -1)[: tiles - done]
            describe_windows(
                averages, done * LANES, stride, self.bins, self.units, Bench(*bench), some
            )
            yield some.reshape(len(some), -1)

    def features(self, averages: Array) -> Array:
        """The features of windows that lie end to end, one in each row."""
        rows = [
            np.array(tiles.reshape(len(tiles), -1, LANES).swapaxes(1, 2)).reshape(-1, self.size)
            for tiles in self.tiles(averages, 2 * self.bins)
        ]
        every = np.concatenate([np.empty((0, self.size), np.float32), *rows])
        return every[: averages.shape[1] // (2 * self.bins)]

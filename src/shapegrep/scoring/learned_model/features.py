"""Describes windows by features that a model can learn from.

A window is first cut into `bins` equal bins, with half as many bins of *context* on each side. The
means of those are its *averages*. Windows lie end to end in one array of averages, as
(channels, windows * 2 * bins).

The features of each channel are made from the averages, and come in *views*:

    slopes    15 rises between sixteenths of the window, scaled to a mean square of 1
    shape     12 eighths, from a quarter before it to a quarter after, less its mean, over its size
    heights   the same eighths, over the usual size
    level     its mean
    size      its standard deviation
    energy    the detail in each octave, in 8 quarters from half before it to half after
    texture   the same quarters, relative to the window's mean energy
    spectrum  each octave's energy in the window, relative to that mean
    contrast  each octave's energy in the window, relative to that around it

All but the slopes are logarithmic, so that no wild window outweighs the rest.

The constants were chosen on the "tune" split of `benchmarks/examples.py`.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...kernels.feature_tiles import (
    CELLS,
    ENERGY,
    HEIGHTS,
    LANES,
    LEVEL,
    SHAPE,
    SIZE,
    FeatureScratch,
    Units,
    describe_windows,
)
from ...kernels.line import Runs
from ...model.series import Array, deviation
from ...sources.blocks import Block, averages_of
from ...support.scratch import Scratch, aligned

# A window is cut into a number of bins in this range. More bins see finer octaves.
FEATURE_BINS = (32, 128)
# Under this share of the usual size or energy, all windows are equally quiet.
FEATURE_FLOOR = 0.1
# Features look this share of a window's length past each of its ends.
CONTEXT = 0.5

VIEWS = ("slopes", "shape", "heights", "level", "size", "energy", "texture", "spectrum", "contrast")

# A batch of windows has about this many features in all, so that they stay in the cache.
_FEATURES_PER_BATCH = 1 << 17


def bins_for(length: float) -> int:
    """The power of two that gives about one bin to each step of a window of that length."""
    return int(np.clip(2 ** np.round(np.log2(length)), *FEATURE_BINS))


def _octaves_in(bins: int) -> int:
    """How many octaves lie between one bin and an eighth of the window."""
    return bins.bit_length() - 3


def views_of(bins: int, channels: int) -> Array:
    """For each feature, the index of its view in `VIEWS`."""
    octaves = _octaves_in(bins)
    sizes_up_to_energy = np.diff([0, SHAPE, HEIGHTS, LEVEL, SIZE, ENERGY])
    view_sizes = [*sizes_up_to_energy, CELLS * octaves, CELLS * octaves, octaves, octaves]
    return np.tile(np.repeat(np.arange(len(VIEWS)), view_sizes), channels)


def view_scales(views: Array, variances: Array) -> Array:
    """A scale for each feature that gives every view an equal share of a total variance of 1.

    The features of a view that does not vary get 0.
    """
    totals = np.bincount(views, variances)
    varies = totals > 1e-8
    shares = varies / max(varies.sum(), 1)
    return np.asarray(np.sqrt(shares / np.maximum(totals, 1e-8))[views])


def looks_around(bins: int, channels: int) -> Array:
    """A mask of the features that depend on a window's context, on either side."""
    return _context_mask(bins, channels, counts_before=True)


def looks_ahead(bins: int, channels: int) -> Array:
    """A mask of the features that depend on what comes after a window."""
    return _context_mask(bins, channels, counts_before=False)


def _context_mask(bins: int, channels: int, counts_before: bool) -> Array:
    """A mask of the features that see past a window's end and, if asked, before its start."""
    octaves = _octaves_in(bins)
    before = [counts_before, counts_before]
    after = [True, True]
    eighths = before + [False] * 8 + after
    quarters = before + [False] * 4 + after
    masks = {
        "slopes": [False] * SHAPE,
        "shape": eighths,
        "heights": eighths,
        "level": [False],
        "size": [False],
        "energy": quarters * octaves,
        "texture": quarters * octaves,
        "spectrum": [False] * octaves,
        "contrast": [True] * octaves,
    }
    return np.tile(np.concatenate([masks[view] for view in VIEWS]), channels)


def window_averages(
    block: Block, firsts: Array, lasts: Array, bins: int, sees_ahead: bool = True
) -> Array:
    """The averages of some windows of a block, end to end.

    The context is mirrored where the series ends. Unless it `sees_ahead`, the context after each
    window is always the mirror image of the window.
    """
    starts = block.positions(firsts)
    ends = block.positions(lasts)
    parts = block.parts(firsts)
    reach = CONTEXT * (ends - starts) + 1
    latest = ends + reach if sees_ahead else ends
    first_known, last_known = block.samples_within(parts, starts - reach, latest)
    runs = Runs(
        parts=parts,
        anchors=starts,
        widths=(ends - starts) / bins,
        first_bins=np.full(len(starts), -bins // 2, np.int64),
        sizes=np.full(len(starts), 2 * bins, np.int64),
        lows=block.positions(first_known),
        highs=block.positions(last_known),
    )
    return averages_of(block.stretch, runs)


def moments_of(averages: Array, bins: int) -> tuple[Array, Array]:
    """The level and the size of windows that lie end to end, each as (windows, channels)."""
    with_context = averages.reshape(len(averages), -1, 2 * bins)
    windows = with_context[:, :, bins // 2 : -bins // 2]
    channels, window_count, _ = windows.shape
    # Each window is measured from its first bin, so that a large offset costs no precision.
    rises = windows - windows[:, :, :1]
    sixteenths = rises.reshape(channels, window_count, 16, -1).mean(axis=3).T
    levels = windows[:, :, 0].T + sixteenths.mean(axis=0)
    return levels, deviation(sixteenths)


def units_of(averages: Array, bins: int, is_sized: bool) -> Units:
    """The usual level, size and energies of the windows that lie end to end in `averages`."""
    channels = len(averages)
    levels, sizes = moments_of(averages, bins)
    usual_levels = np.median(levels, axis=0)
    usual_sizes = _median_of_positive(sizes)
    level_spreads = 2 * np.maximum(np.median(np.abs(levels - usual_levels), axis=0), usual_sizes)

    # The energies are measured as features, in units that leave them as they are.
    unit_energies = np.ones((channels, _octaves_in(bins)), np.float32)
    provisional = Units(usual_levels, level_spreads, usual_sizes, unit_energies, 1e-12, is_sized)
    features = Describer(provisional, bins).features(averages)
    log_energies = features[:, views_of(bins, channels) == VIEWS.index("energy")]
    in_middle_cell = log_energies.reshape(len(features), -1, CELLS)[:, :, CELLS // 2]
    energies = np.exp(in_middle_cell.astype(float))

    # Straight lines have no detail but rounding error, and that must count as none.
    energies = energies * (energies > 1e-4)
    usual_energies = np.maximum(_median_of_positive(energies), 1e-3).reshape(channels, -1)
    return provisional._replace(energies=usual_energies.astype(np.float32), floor=FEATURE_FLOOR)


def _median_of_positive(amounts: Array) -> Array:
    """The median of the positive amounts in each column, or 1 for a column that has none.

    Zeros are left out, since a sensor at rest says nothing of its moves.
    """
    positive_counts = np.count_nonzero(amounts > 0, axis=0)
    columns = np.arange(amounts.shape[1])
    medians = np.sort(amounts, axis=0)[-1 - positive_counts // 2, columns]
    fallbacks = np.where(positive_counts, amounts.max(axis=0), 1.0)
    return np.where(medians > 0, medians, fallbacks)


class Describer:
    """Computes the features of windows, in the units of one recording. Thread-safe.

    Attributes:
        size: How many features a window has, in all channels together.
    """

    def __init__(self, units: Units, bins: int) -> None:
        self.units = units
        self.bins = bins
        self.size = len(views_of(bins, len(units.sizes)))
        self._tiles_per_batch = 1 + _FEATURES_PER_BATCH // (self.size * LANES)
        self._scratch = Scratch()

    def features(self, averages: Array) -> Array:
        """The features of windows that lie end to end, one window in each row."""
        stride = 2 * self.bins
        batches = [np.empty((0, self.size), np.float32)]
        for tiles in self.tiles(averages, stride):
            by_window = tiles.reshape(len(tiles), -1, LANES).swapaxes(1, 2)
            # The batch is copied, since the next one overwrites it.
            batches.append(np.array(by_window).reshape(-1, self.size))
        return np.concatenate(batches)[: self.window_count(averages, stride)]

    def window_count(self, averages: Array, stride: int) -> int:
        """How many windows fit in `averages` with their context, if one starts every `stride`."""
        return int(max((averages.shape[1] - 2 * self.bins) // stride + 1, 0))

    def tiles(self, averages: Array, stride: int) -> Iterator[Array]:
        """The features of the windows that start every `stride` bins, in batches.

        A batch is (tiles, features * lanes), with a window in each lane, and overwrites the batch
        before it. Lanes past the last window hold nothing of use.
        """
        tile_count = math.ceil(self.window_count(averages, stride) / LANES)
        scratch, buffer = self._scratch.kept("buffers", self._new_buffers)
        for done in range(0, tile_count, self._tiles_per_batch):
            batch = buffer.reshape(self._tiles_per_batch, len(averages), -1)[: tile_count - done]
            describe_windows(averages, done * LANES, stride, self.bins, self.units, scratch, batch)
            yield batch.reshape(len(batch), -1)

    def _new_buffers(self) -> tuple[FeatureScratch, Array]:
        """Scratch space for the kernel, and room for one batch of features."""
        room = LANES * (2 * self.bins + 1)
        scratch = FeatureScratch(
            aligned(room, np.float32), aligned(room, np.float32), aligned(room, np.float32)
        )
        return scratch, aligned(self._tiles_per_batch * self.size * LANES, np.float32)

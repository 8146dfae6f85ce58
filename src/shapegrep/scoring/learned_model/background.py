"""The ordinary windows of a recording, from which a model learns to tell the examples apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...kernels.cost.rescore import settle_windows
from ...kernels.records import Limits
from ...kernels.window_limits import NO_WINDOW
from ...model.match import Context
from ...model.series import Array
from ...sources.blocks import BLOCK_ROWS, Block
from ...sources.chunks import Chunk, LengthGroup
from ...sources.sample import Sample
from ..plan import Plan
from .features import moments_of, window_averages
from .training import example_averages

# The background has up to this many windows.
BACKGROUND_WINDOWS = 2048
# With fewer windows than this that vary, a recording has no background, and random walks stand in.
FEWEST_BACKGROUND_WINDOWS = 16
# All the windows together have at most this many channels, which bounds the memory.
BACKGROUND_CHANNELS = 1 << 15
# Drift is measured between windows that lie 1/N of their series apart, for this N.
DRIFT_PERIODS = 32
# A level or a size drifts if its rank correlation between such windows is over this.
DRIFT_CORRELATION = 0.7


class Background(NamedTuple):
    """Windows from all over a sample.

    Attributes:
        block: The whole sample.
        averages: The bins of the windows and of their contexts, end to end.
        drifting: The views that tell where a window is, and not what happens in it.
    """

    block: Block
    averages: Array
    drifting: set[str]

    def averages_of(self, table: Array, bins: int) -> Array:
        """The averages of other windows of the sample, which a table of candidates lists."""
        rows = self.block.rows(np.arange(len(self.block)))
        firsts = rows.searchsorted(table["first"])
        lasts = rows.searchsorted(table["last"])
        return window_averages(self.block, firsts, lasts, bins)


def background_of(sample: Sample, plan: Plan, bins: int) -> Background | None:
    """The background at the lengths of a plan's examples, or None if too few windows vary."""
    lengths = np.clip(plan.own_lengths, plan.limits.shortest, plan.longest)
    block = _whole_block(sample, plan.limits, lengths, bins)
    if len(block) < 2:
        return None
    firsts, lasts = _spread_windows(block, plan.limits, lengths)
    if len(firsts) < FEWEST_BACKGROUND_WINDOWS:
        return None

    averages = window_averages(block, firsts, lasts, bins)
    levels, sizes = moments_of(averages, bins)
    if np.count_nonzero(sizes.any(axis=1)) < FEWEST_BACKGROUND_WINDOWS:
        return None

    pieces = sample.source.bounds.searchsorted(block.rows(firsts), "right") - 1
    earlier, later = _lagged_pairs(firsts, lasts, sample.owners[pieces])
    drifting = set()
    if _drifts(levels, earlier, later):
        drifting.add("level")
    if _drifts(sizes, earlier, later):
        drifting.add("size")
    return Background(block, averages, drifting)


def invented_background(like: Sequence[Context], by_time: bool, bins: int) -> Array:
    """The averages of noisy random walks of many sizes, around the examples' level and size."""
    examples = example_averages(like, by_time, bins)
    channels = len(examples)
    levels, sizes = moments_of(examples, bins)
    usual_levels = np.median(levels, axis=0)
    usual_sizes = np.median(sizes, axis=0)

    rng = np.random.default_rng(0)
    count = _window_count(channels)
    steps, noise = rng.normal(size=(2, channels, count, 2 * bins))
    gains, noisiness = np.exp(rng.normal(size=(2, count, 1)))
    # A walk of n unit steps has a variance of n / 6 about its own mean.
    unit_walks = steps.cumsum(axis=2) * np.sqrt(6 / bins)
    walks = gains * (unit_walks + 0.1 * noisiness * noise)
    return np.asarray(usual_levels[:, None] + usual_sizes[:, None] * walks.reshape(channels, -1))


def _window_count(channels: int) -> int:
    return min(BACKGROUND_WINDOWS, BACKGROUND_CHANNELS // channels)


def _whole_block(sample: Sample, limits: Limits, lengths: Array, bins: int) -> Block:
    """All of the sample as one block, ready for windows of those lengths."""
    axis = sample.source.axis
    group = LengthGroup(np.sort(lengths), 1.0, uses_blocks=lengths.max() > BLOCK_ROWS * bins)
    is_packed = len(sample.pieces) > 1
    rows = (0, axis.size) if is_packed else None
    return sample.source.block(Chunk(group, 0, axis.extent + 1, 0, rows), limits)


def _spread_windows(block: Block, limits: Limits, lengths: Array) -> tuple[Array, Array]:
    """The first and last samples of windows from all over a block, at each length in turn."""
    slots = np.arange(_window_count(len(block.stretch.values)))
    # An irrational jitter keeps the windows from keeping time with any rhythm in the data.
    jitter = slots * np.sqrt(2) % 1
    firsts = np.unique(((slots + jitter) * len(block) / len(slots)).astype(np.int64))

    starts = block.positions(firsts)
    ends = starts + np.resize(lengths, len(starts))
    _, lasts = block.samples_within(block.parts(firsts), starts, ends + 0.5)
    settle_windows(block.stretch, limits, firsts, lasts)
    is_window = lasts != NO_WINDOW
    return firsts[is_window], lasts[is_window]


def _lagged_pairs(firsts: Array, lasts: Array, owners: Array) -> tuple[Array, Array]:
    """The indices of pairs of windows that lie well apart, but near for the size of their series.

    The windows are in order, and `owners` says which series each is from.
    """
    count = len(firsts)
    lags = np.bincount(owners)[owners] // DRIFT_PERIODS
    # The windows of a pair start at least two lengths apart, so that they share no samples.
    least_gap = 2 * float(np.median(lasts - firsts))
    partners = np.maximum(np.arange(count) + lags, firsts.searchsorted(firsts + least_gap))
    has_partner = (partners < count) & (owners.take(partners, mode="clip") == owners)
    earlier = np.flatnonzero(has_partner)
    return earlier, partners[earlier]


def _drifts(amounts: Array, earlier: Array, later: Array) -> bool:
    """Whether an amount tells which series or period a window is from, as a share's price does.

    It does if the `earlier` and the `later` windows of some pairs rank alike in it. `amounts` is
    (windows, channels).
    """
    if len(earlier) < FEWEST_BACKGROUND_WINDOWS:
        return False
    ranks = np.column_stack([np.sort(channel).searchsorted(channel) for channel in amounts.T])
    # Ranks with a correlation of r differ by a mean square of 2 * (1 - r) times their variance.
    mean_square = ((ranks[earlier] - ranks[later]) ** 2.0).mean(axis=0).sum()
    return bool(mean_square < 2 * (1 - DRIFT_CORRELATION) * ranks.var(axis=0).sum())

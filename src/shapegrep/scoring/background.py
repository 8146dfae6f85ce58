"""The ordinary windows of a recording, from which a model learns to tell the examples apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..kernels.cost.rescore import settle_windows
from ..kernels.windows import NO_WINDOW
from ..model.match import Context
from ..model.series import Array
from ..sources.blocks import BLOCK_ROWS, Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.sample import Sample
from .features import moments_of, window_averages
from .plan import Plan
from .training import own_averages

# With fewer, random walks stand in.
BACKGROUND_WINDOWS = 2048
FEWEST_BACKGROUND_WINDOWS = 16
# The most of all windows together, which bounds the memory.
BACKGROUND_CHANNELS = 1 << 15
# What ranks alike across a 32nd of a series drifts.
DRIFT_PERIODS = 32
DRIFT_CORRELATION = 0.7


class Background(NamedTuple):
    """Windows from all over a sample."""

    block: Block  # The whole sample.
    averages: Array
    drifting: set[str]  # The views that tell where a window is, and not what happens in it.

    def averages_of(self, table: Array, bins: int) -> Array:
        """The bins of the sample's windows in a table, and of their contexts."""
        rows = self.block.rows(np.arange(len(self.block)))
        firsts = rows.searchsorted(table["first"])
        lasts = rows.searchsorted(table["last"])
        return window_averages(self.block, firsts, lasts, bins)


def background_of(sample: Sample, plan: Plan, bins: int) -> Background | None:
    """The background at the lengths of a plan's examples, or None if too few windows vary."""
    limits, source = plan.limits, sample.source
    lengths = np.clip(plan.own_lengths, limits.shortest, plan.longest)
    group = LengthGroup(np.sort(lengths), 1.0, uses_blocks=lengths.max() > BLOCK_ROWS * bins)
    rows = (0, source.axis.size) if sample.pieces[1:] else None
    block = source.block(Chunk(group, 0, source.axis.extent + 1, 0, rows), limits)
    if len(block) < 2:
        return None
    order = np.arange(_how_many(len(block.stretch.values)))
    # The jitter keeps time with no rhythm in the data.
    firsts = np.unique(
        ((order + order * np.sqrt(2) % 1) * len(block) / len(order)).astype(np.int64)
    )
    starts, parts = block.positions(firsts), block.parts(firsts)
    lasts = block.samples_within(parts, starts, starts + np.resize(lengths, len(starts)) + 0.5)[1]
    settle_windows(block.stretch, limits, firsts, lasts)
    firsts, lasts = firsts[lasts != NO_WINDOW], lasts[lasts != NO_WINDOW]
    if len(firsts) < FEWEST_BACKGROUND_WINDOWS:
        return None
    averages = window_averages(block, firsts, lasts, bins)
    amounts = dict(zip(("level", "size"), moments_of(averages, bins), strict=True))
    if np.count_nonzero(amounts["size"].any(axis=1)) < FEWEST_BACKGROUND_WINDOWS:
        return None
    owners = sample.owners[source.bounds.searchsorted(block.rows(firsts), "right") - 1]
    apart = 2 * float(np.median(lasts - firsts))
    drifting = {view for view, own in amounts.items() if _drifts(own, firsts, owners, apart)}
    return Background(block, averages, drifting)


def invented_background(like: Sequence[Context], by_time: bool, bins: int) -> Array:
    """The averages of noisy random walks of many sizes, around those of the examples."""
    own = own_averages(like, by_time, bins)
    levels, sizes = (np.median(amounts, axis=0) for amounts in moments_of(own, bins))
    rng, count = np.random.default_rng(0), _how_many(len(own))
    steps, noise = rng.normal(size=(2, len(own), count, 2 * bins))
    gains, noisiness = np.exp(rng.normal(size=(2, count, 1)))
    walks = gains * (steps.cumsum(axis=2) * np.sqrt(6 / bins) + 0.1 * noisiness * noise)
    return np.asarray(levels[:, None] + sizes[:, None] * walks.reshape(len(own), -1))


def _how_many(channels: int) -> int:
    return min(BACKGROUND_WINDOWS, BACKGROUND_CHANNELS // channels)


def _drifts(amounts: Array, firsts: Array, owners: Array, apart: float) -> bool:
    """Whether an amount tells which series or period a window is from, as a share's price does.

    It does if windows rank alike in it that are far `apart`, but near for the size of their series.
    `amounts` is (windows, channels), in order of the windows' `firsts`.
    """
    lags = np.bincount(owners)[owners] // DRIFT_PERIODS
    later = np.maximum(np.arange(len(firsts)) + lags, firsts.searchsorted(firsts + apart))
    earlier = np.flatnonzero((later < len(firsts)) & (owners.take(later, mode="clip") == owners))
    if len(earlier) < FEWEST_BACKGROUND_WINDOWS:
        return False
    ranks = np.column_stack([np.sort(column).searchsorted(column) for column in amounts.T])
    near = ((ranks[earlier] - ranks[later[earlier]]) ** 2.0).mean(axis=0).sum()
    return bool(near < 2 * (1 - DRIFT_CORRELATION) * ranks.var(axis=0).sum())

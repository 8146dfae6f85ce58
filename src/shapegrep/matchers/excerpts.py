"""Narrows the search for copies of a detailed example to where an excerpt of it occurs.

With n times as many bins, a pattern needs n times as many lengths, with n times as many probes at
each, and every probe has n times as many bins to compare. An excerpt has bins as fine as the whole
example's, and so as many probes at each length, but it saves the other two factors. A copy of the
example holds a copy of the excerpt, so only the probes around those need to be scored in full.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..kernels.probe_costs import Bounds
from ..kernels.records import Limits
from ..model.methods import DTW
from ..model.series import Array
from ..scoring.dtw import DtwScorer
from ..scoring.learned_model.copies import FURTHEST_COPY
from ..scoring.shape import Shape
from ..sources.blocks import Block
from ..sources.chunks import Chunk
from .gates import COPY_MARGIN, ProbeTemplate
from .grid import scale_ratio
from .lattice import LatticeScorer, Places

# An excerpt has this many of the example's bins. With fewer, it would occur by chance too often.
EXCERPT_BINS = 48
# An example is screened if it has at least this many bins.
FEWEST_SCREENED_BINS = 2 * EXCERPT_BINS

# An excerpt keeps this many bins from each end, so that its probes lie inside the copy.
_MARGIN_BINS = 5
# A near-copy may differ from the example this many times as much in the excerpt as on the whole.
_UNEVENNESS = 2
# The excerpts that are found within this many of a probe's bins count as one place.
_PLACE_BINS = 16
# The probes of a copy lie within this many bins of where its excerpt puts them. That allows for
# the steps of both lattices, and for the neighbours with which a probe competes.
_SLACK_BINS = 6
# This stands in for 0 in a divisor.
_TINY = 1e-30


class ExcerptScreen:
    """Finds the places where a copy of an example may be. Thread-safe."""

    def __init__(self, shape: Shape, points: int, limits: Limits) -> None:
        """`points` is the number of bins in which the whole example is compared."""
        first_bin, error_gain = _liveliest_excerpt(shape.in_unit_range.averaged(points))
        self._share = EXCERPT_BINS / points
        self._middle = (first_bin + EXCERPT_BINS / 2) / points
        self._ratio = scale_ratio(EXCERPT_BINS)
        # An excerpt may hold any gap that the whole window may.
        self._limits = limits._replace(gap_share=self._ratio * limits.gap_share / self._share)

        excerpt = shape.between(first_bin / points, (first_bin + EXCERPT_BINS) / points)
        template = ProbeTemplate(excerpt, DtwScorer.of(excerpt.averaged(EXCERPT_BINS), DTW(0)))
        self._probe_bins = template.bins
        self._lattice = LatticeScorer(template.dtw)
        tolerance = template.tolerance_of_the_best(template.dtw, COPY_MARGIN, self._ratio)
        furthest = _UNEVENNESS * error_gain * FURTHEST_COPY
        self._max_cost = tolerance + template.dtw.score_unit * furthest

    def places(self, chunk: Chunk, block: Block, cancelled: Array) -> Places:
        """Where the windows of a chunk, and their rivals, must lie to be copies."""
        grid = chunk.group.lengths
        lengths, parts, middles = self._excerpts_in(chunk, block, cancelled)

        # Each excerpt stands for the window lengths that are within one of its own scales.
        whole_lengths = lengths / self._share
        first_scales = grid.searchsorted(whole_lengths / self._ratio)
        counts = grid.searchsorted(whole_lengths * self._ratio, "right") - first_scales
        excerpts = np.repeat(np.arange(len(counts)), counts)
        steps = np.arange(len(excerpts)) - (counts.cumsum() - counts)[excerpts]
        scales = first_scales[excerpts] + steps

        starts = middles[excerpts] - self._middle * grid[scales]
        return Places(scales, parts[excerpts], starts, radius=_PLACE_BINS // 2 + _SLACK_BINS)

    def _excerpts_in(
        self, chunk: Chunk, block: Block, cancelled: Array
    ) -> tuple[Array, Array, Array]:
        """The length, the part of the block and roughly the middle of each copy of the excerpt."""
        grid = chunk.group.lengths
        scale_count = 1 + math.ceil(math.log(grid[-1] / grid[0], self._ratio))
        excerpt_grid = self._share * np.geomspace(grid[0], grid[-1], scale_count)
        group = replace(chunk.group, lengths=excerpt_grid)
        wider_chunk = replace(chunk, group=group, stop=chunk.stop + grid[-1])
        bounds = Bounds(most=self._max_cost, copy=math.inf)
        found, _ = self._lattice.cheapest(wider_chunk, block, self._limits, bounds, cancelled)

        # The probes come in order of length, part and position, so those of one place are together.
        place_widths = _PLACE_BINS * found.lengths / self._probe_bins
        place_numbers = np.floor((found.starts + found.lengths / 2) / place_widths)
        middles = (place_numbers + 0.5) * place_widths
        keys = np.stack([found.lengths, found.parts, place_numbers])
        is_first = np.diff(keys, prepend=np.nan).any(axis=0)
        return found.lengths[is_first], found.parts[is_first], middles[is_first]


def _liveliest_excerpt(bins: Array) -> tuple[int, float]:
    """The excerpt whose shape is least changed by the small differences of a near-copy.

    Returns:
        Its first bin, and by how much normalising it alone magnifies the squares of those
        differences. That is at least 1.
    """
    inner_bins = bins[:, _MARGIN_BINS:-_MARGIN_BINS]
    variances = sliding_window_view(inner_bins, EXCERPT_BINS, axis=1).var(axis=2)
    gains = bins.var(axis=1, keepdims=True) / np.maximum(variances, _TINY)
    mean_gains = gains.mean(axis=0)
    best = int(mean_gains.argmin())
    return _MARGIN_BINS + best, max(float(mean_gains[best]), 1.0)

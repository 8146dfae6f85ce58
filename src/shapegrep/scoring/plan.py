"""Fits a query to an axis: each pattern's shape and length on it, and which windows count."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.records import Limits
from ..kernels.window_limits import GAP_FLOOR, GAP_SHARE
from ..model.methods import DTW, PIP
from ..model.outline import Outline, PatternLine
from ..model.pattern import Sketch
from ..model.query import BRIDGED_GAP, FORMING_STEP, Query
from ..model.series import Array, Series
from ..sources.axis import Axis
from ..sources.blocks import BLOCK_ROWS
from ..support.rounding import TOLERANCE
from .corners import corner_finder
from .lengths import allowed_gap, check_extent, in_steps, own_length_of, usual_lengths
from .pips import pip_count
from .shape import BASE_RESOLUTION, Shape

# A probe may be this many times as long as the series, since its margins may lie beyond the ends.
LONGEST_PROBE = 1.35
# A climb moves an end outwards by at most this share of the longest window, as a watch must wait
# for that long.
LEEWAY = 1 / 16
# A bin of more samples than this is quicker to add up in blocks than sample by sample.
_WIDEST_UNSUMMED_BIN = 4 * BLOCK_ROWS
# At the usual resolution, no window of up to this many steps has such bins.
LONGEST_UNSUMMED = _WIDEST_UNSUMMED_BIN * BASE_RESOLUTION


class FittedPattern(NamedTuple):
    """One sketch or example, along a search's axis."""

    shape: Shape
    own_length: float | None  # In steps. A sketch without intervals has none.

    def head(self, share: float) -> "FittedPattern":
        """The pattern's first part."""
        own_length = None if self.own_length is None else self.own_length * share
        return FittedPattern(self.shape.head(share), own_length)


@dataclass(frozen=True)
class Plan:
    """All that a matcher needs to know. It holds no data, and serves any like axis."""

    query: Query
    like: tuple[FittedPattern, ...]
    unlike: tuple[FittedPattern, ...]
    limits: Limits
    step: float  # The series' usual step, in seconds or the units of numeric times.
    extent: float  # The series' length, in steps.
    by_time: bool = False  # Whether lengths are measured along the times, rather than in rows.

    @classmethod
    def of(cls, query: Query, head: Series, axis: Axis) -> "Plan":
        """The plan for a query on an axis. `head` shows what kind of times the series has."""
        check_extent(axis)

        def fitted(pattern: Sketch | Series) -> FittedPattern:
            shape = Shape.of(pattern, axis.is_clock)
            own_length = own_length_of(pattern, shape, head, axis)
            if pattern is query.lone_sketch:
                shape = shape.with_wide_end_legs()
            return FittedPattern(shape, own_length)

        like = tuple(map(fitted, query.like))
        unlike = tuple(map(fitted, query.unlike))
        limits = _limits(query, like, head, axis)
        if query.is_forming:
            like = tuple(pattern.head(query.share) for pattern in like)
            unlike = tuple(pattern.head(query.share) for pattern in unlike)
            limits = _limits_of_part(limits, query, like)
        return cls(query, like, unlike, limits, axis.step, axis.extent, axis.is_clock)

    @property
    def shape(self) -> Shape:
        """The first pattern's shape, as far as it is sought."""
        return self.like[0].shape

    @property
    def whole_shape(self) -> Shape:
        """The first pattern's shape as it was given, also where only a part of it is sought."""
        return Shape.of(self.query.pattern, self.by_time)

    @property
    def method(self) -> DTW | PIP:
        return self.query.method

    @cached_property
    def outline(self) -> Outline:
        """What a match needs of the patterns to find its corners and to be drawn."""
        whole = outline_of(self.query.like, self.method, self.by_time)
        whole = replace(whole, log=self.query.log, is_at_the_end=self.query.ending is not None)
        if not self.query.is_forming:
            return whole
        lines = tuple(_line_of(pattern.shape) for pattern in self.like)
        return replace(whole, lines=lines, wholes=whole.lines)

    @property
    def own_lengths(self) -> Array:
        """The lengths of the patterns that have one, in steps."""
        return np.array([pattern.own_length for pattern in self.like if pattern.own_length], float)

    @property
    def longest(self) -> float:
        """The longest window that the series can hold, in steps."""
        return min(self.limits.longest, self.extent)

    @property
    def longest_tried(self) -> float:
        """The longest probe that is worth trying on the series, in steps."""
        return min(self.limits.longest, LONGEST_PROBE * self.extent)

    @property
    def is_too_short(self) -> bool:
        """Whether the series is shorter than the shortest window."""
        return self.limits.shortest > self.extent + TOLERANCE

    @property
    def fits_a_pack(self) -> bool:
        """Whether no window is long enough to be summed in blocks, which packs do not have."""
        return self.longest <= LONGEST_UNSUMMED

    def uses_blocks(self, lengths: Array, bins: int) -> bool:
        """Whether a length group's bins are wide enough to be summed in blocks."""
        return not self.fits_a_pack and bool(lengths[-1] / bins > _WIDEST_UNSUMMED_BIN)


def outline_of(patterns: Iterable[Sketch | Series], method: DTW | PIP, by_time: bool) -> Outline:
    lines = tuple(_line_of(Shape.of(pattern, by_time)) for pattern in patterns)
    return Outline(lines, method.normalize, by_time, method.warp, corner_finder)


def _line_of(shape: Shape) -> PatternLine:
    return PatternLine(shape.positions / shape.length, shape.values.T, shape.is_sketch)


def _limits(query: Query, like: Sequence[FittedPattern], head: Series, axis: Axis) -> Limits:
    method = query.method
    min_samples = _min_samples(method, like)
    if query.lengths:
        low, high = query.lengths
        unit = head.time_unit
        shortest, longest = in_steps(low.in_units_of(unit), high.in_units_of(unit), axis=axis)
    else:
        own_lengths = [pattern.own_length for pattern in like if pattern.own_length is not None]
        shortest, longest = usual_lengths(own_lengths, axis, min_samples, method.is_exact)
    is_pair_of_rows = method.is_averaged_dtw and not axis.is_clock and longest == 1
    if method.is_exact or is_pair_of_rows:
        # Windows this short were asked for, even if they are too short to show the shape.
        min_samples = min(min_samples, max(round(shortest), 1) + 1)

    examples = [(shape, length) for shape, length in like if length and not shape.is_sketch]
    usual_gap = (GAP_SHARE, GAP_FLOOR) if method.is_exact else BRIDGED_GAP
    gap_share, gap_floor = allowed_gap(query.max_gap, head, axis, examples, usual_gap)
    leeway = math.inf if query.can_learn or query.is_pinned else LEEWAY * longest + 1
    return Limits(
        shortest=float(shortest),
        longest=float(longest),
        may_fall_short=axis.is_clock,
        gap_share=gap_share,
        gap_floor=gap_floor,
        min_samples=min_samples,
        ample_samples=_ample_samples(like),
        leeway=float(leeway),
        is_pinned=query.is_pinned,
    )


def _limits_of_part(whole: Limits, query: Query, like: Sequence[FittedPattern]) -> Limits:
    """The limits for the first part of each pattern."""
    shortest = query.share * whole.shortest
    longest = query.share * whole.longest
    if query.method.is_exact:
        shortest, longest = np.maximum(np.rint([shortest, longest]), 1).tolist()
    else:
        # The lengths reach up to those of the next part, so that none lies between the two.
        longest = max(longest + FORMING_STEP * whole.longest, shortest + 1)
    return whole._replace(
        shortest=shortest,
        longest=min(longest, whole.longest),
        min_samples=_min_samples(query.method, like),
        ample_samples=_ample_samples(like),
    )


def _min_samples(method: DTW | PIP, like: Sequence[FittedPattern]) -> int:
    """The fewest samples in which any of the patterns can show."""
    if isinstance(method, PIP):
        return pip_count(like[0].shape)
    return min(pattern.shape.min_samples for pattern in like)


def _ample_samples(like: Sequence[FittedPattern]) -> int:
    return max(pattern.shape.ample_samples for pattern in like)

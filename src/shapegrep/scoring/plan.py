"""Fits a query to an axis: each pattern's shape and length on it, and which windows count."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.records import Limits
from ..kernels.windows import GAP_FLOOR, GAP_SHARE
from ..model.methods import DTW, PIP, is_exact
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

# Over the series' own length: a probe's margins may lie beyond the ends.
LONGEST_PROBE = 1.35
# But outwards by at most this share of the longest window, as a watch must wait.
LEEWAY = 1 / 16

LONGEST_UNSUMMED = 4 * BLOCK_ROWS * BASE_RESOLUTION


class FittedPattern(NamedTuple):
    """One pattern, along a search's axis."""

    shape: Shape
    own_length: float | None  # In steps. A sketch without intervals has none.

    def head(self, share: float) -> "FittedPattern":
        return FittedPattern(self.shape.head(share), self.own_length and self.own_length * share)


@dataclass(frozen=True)
class Plan:
    """All that a matcher needs to know. It holds no data, and serves any like axis."""

    query: Query
    like: tuple[FittedPattern, ...]
    unlike: tuple[FittedPattern, ...]
    limits: Limits
    step: float  # The usual one, in seconds or the units of numeric times.
    extent: float  # Of the series, in steps.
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

        like, unlike = (tuple(map(fitted, side)) for side in (query.like, query.unlike))
        limits = _limits(query, like, head, axis)
        if query.share < 1:
            like, unlike = (tuple(one.head(query.share) for one in side) for side in (like, unlike))
            limits = _limits_of_part(limits, query, like)
        return cls(query, like, unlike, limits, axis.step, axis.extent, axis.is_clock)

    @property
    def shape(self) -> Shape:
        return self.like[0].shape

    @property
    def method(self) -> DTW | PIP:
        return self.query.method

    @property
    def whole_shape(self) -> Shape:
        """The first pattern's as it was given, also where only a part of it is sought."""
        return Shape.of(self.query.pattern, self.by_time)

    @cached_property
    def outline(self) -> Outline:
        whole = outline_of(self.query.like, self.method, self.by_time)
        whole = replace(whole, log=self.query.log, is_at_the_end=self.query.ending is not None)
        if self.query.share == 1:
            return whole
        lines = tuple(_line_of(one.shape) for one in self.like)
        return replace(whole, lines=lines, wholes=whole.lines)

    @property
    def own_lengths(self) -> Array:
        """Those of its patterns that have one, in steps."""
        return np.array([one.own_length for one in self.like if one.own_length], float)

    @property
    def longest(self) -> float:
        """The longest window that the series can hold, in steps."""
        return min(self.limits.longest, self.extent)

    @property
    def longest_tried(self) -> float:
        """The same for a probe, whose margins may lie beyond the ends."""
        return min(self.limits.longest, LONGEST_PROBE * self.extent)

    @property
    def fits_a_pack(self) -> bool:
        """Whether no window is long enough to be summed in blocks, which packs do not have."""
        return self.longest <= LONGEST_UNSUMMED

    def uses_blocks(self, lengths: Array, bins: int) -> bool:
        """Whether a length group's bins are wide enough to be summed in blocks."""
        return not self.fits_a_pack and bool(lengths[-1] / bins > 4 * BLOCK_ROWS)

    @property
    def measures_clarity(self) -> bool:
        return self.query.measures_clarity

    @property
    def is_too_short(self) -> bool:
        """Whether the series is shorter than the shortest window."""
        return self.limits.shortest > self.extent + TOLERANCE


def _limits(query: Query, like: tuple[FittedPattern, ...], head: Series, axis: Axis) -> Limits:
    method, shapes = query.method, [one.shape for one in like]
    exact = is_exact(method)
    fewest = pip_count(shapes[0]) if isinstance(method, PIP) else min(s.min_samples for s in shapes)
    own_lengths = [own for _, own in like if own is not None]
    if query.lengths:
        shortest, longest = in_steps(
            *(one.in_units_of(head.time_unit) for one in query.lengths), axis=axis
        )
    else:
        shortest, longest = usual_lengths(own_lengths, axis, fewest, exact)
    if exact or (isinstance(method, DTW) and not axis.is_clock and longest == 1):
        fewest = min(fewest, max(round(shortest), 1) + 1)  # Windows this short were asked for.
    examples = [(shape, own) for shape, own in like if own and not shape.is_sketch]
    gap = allowed_gap(
        query.max_gap, head, axis, examples, (GAP_SHARE, GAP_FLOOR) if exact else BRIDGED_GAP
    )
    ample = max(shape.ample_samples for shape in shapes)
    leeway = math.inf if query.can_learn or query.is_pinned else LEEWAY * longest + 1
    lengths = float(shortest), float(longest), axis.is_clock
    return Limits(*lengths, *gap, fewest, ample, float(leeway), query.is_pinned)


def _limits_of_part(whole: Limits, query: Query, like: tuple[FittedPattern, ...]) -> Limits:
    """The limits for the first part of each pattern. With the next parts', they leave no gap."""
    shortest, longest = query.share * whole.shortest, query.share * whole.longest
    shapes = [one.shape for one in like]
    if is_exact(query.method):
        shortest, longest = np.maximum(np.rint([shortest, longest]), 1).tolist()
    else:
        longest = max(longest + FORMING_STEP * whole.longest, shortest + 1)
    by_pips = isinstance(query.method, PIP)
    return whole._replace(
        shortest=shortest,
        longest=min(longest, whole.longest),
        min_samples=pip_count(shapes[0]) if by_pips else min(one.min_samples for one in shapes),
        ample_samples=max(shape.ample_samples for shape in shapes),
    )


def _line_of(shape: Shape) -> PatternLine:
    return PatternLine(shape.positions / shape.length, shape.values.T, shape.is_sketch)


def outline_of(patterns: Iterable[Sketch | Series], method: DTW | PIP, by_time: bool) -> Outline:
    lines = tuple(_line_of(Shape.of(pattern, by_time)) for pattern in patterns)
    warp = method.warp if isinstance(method, DTW) else 0
    return Outline(lines, method.normalize, by_time, warp, corner_finder)

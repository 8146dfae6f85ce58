"""Fits a query to an axis: each pattern's shape and length on it, and which windows count."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..constants import TOLERANCE
from ..kernels.records import Limits
from ..model.methods import DTW, PIP
from ..model.outline import Outline
from ..model.pattern import Sketch
from ..model.query import Query
from ..model.series import Series
from ..sources.axis import Axis
from .lengths import allowed_gap, check_extent, in_steps, own_length_of, usual_lengths
from .pips import pip_count
from .shape import Shape


class FittedPattern(NamedTuple):
    """One pattern, along a search's axis."""

    shape: Shape
    own_length: float | None  # In steps. A sketch without intervals has none.


@dataclass(frozen=True)
class Plan:
    """All that a matcher needs to know. It holds no data, and serves any like axis."""

    query: Query
    like: tuple[FittedPattern, ...]
    unlike: tuple[FittedPattern, ...]
    limits: Limits
    step: float  # The usual one, in seconds or the units of numeric times.
    extent: float  # Of the series, in steps.

    @classmethod
    def of(cls, query: Query, head: Series, axis: Axis) -> "Plan":
        """The plan for a query on an axis. `head` shows what kind of times the series has."""
        check_extent(axis)

        def fitted(pattern: Sketch | Series) -> FittedPattern:
            shape = Shape.of(pattern, axis.is_clock)
            return FittedPattern(shape, own_length_of(pattern, shape, head, axis))

        like, unlike = (tuple(map(fitted, side)) for side in (query.like, query.unlike))
        return cls(query, like, unlike, _limits(query, like, head, axis), axis.step, axis.extent)

    @property
    def shape(self) -> Shape:
        return self.like[0].shape

    @property
    def method(self) -> DTW | PIP:
        return self.query.method

    @property
    def is_too_short(self) -> bool:
        """Whether the series is shorter than the shortest window."""
        return self.limits.shortest > self.extent + TOLERANCE


def _limits(query: Query, like: tuple[FittedPattern, ...], head: Series, axis: Axis) -> Limits:
    method, shapes = query.method, [one.shape for one in like]
    exact = isinstance(method, DTW) and method.resolution is None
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
    gap, ample = (
        allowed_gap(query.max_gap, head, axis, examples),
        max(s.ample_samples for s in shapes),
    )
    return Limits(float(shortest), float(longest), axis.is_clock, *gap, fewest, ample)


def outline_of(patterns: Iterable[Sketch | Series], normalize: str, by_time: bool) -> Outline:
    shapes = [Shape.of(pattern, by_time) for pattern in patterns]
    lines = tuple((shape.positions / shape.length, shape.values.T) for shape in shapes)
    return Outline(lines, normalize, by_time)

"""Checks a search's arguments once, and settles them into a plan."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ..conditions import Tally, Tests, as_list, parse_prefilters, parse_rules
from ..durations import parse_durations
from ..errors import ShapegrepError, number_within, quoted, whole_number
from ..kernels.pips import PipTemplate
from ..kernels.records import Limits
from ..methods import DTW, PIP
from ..outline import Outline
from ..pattern import Examples, Sketch
from ..pool import Pool
from ..series import Series, Stored
from .axis import Axis
from .lengths import Lengths, allowed_gap, check_extent, goes_by_time, length_range, own_length_of
from .pips import pip_count, pip_template
from .results import outline_of
from .shape import Shape


class Model(NamedTuple):
    """One pattern, along a search's axis."""

    shape: Shape
    own_length: float | None  # In steps.
    pattern: Sketch | Series

    @classmethod
    def of(cls, pattern: Sketch | Series, series: Series, axis: Axis) -> "Model":
        shape = Shape.of(pattern, axis.is_clock)
        return cls(shape, own_length_of(pattern, shape, series, axis), pattern)


@dataclass(frozen=True)
class Request:
    """The arguments, as far as they can be checked without the data."""

    like: tuple[Sketch | Series, ...]
    unlike: tuple[Sketch | Series, ...]
    lengths: Lengths
    method: DTW | PIP
    top: int | None
    min_score: float
    max_gap: object
    pool: Pool
    prefilters: Tests
    rules: list[object]
    tally: Tally = field(default_factory=Tally)

    @classmethod
    def of(
        cls,
        examples: Examples,
        *,
        duration: object,
        method: object,
        top: object,
        min_score: object,
        max_gap: object,
        pool: Pool,
        prefilter: object = None,
        rules: object = None,
    ) -> "Request":
        if not isinstance(method, DTW | PIP):
            raise ShapegrepError(
                f"`method` must be shapegrep.DTW() or shapegrep.PIP(), not {quoted(method)}"
            )
        pattern, all_rules = examples.like[0], as_list(rules)
        if (examples.unlike or len(examples.like) > 1) and (
            isinstance(method, PIP) or method.resolution is None
        ):
            raise ShapegrepError(
                "several examples need the default `method`: PIPs and exact mode take one pattern"
            )
        if isinstance(pattern, Sketch):
            all_rules = [*pattern.rules, *all_rules]
            min_score = pattern.min_score if min_score is None else min_score
        return cls(
            examples.like,
            examples.unlike,
            None if duration is None else parse_durations(duration),
            method,
            None if top is None else whole_number("top", top, 1),
            -math.inf if min_score is None else number_within("min_score", min_score, -math.inf, 1),
            max_gap,
            pool,
            parse_prefilters(prefilter),
            all_rules,
        )

    @property
    def pattern(self) -> Sketch | Series:
        return self.like[0]

    def outline(self, by_time: bool) -> Outline:
        shapes = [Shape.of(pattern, by_time) for pattern in self.like]
        return outline_of(shapes, self.method.normalize, by_time)

    def goes_by_time(self, series: Series) -> tuple[bool, tuple[str, ...]]:
        return goes_by_time(series, self.like + self.unlike, self.lengths, self.max_gap)

    def axis_of(self, series: Series) -> Axis:
        by_time = self.goes_by_time(series)[0]
        return (
            Axis.of_times(series.times)
            if by_time and series.times is not None
            else Axis(len(series))
        )

    def check(self) -> None:
        """Raise what would be wrong whatever the data, before much of it is read."""
        for pattern in self.like + self.unlike:
            _refuse_flat(Shape.of(pattern, by_time=False), self.method)
        self._for_shape(Shape.of(self.pattern, by_time=False))

    def _for_shape(self, shape: Shape) -> tuple[Tests, PipTemplate | None]:
        rules = parse_rules(self.rules, pip_count(shape)) if self.rules else Tests()
        return rules, _template(shape, self.method, self.prefilters, rules)

    def plan(self, series: Series, axis: Axis | None = None) -> "Plan":
        """Given an `axis`, `series` need only show what kind of times there are."""
        axis, method = axis or self.axis_of(series), self.method
        check_extent(axis)
        like, unlike = (
            tuple(Model.of(pattern, series, axis) for pattern in side)
            for side in (self.like, self.unlike)
        )
        shape = like[0].shape
        rules, template = self._for_shape(shape)
        exact = isinstance(method, DTW) and method.resolution is None
        fewest = (
            pip_count(shape) if isinstance(method, PIP) else min(m.shape.min_samples for m in like)
        )
        own_lengths = [model.own_length for model in like if model.own_length is not None]
        unit = series.time_unit
        lengths = self.lengths and (
            self.lengths[0].in_units_of(unit),
            self.lengths[1].in_units_of(unit),
        )
        shortest, longest = length_range(lengths, own_lengths, axis, fewest, exact)
        if exact or (isinstance(method, DTW) and not axis.is_clock and longest == 1):
            fewest = min(fewest, max(round(shortest), 1) + 1)  # Windows this short were asked for.
        gap = allowed_gap(
            self.max_gap, series, axis, [(s, own) for s, own, _ in like if own and not s.is_sketch]
        )
        ample = max(model.shape.ample_samples for model in like)
        limits = Limits(float(shortest), float(longest), axis.is_clock, *gap, fewest, ample)
        return Plan(
            series,
            axis,
            like,
            unlike,
            self.lengths is None,
            limits,
            method,
            self.top and min(self.top, axis.size),
            self.min_score,
            self.pool,
            series.notes + self.goes_by_time(series)[1],
            self.prefilters,
            rules,
            template,
            self.tally,
        )


@dataclass(frozen=True)
class Plan:
    series: Series  # Only its first sample, if it is `stored`.
    axis: Axis
    like: tuple[Model, ...]
    unlike: tuple[Model, ...]
    is_near_own_length: bool  # No duration was given.
    limits: Limits
    method: DTW | PIP
    top: int | None
    min_score: float
    pool: Pool
    notes: tuple[str, ...]
    prefilters: Tests
    rules: Tests
    template: PipTemplate | None  # Only if something needs PIPs.
    tally: Tally
    stored: Stored | None = None

    @property
    def shape(self) -> Shape:
        return self.like[0].shape

    @property
    def outline(self) -> Outline:
        shapes = [model.shape for model in self.like]
        return outline_of(shapes, self.method.normalize, self.axis.is_clock)

    @property
    def has_second_look(self) -> bool:
        return len(self.like + self.unlike) > 1 or self.is_example(self.like[0])

    def is_example(self, model: Model) -> bool:
        """Whether more of it counts than its shape."""
        method = self.method
        wanted = isinstance(method, DTW) and method.normalize == "z" and not method.shape_only
        return wanted and not model.shape.is_sketch


def _refuse_flat(shape: Shape, method: DTW | PIP) -> None:
    if shape.is_flat and isinstance(method, PIP):
        raise ShapegrepError("the pattern is flat, so it has no ranks: make its points differ")
    if shape.is_flat and method.normalize != "none":
        raise ShapegrepError(
            'the pattern is constant, so it has no shape: use `normalize="none"` to find its level'
        )


def _template(
    shape: Shape, method: DTW | PIP, prefilters: Tests, rules: Tests
) -> PipTemplate | None:
    if len(shape.values) > 1 and (
        isinstance(method, PIP) or prefilters.expressions or rules.expressions
    ):
        raise ShapegrepError(
            "PIPs and expressions work on one channel, but the data has several: choose one"
        )
    if isinstance(method, PIP):
        return pip_template(shape, method.distance, method.rho)
    return pip_template(shape, "vertical", 1.0) if prefilters or rules else None

"""Checks a search's arguments once, and settles them into a plan."""

import math
from dataclasses import dataclass, field

from ..conditions import Tally, Tests, as_list, parse_prefilters, parse_rules
from ..durations import parse_durations
from ..errors import ShapegrepError, number_within, quoted, whole_number
from ..kernels.pips import PipTemplate
from ..kernels.records import Limits
from ..methods import DTW, PIP
from ..pattern import Sketch
from ..series import Series
from ..threads import thread_count
from .axis import Axis
from .lengths import allowed_gap, choose_axis, length_range, own_length_of
from .pips import pip_count, pip_template
from .shape import Shape


@dataclass(frozen=True)
class Plan:
    series: Series
    axis: Axis
    shape: Shape
    own_length: float | None  # The pattern's, in steps of the axis.
    limits: Limits
    method: DTW | PIP
    top: int | None
    min_score: float
    workers: int
    notes: tuple[str, ...]
    prefilters: Tests
    rules: Tests
    template: PipTemplate | None  # Only if something needs PIPs.
    tally: Tally = field(default_factory=Tally)


def make_plan(
    series: Series,
    pattern: Sketch | Series,
    *,
    duration: object,
    method: object,
    top: object,
    min_score: object,
    max_gap: object,
    workers: object,
    prefilter: object = None,
    rules: object = None,
) -> Plan:
    if not isinstance(method, DTW | PIP):
        raise ShapegrepError(
            f"`method` must be shapegrep.DTW() or shapegrep.PIP(), not {quoted(method)}"
        )
    lengths = None if duration is None else parse_durations(duration)
    axis, notes = choose_axis(series, pattern, lengths, max_gap)
    shape = Shape.of(pattern, axis.is_clock)
    _refuse_flat(shape, method)

    all_rules = as_list(rules)
    if isinstance(pattern, Sketch):
        all_rules = [*pattern.rules, *all_rules]
        min_score = pattern.min_score if min_score is None else min_score
    prefilters = parse_prefilters(prefilter)
    parsed_rules = parse_rules(all_rules, pip_count(shape)) if all_rules else Tests()

    exact = isinstance(method, DTW) and method.resolution is None
    fewest = pip_count(shape) if isinstance(method, PIP) else shape.min_samples
    own_length = own_length_of(pattern, shape, series, axis)
    shortest, longest = length_range(lengths, own_length, axis, fewest, exact)
    if exact or (isinstance(method, DTW) and not axis.is_clock and longest == 1):
        fewest = min(fewest, max(round(shortest), 1) + 1)  # Windows this short were asked for.
    gap = allowed_gap(max_gap, series, axis)
    limits = Limits(
        float(shortest), float(longest), axis.is_clock, *gap, fewest, shape.ample_samples
    )
    return Plan(
        series,
        axis,
        shape,
        own_length,
        limits,
        method,
        None if top is None else min(whole_number("top", top, 1), len(series)),
        -math.inf if min_score is None else number_within("min_score", min_score, -math.inf, 1),
        thread_count(workers),
        series.notes + notes,
        prefilters,
        parsed_rules,
        _template(shape, method, prefilters, parsed_rules),
    )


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

"""Checks a search's arguments once, and settles them into a plan."""

import math
import os
from dataclasses import dataclass, field

import numpy as np

from ..conditions import Tally, Tests, as_list, parse_prefilters, parse_rules
from ..durations import Length, parse_durations, parse_length
from ..errors import ShapegrepError, number_within, quoted, whole_number
from ..kernels.pips import PipTemplate
from ..kernels.records import Limits
from ..kernels.windows import GAP_FLOOR, GAP_SHARE, TOLERANCE
from ..methods import DTW, PIP
from ..pattern import Sketch
from ..series import Series
from .axis import Axis
from .pips import pip_count, pip_template
from .shape import Shape

NEAR_OWN_LENGTH = (3 / 4, 4 / 3)
MAX_WORKERS = 256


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
    exact, notes = isinstance(method, DTW) and method.resolution is None, list(series.notes)
    lengths = None if duration is None else parse_durations(duration)
    if lengths:
        by_time = _is_time("duration", lengths[0], series)
    else:
        by_time = _shares_clock(pattern, series)
        if by_time and max_gap is None and _is_gappy(pattern):
            by_time = False
            notes.append("the example has long gaps, so lengths are counted in rows")
    axis = (
        Axis.of_times(series.times) if by_time and series.times is not None else Axis(len(series))
    )
    shape = Shape.of(pattern, by_time)
    if shape.is_flat and isinstance(method, PIP):
        raise ShapegrepError("the pattern is flat, so it has no ranks: make its points differ")
    if shape.is_flat and method.normalize != "none":
        raise ShapegrepError(
            'the pattern is constant, so it has no shape: use `normalize="none"` to find its level'
        )

    prefilters = parse_prefilters(prefilter)
    own_rules = pattern.rules if isinstance(pattern, Sketch) else ()
    all_rules = (
        Tests()
        if not own_rules and rules is None
        else parse_rules([*own_rules, *as_list(rules)], pip_count(shape))
    )
    template = _template(shape, method, prefilters, all_rules)
    fewest = pip_count(shape) if isinstance(method, PIP) else shape.min_samples

    own_length = None
    if isinstance(pattern, Sketch):
        own_length = None if pattern.intervals is None else shape.length / axis.step
    else:
        timed = by_time and _shares_clock(pattern, series)
        own_length = shape.length / axis.step if timed else Shape.of(pattern, False).length

    if lengths:
        shortest, longest = _in_steps(lengths, axis)
    elif own_length is None:
        shortest, longest = fewest - 1, max(axis.extent, fewest - 1)
    elif exact or own_length > axis.extent + TOLERANCE:
        shortest = longest = own_length if by_time else max(round(own_length), 1)
    else:
        shortest, longest = (own_length * share for share in NEAR_OWN_LENGTH)
        if not by_time:
            shortest, longest = math.ceil(shortest), max(math.floor(longest), math.ceil(shortest))

    min_samples = fewest
    if exact or (isinstance(method, DTW) and not by_time and longest == 1):
        min_samples = min(min_samples, max(round(shortest), 1) + 1)
    gap_share, gap_floor = GAP_SHARE, GAP_FLOOR
    if max_gap is not None:
        gap_share, gap_floor = 0.0, _gap_in_steps(max_gap, series, axis)
    limits = Limits(
        float(shortest),
        float(longest),
        axis.is_clock,
        gap_share,
        gap_floor,
        min_samples,
        shape.ample_samples,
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
        min(_cores() if workers is None else whole_number("workers", workers, 1), MAX_WORKERS),
        tuple(notes),
        prefilters,
        all_rules,
        template,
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


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _shares_clock(pattern: Sketch | Series, series: Series) -> bool:
    """Whether the pattern's own times can be compared with the series'."""
    if series.times is None or isinstance(pattern, Sketch):
        return series.times is not None
    return pattern.times is not None and pattern.has_clock == series.has_clock


def _is_gappy(pattern: Sketch | Series) -> bool:
    """Whether the example itself would be skipped, as minute bars over two days would."""
    if isinstance(pattern, Sketch) or pattern.times is None or len(pattern) < 2:
        return False
    positions = Axis.of_times(pattern.times).positions(slice(None))
    return bool(np.diff(positions).max() > GAP_SHARE * positions[-1] + GAP_FLOOR + TOLERANCE)


def _is_time(name: str, length: Length, series: Series) -> bool:
    """Whether the length is measured along the series' times, and not in rows."""
    if length.kind == "bare" and series.has_clock:
        raise ShapegrepError(
            f"`{name}` {length.amount:g} needs a unit on dated data: "
            f"try {length.amount:g}d or {length.amount:g}rows"
        )
    if length.kind == "clock" and not series.has_clock:
        lacks = "no time column" if series.times is None else "plain numbers for times"
        raise ShapegrepError(
            f"`{name}` is in clock time, but the data has {lacks}: "
            "give dates with `time`, or a length like 60 or 60rows"
        )
    return length.kind != "rows" and series.times is not None


def _in_steps(lengths: tuple[Length, Length], axis: Axis) -> tuple[float, float]:
    low, high = lengths
    if axis.is_clock:
        return (low.amount - low.slack) / axis.step, (high.amount + high.slack) / axis.step
    fewest, most = math.ceil(low.amount), math.floor(high.amount)
    if fewest < 2 or fewest > most:
        raise ShapegrepError(
            f"`duration` counts rows here, so it must be a whole number, 2 or more, "
            f"not {low.amount:g}"
        )
    return fewest - 1, most - 1


def _gap_in_steps(max_gap: object, series: Series, axis: Axis) -> float:
    gap = parse_length("max_gap", max_gap)
    if math.isinf(gap.amount):
        return math.inf
    if _is_time("max_gap", gap, series) != axis.is_clock:
        unit = "time" if axis.is_clock else "rows"
        raise ShapegrepError(f"lengths are measured in {unit} here: give `max_gap` in {unit} too")
    steps = (gap.amount + gap.slack) / axis.step
    if steps < 1 - TOLERANCE:
        raise ShapegrepError(
            f"`max_gap` {quoted(max_gap)} is less than the usual step between samples: raise it"
        )
    return steps

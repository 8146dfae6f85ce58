"""TSPatternQuery's functions: the sliding scan, PIPs and Spearman's rho."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..io.inputs import as_series, read_series
from ..io.options import Columns, FileOptions, Reading
from ..model.arrays import as_numbers
from ..model.conditions import (
    Prefilters,
    Rules,
    check_quantities,
    one_at_a_time,
    parse_prefilters,
    parse_rules,
)
from ..model.durations import Duration, Length, parse_length, unit_seconds
from ..model.methods import DISTANCES, PIP, Distance
from ..model.pattern import Sketch, sketch
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, one_of, quoted, whole_number
from ..support.pool import thread_count
from ..support.progress import reporting
from ..support.rounding import RHO_ROUNDING
from .matches import Matches
from .needs import Needs
from .origin import Origin
from .patterns import as_pattern

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The default window of `query`, as TSPatternQuery has it.
WINDOW_OVER_TEMPLATE = 1.2


def query(
    data: Any,
    shape: Any,
    *,
    time: Any = None,
    value: Columns = None,
    window: Duration | None = None,
    rho: float = 0.7,
    distance: Distance = "perpendicular",
    time_unit: Duration = "s",
    prefilter: Prefilters = None,
    rules: Rules = None,
    progress: bool | Callable[[float], None] | None = None,
    **reading: Unpack[FileOptions],
) -> Matches:
    """Slide a window over `data`, and return in time order those whose PIPs rank like `shape`.

    Args:
        data, time, value, progress, reading: As for `search`. The data has one channel.
        shape: The template: a `sketch`, a catalogue name, or a short series.
        window: Its length. A bare number is in `time_unit` on dated data. By default, 1.2 times the
            template's duration.
        rho: Spearman's rho between the PIPs and the template must be above this.
        distance: How the PIPs are chosen.
        time_unit: What counts as 1 along dated times: in that distance, in bare lengths and in
            expressions. R's TSPatternQuery uses "d" for a series with dates only.
        prefilter: Tested before PIPs are sought: an expression, a function of the window, or a
            list of them.
        rules: Tested once rho has passed. A function takes the window and its PIPs.
    """
    from ..engine.filters import Filters  # Loads Numba.
    from ..engine.sliding import Sliding, SlidingQuery
    from ..scoring.pips import pip_template
    from ..scoring.plan import outline_of
    from ..scoring.shape import Shape

    method = PIP(rho, distance)
    needs = Needs.of(shape, prefilter, rules)
    options = needs.reading(Reading.of(time, value, reading))
    series = one_channel(read_series(data, time, options))
    check_quantities(needs.quantities, series)
    pattern = _as_sketch(as_pattern(shape, series, **reading))
    _refuse_flat(pattern.values)
    unit = _unit_of(time_unit, series)
    length, by_time = _window_length(window, pattern, series, unit)
    prefilters, own_rules = one_at_a_time(prefilter, rules)
    tests = (
        parse_prefilters(prefilters),
        parse_rules([*pattern.rules, *own_rules], len(pattern.values)),
    )
    template = pip_template(Shape.of(pattern, by_time=True), method)
    outline = outline_of([pattern], method, by_time)
    sliding = Sliding(
        SlidingQuery(length, by_time, unit, template, Filters(*tests, template), outline), series
    )
    with reporting(progress) as report:
        found = tuple(sliding.matches(report))
    skipped = sliding.tally.conclude(stacklevel=2)
    if sliding.too_short:
        skipped["too few samples"] = sliding.too_short
    notes = series.notes
    if sliding.too_short >= np.isfinite(series.values).sum():
        notes += (f"no window holds the template's {len(pattern.values)} samples: raise `window`",)
    elif not found:
        notes += ("no window passed every test: try another `window`, or a lower `rho`",)
    # The scan takes the first window that passes, and so never looks past it.
    origin = Origin(sliding.query, {None: series}, threads=thread_count(None), wait=0.0)
    return Matches(found, series, skipped, notes, origin=origin)


def pips(
    data: Any,
    k: int,
    *,
    time: Any = None,
    value: Columns = None,
    distance: Distance = "perpendicular",
    time_unit: Duration = "s",
    **reading: Unpack[FileOptions],
) -> Array:
    """The rows of the `k` perceptually important points of `data`, ascending. See `query`."""
    series = one_channel(as_series(data, time, value, **reading))
    samples = pip_samples(series, k, distance, time_unit)
    return samples if series.rows is None else np.sort(series.rows[samples])


def plot_pips(
    data: Any,
    k: int,
    path: str | os.PathLike[str] | None = None,
    *,
    time: Any = None,
    value: Columns = None,
    distance: Distance = "perpendicular",
    time_unit: Duration = "s",
    **reading: Unpack[FileOptions],
) -> "Figure":
    """The PIPs over the raw series. Saved, if there is a `path`."""
    from ..plot.tspatternquery import draw_pips

    series = one_channel(as_series(data, time, value, **reading))
    return draw_pips(series, pip_samples(series, k, distance, time_unit), path)


def pip_samples(series: Series, k: int, distance: str, time_unit: Duration) -> Array:
    from ..scoring.pips import MAX_PIPS, line_of_ticks, pips_of

    one_of("distance", distance, DISTANCES)
    present = np.flatnonzero(np.isfinite(series.values))
    if whole_number("k", k, 2) > min(len(present), MAX_PIPS):
        raise ShapegrepError(
            f"`k` is {k}, but the data has {len(present):,} samples: "
            f"ask for {min(len(present), MAX_PIPS):,} or fewer"
        )
    ticks, tick = series.ticks
    unit = tick / _unit_of(time_unit, series)
    return np.asarray(
        present[pips_of(line_of_ticks(ticks[present], series.values[present], unit), k, distance)]
    )


def spearman(values: Any, template: Any) -> float:
    """The correlation of the average ranks of two equally long lists. NaN if `values` is flat."""
    from ..scoring.pips import centred_ranks

    ours, theirs = _complete("`values`", values), _complete("the template", template)
    _refuse_flat(theirs)
    if len(ours) != len(theirs):
        raise ShapegrepError(
            f"`values` has {len(ours)} points and the template {len(theirs)}: "
            f"take pips(values, {len(theirs)}) first"
        )
    if not np.ptp(ours):
        return float("nan")
    return round(float(np.clip(centred_ranks(ours) @ centred_ranks(theirs), -1, 1)), 15)


def matches_template(values: Any, template: Any, rho: float = 0.7) -> bool:
    """Whether `spearman(values, template)` is strictly above `rho`."""
    return spearman(values, template) > PIP(rho).rho + RHO_ROUNDING


def one_channel(series: Series) -> Series:
    if series.values.ndim > 1:
        raise ShapegrepError("this works on one channel, but the data has several: choose one")
    return series


def _complete(role: str, given: Any) -> Array:
    values = as_numbers(role, given.values if isinstance(given, Sketch) else given).astype(float)
    if values.ndim > 1 or len(values) < 2:
        raise ShapegrepError(f"{role} must be one list of at least 2 numbers")
    missing = np.flatnonzero(~np.isfinite(values))
    if len(missing):
        raise ShapegrepError(f"point {missing[0]} of {role} is missing: give a finite number")
    return values


def _refuse_flat(template: Array) -> None:
    if not np.ptp(template):
        raise ShapegrepError("the template is flat, so it has no ranks: make its points differ")


def _as_sketch(pattern: Sketch | Series) -> Sketch:
    if isinstance(pattern, Sketch):
        return pattern
    drawn = sketch(pattern.values, None if pattern.times is None else np.diff(pattern.elapsed))
    return replace(drawn, is_in_seconds=pattern.has_clock)


def _unit_of(time_unit: Duration, series: Series) -> float:
    """The seconds in `time_unit`."""
    named = unit_seconds(time_unit) if isinstance(time_unit, str) and time_unit != "M" else None
    length = Length(named, "clock") if named else parse_length("time_unit", time_unit)
    if length.kind == "rows" or (length.amount != 1 and not series.has_clock):
        raise ShapegrepError(
            "`time_unit` is a unit like s or d, for data with dates or clock times"
        )
    return length.amount


def _window_length(
    window: Duration | None, pattern: Sketch, series: Series, unit: float
) -> tuple[float, bool]:
    """The length in `unit`, or the axis' own, and whether it is measured along the times."""
    if window is None:
        if pattern.intervals is None and (series.has_clock or pattern.spacing is not None):
            raise ShapegrepError("the template has no duration: give `window`, or its `intervals`")
        amount = WINDOW_OVER_TEMPLATE * float(pattern.offsets[-1])
        if pattern.is_in_seconds:
            amount /= series.time_unit or unit
        return amount, series.times is not None
    length = parse_length("window", window)
    if length.kind == "rows":
        return length.amount - 1, False
    if length.kind == "clock" and series.times is None:
        raise ShapegrepError(
            f"`window` {quoted(window)} is in clock time, but the data has no times: "
            "give them with `time`, `rate` or `step`, or a length like 60rows"
        )
    length = length.in_units_of(series.time_unit or unit)
    return length.amount + length.slack, series.times is not None

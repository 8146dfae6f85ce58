"""The functions of the R package TSPatternQuery: its sliding scan, PIPs and Spearman's rho.

The perceptually important points (PIPs) of a window are the few samples that best outline it. A
window matches a template if its PIPs rank in height as the template's points do.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from ..io.inputs import as_series, read_series
from ..io.options import Columns, FileOptions, Reading
from ..model.arrays import as_numbers
from ..model.conditions import (
    Prefilters,
    Rules,
    check_quantities,
    parse_prefilters,
    parse_rules,
    with_shared_lock,
)
from ..model.durations import Duration, Length, parse_length, unit_seconds
from ..model.methods import DISTANCES, PIP, Distance
from ..model.pattern import Sketch, sketch
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, one_of, quoted, whole_number
from ..support.options import takes_options
from ..support.pool import thread_count
from ..support.progress import reporting
from ..support.rounding import RHO_ROUNDING
from .matches import Matches
from .needs import Needs
from .options import check_names_for_one_series
from .origin import Origin
from .patterns import as_pattern

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..engine.sliding import SlidingQuery

# The default window of `query` is this many times as long as the template, as in TSPatternQuery.
WINDOW_OVER_TEMPLATE = 1.2


@takes_options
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
    **options: Unpack[FileOptions],
) -> Matches:
    """Slide a window over a series, and find those whose PIPs rank like the template's points.

    After each match, the scan goes on from the first sample past it.

    Args:
        data: A series of one channel, in any form that `search` takes.
        shape: The template: a `sketch`, a catalogue name, or a short series.
        time: The time column's name, or the times themselves.
        value: The column to search.
        window: The window's length. A bare number is in `time_unit` on dated data. By default,
            1.2 times the template's duration.
        rho: Spearman's rho between the PIPs and the template must be above this.
        distance: The distance by which PIPs are chosen: "perpendicular", "vertical" or "euclidean".
        time_unit: What counts as 1 along dated times: in that distance, in bare lengths and in
            expressions. R's TSPatternQuery uses "d" for a series with dates only.
        prefilter: What a window must pass before its PIPs are sought: an expression, a function
            of the window, or a list of them.
        rules: What a window must pass once rho has passed, in the same forms. A function takes
            the window and its PIPs.
        progress: Whether a long scan shows a bar (by default, on a terminal), or a function to
            call with the share that is done.
        **options: Those of `FileOptions`.

    Returns:
        The matches in order of time, each with its `rho` and its `pip_rows`.

    Example:
        >>> import shapegrep as sg
        >>> values = [0, 1, 4, 1, 0, 0, 2, 5, 2, 0]
        >>> matches = sg.query(values, [0, 1, 0], window="5rows")
        >>> [match.pip_rows for match in matches]
        [(0, 2, 4), (5, 7, 9)]
    """
    from ..engine.sliding import SlidingScan  # This import loads Numba.

    check_names_for_one_series(options, query)
    method = PIP(rho, distance)
    needs = Needs.of(shape, prefilter, rules)
    reading = needs.reading(Reading.of(time, value, options))
    series = one_channel(read_series(data, time, reading))
    check_quantities(needs.quantities, series)

    pattern = _as_sketch(as_pattern(shape, series, **options))
    _refuse_flat(pattern.values)
    length = _window_length(window, pattern, series, _seconds_in(time_unit, series))
    sliding_query = _sliding_query(pattern, method, length, prefilter, rules)

    scan = SlidingScan(sliding_query, series)
    with reporting(progress) as report:
        matches = tuple(scan.matches(report))

    skipped = scan.tally.conclude(stacklevel=2)
    if scan.too_short:
        skipped["too few samples"] = scan.too_short
    notes = series.notes
    if scan.too_short >= np.isfinite(series.values).sum():
        notes += (f"no window holds the template's {len(pattern.values)} samples: raise `window`",)
    elif not matches:
        notes += ("no window passed every test: try another `window`, or a lower `rho`",)
    # The scan takes the first window that passes, and so never looks past it.
    origin = Origin(sliding_query, {None: series}, threads=thread_count(None), wait=0.0)
    return Matches(matches, series, skipped, notes, origin=origin)


class _WindowLength(NamedTuple):
    """The length of the scan's window, from its first sample to its last.

    Attributes:
        amount: The length in rows, in `unit` on a clock, or else in the units of the data's times.
        by_time: Whether it is measured along the times and not in rows.
        unit: The seconds in the user's `time_unit`.
    """

    amount: float
    by_time: bool
    unit: float


def _window_length(
    window: Duration | None, pattern: Sketch, series: Series, unit: float
) -> _WindowLength:
    """The length that the user gave or, by default, the one that suits the template."""
    has_times = series.times is not None
    seconds_per_unit = series.time_unit or unit
    if window is None:
        if pattern.intervals is None and (series.has_clock or pattern.spacing is not None):
            raise ShapegrepError("the template has no duration: give `window`, or its `intervals`")
        amount = WINDOW_OVER_TEMPLATE * float(pattern.offsets[-1])
        if pattern.is_in_seconds:
            amount /= seconds_per_unit
        return _WindowLength(amount, has_times, unit)

    length = parse_length("window", window)
    if length.kind == "rows":
        return _WindowLength(length.amount - 1, by_time=False, unit=unit)
    if length.kind == "clock" and not has_times:
        raise ShapegrepError(
            f"`window` {quoted(window)} is in clock time, but the data has no times: "
            "give them with `time`, `rate` or `step`, or a length like 60rows"
        )
    length = length.in_units_of(seconds_per_unit)
    return _WindowLength(length.amount + length.slack, has_times, unit)


def _sliding_query(
    pattern: Sketch, method: PIP, length: _WindowLength, prefilter: Prefilters, rules: Rules
) -> "SlidingQuery":
    from ..engine.sliding import SlidingQuery  # These imports load Numba.
    from ..engine.user_tests import UserTests
    from ..scoring.pips import pip_template
    from ..scoring.plan import outline_of
    from ..scoring.shape import Shape

    user_prefilters, user_rules = with_shared_lock(prefilter, rules)
    tests = UserTests(
        prefilters=parse_prefilters(user_prefilters),
        rules=parse_rules([*pattern.rules, *user_rules], len(pattern.values)),
    )
    return SlidingQuery(
        length=length.amount,
        by_time=length.by_time,
        unit=length.unit,
        template=pip_template(Shape.of(pattern, by_time=True), method),
        tests=tests,
        outline=outline_of([pattern], method, length.by_time),
    )


def _as_sketch(pattern: Sketch | Series) -> Sketch:
    """The template as a sketch. Each sample of an example becomes a point."""
    if isinstance(pattern, Sketch):
        return pattern
    intervals = None if pattern.times is None else np.diff(pattern.elapsed)
    return replace(sketch(pattern.values, intervals), is_in_seconds=pattern.has_clock)


@takes_options
def pips(
    data: Any,
    k: int,
    *,
    time: Any = None,
    value: Columns = None,
    distance: Distance = "perpendicular",
    time_unit: Duration = "s",
    **options: Unpack[FileOptions],
) -> Array:
    """Find the `k` perceptually important points of a series.

    The first two are its ends. Each next one is the sample that lies farthest from the line
    through the PIPs on either side of it.

    Args:
        data: A series of one channel, in any form that `search` takes.
        k: How many points to find, which is at least 2.
        time: The time column's name, or the times themselves.
        value: The column of values.
        distance: How "farthest" is measured: "perpendicular", "vertical" or "euclidean".
        time_unit: What counts as 1 along dated times, in that distance.
        **options: Those of `FileOptions`.

    Returns:
        The rows of the points, in ascending order.

    Example:
        >>> import shapegrep as sg
        >>> sg.pips([0, 1, 5, 2, 1, -3, 0], 4).tolist()
        [0, 2, 5, 6]
    """
    check_names_for_one_series(options, pips)
    series = one_channel(as_series(data, time, value, **options))
    samples = pip_samples(series, k, distance, time_unit)
    return samples if series.rows is None else np.sort(series.rows[samples])


@takes_options
def plot_pips(
    data: Any,
    k: int,
    path: str | os.PathLike[str] | None = None,
    *,
    time: Any = None,
    value: Columns = None,
    distance: Distance = "perpendicular",
    time_unit: Duration = "s",
    **options: Unpack[FileOptions],
) -> "Figure":
    """Draw the `k` perceptually important points of a series over the series itself.

    Args:
        data: A series of one channel, in any form that `search` takes.
        k: How many points to draw, which is at least 2.
        path: A .png, .svg or .pdf file to save the picture in. By default it is not saved.
        time: The time column's name, or the times themselves.
        value: The column of values.
        distance: The distance by which the points are chosen, as for `pips`.
        time_unit: What counts as 1 along dated times, in that distance.
        **options: Those of `FileOptions`.

    Returns:
        The Matplotlib figure.

    Example:
        >>> import shapegrep as sg
        >>> figure = sg.plot_pips([0, 1, 5, 2, 1, -3, 0], 4, "pips.png")
    """
    from ..plot.pips_and_variance import pips_figure

    check_names_for_one_series(options, plot_pips)
    series = one_channel(as_series(data, time, value, **options))
    return pips_figure(series, pip_samples(series, k, distance, time_unit), path)


def pip_samples(series: Series, k: int, distance: str, time_unit: Duration) -> Array:
    """The positions in a series of its `k` PIPs, which are never missing samples."""
    from ..scoring.pips import MAX_PIPS, line_of_ticks, pips_of  # This import loads Numba.

    one_of("distance", distance, DISTANCES)
    present = np.flatnonzero(np.isfinite(series.values))
    most = min(len(present), MAX_PIPS)
    if whole_number("k", k, 2) > most:
        raise ShapegrepError(
            f"`k` is {k}, but the data has {len(present):,} samples: ask for {most:,} or fewer"
        )
    ticks, tick = series.ticks
    tick_in_time_units = tick / _seconds_in(time_unit, series)
    line = line_of_ticks(ticks[present], series.values[present], tick_in_time_units)
    return np.asarray(present[pips_of(line, k, distance)])


def spearman(values: Any, template: Any) -> float:
    """Compute Spearman's rho: the correlation of the ranks of two equally long lists.

    Equal values share their average rank.

    Args:
        values: A list of finite numbers, such as the values at a window's PIPs.
        template: A list of as many numbers, or a `sketch`. They must not all be equal.

    Returns:
        The correlation, from -1 to 1, or NaN if all the `values` are equal.

    Example:
        >>> import shapegrep as sg
        >>> sg.spearman([10, 30, 20, 40], [1, 2, 3, 4])
        0.8
    """
    from ..scoring.pips import centred_ranks  # This import loads Numba.

    points = _finite_points("`values`", values)
    template_points = _finite_points("the template", template)
    _refuse_flat(template_points)
    if len(points) != len(template_points):
        raise ShapegrepError(
            f"`values` has {len(points)} points and the template {len(template_points)}: "
            f"take pips(values, {len(template_points)}) first"
        )
    if np.ptp(points) == 0:
        return float("nan")
    correlation = centred_ranks(points) @ centred_ranks(template_points)
    return round(float(np.clip(correlation, -1, 1)), 15)


def matches_template(values: Any, template: Any, rho: float = 0.7) -> bool:
    """Test whether some values rank like a template's points.

    Args:
        values: A list of finite numbers, such as the values at a window's PIPs.
        template: A list of as many numbers, or a `sketch`. They must not all be equal.
        rho: The threshold, from 0 to 1.

    Returns:
        Whether `spearman(values, template)` is strictly above `rho`.

    Example:
        >>> import shapegrep as sg
        >>> sg.matches_template([10, 30, 20, 40], [1, 2, 3, 4])
        True
        >>> sg.matches_template([10, 30, 20, 40], [1, 2, 3, 4], rho=0.8)
        False
    """
    correlation = spearman(values, template)
    threshold = PIP(rho).rho  # `PIP` refuses a rho that is out of range.
    return correlation > threshold + RHO_ROUNDING


def one_channel(series: Series) -> Series:
    """Return the series, or raise if it has several channels."""
    if series.values.ndim > 1:
        raise ShapegrepError("this works on one channel, but the data has several: choose one")
    return series


def _finite_points(name: str, given: Any) -> Array:
    """A list of at least two finite numbers as an array. Errors call it by that `name`."""
    numbers = given.values if isinstance(given, Sketch) else given
    points = as_numbers(name, numbers).astype(float)
    if points.ndim > 1 or len(points) < 2:
        raise ShapegrepError(f"{name} must be one list of at least 2 numbers")
    missing = np.flatnonzero(~np.isfinite(points))
    if len(missing):
        raise ShapegrepError(f"point {missing[0]} of {name} is missing: give a finite number")
    return points


def _refuse_flat(template: Array) -> None:
    if np.ptp(template) == 0:
        raise ShapegrepError("the template is flat, so it has no ranks: make its points differ")


def _seconds_in(time_unit: Duration, series: Series) -> float:
    """The seconds in a `time_unit` such as "d" or "5min". Data with no clock allows only 1."""
    # A bare "M" could mean minutes or months, so `parse_length` is left to refuse it.
    seconds = unit_seconds(time_unit) if isinstance(time_unit, str) and time_unit != "M" else None
    length = Length(seconds, "clock") if seconds else parse_length("time_unit", time_unit)
    if length.kind == "rows" or (length.amount != 1 and not series.has_clock):
        raise ShapegrepError(
            "`time_unit` is a unit like s or d, for data with dates or clock times"
        )
    return length.amount

"""Puts samples in time order, with one sample for each moment."""

from dataclasses import replace

import numpy as np

from ...model.series import Array, Series, rises
from ...support.errors import ShapegrepError, count
from .restarts import first_restart
from .stamps import Stamps, is_newest_first, is_shuffled, steps_of, unwrapped


def in_time_order(series: Series, merge: bool = False) -> Series:
    """Return the series with rising times, in read-only views that keep the caller's arrays safe.

    With `merge`, the rows are sorted and averaged by their times, even if the clock seems to start
    again or to be coarse.
    """
    if series.times is not None:
        check_times(series.times, len(series))
        if not rises(series.times):
            series = _reordered(series, series.times, merge)
    times = None if series.times is None else _read_only(series.times)
    return replace(series, values=_read_only(series.values), times=times)


def in_arrival_order(series: Series, merge: bool) -> Series:
    """Order the samples as a stream would bring them: oldest first, but late ones stay late."""
    assert series.times is not None
    if merge:
        return in_time_order(series, merge)
    timed_rows = np.flatnonzero(np.isfinite(series.times))
    times = series.times[timed_rows]
    steps = steps_of(unwrapped(times))
    has_no_direction = is_shuffled(steps) and is_shuffled(-steps)
    if has_no_direction:
        return series.take(timed_rows[np.argsort(times, kind="stable")])
    if is_newest_first(steps):
        return series.take(timed_rows[::-1])
    return series


def check_times(times: Array, samples: int) -> None:
    """Raise unless there is one time for each sample."""
    if len(times) != samples:
        raise ShapegrepError(
            f"`time` has {len(times):,} entries for {samples:,} samples: give one for each"
        )


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def _reordered(series: Series, times: Array, merge: bool) -> Series:
    """Drop the rows without a time, repair the stamps of the rest, and sort them."""
    timed_rows = np.flatnonzero(np.isfinite(times))
    if not len(timed_rows):
        raise ShapegrepError("no row has a time: choose another column with `time`")

    # Unwrapping comes first, since two rows across a wrap look like a file with its newest first.
    readings = times[timed_rows]
    stamps = unwrapped(readings)
    if is_newest_first(steps_of(stamps)):
        timed_rows = timed_rows[::-1]
        readings = times[timed_rows]
        stamps = unwrapped(readings)
    oldest_first = series.take(timed_rows)

    if merge:
        moments = stamps
    else:
        _check_no_restart(oldest_first, stamps)
        moments = Stamps.of(stamps, oldest_first.values).spread(stamps)
    ordered = sorted_and_averaged(replace(oldest_first, times=moments))

    notes = series.notes
    if stamps is not readings:
        notes += ("the clock wraps around, so each turn was counted on from the last",)
    notes += order_notes(
        untimed=len(times) - len(timed_rows),
        spread=count_spread_rows(stamps, moments),
        averaged=len(timed_rows) - len(ordered),
    )
    return replace(ordered, notes=notes)


def _check_no_restart(series: Series, stamps: Array) -> None:
    sample = first_restart(stamps, series.values)
    if sample is None:
        return
    if series.is_dated:
        remedy = "`timezone` if summer time ends there"
    else:
        remedy = "`step` to keep its order"
    raise ShapegrepError(
        f"the time starts again at row {series.row_at(sample)}, from {series.time_at(sample - 1)} "
        f"to {series.time_at(sample)}: give `by` if a column tells the runs apart, {remedy}, "
        "or `merge` to sort them into one"
    )


def sorted_and_averaged(series: Series) -> Series:
    """Sort samples that all have a time and a row, and average those that share a time."""
    assert series.times is not None
    assert series.rows is not None
    if rises(series.times):
        return series
    order = np.lexsort((series.rows, series.times))
    times = series.times[order]
    values = series.values[order]
    group_starts = np.flatnonzero(np.concatenate([[True], times[1:] != times[:-1]]))
    if len(group_starts) < len(times):
        values = _group_means(values, group_starts)
    return replace(series.take(order[group_starts]), values=values, notes=series.notes)


def _group_means(values: Array, group_starts: Array) -> Array:
    """Average the values that are present in each group. A group with none gives NaN."""
    is_present = np.isfinite(values)
    totals = np.add.reduceat(np.where(is_present, values, 0), group_starts, dtype=float)
    counts = np.add.reduceat(is_present, group_starts, dtype=int)
    with np.errstate(invalid="ignore"):
        return np.asarray(totals / counts)


def count_spread_rows(stamps: Array, moments: Array) -> int:
    """Count the rows that shared the previous row's stamp, and were spread to their own moment."""
    if moments is stamps:
        return 0
    shared_a_stamp = stamps[1:] == stamps[:-1]
    has_own_moment = moments[1:] != moments[:-1]
    return int(np.sum(shared_a_stamp & has_own_moment))


def order_notes(untimed: int, spread: int, averaged: int) -> tuple[str, ...]:
    """Write the notes on how many rows were left out, spread and averaged, where any were."""
    notes = []
    if untimed:
        notes.append(f"left out {count(untimed, 'row')} with no time")
    if spread:
        notes.append(f"spread {spread:,} rows that repeat a stamp evenly within it")
    if averaged:
        notes.append(f"averaged {averaged:,} rows that repeat an earlier time")
    return tuple(notes)

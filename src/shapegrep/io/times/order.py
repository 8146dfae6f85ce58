"""Puts samples in time order, one for each moment."""

from dataclasses import replace

import numpy as np

from ...model.series import Array, Series, rises
from ...support.errors import ShapegrepError, count
from .stamps import Stamps, is_newest_first, is_shuffled, restart_in, steps_of, unwrapped


def in_time_order(series: Series, merge: bool = False) -> Series:
    """The series with rising times, in read-only views, so that the caller's arrays are safe.

    With `merge`, the rows are sorted and averaged by their times, whatever those suggest.
    """
    times = series.times
    if times is not None:
        check_times(times, len(series))
        if not rises(times):
            series = _reordered(series, times, merge)
    times = None if series.times is None else _read_only(series.times)
    return replace(series, values=_read_only(series.values), times=times)


def in_arrival_order(series: Series, merge: bool) -> Series:
    """The samples oldest first. Those that merely came late stay where they were written."""
    assert series.times is not None
    if merge:
        return in_time_order(series, merge)
    timed = np.flatnonzero(np.isfinite(series.times))
    steps = steps_of(unwrapped(series.times[timed]))
    if is_shuffled(steps) and is_shuffled(-steps):
        return series.take(timed[np.argsort(series.times[timed], kind="stable")])
    return series.take(timed[::-1]) if is_newest_first(steps) else series


def check_times(times: Array, samples: int) -> None:
    if len(times) != samples:
        raise ShapegrepError(
            f"`time` has {len(times):,} entries for {samples:,} samples: give one for each"
        )


def order_notes(untimed: int, spread: int, averaged: int) -> tuple[str, ...]:
    notes = {
        f"left out {count(untimed, 'row')} with no time": untimed,
        f"spread {spread:,} rows that repeat a stamp evenly within it": spread,
        f"averaged {averaged:,} rows that repeat an earlier time": averaged,
    }
    return tuple(note for note, rows in notes.items() if rows)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def _reordered(series: Series, times: Array, merge: bool) -> Series:
    timed, notes = np.flatnonzero(np.isfinite(times)), series.notes
    if not len(timed):
        raise ShapegrepError("no row has a time: choose another column with `time`")
    stamps = unwrapped(readings := times[timed])
    # Unwrapped first, since two rows across a wrap look like a file with its newest row first.
    if is_newest_first(steps_of(stamps)):
        timed = timed[::-1]
        stamps = unwrapped(readings := times[timed])
    written = series.take(timed)
    if stamps is not readings:
        notes += ("the clock wraps around, so each turn was counted on from the last",)
    if not merge and (restart := restart_in(stamps, written.values)) is not None:
        raise _restart_error(written, restart)
    moments = stamps if merge else Stamps.of(stamps, written.values).spread(stamps)
    merged = sorted_and_averaged(replace(written, times=moments))
    counts = len(times) - len(timed), rows_parted(stamps, moments), len(timed) - len(merged)
    return replace(merged, notes=notes + order_notes(*counts))


def rows_parted(stamps: Array, moments: Array) -> int:
    """How many rows shared a stamp with the one before, and now have a moment of their own."""
    if moments is stamps:
        return 0
    return int(np.sum((stamps[1:] == stamps[:-1]) & (moments[1:] != moments[:-1])))


def sorted_and_averaged(series: Series) -> Series:
    """Sort samples that all have a time and a row, and average those that share one."""
    assert series.times is not None
    assert series.rows is not None
    if rises(series.times):
        return series
    order = np.lexsort((series.rows, series.times))
    times, values = series.times[order], series.values[order]
    firsts = np.flatnonzero(np.concatenate([[True], times[1:] != times[:-1]]))
    if len(firsts) < len(times):
        present = np.isfinite(values)
        totals = np.add.reduceat(np.where(present, values, 0), firsts, dtype=float)
        with np.errstate(invalid="ignore"):
            values = totals / np.add.reduceat(present, firsts, dtype=int)
    return replace(series.take(order[firsts]), values=values, notes=series.notes)


def _restart_error(series: Series, sample: int) -> ShapegrepError:
    ways = "`timezone` if summer time ends there" if series.is_dated else "`step` to keep its order"
    return ShapegrepError(
        f"the time starts again at row {series.row_at(sample)}, from {series.time_at(sample - 1)} "
        f"to {series.time_at(sample)}: give `by` if a column tells the runs apart, {ways}, "
        "or `merge` to sort them into one"
    )

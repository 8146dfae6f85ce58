"""Puts samples in time order, one for each moment."""

from dataclasses import replace

import numpy as np

from ..errors import ShapegrepError, count
from ..series import Array, Series, rises


def in_time_order(series: Series) -> Series:
    """The result's arrays are read-only views, so nothing can change the caller's."""
    times = series.times
    if times is not None:
        check_times(times, len(series))
        if not rises(times):
            series = _sorted_and_merged(series, times)
    times = None if series.times is None else _read_only(series.times)
    return replace(series, values=_read_only(series.values), times=times)


def check_times(times: Array, samples: int) -> None:
    if len(times) != samples:
        raise ShapegrepError(
            f"`time` has {len(times):,} entries for {samples:,} samples: give one for each"
        )


def order_notes(untimed: int, repeats: int) -> list[str]:
    notes = [f"left out {count(untimed, 'row')} with no time"] * bool(untimed)
    return notes + [f"averaged {repeats:,} rows that repeat an earlier time"] * bool(repeats)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def _sorted_and_merged(series: Series, times: Array) -> Series:
    timed = np.flatnonzero(np.isfinite(times))
    if not len(timed):
        raise ShapegrepError("no row has a time: choose another column with `time`")
    untimed = len(times) - len(timed)
    order = timed[np.argsort(times[timed], kind="stable")]
    times, values = times[order], series.values[order]
    firsts = np.flatnonzero(np.concatenate([[True], times[1:] != times[:-1]]))
    notes = [*series.notes, *order_notes(untimed, len(times) - len(firsts))]
    if len(firsts) < len(times):
        present = np.isfinite(values)
        totals = np.add.reduceat(np.where(present, values, 0), firsts, dtype=float)
        with np.errstate(invalid="ignore"):
            values = totals / np.add.reduceat(present, firsts, dtype=int)
        times, order = times[firsts], order[firsts]
    rows = order if series.rows is None else series.rows[order]
    return replace(series, values=values, times=times, rows=rows, notes=tuple(notes))

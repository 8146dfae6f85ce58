"""Puts samples in time order, one for each moment."""

from dataclasses import replace

import numpy as np

from ..errors import ShapegrepError, count
from ..series import Array, Series, rises


def in_time_order(series: Series) -> Series:
    """The result's arrays are read-only views, so nothing can change the caller's."""
    times = series.times
    if times is not None:
        if len(times) != len(series):
            raise ShapegrepError(
                f"`time` has {len(times):,} entries for {len(series):,} samples: give one for each"
            )
        if not rises(times):
            series = _sorted_and_merged(series, times)
    times = None if series.times is None else _read_only(series.times)
    return replace(series, values=_read_only(series.values), times=times)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def _sorted_and_merged(series: Series, times: Array) -> Series:
    notes = list(series.notes)
    timed = np.flatnonzero(np.isfinite(times))
    if not len(timed):
        raise ShapegrepError("no row has a time: choose another column with `time`")
    if len(timed) < len(times):
        notes.append(f"left out {count(len(times) - len(timed), 'row')} with no time")
    order = timed[np.argsort(times[timed], kind="stable")]
    times, values = times[order], series.values[order]
    firsts = np.flatnonzero(np.concatenate([[True], times[1:] != times[:-1]]))
    if len(firsts) < len(times):
        notes.append(f"averaged {len(times) - len(firsts):,} rows that repeat an earlier time")
        present = np.isfinite(values)
        totals = np.add.reduceat(np.where(present, values, 0), firsts, dtype=float)
        with np.errstate(invalid="ignore"):
            values = totals / np.add.reduceat(present, firsts, dtype=int)
        times, order = times[firsts], order[firsts]
    rows = order if series.rows is None else series.rows[order]
    return replace(series, values=values, times=times, rows=rows, notes=tuple(notes))

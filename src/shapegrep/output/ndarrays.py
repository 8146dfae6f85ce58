"""Matches as NumPy arrays: their values at one length, and a label for each row of the input."""

import math
from collections.abc import Collection

import numpy as np

from ..model.match import MatchList
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, whole_number
from ..support.memory import check_fits


def stretched_values(matches: MatchList, length: int | None) -> Array:
    """Return the matches' values, each resampled to `length`, or by default to their median one."""
    if length is None:
        length = int(np.median([len(match.window) for match in matches])) if matches else 2
    series = matches[0].window if matches else matches.series
    channel_shape = series.values.shape[1:]  # This is empty for a single channel.
    shape = (len(matches), whole_number("length", length, 2), *channel_shape)

    # The shares take memory even if there are no matches.
    floats = max(math.prod(shape), length)
    check_fits("an array of the matches", 8 * floats, "lower `length`")

    shares = np.linspace(0, 1, length)
    values = np.empty(shape)
    for row, match in zip(values, matches, strict=True):
        row[:] = match.outline.resampled(match.window, shares).reshape(row.shape)
    return values


def row_labels(matches: MatchList, in_memory: Collection[Series], rows: int | None) -> Array:
    """Return a label for each row of the input: its match's pattern or oddity, "match", or "".

    `in_memory` holds all of the series that were searched, or none if they were not kept. `rows`
    is the number of rows in the input, if the user gave it.
    """
    known_series = in_memory or matches.best_series.values() or [matches.series]
    known_rows = [_rows_of(series) for series in known_series]

    # The groups of a long table have rows of their own, but columns and files number theirs alike.
    has_several_keys = len({match.key for match in matches}) > 1
    if has_several_keys and (not in_memory or _has_repeats(np.concatenate(known_rows))):
        raise ShapegrepError("these series share their rows: choose the matches of one key first")

    matched_rows = max((int(match.rows.max()) + 1 for match in matches), default=0)
    if rows is not None:
        size = whole_number("rows", rows, matched_rows)
    elif in_memory or len(matches.series):
        last_row = max(int(series_rows.max(initial=-1)) for series_rows in known_rows)
        size = max(last_row + 1, matched_rows)
    else:
        raise ShapegrepError("the data is not in memory: give its number of `rows`")
    return _labels(matches, size)


def _rows_of(series: Series) -> Array:
    return np.arange(len(series)) if series.rows is None else series.rows


def _has_repeats(rows: Array) -> bool:
    return bool(np.bincount(rows).max() > 1)


def _labels(matches: MatchList, size: int) -> Array:
    match_labels = [match.pattern or match.oddity or "match" for match in matches]
    distinct_labels = ["", *dict.fromkeys(match_labels)]
    codes = np.zeros(size, np.uint8)
    for match, label in zip(matches, match_labels, strict=True):
        codes[match.rows] = distinct_labels.index(label)
    return np.asarray(np.array(distinct_labels)[codes])

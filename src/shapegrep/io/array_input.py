"""Reads times and missing-value markers in lists and arrays. Nothing is copied needlessly."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import tzinfo
from typing import Any

import numpy as np

from ..model.series import Array
from ..support.errors import ShapegrepError


def without_markers(values: Array, markers: Iterable[float | str]) -> tuple[Array, int]:
    """The values with NaN for each of the user's markers, and how many were replaced."""
    numbers = []
    for marker in markers:
        with suppress(ValueError):  # A marker that is a word matches no number.
            numbers.append(float(marker))
    if not numbers:
        return values, 0
    # The markers are rounded as the values were, so that -99.9 is found among float32 too.
    dtype = values.dtype if values.dtype.kind == "f" else float
    with np.errstate(over="ignore"):
        is_marker = np.isin(values, np.array(numbers, dtype))
    return np.where(is_marker, np.nan, values), int(is_marker.sum())


def as_times(times: Any) -> tuple[Array, tzinfo | None]:
    """The times as an array of numbers, datetime64 or timedelta64, and their zone."""
    if isinstance(times, np.ma.MaskedArray):
        times = times.tolist()
    if not isinstance(times, np.ndarray) or times.dtype.kind not in "iufMm":
        from .times.parsing import times_from_objects

        return times_from_objects(times)
    if times.ndim != 1:
        raise ShapegrepError(f"`time` must have one dimension, not {times.ndim}")
    if times.dtype.kind in "Mm" and np.datetime_data(times.dtype)[0] in ("Y", "M"):
        # Years and months differ in length, so they are counted in days.
        times = times.astype(f"{times.dtype.kind}8[D]")
    return times.astype(times.dtype.newbyteorder("="), copy=False), None

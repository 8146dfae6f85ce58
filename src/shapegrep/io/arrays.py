"""Lists and arrays, as numbers and as times. Nothing is copied that need not be."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import tzinfo
from typing import Any

import numpy as np

from ..model.series import Array
from ..support.errors import ShapegrepError


def without_markers(values: Array, markers: Iterable[float | str]) -> tuple[Array, int]:
    """The values with NaN for each marker, and how many markers there were."""
    numbers = []
    for marker in markers:
        with suppress(ValueError):
            numbers.append(float(marker))
    if not numbers:
        return values, 0
    with np.errstate(over="ignore"):
        marked = np.isin(
            values, np.array(numbers, values.dtype if values.dtype.kind == "f" else float)
        )
    return np.where(marked, np.nan, values), int(marked.sum())


def as_times(times: Any) -> tuple[Array, tzinfo | None]:
    """Numbers, datetime64 or timedelta64, and their zone."""
    if isinstance(times, np.ma.MaskedArray):
        times = times.tolist()
    if not isinstance(times, np.ndarray) or times.dtype.kind not in "iufMm":
        from .times.parsing import times_from_objects

        return times_from_objects(times)
    if times.ndim != 1:
        raise ShapegrepError(f"`time` must have one dimension, not {times.ndim}")
    if times.dtype.kind in "Mm" and np.datetime_data(times.dtype)[0] in ("Y", "M"):
        times = times.astype(f"{times.dtype.kind}8[D]")  # Their ticks differ in length.
    return times.astype(times.dtype.newbyteorder("="), copy=False), None

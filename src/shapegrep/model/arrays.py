"""Lists and arrays as numbers. Nothing is copied that need not be."""

from typing import Any

import numpy as np

from ..support.errors import ShapegrepError, quoted
from .series import Array

MAX_CHANNELS = 256


def as_numbers(role: str, data: Any) -> Array:
    """(samples,) or (samples, channels), with NaN for None and for masked entries."""
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in "biuf":
        data = np.where(np.ma.getmaskarray(data), np.nan, data.data)
    try:
        values = np.asarray(data)
    except ValueError:
        raise ShapegrepError(f"the rows of {role} differ in length: make them equal") from None
    if values.ndim not in (1, 2):
        given = f"{values.ndim} dimensions" if values.ndim else quoted(data)
        raise ShapegrepError(
            f"{role} must be a list of numbers, or (samples, channels), not {given}"
        )
    if values.dtype.kind not in "biuf":
        values = _objects_as_numbers(role, np.asarray(data, dtype=object), values.dtype)
    if values.ndim == 2 and not 0 < values.shape[1] <= MAX_CHANNELS:
        raise ShapegrepError(
            f"{role} has {values.shape[1]} channels, and 1 to {MAX_CHANNELS} are allowed: "
            "put time along the first axis"
        )
    return values[:, 0] if values.shape[1:] == (1,) else values


def _objects_as_numbers(role: str, objects: Array, inferred: np.dtype[Any]) -> Array:
    if inferred.kind in "Mmc":
        raise ShapegrepError(f"{role} must hold real numbers, not {inferred}")
    values = np.empty(objects.shape)
    for place, entry in np.ndenumerate(objects):
        if (entry is not None and not hasattr(type(entry), "__float__")) or isinstance(entry, str):
            raise ShapegrepError(
                f"row {place[0]} of {role} is {quoted(entry)}, not a number: "
                "use None or NaN for a missing sample"
            )
        values[place] = np.nan if entry is None else entry
    return values


def read_only(values: Array) -> Array:
    """Numba compiles anew for each mix of flags, so kernels always get values in this form."""
    view = np.require(values, float, ["C", "A"]).view()
    view.flags.writeable = False
    return view

"""Turns a user's lists and arrays into arrays of numbers, without copying unless it must."""

from typing import Any

import numpy as np

from ..support.errors import ShapegrepError, quoted
from .series import Array

# An array with more channels than this has probably been given with time along its second axis.
MAX_CHANNELS = 256
# NumPy gives these kinds to booleans, signed and unsigned integers, and floats.
_NUMERIC_KINDS = "biuf"


def as_numbers(role: str, data: Any) -> Array:
    """The data as (samples,) or (samples, channels), with NaN for None and for masked entries.

    `role` names the data in errors, as in "the sketch".
    """
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in _NUMERIC_KINDS:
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
    if values.dtype.kind not in _NUMERIC_KINDS:
        values = _objects_as_numbers(role, np.asarray(data, dtype=object), values.dtype)
    if values.ndim == 1:
        return values

    channels = values.shape[1]
    if not 0 < channels <= MAX_CHANNELS:
        raise ShapegrepError(
            f"{role} has {channels} channels, and 1 to {MAX_CHANNELS} are allowed: "
            "put time along the first axis"
        )
    return values[:, 0] if channels == 1 else values


def _objects_as_numbers(role: str, objects: Array, inferred_type: np.dtype[Any]) -> Array:
    """Convert entries one at a time, so that an error can name the row that is not a number."""
    if inferred_type.kind in "Mmc":  # Dates, elapsed times and complex numbers.
        raise ShapegrepError(f"{role} must hold real numbers, not {inferred_type}")
    values = np.empty(objects.shape)
    for index, entry in np.ndenumerate(objects):
        if entry is None:
            values[index] = np.nan
        elif hasattr(type(entry), "__float__") and not isinstance(entry, str):
            values[index] = entry
        else:
            raise ShapegrepError(
                f"row {index[0]} of {role} is {quoted(entry)}, not a number: "
                "use None or NaN for a missing sample"
            )
    return values


def read_only(values: Array) -> Array:
    """The values as contiguous, aligned and read-only floats.

    Numba compiles a kernel anew for each mix of those flags, so kernels always get this form.
    """
    view = np.require(values, float, ["C", "A"]).view()
    view.flags.writeable = False
    return view

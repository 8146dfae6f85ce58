"""Converts the series and collections that users give into finite float64 arrays.

Samples are taken by position, so times play no part. Each function takes the `name` of the user's
argument, for its error messages.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from ..kernels.dtw.layout import LANES, Collection
from ..model.arrays import MAX_CHANNELS, as_numbers
from ..model.match import Match
from ..model.series import Array, Groups, Series
from ..support.errors import ShapegrepError, count, quoted
from .comparison import series_at
from .normalization import Normalize, normalize_in_place

# An array with up to this many channels is never suspected of being transposed.
_FEW_CHANNELS = 6


def as_samples(name: str, data: Any) -> Array:
    """A copy of one series, as (samples, channels)."""
    values = np.array(as_numbers(name, _unwrap_match(data)), float, order="C")
    if not len(values):
        raise ShapegrepError(f"{name} is empty: it needs at least one sample")
    if not np.isfinite(values).all():
        index = tuple(np.argwhere(~np.isfinite(values))[0])
        raise ShapegrepError(
            f"{name}[{', '.join(map(str, index))}] is {values[index]}: "
            "drop or fill the missing samples first"
        )
    return values.reshape(len(values), -1)


def as_pair(x: Any, y: Any, normalize: Normalize) -> tuple[Array, Array]:
    """Copies of two series that have the same channels, each as (samples, channels)."""
    x_samples = as_samples("x", x)
    y_samples = as_samples("y", y)
    channels = x_samples.shape[1]
    check_channels("x", channels, "y", y_samples.shape[1])
    if not isinstance(x, Series | Match):
        _check_orientation("x", max(len(x_samples), len(y_samples)), channels)
    normalize_in_place(x_samples, normalize)
    normalize_in_place(y_samples, normalize)
    return x_samples, y_samples


def keys_of(data: Any) -> list[Hashable] | None:
    """The keys of groups or of a dict, in the order of their series. Other data has None."""
    if isinstance(data, Groups):
        return [key for key, _ in data.members]
    if isinstance(data, Mapping):
        return list(data)
    return None


def as_collection(
    name: str, data: Any, normalize: Normalize = "none", allow_single: bool = False
) -> Collection:
    """A copy of the series of a list, a dict or groups, or of an array with one in each row.

    With `allow_single`, a plain list of numbers is taken as a collection of one series.
    """
    collection = _collected(name, data, allow_single)
    if normalize != "none":
        for index in range(len(collection.starts) - 1):
            normalize_in_place(series_at(collection, index), normalize)
    return collection


def _collected(name: str, data: Any, allow_single: bool) -> Collection:
    keys = keys_of(data)
    data = _as_iterable(name, data)
    if _is_finite_block(data):
        samples = data.shape[1]
        channels = data[0, 0].size
        _check_orientation(f"{name}[0]", samples, channels)
        return _end_to_end([data], [samples] * len(data), channels)

    items = data if isinstance(data, np.ndarray) else [_unwrap_match(item) for item in data]
    if not len(items):
        raise ShapegrepError(f"{name} is empty: it needs at least one series")
    if keys is None and not hasattr(items[0], "__len__"):
        if not allow_single:
            raise ShapegrepError(
                f"{name} must be a list of series, but it is one: put it in a list"
            )
        samples_of_one = as_samples(name, items)
        return _end_to_end([samples_of_one], [len(samples_of_one)], channels=1)

    names = [f"{name}[{quoted(key)}]" for key in keys or range(len(items))]
    members = list(map(as_samples, names, items))
    channels = members[0].shape[1]
    for member_name, member in zip(names, members, strict=True):
        check_channels(names[0], channels, member_name, member.shape[1])
    lengths = [len(member) for member in members]
    if not isinstance(items[0], Series):
        _check_orientation(names[0], max(lengths), channels)
    return _end_to_end(members, lengths, channels)


def check_channels(name: str, channels: int, other_name: str, other_channels: int) -> None:
    """Raise unless two arguments have the same number of channels."""
    if channels != other_channels:
        raise ShapegrepError(
            f"{name} has {count(channels, 'channel')} and {other_name} has "
            f"{other_channels}: give both the same, as (samples, channels)"
        )


def _check_orientation(name: str, samples: int, channels: int) -> None:
    """Refuse an array that seems to have its channels first, as other libraries want them."""
    if channels > max(2 * samples, _FEW_CHANNELS):
        raise ShapegrepError(
            f"{name} has {count(samples, 'sample')} of {channels} channels: put time along the "
            "first axis, or wrap it in shapegrep.Series if it is meant so"
        )


def _unwrap_match(data: Any) -> Any:
    """Replace a match by those of its samples that are not missing. Leave anything else alone."""
    if isinstance(data, Match):
        return data.window.take(np.flatnonzero(data.window.is_present))
    return data


def _as_iterable(name: str, data: Any) -> Any:
    """The data in a form whose items are its series."""
    if isinstance(data, Groups):
        return [series for _, series in data.members]
    if isinstance(data, Mapping):
        return data.values()
    data = _unwrap_match(data)
    if not isinstance(data, np.ndarray) and hasattr(data, "__array__"):
        data = np.asarray(data)  # Looping over a data frame would give its columns.
    is_scalar = isinstance(data, np.ndarray) and data.ndim == 0
    if is_scalar or not isinstance(data, Iterable) or isinstance(data, str | bytes):
        raise ShapegrepError(f"{name} must be a list of series, not {quoted(data)}")
    return data


def _is_finite_block(data: object) -> bool:
    """Whether the data is a plain array of valid series, which need no checks one by one."""
    return (
        type(data) is np.ndarray
        and data.dtype.kind in "biuf"
        and data.ndim in (2, 3)
        and data.size > 0
        and data[0, 0].size <= MAX_CHANNELS
        and bool(np.isfinite(data).all())
    )


def _end_to_end(arrays: list[Array], lengths: list[int], channels: int) -> Collection:
    flattened = [array.ravel() for array in arrays]
    padding = np.zeros(LANES)  # A kernel's last vector may read past the last series.
    values = np.concatenate([*flattened, padding], dtype=float)
    starts = np.cumsum([0, *lengths], dtype=np.int64)
    return Collection(values, starts, channels)

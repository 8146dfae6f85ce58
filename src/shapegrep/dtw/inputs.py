"""Series and collections as finite float64, by position."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..kernels.dtw.layout import LANES, Collection
from ..model.arrays import MAX_CHANNELS, as_numbers
from ..model.match import Match
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, count, quoted
from ..support.memory import check_fits

MAX_TABLE_BYTES = 8e9
_FEW_CHANNELS = 6


def _unwrapped(data: Any) -> Any:
    """A match stands for its samples that are not missing."""
    return (
        data.window.take(np.flatnonzero(data.window.is_present))
        if isinstance(data, Match)
        else data
    )


def as_samples(name: str, data: Any) -> Array:
    """A copy, as (samples, channels)."""
    values = np.array(as_numbers(name, _unwrapped(data)), float, order="C")
    if not len(values):
        raise ShapegrepError(f"{name} is empty: it needs at least one sample")
    if not np.isfinite(values).all():
        place = tuple(np.argwhere(~np.isfinite(values))[0])
        raise ShapegrepError(
            f"{name}[{', '.join(map(str, place))}] is {values[place]}: "
            "drop or fill the missing samples first"
        )
    return values.reshape(len(values), -1)


def as_pair(x: Any, y: Any) -> tuple[Array, Array]:
    first, second = as_samples("x", x), as_samples("y", y)
    check_channels("x", first.shape[1], "y", second.shape[1])
    if not isinstance(x, Series | Match):
        _check_orientation("x", max(len(first), len(second)), first.shape[1])
    return first, second


def _check_orientation(name: str, samples: int, channels: int) -> None:
    """Other libraries put the channels first. A `Series` says which way round it is."""
    if channels > max(2 * samples, _FEW_CHANNELS):
        raise ShapegrepError(
            f"{name} has {count(samples, 'sample')} of {channels} channels: put time along the "
            "first axis, or wrap it in shapegrep.Series if it is meant so"
        )


def check_channels(name: str, channels: int, other: str, other_channels: int) -> None:
    if channels != other_channels:
        raise ShapegrepError(
            f"{name} has {channels} channel{'s' * (channels > 1)} and {other} has "
            f"{other_channels}: give both the same, as (samples, channels)"
        )


def as_collection(name: str, data: Any, one_will_do: bool = False) -> Collection:
    """A list of series, or an array with one in each row."""
    data = _unwrapped(data)
    if not isinstance(data, np.ndarray) and hasattr(data, "__array__"):
        data = np.asarray(data)  # Looping over a table would give its columns.
    scalar = isinstance(data, np.ndarray) and not data.ndim
    if scalar or not isinstance(data, Iterable) or isinstance(data, str | bytes | Mapping):
        raise ShapegrepError(f"{name} must be a list of series, not {quoted(data)}")
    if _is_clean_block(data):
        assert isinstance(data, np.ndarray)
        _check_orientation(f"{name}[0]", data.shape[1], data[0, 0].size)
        return _end_to_end([data], [data.shape[1]] * len(data), data[0, 0].size)
    given = data if isinstance(data, np.ndarray) else list(map(_unwrapped, data))
    if not len(given):
        raise ShapegrepError(f"{name} is empty: it needs at least one series")
    if not hasattr(given[0], "__len__"):
        if not one_will_do:
            raise ShapegrepError(
                f"{name} must be a list of series, but it is one: put it in a list"
            )
        series = [as_samples(name, given)]
    else:
        series = [as_samples(f"{name}[{index}]", one) for index, one in enumerate(given)]
    for index, one in enumerate(series):
        check_channels(f"{name}[0]", series[0].shape[1], f"{name}[{index}]", one.shape[1])
    if not isinstance(given[0], Series):
        _check_orientation(f"{name}[0]", max(map(len, series)), series[0].shape[1])
    return _end_to_end(series, [len(one) for one in series], series[0].shape[1])


def _is_clean_block(data: object) -> bool:
    return (
        type(data) is np.ndarray
        and data.dtype.kind in "biuf"
        and data.ndim in (2, 3)
        and data.size > 0
        and data[0, 0].size <= MAX_CHANNELS
        and bool(np.isfinite(data).all())
    )


def _end_to_end(arrays: list[Array], lengths: list[int], channels: int) -> Collection:
    values = np.concatenate([*(array.ravel() for array in arrays), np.zeros(LANES)], dtype=float)
    return Collection(values, np.cumsum([0, *lengths], dtype=np.int64), channels)


def member(collection: Collection, index: int) -> Array:
    first, stop = collection.starts[index : index + 2] * collection.channels
    return collection.values[first:stop].reshape(-1, collection.channels)


def check_table(what: str, size: float, advice: str) -> None:
    check_fits(what, size, advice, MAX_TABLE_BYTES)

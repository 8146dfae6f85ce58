"""Sets up the comparison of two collections, which `pairwise`, `nearest` and `average` share.

A `Collection` holds its series end to end in one array. The kernels compare one x at a time with a
*batch* of ys of equal length, each in its own lane of a vector.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from ..kernels.dtw.layout import BATCH_BYTES, LANES, Batch, Collection, grid_size
from ..model.series import Array
from ..support.errors import ShapegrepError, quoted
from ..support.scratch import aligned
from .rules import Rules


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two collections, with the rules and the precision by which their series are compared."""

    xs: Collection
    ys: Collection
    rules: Rules
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, xs: Collection, ys: Collection, rules: Rules, dtype: Any) -> "Comparison":
        """Check a user's `dtype`. For float32, this may change the collections in place."""
        precision = _checked_dtype(dtype)
        if precision == np.float32 and not rules.cost_function:
            _subtract_common_level(xs, ys)
        return cls(xs, ys, rules, precision)

    @cached_property
    def x_lengths(self) -> Array:
        return np.diff(self.xs.starts)

    @cached_property
    def y_lengths(self) -> Array:
        return np.diff(self.ys.starts)

    @cached_property
    def _longest(self) -> tuple[int, int]:
        return int(self.x_lengths.max()), int(self.y_lengths.max())

    @property
    def shape(self) -> tuple[int, int]:
        """The number of xs and the number of ys."""
        return len(self.x_lengths), len(self.y_lengths)

    @property
    def most_cells(self) -> int:
        """The work that the largest pair takes, as its cells times its channels."""
        longest_x, longest_y = self._longest
        return longest_x * longest_y * self.xs.channels

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether the table of distances equals its transpose, so that half of it will do."""
        return self.xs is self.ys and self.rules.is_symmetric

    @cached_property
    def bound(self) -> float:
        """The greatest distance that is within the cutoff and that the precision can hold."""
        return min(self.rules.bound, float(np.finfo(self.dtype).max))

    @property
    def lanes(self) -> int:
        """How many ys a batch holds."""
        return BATCH_BYTES // self.dtype.itemsize

    def new_batch(self) -> Batch:
        """Scratch memory for one thread, which is large enough for any pair."""
        longest_x, longest_y = self._longest
        channels = self.xs.channels
        first, stop = np.empty((2, longest_y), np.int64)
        lower, upper = np.empty((2, longest_y * channels + LANES))
        return Batch(
            woven=aligned((longest_y * channels + 4) * self.lanes, self.dtype),
            row=aligned((longest_x + 6) * self.lanes, self.dtype),
            single=np.empty(longest_x * channels, self.dtype),
            first=first,
            stop=stop,
            lower=lower,
            upper=upper,
            queue=np.empty(longest_x, np.int64),
            pair_memory=np.empty(grid_size(longest_x, longest_y, channels)),
        )


def series_at(collection: Collection, index: int) -> Array:
    """A view of one series of a collection, as (samples, channels)."""
    first, stop = collection.starts[index : index + 2] * collection.channels
    return collection.values[first:stop].reshape(-1, collection.channels)


def subcollection(collection: Collection, first: int, count: int) -> Collection:
    """A view of up to `count` series of a collection, from number `first` on."""
    starts = collection.starts[first : first + count + 1]
    channels = collection.channels
    values = collection.values[starts[0] * channels : starts[-1] * channels + LANES]
    return Collection(values, starts - starts[0], channels)


def _checked_dtype(dtype: Any) -> np.dtype[Any]:
    with suppress(TypeError, ValueError):
        if np.dtype(dtype) in (np.float32, np.float64):
            return cast(np.dtype[Any], np.dtype(dtype))
    raise ShapegrepError(f"`dtype` must be float32 or float64, not {quoted(dtype)}")


def _subtract_common_level(xs: Collection, ys: Collection) -> None:
    """Centre both collections on one level, so that float32 spends no digits on it.

    That changes no distance. It is done in place, since a collection is a copy of the user's data.
    """
    x_samples = _all_samples(xs)
    level = np.median(x_samples[xs.starts[:-1]], axis=0)
    x_samples -= level
    if ys is not xs:
        y_samples = _all_samples(ys)
        y_samples -= level


def _all_samples(collection: Collection) -> Array:
    """A view of a collection's values without their padding, as (samples, channels)."""
    return collection.values[:-LANES].reshape(-1, collection.channels)

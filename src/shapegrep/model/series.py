"""A time series as an immutable value."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from ..support.errors import ShapegrepError, listed, quoted, suggestion
from ..support.frozen import changed

Array: TypeAlias = NDArray[Any]
Moment: TypeAlias = datetime | timedelta | np.datetime64 | np.timedelta64 | float

GIVEN = ""  # Among a series' other columns: its own values as they were, if a search altered them.


def ticks_between(earlier: Array, later: Array) -> Array:
    """Integers are subtracted before they can be rounded, and unsigned, so as not to overflow."""
    if later.dtype.kind == "f":
        return np.subtract(later, earlier, dtype=float)
    return np.asarray(_unsigned(later) - _unsigned(earlier), dtype=float)


def _unsigned(ticks: Array) -> Array:
    return ticks.view(np.uint64) if ticks.itemsize == 8 else ticks.astype(np.uint64)


def rises(times: Array) -> bool:
    """Whether none is missing, and each is later than the last."""
    ticks = times.view(np.int64) if times.dtype.kind in "Mm" else times  # Quicker to compare.
    return bool(np.isfinite(times[[0, -1]]).all() and (ticks[1:] > ticks[:-1]).all())


def are_same_kind(times: np.dtype[Any], others: np.dtype[Any]) -> bool:
    """Whether both types of time are dates, both are elapsed times, or both are plain numbers."""
    return times.kind == others.kind or (times.kind not in "Mm" and others.kind not in "Mm")


def deviation(values: Array) -> Array:
    """The standard deviation down the first axis, in any unit without overflow."""
    rises = values - values[:1]
    heights = np.abs(rises).max(axis=0)
    return np.asarray(heights * (rises / np.where(heights, heights, 1)).std(axis=0))


def tick_size(times: Array) -> float:
    """Seconds in a tick of a clock; 1 for plain numbers."""
    return _seconds_in(times.dtype) if times.dtype.kind in "Mm" else 1.0


@cache
def _seconds_in(clock: np.dtype[Any]) -> float:
    tick: Any = np.ones((), clock.str.replace("M8", "m8"))
    return float(tick / np.timedelta64(1, "s"))


@dataclass(frozen=True, eq=False, repr=False)
class Series(NDArrayOperatorsMixin):
    """Samples in time order. NumPy functions, operators and indexing see its `values`.

    Attributes:
        values: One number a sample, or (samples, channels). NaN and inf are missing.
        times: datetime64 (in UTC, if there is a `timezone`), timedelta64, numbers, or None.
        rows: Each sample's position in the input; None if they are 0, 1, 2, ...
        names: The columns that the channels came from.
        time_unit: For times that are plain numbers, the seconds in each, if their name tells.
        notes: What was assumed or changed in reading it.
        others: Further columns by name, which rules and pictures see but which are not searched.
    """

    values: Array
    times: Array | None = None
    rows: Array | None = field(default=None, kw_only=True)
    names: tuple[str, ...] = field(default=(), kw_only=True)
    time_name: str | None = field(default=None, kw_only=True)
    timezone: tzinfo | None = field(default=None, kw_only=True)
    time_unit: float | None = field(default=None, kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    others: Mapping[str, Array] = field(default_factory=dict, kw_only=True)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.column(index) if isinstance(index, str) else self.values[index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        arrays = (given.values if isinstance(given, Series) else given for given in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __repr__(self) -> str:
        what = f" of {', '.join(map(repr, self.names))}" if self.names else ""
        when = ""
        if self.times is not None and len(self):
            when = f", {self.times[0]} to {self.times[-1]}"
        return f"<Series: {len(self):,} samples{what}{when}>"

    @property
    def columns(self) -> Array:
        """The values as (samples, channels), also when there is one channel."""
        return self.values if self.values.ndim == 2 else self.values[:, None]

    @property
    def is_present(self) -> Array:
        """Which samples have a value in every channel."""
        return np.asarray(np.isfinite(self.columns).all(axis=1))

    @property
    def has_clock(self) -> bool:
        return self.times is not None and self.times.dtype.kind in "Mm"

    @property
    def is_dated(self) -> bool:
        return self.times is not None and self.times.dtype.kind == "M"

    @property
    def ticks(self) -> tuple[Array, float]:
        """The elapsed times as exact counts of the clock's own tick, and that tick's size."""
        if self.times is None:
            return np.arange(len(self), dtype=float), 1.0
        return ticks_between(self.times[:1], self.times), tick_size(self.times)

    @property
    def elapsed(self) -> Array:
        """The time from the first sample to each: in seconds, the times' own units, or rows."""
        ticks, size = self.ticks
        return ticks * size

    def column(self, name: str) -> Array:
        """The values of a channel or of another column. Its name is matched as in a table."""
        channels = self.columns.shape[1]
        names = self.names if len(self.names) == channels else ()
        names = names or tuple(f"column_{place + 1}" for place in range(channels))
        known = dict(zip(names, self.as_given().columns.T, strict=True)) | dict(self.others)
        known.pop(GIVEN, None)
        if (found := name_among(name, known)) is None:
            raise ShapegrepError(
                f"the data has no column {quoted(name)}{suggestion(name, known)}, only "
                f"{listed(known)}: give the whole table, or read it with `keep`"
            )
        return known[found]

    def with_channels(self, names: Sequence[str]) -> "Series":
        """The series with just the channels of those names, in that order, if it has them all."""
        if not names or tuple(names) == self.names or len(self.names) != self.columns.shape[1]:
            return self
        known = [name.casefold() for name in self.names]
        if not all(name.casefold() in known for name in names):
            return self
        places = [known.index(name.casefold()) for name in names]
        values = self.columns[:, places if len(places) > 1 else places[0]]
        return replace(self, values=values, names=tuple(self.names[place] for place in places))

    def channel_number(self, channel: str | int | None) -> int:
        """The place of a channel that is given by its name or number. None is the only one."""
        return self.names.index(channel) if isinstance(channel, str) else channel or 0

    def as_given(self) -> "Series":
        """The series with its values as they were, before a search altered them."""
        if GIVEN not in self.others:
            return self
        others = dict(self.others)
        return changed(self, values=others.pop(GIVEN), others=others)

    def altered(self, values: Array) -> "Series":
        """The series with other values to search, which remembers those that were given."""
        return changed(self, values=values, others={GIVEN: self.values, **self.others})

    def logged(self) -> "Series":
        """The series, altered to its logarithms. A value of 0 or less becomes missing."""
        with np.errstate(all="ignore"):  # In one layout, so that equal values get equal bits.
            return self.altered(np.log(np.ascontiguousarray(self.values, float)))

    def parted(self, names: Iterable[str]) -> "Series":
        """The series with its last channels as other columns of those names."""
        if not (names := list(names)):
            return self
        own, values = self.columns.shape[1] - len(names), self.columns
        return replace(
            self,
            values=values[:, 0] if own == 1 else values[:, :own],
            names=self.names[: len(self.names) - len(names)],
            others=dict(zip(names, values[:, own:].T, strict=True)),
        )

    def row_at(self, sample: int) -> int:
        return sample if self.rows is None else int(self.rows[sample])

    def start_of(self, window: "Series", start_row: int) -> int:
        """The sample at which one of its own windows starts."""
        if self.times is not None and window.times is not None:
            return int(self.times.searchsorted(window.times[0]))
        return start_row if self.rows is None else int(self.rows.searchsorted(start_row))

    def sample_of(self, window: "Series", start_row: int) -> int:
        """The same, but it raises if it no longer holds that window."""
        first = self.start_of(window, start_row)
        if not np.array_equal(self[first : first + len(window)], window.values, equal_nan=True):
            raise ShapegrepError("the data has changed since the search: search it again")
        return first

    def time_at(self, sample: int) -> Moment | None:
        """A Python value, unless only NumPy's can hold it, as with nanoseconds."""
        return self.times_at([sample])[0]

    def times_at(self, samples: Array | list[int]) -> list[Moment | None]:
        """The `time_at` each of the samples."""
        if self.times is None:
            return [None] * len(samples)
        times = self.times[samples]
        if not self.has_clock:
            return times.tolist()  # type: ignore[no-any-return]
        rounded = times.astype(f"{times.dtype.kind}8[us]")
        moments, zone = rounded.tolist(), self.timezone
        for index, is_exact in enumerate((rounded == times).tolist()):
            if not is_exact or isinstance(moments[index], int):
                moments[index] = times[index]
            elif zone:
                moments[index] = moments[index].replace(tzinfo=UTC).astimezone(zone)
        return moments  # type: ignore[no-any-return]

    def between(self, first: int, last: int, copy: bool = False) -> "Series":
        """The samples from `first` to `last`, inclusive."""
        span = slice(first, last + 1)
        values, times = self.values[span], None if self.times is None else self.times[span]
        if copy:
            values, times = values.astype(float), None if times is None else times.copy()
        rows = None if self.rows is None else self.rows[span]
        return self._with(values, times, rows, lambda c: c[span].astype(float) if copy else c[span])

    def numbered(self, first: int, last: int, rows_before: int = 0) -> "Series":
        """The samples from `first` to `last`, inclusive, which remember their rows."""
        part = self.between(first, last)
        if part.rows is None:
            return replace(part, rows=np.arange(len(part)) + (rows_before + first))
        return part

    def take(self, samples: Array) -> "Series":
        """A copy of those samples, which remember their rows."""
        values = self.values[samples].astype(float, copy=False)
        times = None if self.times is None else self.times[samples]
        rows = samples.copy() if self.rows is None else self.rows[samples]
        return self._with(values, times, rows, lambda c: c[samples].astype(float, copy=False))

    def _with(
        self, values: Array, times: Array | None, rows: Array | None, cut: Callable[[Array], Array]
    ) -> "Series":
        others = self.others and {name: cut(column) for name, column in self.others.items()}
        return changed(self, values=values, times=times, rows=rows, notes=(), others=others)


def name_among(name: str, names: Collection[str]) -> str | None:
    """The one of the names that is meant: whatever its case and punctuation, or by its start."""
    plain = {one: re.sub(r"[\W_]+", "", one.casefold()) for one in [*names, name]}
    found = (
        [one for one in names if one == name]
        or [one for one in names if plain[one] == plain[name]]
        or [one for one in names if plain[name] and plain[one].startswith(plain[name])]
    )
    return found[0] if len(found) == 1 else None


def joined_others(parts: list[Series]) -> dict[str, Array]:
    """The other columns of some series, end to end. One that was not altered is as given."""
    names = dict.fromkeys(name for part in parts for name in part.others)
    return {
        name: np.concatenate([part.others.get(name, part.values) for part in parts], dtype=float)
        for name in names
    }


def joined_series(first: Series, second: Series) -> Series:
    """A copy of both, which know their rows."""
    assert first.rows is not None
    assert second.rows is not None
    times = (
        None
        if first.times is None or second.times is None
        else np.concatenate([first.times, second.times])
    )
    values = np.concatenate([first.values, second.values], dtype=float)
    rows, others = np.concatenate([first.rows, second.rows]), joined_others([first, second])
    return changed(first, values=values, times=times, rows=rows, notes=(), others=others)


class Latest(Series):
    """The latest stretch of the data, as an example. Its matches leave out the stretch itself."""


class Key(str):
    """A series' key as text, which remembers the number or date that its table held."""

    __slots__ = ("kind", "value")
    value: Any
    kind: Any  # The Polars type of its column.

    @classmethod
    def of(cls, text: str, value: Any, kind: Any) -> "Key":
        key = cls(text)
        key.value, key.kind = value, kind
        return key


class Groups(NamedTuple):
    """The series of one table, each after its key."""

    members: list[tuple[str, Series]]
    notes: tuple[str, ...]


class Stored(Protocol):
    """A series in time order that stays on disk."""

    @property
    def size(self) -> int: ...

    @property
    def is_shared(self) -> bool:
        """Whether other processes can read it too."""

    def between(self, first: int, last: int) -> Series:
        """The samples from `first` to `last`, inclusive, which know their rows."""

    def times(self, first: int, stop: int) -> Array:
        """The times of those samples, for a series that has any."""

    def values(self, first: int, stop: int) -> Array: ...

"""A time series as an immutable value, and exact arithmetic on its times.

A *sample* is a position in the series, which is in time order. A *row* is the position that the
sample had in the input. A *tick* is the unit in which times are stored, such as the nanosecond of
a datetime64[ns]. Times have a *clock* if they are datetime64 or timedelta64, whose NumPy kinds are
"M" and "m", rather than plain numbers.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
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

# If a search alters a series' values, `Series.others` keeps the given ones under this name.
GIVEN = ""


@dataclass(frozen=True, eq=False, repr=False)
class Series(NDArrayOperatorsMixin):
    """Samples in time order. NumPy functions, operators and indexing see its `values`.

    `read` returns one, a match's `window` is one, and so are the arguments of a function that is
    a prefilter or a rule. Indexing by a name gives that column.

    Attributes:
        values: One number for each sample, or (samples, channels). NaN and inf are missing.
        times: datetime64 (in UTC, if there is a `timezone`), timedelta64, numbers, or None.
        rows: Each sample's position in the input, or None if they are 0, 1, 2 and so on.
        names: The columns that the channels came from.
        time_name: The column that the times came from.
        timezone: The time zone in which dates are shown.
        time_unit: For times that are plain numbers, the seconds in each, if their name tells.
        notes: What was assumed or changed in reading it.
        others: Further columns by name, which rules and pictures see but which are not searched.

    Example:
        >>> import shapegrep as sg
        >>> sunspots = sg.read("examples/sunspots_monthly.csv")
        >>> sunspots.names, sunspots.time_at(0).year
        (('sunspots',), 1749)
        >>> import numpy as np
        >>> series = sg.Series(np.array([1.0, 4.0, 2.0]), times=np.array([0, 10, 30]))
        >>> series
        <Series: 3 samples, 0 to 30>
        >>> (2 * series).tolist()
        [2.0, 8.0, 4.0]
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
        text = f"{len(self):,} samples"
        if self.names:
            text += f" of {', '.join(map(repr, self.names))}"
        if self.times is not None and len(self):
            text += f", {self.times[0]} to {self.times[-1]}"
        return f"<Series: {text}>"

    # Channels and columns

    @property
    def columns(self) -> Array:
        """The values as (samples, channels), also when there is one channel."""
        return self.values if self.values.ndim == 2 else self.values[:, None]

    @property
    def is_present(self) -> Array:
        """Which samples have a value in every channel."""
        return np.asarray(np.isfinite(self.columns).all(axis=1))

    def column(self, name: str) -> Array:
        """Look up a channel, or one of the other columns, by name.

        Args:
            name: The column's name, or a start of it that fits no other. Case and punctuation do
                not matter. Channels that have no names are column_1, column_2 and so on.

        Returns:
            The column's values as they were given, before any logarithm was taken.

        Example:
            >>> import shapegrep as sg
            >>> series = sg.read({"Close": [3, 4], "Volume": [70, 90]}, value=["Close", "Volume"])
            >>> series.column("vol").tolist()
            [70, 90]
        """
        channels = self.columns.shape[1]
        channel_names = self.names
        if len(channel_names) != channels:
            channel_names = tuple(f"column_{channel + 1}" for channel in range(channels))
        channel_values = self.as_given().columns.T
        columns: dict[str, Array] = dict(zip(channel_names, channel_values, strict=True))
        columns.update(self.others)
        columns.pop(GIVEN, None)

        full_name = name_among(name, columns)
        if full_name is None:
            raise ShapegrepError(
                f"the data has no column {quoted(name)}{suggestion(name, columns)}, only "
                f"{listed(columns)}: give the whole table, or read it with `keep`"
            )
        return columns[full_name]

    def with_channels(self, names: Sequence[str]) -> "Series":
        """Choose and order the channels by name.

        Args:
            names: The channels to keep, in any case.

        Returns:
            A series of just those channels, or this one unchanged if it lacks any of them.

        Example:
            >>> import shapegrep as sg
            >>> series = sg.read({"x": [1, 2], "y": [3, 5]}, value=["x", "y"])
            >>> series.with_channels(["Y"]).names
            ('y',)
        """
        has_names = len(self.names) == self.columns.shape[1]
        if not names or not has_names or tuple(names) == self.names:
            return self
        known = [name.casefold() for name in self.names]
        wanted = [name.casefold() for name in names]
        if not all(name in known for name in wanted):
            return self
        channels = [known.index(name) for name in wanted]
        values = self.columns[:, channels] if len(channels) > 1 else self.columns[:, channels[0]]
        return replace(self, values=values, names=tuple(self.names[index] for index in channels))

    def channel_number(self, channel: str | int | None) -> int:
        """The number of a channel that is given by name or number. None means the only one."""
        if isinstance(channel, str):
            return self.names.index(channel)
        return 0 if channel is None else channel

    def split_extra_columns(self, names: Iterable[str]) -> "Series":
        """The series with its last channels moved to `others`, one under each of the `names`."""
        extra_names = list(names)
        if not extra_names:
            return self
        columns = self.columns
        channels = columns.shape[1] - len(extra_names)
        return replace(
            self,
            values=columns[:, 0] if channels == 1 else columns[:, :channels],
            names=self.names[: len(self.names) - len(extra_names)],
            others=dict(zip(extra_names, columns[:, channels:].T, strict=True)),
        )

    # Values that a search has altered

    def altered(self, values: Array) -> "Series":
        """The series with other `values` to search. It remembers those that were first given."""
        return changed(self, values=values, others={GIVEN: self.values, **self.others})

    def logged(self) -> "Series":
        """The series, altered to its logarithms. A value of 0 or less becomes missing."""
        # NumPy's logarithm can depend on the memory layout, and equal values need equal bits.
        with np.errstate(all="ignore"):
            return self.altered(np.log(np.ascontiguousarray(self.values, float)))

    def as_given(self) -> "Series":
        """The series with its values as they were before a search altered them."""
        if GIVEN not in self.others:
            return self
        others = dict(self.others)
        given_values = others.pop(GIVEN)
        return changed(self, values=given_values, others=others)

    # Times and rows

    @property
    def has_clock(self) -> bool:
        """Whether the times are dates or elapsed times, rather than plain numbers."""
        return self.times is not None and self.times.dtype.kind in "Mm"

    @property
    def is_dated(self) -> bool:
        """Whether the times are dates."""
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

    def row_at(self, sample: int) -> int:
        """Find the position that a sample had in the input.

        Args:
            sample: The sample's position in this series, from 0.

        Returns:
            Its row, from 0, which differs if the input was sorted or this is only a part of it.

        Example:
            >>> import shapegrep as sg
            >>> sg.read("examples/sunspots_monthly.csv").numbered(100, 199).row_at(5)
            105
        """
        return sample if self.rows is None else int(self.rows[sample])

    def time_at(self, sample: int) -> Moment | None:
        """Find the time of a sample.

        Args:
            sample: The sample's position in this series, from 0.

        Returns:
            A datetime in the series' time zone, a timedelta or a number, or None if there are no
            times. A time that only NumPy can hold, as with nanoseconds, stays a NumPy value.

        Example:
            >>> import shapegrep as sg
            >>> sg.read("examples/sunspots_monthly.csv").time_at(12)
            datetime.datetime(1750, 1, 1, 0, 0)
        """
        return self.times_at([sample])[0]

    def times_at(self, samples: Array | list[int]) -> list[Moment | None]:
        """The time of each of the `samples`, in the form that `time_at` gives."""
        if self.times is None:
            return [None] * len(samples)
        times = self.times[samples]
        if not self.has_clock:
            return times.tolist()  # type: ignore[no-any-return]

        in_microseconds = times.astype(f"{times.dtype.kind}8[us]")
        moments: list[Any] = in_microseconds.tolist()
        zone = self.timezone
        for index, is_exact in enumerate((in_microseconds == times).tolist()):
            # NumPy gives an integer for a time that is out of Python's range.
            if not is_exact or isinstance(moments[index], int):
                moments[index] = times[index]
            elif zone:
                moments[index] = moments[index].replace(tzinfo=UTC).astimezone(zone)
        return moments

    def start_of(self, window: "Series", start_row: int) -> int:
        """The sample at which a window of this series starts, by its time or else by its row."""
        if self.times is not None and window.times is not None:
            return int(self.times.searchsorted(window.times[0]))
        if self.rows is None:
            return start_row
        return int(self.rows.searchsorted(start_row))

    def sample_of(self, window: "Series", start_row: int) -> int:
        """The sample at which a window of this series starts. Raises if the data has changed."""
        first = self.start_of(window, start_row)
        if not np.array_equal(self[first : first + len(window)], window.values, equal_nan=True):
            raise ShapegrepError("the data has changed since the search: search it again")
        return first

    # Parts

    def between(self, first: int, last: int, copy: bool = False) -> "Series":
        """Cut out a stretch of the series.

        Args:
            first: The first sample of the stretch, from 0.
            last: Its last sample, inclusive.
            copy: Whether to copy the values, as floats, and the times, rather than share them.

        Returns:
            The stretch, with its times and other columns but without the notes.

        Example:
            >>> import shapegrep as sg
            >>> sg.read("examples/sunspots_monthly.csv").between(0, 11)
            <Series: 12 samples of 'sunspots', 1749-01-01 to 1749-12-01>
        """
        span = slice(first, last + 1)
        values = self.values[span]
        times = None if self.times is None else self.times[span]
        rows = None if self.rows is None else self.rows[span]
        others = self.others
        if others:
            others = {name: column[span] for name, column in others.items()}
        if copy:
            values = values.astype(float)
            times = None if times is None else times.copy()
            if others:
                others = {name: column.astype(float) for name, column in others.items()}
        return changed(self, values=values, times=times, rows=rows, notes=(), others=others)

    def numbered(self, first: int, last: int, rows_before: int = 0) -> "Series":
        """The samples from `first` to `last`, inclusive, which remember their rows.

        `rows_before` counts the input's rows before this series, if it does not know its rows.
        """
        part = self.between(first, last)
        if part.rows is None:
            return replace(part, rows=np.arange(len(part)) + (rows_before + first))
        return part

    def take(self, samples: Array) -> "Series":
        """Copy some samples.

        Args:
            samples: An array of their positions in this series.

        Returns:
            Those samples as floats, with their times, rows and other columns.

        Example:
            >>> import shapegrep as sg
            >>> import numpy as np
            >>> part = sg.Series(np.array([5, 6, 7])).take(np.array([0, 2]))
            >>> part.values.tolist(), part.rows.tolist()
            ([5.0, 7.0], [0, 2])
        """
        values = self.values[samples].astype(float, copy=False)
        times = None if self.times is None else self.times[samples]
        rows = samples.copy() if self.rows is None else self.rows[samples]
        others = self.others
        if others:
            others = {
                name: column[samples].astype(float, copy=False) for name, column in others.items()
            }
        return changed(self, values=values, times=times, rows=rows, notes=(), others=others)


class Latest(Series):
    """The latest stretch of the data, as an example. Its matches leave out the stretch itself."""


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
        """The times of the samples from `first` up to `stop`, for a series that has times."""

    def values(self, first: int, stop: int) -> Array:
        """The values of the samples from `first` up to `stop`."""


# Several series


class Groups(NamedTuple):
    """The series of one table. `read_groups` returns them, and a search takes them as its data.

    Attributes:
        members: A pair of a key and a series for each. A match's `key` says which it lies in.
        notes: What was assumed or changed in reading the table as a whole.

    Example:
        >>> import shapegrep as sg
        >>> table = {"site": ["a", "a", "b", "b"], "level": [1, 2, 5, 3]}
        >>> groups = sg.read_groups(table, by="site")
        >>> [(key, series.values.tolist()) for key, series in groups.members]
        [('a', [1, 2]), ('b', [5, 3])]
    """

    members: list[tuple[str, Series]]
    notes: tuple[str, ...]


class Key(str):
    """A series' key as text, which remembers the number or date that its table held."""

    __slots__ = ("kind", "value")
    value: Any
    kind: Any  # This is the Polars type of the key's column.

    @classmethod
    def of(cls, text: str, value: Any, kind: Any) -> "Key":
        key = cls(text)
        key.value = value
        key.kind = kind
        return key


def joined_series(*parts: Series) -> Series:
    """A copy of some series end to end. All must know their rows."""
    all_times = [part.times for part in parts if part.times is not None]
    times = np.concatenate(all_times) if len(all_times) == len(parts) else None
    values = np.concatenate([part.values for part in parts], dtype=float)
    rows = np.concatenate([np.asarray(part.rows) for part in parts])
    others = joined_others(list(parts))
    return changed(parts[0], values=values, times=times, rows=rows, notes=(), others=others)


def joined_others(parts: list[Series]) -> dict[str, Array]:
    """The other columns of some series, end to end.

    A part that was not altered lacks the `GIVEN` column, and its own values stand in for that.
    """
    names = dict.fromkeys(name for part in parts for name in part.others)
    joined = {}
    for name in names:
        columns = [part.others.get(name, part.values) for part in parts]
        joined[name] = np.concatenate(columns, dtype=float)
    return joined


# Names and values


def name_among(name: str, names: Collection[str]) -> str | None:
    """Which of the `names` is meant, or None if none or several fit.

    An exact match is best, then one that ignores case and punctuation, and then one by its start.
    """
    if name in names:
        fitting = [known for known in names if known == name]
    else:
        plain_name = _plain(name)
        fitting = [known for known in names if _plain(known) == plain_name]
        if not fitting and plain_name:
            fitting = [known for known in names if _plain(known).startswith(plain_name)]
    return fitting[0] if len(fitting) == 1 else None


def _plain(name: str) -> str:
    """The name without its case and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def deviation(values: Array) -> Array:
    """The standard deviation down the first axis, scaled on the way so that no square overflows."""
    offsets = values - values[:1]
    largest = np.abs(offsets).max(axis=0)
    scaled = offsets / np.where(largest, largest, 1)
    return np.asarray(largest * scaled.std(axis=0))


# Arithmetic on times


def ticks_between(earlier: Array, later: Array) -> Array:
    """The ticks from each of the `earlier` times to the `later` one, as floats.

    Integers are subtracted before a float can round them, and unsigned, so as not to overflow.
    """
    if later.dtype.kind == "f":
        return np.subtract(later, earlier, dtype=float)
    return np.asarray(_unsigned(later) - _unsigned(earlier), dtype=float)


def _unsigned(ticks: Array) -> Array:
    return ticks.view(np.uint64) if ticks.itemsize == 8 else ticks.astype(np.uint64)


def tick_size(times: Array) -> float:
    """The seconds in a tick of a clock, or 1 for times that are plain numbers."""
    return _seconds_in_tick(times.dtype) if times.dtype.kind in "Mm" else 1.0


@cache
def _seconds_in_tick(clock: np.dtype[Any]) -> float:
    tick: Any = np.ones((), clock.str.replace("M8", "m8"))
    return float(tick / np.timedelta64(1, "s"))


def rises(times: Array) -> bool:
    """Whether no time is missing, and each is later than the one before."""
    ticks = times.view(np.int64) if times.dtype.kind in "Mm" else times  # These compare faster.
    return bool(np.isfinite(times[[0, -1]]).all() and (ticks[1:] > ticks[:-1]).all())


def are_same_kind(first: np.dtype[Any], second: np.dtype[Any]) -> bool:
    """Whether two types of time are both dates, both elapsed times, or both plain numbers."""
    return first.kind == second.kind or (first.kind not in "Mm" and second.kind not in "Mm")

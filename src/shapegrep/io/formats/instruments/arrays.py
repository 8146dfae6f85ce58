"""Makes channels of the named arrays in a general container, such as HDF5 or a MATLAB file."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ....model.series import Array
from ....support.errors import quoted
from ...tables.names import all_words_of, time_rank
from .channels import Channel, EvenClock, is_date_unit

# An array may have at most this many channels.
MAX_ARRAY_CHANNELS = 5000
TOO_WIDE = f"has over {MAX_ARRAY_CHANNELS:,} channels, so save the part to search on its own"

# A number with one of these names, apart from case and punctuation, is the samples in a second.
_RATE_NAMES = (
    "fs",
    "srate",
    "samplerate",
    "sampleratehz",
    "samplingrate",
    "samplingratehz",
    "samplingfrequency",
    "rate",
)
# Gravitational-wave observatories give the seconds between samples under this name.
_PERIOD_NAME = "xspacing"


class StoredArray(NamedTuple):
    """An array of numbers in a file.

    Attributes:
        name: Its name within its group.
        shape: Its length along each axis.
        read: Reads a part of it, given a NumPy index.
        time_axis: The axis along which its samples follow each other.
    """

    name: str
    shape: tuple[int, ...]
    read: Callable[[Any], Array]
    time_axis: int

    @property
    def other_lengths(self) -> tuple[int, ...]:
        """Its length along each axis but that of time."""
        return self.shape[: self.time_axis] + self.shape[self.time_axis + 1 :]

    @property
    def width(self) -> int:
        """How many channels it has."""
        return math.prod(self.other_lengths)

    def read_channels(self, places: list[int]) -> list[Array]:
        """Read all of the array if most of it is wanted, and otherwise just those channels."""
        indexes = [self._index_of(place) for place in places]
        if self.width == 1 or 2 * len(places) <= self.width:
            return [self.read(index) for index in indexes]
        whole = self.read(...)
        return [whole[index] for index in indexes]

    def _index_of(self, place: int) -> tuple[int | slice, ...]:
        index: list[int | slice] = list(map(int, np.unravel_index(place, self.other_lengths)))
        index.insert(self.time_axis, slice(None))
        return tuple(index)


def is_series(shape: Sequence[int]) -> bool:
    """Whether an array of that shape has more than one number, and so may hold a series."""
    return math.prod(shape) > 1


def longest_axis(shape: Sequence[int]) -> int:
    """Return the axis that is taken for time if the file does not say: the first of the longest."""
    return list(shape).index(max(shape))


def channels_of(array: StoredArray, labels: Sequence[str] = (), **fields: Any) -> list[Channel]:
    """Return the channels of an array, with those `fields`. Several get labels, or numbers."""
    size = array.shape[array.time_axis]

    def read(places: list[int]) -> list[Array]:
        return array.read_channels(places)

    if array.width == 1:
        holds_dates = is_date_unit(fields.get("unit", ""))
        return [Channel(array.name, size, read, holds_dates=holds_dates, **fields)]
    names = [f"{array.name} {label}" for label in labels]
    if not names:
        names = [f"{array.name}_{number}" for number in range(1, array.width + 1)]
    return [
        Channel(name, size, read, place, matrix=array.name, **fields)
        for place, name in enumerate(names)
    ]


def is_rate_name(name: str) -> bool:
    return _bare(name) in (*_RATE_NAMES, _PERIOD_NAME)


def _bare(name: str) -> str:
    return "".join(all_words_of(name))


def _with_named_rate(channel: Channel, numbers: Mapping[str, float]) -> Channel:
    """Give a channel with no clock the first usable rate among numbers that `is_rate_name` fits."""
    if channel.clock is not None:
        return channel
    for name, number in numbers.items():
        if not 1e-9 <= number <= 1e9:
            continue
        period = number if _bare(name) == _PERIOD_NAME else 1 / number
        note = f"{quoted(name)} gives its rate as {1 / period:g} Hz"
        return replace(channel, clock=EvenClock(period), notes=(*channel.notes, note))
    return channel


def with_named_times(channels: list[Channel], separator: str) -> list[Channel]:
    """Give each channel the times of its length that lie in its group, or else in a group above.

    A channel holds times if its name says so, or if it holds dates, which come first. The
    `separator` ends the path of a group.
    """
    ranks = {channel: -1 for channel in channels if channel.holds_dates}
    for channel in channels:
        rank = time_rank(channel.name)
        if rank is not None and channel.matrix is None:
            ranks.setdefault(channel, rank)
    clocks: dict[tuple[str, int], Channel] = {}
    for times in sorted(ranks, key=ranks.__getitem__):
        clocks.setdefault((times.group, times.size), times)

    def timed(channel: Channel) -> Channel:
        for group in _groups_above(channel.group, separator):
            if (group, channel.size) in clocks:
                return replace(channel, clock=clocks[group, channel.size])
        return channel

    return [channel if channel in ranks else timed(channel) for channel in channels]


def with_clocks(
    channels: list[Channel], rates: Mapping[str, Mapping[str, float]], separator: str
) -> list[Channel]:
    """Give each channel the times that lie beside it, or else the nearest rate.

    Args:
        channels: The channels of a file whose format has no rule for their times.
        rates: The numbers that are named as a rate, by the path of their array or group.
        separator: What ends the path of a group.
    """
    timed = with_named_times(channels, separator)
    clocks = {channel.clock for channel in timed}
    result = []
    for channel in timed:
        if channel not in clocks:
            array_path = channel.group + (channel.matrix or channel.name)
            for path in (array_path, *_groups_above(channel.group, separator)):
                channel = _with_named_rate(channel, rates.get(path, {}))
        result.append(channel)
    return result


def _groups_above(group: str, separator: str) -> list[str]:
    """Return a group's path and those of its parents, as in "a/b/", "a/" and ""."""
    ends = [place + 1 for place, letter in enumerate(group) if letter == separator]
    return [group[:end] for end in reversed([0, *ends])]

"""Chooses the channels of a recording that the user's options ask for, before any is read."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from ....model.series import name_among
from ....support.errors import ShapegrepError, listed, quoted
from ...options import Reading, names_in
from ...tables.table import Table, plain_name
from .channels import ELAPSED_TIME, OWN_TIME, Channel, EvenClock, Recording

# An error lists at most this many channels to choose from.
_MOST_CHOICES = 64


class Directory:
    """The channels of a recording, which are found by name as the columns of a table are."""

    def __init__(self, recording: Recording, sheet: str | int | None) -> None:
        channels = list(recording.channels)
        self.refused = recording.refused
        self.channels = channels if sheet is None else _in_sheet(channels, sheet)
        if not self.channels:
            self._raise_for_refused(next(iter(self.refused), None))
            raise ShapegrepError("it holds no series of real numbers: save one as a plain array")

        # The group tells channels apart only if there are several.
        has_groups = len({channel.group for channel in self.channels}) > 1
        labels = [_labels(channel, has_groups) for channel in self.channels]
        empty_frame = pl.DataFrame(schema=[str(place) for place in range(len(labels))])
        self._table = Table(empty_frame, labels)
        self._columns = dict(zip(self.channels, self._table.columns, strict=True))

    def name_of(self, channel: Channel) -> str:
        """The channel's name for the user, which no other channel has."""
        return self._columns[channel].name

    def aliases_of(self, channel: Channel) -> list[str]:
        return self._columns[channel].aliases

    def listed(self, channels: Sequence[Channel]) -> str:
        return listed(map(self.name_of, channels))

    def find(self, name: str) -> list[Channel]:
        """The channels that have that whole name, or that alias."""
        return [self.channels[column.place] for column in self._table.find(name)]

    def named(self, option: str, name: str) -> Channel:
        """The only channel that a name or its start fits. Errors blame the user's `option`."""
        self._raise_for_refused(name)
        return self.channels[self._table.named(option, name).place]

    def named_by_rule(self, name: str) -> Channel:
        """The channel that `keep` or a rule names. A rule may spell it without its punctuation."""
        full_name = name_among(name, [column.name for column in self._table.columns])
        try:
            return self.named("keep", full_name or name)
        except ShapegrepError as error:
            # The name may come from a rule, so the message does not blame the option.
            raise ShapegrepError(str(error).removeprefix("`keep` ")) from None

    def _raise_for_refused(self, name: str | None) -> None:
        for path, reason in self.refused.items():
            if name is not None and plain_name(name).lstrip("/") == plain_name(path):
                raise ShapegrepError(f"{quoted(path)} is not read: it {reason}")


def _labels(channel: Channel, has_groups: bool) -> list[str]:
    """A channel's name, and then its aliases. The blank makes a table number repeated names."""
    name = channel.path if has_groups else channel.name
    labels = [name, "", channel.name, channel.path, f"/{channel.path}"]
    if channel.matrix is not None:
        matrix_path = channel.group + channel.matrix
        labels += [channel.matrix, matrix_path, f"/{matrix_path}", f"column_{channel.place + 1}"]
    return labels


def _in_sheet(channels: list[Channel], sheet: str | int) -> list[Channel]:
    """The channels of the group that the user gave by name, or else by its number from 1."""
    groups = list(dict.fromkeys(channel.group for channel in channels))
    names = [group[:-1] or "/" for group in groups]
    by_number = {str(number): group for number, group in enumerate(groups, 1)}
    by_name = {plain_name(group[:-1]): group for group in groups}
    found = (by_number | by_name).get(plain_name(str(sheet)).strip("/"))
    if found is None:
        raise ShapegrepError(
            f"`sheet` {quoted(sheet)} is not one of its groups, {listed(names)}: "
            "`value` chooses a channel"
        )
    return [channel for channel in channels if channel.group == found]


class Choice(NamedTuple):
    """The channels that are to be read.

    Attributes:
        searched: The channels to search.
        extra: The channels that `by`, `keep` and rules name.
        time: The channel that `time` names, which takes the place of the others' clocks.
        notes: What was assumed or left out.
    """

    searched: list[Channel]
    extra: list[Channel]
    time: Channel | None
    notes: list[str]


def choose(directory: Directory, reading: Reading) -> Choice:
    """Take the channels that the user named, or else the only ones that can be meant."""
    time = _time_channel(directory, reading.time)
    # A key that is no channel may still be a column of the folder that holds the file.
    keys = [channel for name in names_in(reading.by) for channel in directory.find(name)]
    extra = keys + [directory.named_by_rule(name) for name in reading.kept]
    if reading.value:
        searched = []
        for name in names_in(reading.value):
            searched += _channels_named(directory, name)
        return Choice(searched, extra, time, [])

    clocks = {channel.clock for channel in directory.channels if isinstance(channel.clock, Channel)}
    dates = {channel for channel in directory.channels if channel.holds_dates}
    taken = {time, *keys, *clocks, *dates}
    signals = [channel for channel in directory.channels if channel not in taken]
    if not signals:
        raise ShapegrepError(f"it holds only {directory.listed(directory.channels)}: give `value`")
    searched, notes = _usual_channels(directory, signals, reading)
    if directory.refused:
        path, reason = next(iter(directory.refused.items()))
        notes.append(f"left out {listed(directory.refused)}: {quoted(path)} {reason}")
    return Choice(searched, extra, time, notes)


def _time_channel(directory: Directory, name: str | None) -> Channel | None:
    if name is None:
        return None
    found = directory.find(name)
    clocks = {channel.clock for channel in directory.channels}
    if len(found) > 1 and clocks.issuperset(found):
        return None  # Each group has its own times of that name, which its channels already use.
    has_rate = any(isinstance(clock, EvenClock) for clock in clocks)
    if not found and has_rate and plain_name(name) in (OWN_TIME, ELAPSED_TIME):
        return None
    return directory.named("time", name)


def _channels_named(directory: Directory, name: str) -> list[Channel]:
    """The channel of that name, or all the channels of the matrix of that name."""
    found = directory.find(name)
    return found if _are_one_matrix(found) else [directory.named("value", name)]


def _are_one_matrix(channels: list[Channel]) -> bool:
    matrices = {(channel.group, channel.matrix) for channel in channels}
    return len(matrices) == 1 and channels[0].matrix is not None


def _usual_channels(
    directory: Directory, signals: list[Channel], reading: Reading
) -> tuple[list[Channel], list[str]]:
    """The signals to search if `value` names none, and notes."""
    if reading.each or reading.across:
        return signals, []
    found = [directory.find(name) for name in reading.pattern_columns]
    if found and all(len(channels) == 1 for channels in found):
        learned = [channel for (channel,) in found]
        note = f"searching {directory.listed(learned)}, as the pattern did; `value` chooses others"
        return learned, [note] if len(learned) < len(signals) else []
    if reading.usual_column is not None:
        return [directory.named_by_rule(reading.usual_column)], []
    if len(signals) == 1 or _are_one_matrix(signals):
        return signals, []
    raise ShapegrepError(
        f"it has several channels ({_choices(directory, signals)}): choose with `value`"
    )


def _choices(directory: Directory, signals: list[Channel]) -> str:
    """The names for a message, which lists many, since no editor shows what such a file holds."""
    names = dict.fromkeys(
        directory.name_of(channel) if channel.matrix is None else channel.group + channel.matrix
        for channel in signals
    )
    listing = ", ".join(map(quoted, list(names)[:_MOST_CHOICES]))
    if len(names) > _MOST_CHOICES:
        listing += f" and {len(names) - _MOST_CHOICES} more"
    return listing

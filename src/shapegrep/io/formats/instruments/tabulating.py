"""Reads the chosen channels of a recording into a table, with their times."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from ....model.arrays import as_numbers
from ....model.series import Array
from ....support.errors import ShapegrepError, listed, quoted
from ...options import Reading
from ...tables.table import Settled, Table, plain_name
from ..frames import side_by_side
from .channels import ELAPSED_TIME, OWN_TIME, Channel, EvenClock, Reader, Recording
from .choosing import Choice, Directory, choose
from .clocks import TimeColumn, even_column, stamped_column
from .guards import check_declared


def table_of(recording: Recording, reading: Reading) -> Table:
    """Read the channels that the options ask for. With `each`, they may differ in their times."""
    directory = Directory(recording, reading.sheet)
    choice = choose(directory, reading)
    wanted = list(dict.fromkeys(choice.searched + choice.extra))
    check_declared(sum(channel.size for channel in wanted), recording.stored_bytes)

    channel_sets = [choice.searched]
    if reading.each or reading.across:
        channel_sets = _by_times(choice.searched, choice.time)
    for searched in channel_sets:
        _check_sampled_together(directory, searched + choice.extra, choice.time)

    # Making the times takes about as long as reading the samples, so a second thread does it.
    with ThreadPoolExecutor(1, "shapegrep") as executor:
        pending = [
            executor.submit(_time_maker(choice.time, searched[0], reading))
            for searched in channel_sets
        ]
        samples = _read(wanted)
    table, *others = [
        _table(directory, choice._replace(searched=searched), samples, times.result())
        for searched, times in zip(channel_sets, pending, strict=True)
    ]
    table.notes += tuple(choice.notes)
    table.at_other_times = others
    return table


def _by_times(channels: list[Channel], time: Channel | None) -> list[list[Channel]]:
    """Sort channels into the sets that were sampled together. `time` replaces their clocks."""
    sets: dict[object, list[Channel]] = {}
    for channel in channels:
        sets.setdefault((channel.size, time or channel.clock), []).append(channel)
    return list(sets.values())


def _check_sampled_together(
    directory: Directory, channels: list[Channel], time: Channel | None
) -> None:
    sets = _by_times([*channels, time] if time else channels, time)
    if len(sets) > 1:
        first, second = (_described(directory, together[0]) for together in sets[:2])
        raise ShapegrepError(
            f"{first} and {second} were not sampled together: choose channels that were, "
            "or search them one by one with `each`"
        )


def _described(directory: Directory, channel: Channel) -> str:
    rate = ""
    if isinstance(channel.clock, EvenClock):
        rate = f" at {1 / channel.clock.period:g} Hz"
    return f"{quoted(directory.name_of(channel))} ({channel.size:,} samples{rate})"


def _read(channels: Iterable[Channel]) -> dict[Channel, Array]:
    """Read some channels, with one call for those that are stored together."""
    by_reader: dict[Reader, list[Channel]] = {}
    for channel in channels:
        by_reader.setdefault(channel.read, []).append(channel)
    samples = {}
    for read, together in by_reader.items():
        arrays = read([channel.place for channel in together])
        for channel, array in zip(together, arrays, strict=True):
            if len(array) != channel.size:
                raise EOFError(f"it has {len(array):,} of {channel.size:,} samples")
            samples[channel] = _in_polars_type(array)
    return samples


def _in_polars_type(array: Array) -> Array:
    """The samples in a type that Polars has, with NaN for those that are masked."""
    if array.dtype.kind == "c":
        raise ShapegrepError("it holds complex numbers: choose real numbers with `value`")
    if np.ma.isMaskedArray(array):
        array = as_numbers("it", array)
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        return array.astype(float)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _table(
    directory: Directory, choice: Choice, samples: dict[Channel, Array], times: TimeColumn | None
) -> Table:
    """Make a table of channels that were sampled together."""
    channels = list(dict.fromkeys(choice.searched + choice.extra))
    columns = [pl.Series(samples[channel]) for channel in channels]
    labels = [directory.aliases_of(channel) for channel in channels]
    notes = [note for channel in channels for note in channel.notes]
    notes += _unit_notes(directory, choice.searched)

    if times is not None:
        columns.append(times.cells)
        labels.append(times.labels)
        notes += times.notes

    table = side_by_side(columns, labels)
    table.notes = tuple(dict.fromkeys(notes))
    table.settled = Settled(
        times=table.columns[len(channels) :],
        channels=[table.columns[channels.index(channel)] for channel in choice.searched],
        times_rise=times is not None and times.is_rising,
        units=[channel.unit for channel in choice.searched],
    )
    return table


def _time_maker(
    time: Channel | None, channel: Channel, reading: Reading
) -> Callable[[], TimeColumn | None]:
    """Return a function that makes a channel's times without touching the file.

    It makes none if the file has none, or if the user's rate replaces the file's.
    """
    clock = time or channel.clock
    if isinstance(clock, Channel):
        return partial(stamped_column, clock, _read([clock])[clock])
    if clock is None or (reading.period is not None and not reading.hold):
        return lambda: None
    if plain_name(reading.time or OWN_TIME) == ELAPSED_TIME:
        clock = replace(clock, start=None)
    return partial(even_column, clock, channel.size)


def _unit_notes(directory: Directory, channels: Sequence[Channel]) -> list[str]:
    names_by_unit: dict[str, list[str]] = {}
    for channel in channels:
        if channel.unit:
            names_by_unit.setdefault(channel.unit, []).append(directory.name_of(channel))
    return [
        f"the unit of {listed(names)} is {quoted(unit)}" for unit, names in names_by_unit.items()
    ]

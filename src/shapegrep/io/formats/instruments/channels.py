"""What an adapter says of its file: the channels, how to read them, and when they were sampled."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeAlias

from ....model.series import Array

# A reader takes the places of some channels that are stored together, and gives their samples.
Reader: TypeAlias = Callable[[list[int]], Sequence[Array]]

# The times that a recording's rate gives have this name.
OWN_TIME = "time"
# With this name for `time`, they count from the start although the recording has a date.
ELAPSED_TIME = "elapsed"
# This stands for the unit of a channel whose file gives no scale for its numbers.
UNCALIBRATED = "uncalibrated steps"


@dataclass(frozen=True)
class EvenClock:
    """The times of samples that were taken at a fixed rate.

    Attributes:
        period: The seconds from one sample to the next.
        start: The date of the first sample, if the file gives one. It is in UTC or has no zone.
        block_starts: For a recording that pauses, the seconds from its start to each of the equal
            blocks that it is stored in.
    """

    period: float
    start: datetime | None = None
    block_starts: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not 1e-9 <= self.period < math.inf:
            raise EOFError(f"its samples are said to be {self.period:g} seconds apart")


@dataclass(frozen=True, eq=False)
class Channel:
    """One series of samples in a file, which has not been read yet.

    Attributes:
        name: Its name within its group.
        size: How many samples it has.
        read: Its reader, which it may share with other channels.
        place: The number by which the reader knows it.
        clock: Its rate, or the channel that holds its times, or None if the file gives neither.
        unit: The physical unit of its samples.
        group: The path of the group that holds it, ending in the separator, as in "run 1/".
        matrix: The name of the array that it is a part of, if that has several channels.
        calendar: The CF calendar, for a unit like "days since 2000-01-01".
        holds_dates: Whether its type or its unit says that it holds times, and not a signal.
        notes: What was assumed about it.
    """

    name: str
    size: int
    read: Reader
    place: int = 0
    clock: "EvenClock | Channel | None" = None
    unit: str = ""
    group: str = ""
    matrix: str | None = None
    calendar: str = "standard"
    holds_dates: bool = False
    notes: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return self.group + self.name


@dataclass(frozen=True)
class Recording:
    """The contents of an instrument's file.

    Attributes:
        channels: All that can be read, including those that hold the times of others.
        stored_bytes: The size of the file, or of all the files of a record.
        refused: By its path, why each other item is not read. A reason completes "It ...".
    """

    channels: Sequence[Channel]
    stored_bytes: int
    refused: Mapping[str, str] = field(default_factory=dict)


def is_date_unit(unit: str) -> bool:
    """Whether a unit is one of CF's for dates, like "days since 2000-01-01"."""
    return " since " in unit


def reader_of(load: Callable[[], Array]) -> Reader:
    """Return the reader for a channel that is stored on its own."""
    return lambda places: [load() for _ in places]

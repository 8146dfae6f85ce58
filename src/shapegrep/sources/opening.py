"""Turns whatever a user gives as data into sources, each with its key."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..io.inputs import as_groups, read_series
from ..io.options import Reading
from ..io.times.spans import key_and_span
from ..model.series import Groups, Series
from ..support.pool import Pool
from .disk import open_on_disk
from .source import MemorySource, Source

Member: TypeAlias = tuple[str | None, Source]


class Opened(NamedTuple):
    """The series of one file, table or array. A lone one has the key None."""

    members: list[Member]
    notes: tuple[str, ...] = ()  # Those that concern all of several series.

    def span(self, text: str) -> Series:
        """The samples that a span names. Among several series, it starts with a key."""
        sources = dict(self.members)
        if None in sources:
            return sources[None].span(text)
        key, span = key_and_span(text, map(str, sources))
        return sources[key].span(span)

    def within(self, file: str | None) -> list[Member]:
        """The members, with keys that tell them from those of other files."""
        return [(": ".join(filter(None, [file, key])) or key, one) for key, one in self.members]


def open_data(
    data: Any, time: Any, reading: Reading, pool: Pool, cleanup: ExitStack | None
) -> Opened:
    """Open a file, table or array. Given a `cleanup`, a large file may stay on disk."""
    if reading.is_grouped or isinstance(data, Groups):
        members, notes = as_groups(data, reading)
        return Opened([(key, MemorySource.of(series)) for key, series in members], notes)
    if (
        cleanup
        and isinstance(data, str | os.PathLike)
        and data != "-"
        and (time is None or reading.time)
    ):
        path = Path(data).expanduser()
        is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
        if is_readable and (source := open_on_disk(path, reading, pool, cleanup)):
            return Opened([(None, source)])
    return Opened([(None, MemorySource.of(read_series(data, time, reading)))])

"""Turns whatever a user gives as data into sources, each with its key."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..io.inputs import as_groups, read_series
from ..io.options import Reading
from ..io.times.spans import key_and_span, span_of
from ..io.view import View
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError, quoted
from ..support.pool import Pool
from .disk import open_on_disk
from .source import MemorySource, Source

Member: TypeAlias = tuple[str | None, Source]


class Opened(NamedTuple):
    """The series of one file, table or array. A lone one has the key None."""

    members: list[Member]  # As they are searched.
    wholes: list[Member]  # As they were given.
    notes: tuple[str, ...] = ()  # Those that concern all of several series.

    def span(self, text: str, until: str) -> Series:
        """The samples that a span names. Among several series, it starts with a key."""
        sources = dict(self.wholes)
        key, span = (None, text) if None in sources else key_and_span(text, map(str, sources))
        return span_of(span, sources[key].members[0], until)

    def within(self, file: str | None) -> list[Member]:
        """The members, with keys that tell them from those of other files."""
        return [(": ".join(filter(None, [file, key])) or key, one) for key, one in self.members]


def open_data(
    data: Any, time: Any, reading: Reading, view: View, pool: Pool, cleanup: ExitStack | None
) -> Opened:
    """Open a file, table or array. Given a `cleanup`, a large file may stay on disk."""
    if reading.is_grouped or isinstance(data, Groups):
        members, notes = as_groups(data, reading)
        return _in_memory([*members], view, notes)
    if (
        cleanup
        and isinstance(data, str | os.PathLike)
        and data != "-"
        and (time is None or reading.time)
    ):
        path = Path(data).expanduser()
        is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
        if is_readable and (source := open_on_disk(path, reading, view, pool, cleanup)):
            return Opened([(None, source)], [(None, source.unviewed)])
    return _in_memory([(None, read_series(data, time, reading))], view, ())


def _in_memory(
    every: list[tuple[str | None, Series]], view: View, notes: tuple[str, ...]
) -> Opened:
    members: list[Member] = [(key, MemorySource.of(series)) for key, series in every]
    wholes = members.copy()
    for place, (key, series) in enumerate(every if view != View() else ()):
        try:
            if (seen := view.of(series)) is not series:
                members[place] = key, MemorySource.of(seen)
        except ShapegrepError as error:
            raise ShapegrepError(f"in series {quoted(key)}, " * bool(key) + str(error)) from None
    return Opened(members, wholes, notes)

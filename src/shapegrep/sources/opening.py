"""Turns whatever a user gives as data into sources, each with its key."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..io.arrivals import as_it_arrived, with_hindsight, within
from ..io.inputs import as_groups, has_columns, read_series
from ..io.options import Reading
from ..io.times.spans import key_and_span, key_within, span_of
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
    arrivals: tuple[Series, ...] = ()  # For a back-test, each member as a stream would bring it.

    def span(self, text: str, until: str) -> Series:
        """The samples that a span names. Among several series, it starts with a key."""
        key, span = self._key_and_span(text)
        return span_of(span, dict(self.wholes)[key].members[0], until)

    def key_of(self, text: str) -> str | None:
        """The key of the series that a span points into."""
        return self._key_and_span(text)[0]

    def _key_and_span(self, text: str) -> tuple[str | None, str]:
        keys = [key for key, _ in self.wholes]
        return (None, text) if None in keys else key_and_span(text, map(str, keys))

    def within(self, file: str | None) -> list[Member]:
        """The members, with keys that tell them from those of other files."""
        return [(key_within(file, key), source) for key, source in self.members]


def open_data(
    data: Any, time: Any, reading: Reading, view: View, pool: Pool, cleanup: ExitStack | None
) -> Opened:
    """Open a file, table or array. Given a `cleanup`, a large file may stay on disk."""
    if reading.as_written:
        return _for_a_backtest(data, time, reading, view)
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


def _for_a_backtest(data: Any, time: Any, reading: Reading, view: View) -> Opened:
    """Read the data once, as it was written, and give it both with and without hindsight."""
    written: list[tuple[str | None, Series]]
    if reading.is_grouped or isinstance(data, Groups):
        groups = as_groups(data, reading)
        written, notes = [*groups.members], groups.notes
    else:
        written, notes = [(None, read_series(data, time, reading))], ()
    has_codes = has_columns(data) and reading.missing is None
    mended = []
    for key, series in written:
        with _in_series(key):
            mended.append((key, with_hindsight(series, reading, has_codes)))
    opened = _in_memory(mended, view, notes)
    arrivals = [as_it_arrived(series, reading, has_codes) for _, series in written]
    if view.has_range:
        pairs = zip(arrivals, opened.members, strict=True)
        arrivals = [within(series, source.head) for series, (_, source) in pairs]
    return opened._replace(arrivals=tuple(arrivals))


@contextmanager
def _in_series(key: str | None) -> Iterator[None]:
    """Makes errors say which of several series they concern."""
    try:
        yield
    except ShapegrepError as error:
        if not key:
            raise
        raise ShapegrepError(f"in series {quoted(key)}, {error}") from None


def _in_memory(
    every: list[tuple[str | None, Series]], view: View, notes: tuple[str, ...]
) -> Opened:
    members: list[Member] = [(key, MemorySource.of(series)) for key, series in every]
    wholes = members.copy()
    for place, (key, series) in enumerate(every if view != View() else ()):
        with _in_series(key):
            if (seen := view.of(series)) is not series:
                members[place] = key, MemorySource.of(seen)
    return Opened(members, wholes, notes)

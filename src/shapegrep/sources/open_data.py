"""Turns whatever a user gives as data into sources, each with its key."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..io.arrivals import as_it_arrived, with_hindsight, within
from ..io.folders.listing import Folder
from ..io.inputs import as_groups, has_columns, read_series
from ..io.options import Reading
from ..io.times.spans import key_and_span, key_with_file, span_of
from ..io.view import View
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError, quoted
from ..support.pool import Pool
from .disk import open_on_disk
from .source import MemorySource, Source

# A series comes with its key, which is None if the data holds no other.
Member: TypeAlias = tuple[str | None, Source]
_KeyedSeries: TypeAlias = tuple[str | None, Series]


class Opened(NamedTuple):
    """The series of one file, table or array.

    Attributes:
        members: The series as they are searched, in the range and on the scale that were asked for.
        wholes: The series as they were given.
        notes: The notes that concern all of several series.
        arrivals: For a back-test, each member as a stream would have brought it.
    """

    members: list[Member]
    wholes: list[Member]
    notes: tuple[str, ...] = ()
    arrivals: tuple[Series, ...] = ()

    def span(self, text: str, until: str) -> Series:
        """The samples that a span names. Among several series, its text starts with a key."""
        key, span = self._key_and_span(text)
        source = dict(self.wholes)[key]
        return span_of(span, source.members[0], until)

    def key_of(self, text: str) -> str | None:
        """The key of the series that a span points into."""
        key, _ = self._key_and_span(text)
        return key

    def within(self, file: str | None) -> list[Member]:
        """The members, with keys that tell them from those of other files."""
        return [(key_with_file(file, key), source) for key, source in self.members]

    def _key_and_span(self, text: str) -> tuple[str | None, str]:
        keys = [key for key, _ in self.wholes]
        if None in keys:
            return None, text
        return key_and_span(text, map(str, keys))


def open_data(
    data: Any, time: Any, reading: Reading, view: View, pool: Pool, cleanup: ExitStack | None
) -> Opened:
    """Open a file, table or array. Given a `cleanup`, a large file may stay on disk."""
    if reading.as_written:
        return _open_for_backtest(data, time, reading, view)
    folder = Folder.of(data)
    if folder is not None and cleanup is not None and (time is None or reading.time):
        return _open_folder(folder, reading, view, pool, cleanup)
    if cleanup is not None and _may_stay_on_disk(data, time, reading):
        source = open_on_disk(Path(data).expanduser(), reading, view, pool, cleanup)
        if source is not None:
            return Opened(members=[(None, source)], wholes=[(None, source.unviewed)])
    keyed_series, notes = _read_all(data, time, reading)
    return _open_in_memory(keyed_series, view, notes)


def _open_folder(
    folder: Folder, reading: Reading, view: View, pool: Pool, cleanup: ExitStack
) -> Opened:
    from .folder import open_folder_sources  # Loads Polars.

    opened = open_folder_sources(folder, reading, view, pool, cleanup)
    if isinstance(opened, Series):
        return _open_in_memory([(None, opened)], view, notes=())
    if isinstance(opened, Groups):
        return _open_in_memory(opened.members, view, opened.notes)
    wholes: list[Member] = [(key, source.unviewed) for key, source in opened.members]
    return Opened(list(opened.members), wholes, opened.notes)


def _may_stay_on_disk(data: Any, time: Any, reading: Reading) -> bool:
    """Whether the data is a readable file of one series, whose times are not given apart."""
    if reading.is_grouped or not isinstance(data, str | os.PathLike) or data == "-":
        return False
    if time is not None and not reading.time:
        return False
    path = Path(data).expanduser()
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _read_all(
    data: Any, time: Any, reading: Reading
) -> tuple[Sequence[_KeyedSeries], tuple[str, ...]]:
    """Read every series of the data into memory, with the notes that concern them all."""
    if reading.is_grouped or isinstance(data, Groups):
        groups = as_groups(data, reading)
        return _wanted(groups, data), groups.notes
    return [(None, read_series(data, time, reading))], ()


def _wanted(groups: Groups, data: Any) -> Sequence[_KeyedSeries]:
    """The series that a folder asks for, or all if it asks for none or for one that it lacks."""
    keys = set(data.only) if isinstance(data, Folder) else set()
    wanted = [(key, series) for key, series in groups.members if key in keys]
    return wanted if keys and len(wanted) == len(keys) else groups.members


def _open_in_memory(
    keyed_series: Sequence[_KeyedSeries], view: View, notes: tuple[str, ...]
) -> Opened:
    wholes: list[Member] = [(key, MemorySource.of(series)) for key, series in keyed_series]
    members = wholes.copy()
    if view != View():
        for index, (key, series) in enumerate(keyed_series):
            with _naming_series(key):
                viewed = view.of(series)
            if viewed is not series:
                members[index] = (key, MemorySource.of(viewed))
    return Opened(members, wholes, notes)


def _open_for_backtest(data: Any, time: Any, reading: Reading, view: View) -> Opened:
    """Read the data once, as it was written, and give it both with and without hindsight."""
    as_written, notes = _read_all(data, time, reading)
    has_codes = has_columns(data) and reading.missing is None
    mended = []
    for key, series in as_written:
        with _naming_series(key):
            mended.append((key, with_hindsight(series, reading, has_codes)))
    opened = _open_in_memory(mended, view, notes)

    arrivals = [as_it_arrived(series, reading, has_codes) for _, series in as_written]
    if view.has_range:
        ranges = [source.head for _, source in opened.members]
        arrivals = [within(series, span) for series, span in zip(arrivals, ranges, strict=True)]
    return opened._replace(arrivals=tuple(arrivals))


@contextmanager
def _naming_series(key: str | None) -> Iterator[None]:
    """Make an error say which of several series it concerns."""
    try:
        yield
    except ShapegrepError as error:
        if not key:
            raise
        raise ShapegrepError(f"in series {quoted(key)}, {error}") from None

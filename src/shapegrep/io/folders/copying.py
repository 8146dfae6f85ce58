"""Copies a large folder into plain arrays on disk, with a set of arrays for each series.

The rows are first dealt out to their series, a piece at a time. Each series whose times do not
rise is then put in order on its own.
"""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...model.series import Series, joined_series, rises
from ...support.errors import ShapegrepError, count, quoted
from ...support.pool import read_ahead
from ..copying import OutOfOrder, TimeCleaner, append, empty_arrays_like, write
from ..raw_arrays import RawArrays
from ..tables import table as tables
from ..tables.codes import CodeSurvey, MissingCodes, total_surveys
from ..tables.grouping import Grouping, Split
from ..tables.record_kinds import status_notes
from ..tables.table import Column
from ..tables.table_parser import TableParser
from ..times.order import in_time_order
from ..times.restarts import first_restart
from .stack import Stack

# A series of up to this many rows is put in order in memory, whatever order it is in.
SORTED_ROWS = 1 << 22
# Each piece may have notes on its own cells. They are dropped once the folder has this many.
_MOST_NOTES = 8


@dataclass
class SeriesCopy:
    """One series on disk.

    Attributes:
        arrays: Its samples, which may still hold codes for missing values.
        last: Its last sample.
        is_sorted: Whether its times rise.
        codes: The codes that stand for no value.
    """

    arrays: RawArrays
    last: Series
    is_sorted: bool = True
    codes: MissingCodes = field(default_factory=MissingCodes)


class FolderCopier:
    """Copies the table of a parser into a folder.

    Attributes:
        notes: What was assumed or changed in the table as a whole.
    """

    def __init__(self, parser: TableParser, target: Path) -> None:
        self.notes: list[str] = []
        self._parser = parser
        self._target = target
        channels = parser.roles.channels
        self._channel_sets = (
            [[column] for column in channels] if parser.reading.each else [channels]
        )
        # These have an entry for each set of channels.
        self._copies: list[dict[str, SeriesCopy]] = [{} for _ in self._channel_sets]
        self._surveys: list[list[list[CodeSurvey]]] = [[] for _ in self._channel_sets]
        self._rows = 0
        self._keyless_rows = 0

    def copy(self, pieces: Iterable[Stack]) -> list[tuple[str, SeriesCopy]]:
        """Each series with its key. Raises `OutOfOrder` if a long one needs sorting."""
        status_tags: list[str] = []
        for piece in read_ahead(pieces):
            with piece.naming_files():
                self._deal_out(piece)
            status_tags += piece.status_tags
        self.notes += status_notes(status_tags)
        if self._keyless_rows:
            rows = count(self._keyless_rows, "row")
            self.notes.append(f"left out {rows} with nothing in the `by` column")

        members = []
        for place, channels in enumerate(self._channel_sets):
            names = [column.title for column in channels + self._parser.roles.kept]
            codes = MissingCodes.judge(total_surveys(self._surveys[place]), names)
            self.notes += codes.notes
            for key, series in self._copies[place].items():
                series.codes = codes
                if not series.is_sorted:
                    self._put_in_order(key, series)
                members.append((self._full_key(key, channels), series))
        if not members:
            raise ShapegrepError("no row has a key: choose another column with `by`")
        return members

    def _full_key(self, key: str, channels: list[Column]) -> str:
        if not self._parser.reading.each:
            return key
        return f"{key}: {channels[0].name}" if key else channels[0].name

    def _deal_out(self, piece: Stack) -> None:
        """Append the rows of a piece to their series."""
        parser = self._parser
        cells = parser.fetch(piece)
        keys = [cells[column] for column in parser.roles.keys]
        grouping = Grouping.of(keys) if keys else None
        row_keys = grouping.row_keys if grouping else None
        axis = parser.parse_times(cells, row_keys)
        self.notes += [*piece.notes, *(axis.notes if axis else ())]

        for place, channels in enumerate(self._channel_sets):
            roles = replace(parser.roles, channels=channels)
            samples = replace(parser, roles=roles).parse_piece(cells, axis)
            if not len(samples):
                return
            if len(set(self.notes)) < _MOST_NOTES:
                self.notes += samples.notes
            self._surveys[place].append(parser.survey_codes(samples))
            split = grouping.split(samples) if grouping else Split.of_one(samples)
            if place == 0:
                is_sorted = not split.unsorted_keys
                parser.check_single_series(piece, cells, samples, row_keys, is_sorted)
            for key, series in split.members:
                self._append(place, key, series.numbered(0, len(series) - 1))
        self._rows += len(samples)
        self._keyless_rows += grouping.keyless_rows if grouping else 0

    def _append(self, place: int, key: str, series: Series) -> None:
        assert series.rows is not None
        series = replace(series, rows=series.rows + self._rows)
        last = series.take(np.array([len(series) - 1]))
        copies = self._copies[place]
        is_sorted = series.times is None or rises(series.times)
        if key not in copies:
            folder = self._target / f"{place}-{len(copies)}"
            folder.mkdir()
            arrays = empty_arrays_like(series, folder, has_keys=bool(key))
            copies[key] = SeriesCopy(append(arrays, series), last, is_sorted)
            return
        known = copies[key]
        if series.times is not None and known.last.times is not None:
            known.is_sorted &= is_sorted and bool(series.times[0] > known.last.times[0])
        append(known.arrays, series)
        known.last = last

    def _put_in_order(self, key: str, series: SeriesCopy) -> None:
        """Write a series again with rising times, and without its codes, which an average hides."""
        merge = self._parser.reading.merge
        unsorted = series.arrays
        old_folder = unsorted.value_column.path.parent
        folder = old_folder.with_suffix(".sorted")
        folder.mkdir()

        def samples(first: int, rows: int) -> Series:
            piece = unsorted.between(first, min(first + rows, unsorted.size) - 1)
            return replace(piece, values=series.codes.removed_from(piece.values))

        if unsorted.size <= SORTED_ROWS:
            try:
                whole = in_time_order(samples(0, unsorted.size), merge)
            except ShapegrepError as error:
                raise ShapegrepError(
                    f"in series {quoted(key)}, {error}" if key else error
                ) from None
            series.arrays = write([whole], folder)
            notes = whole.notes
        else:
            firsts = range(0, unsorted.size, tables.PIECE_ROWS)
            pieces = (samples(first, tables.PIECE_ROWS) for first in firsts)
            cleaner = TimeCleaner(merge)
            series.arrays = write(cleaner.cleaned(_sorted_nearby(pieces, merge)), folder)
            notes = cleaner.notes
        series.arrays.head = replace(series.arrays.head, notes=notes)
        shutil.rmtree(old_folder)


def _sorted_nearby(pieces: Iterable[Series], merge: bool) -> Iterator[Series]:
    """The samples, with each piece sorted together with the one before, as where files overlap.

    Raises `OutOfOrder` if the clock seems to start again, which only all of the rows can settle.
    """
    waiting = None
    for piece in pieces:
        assert piece.times is not None
        has_time = np.isfinite(piece.times)
        yield piece.take(np.flatnonzero(~has_time))  # The next stage counts these, and drops them.
        timed = piece.take(np.flatnonzero(has_time))
        both = timed if waiting is None else joined_series(waiting, timed)
        assert both.times is not None
        if not merge and first_restart(both.times, both.values) is not None:
            raise OutOfOrder
        order = np.argsort(both.times, kind="stable")
        ready = len(both) - len(timed)
        yield both.take(order[:ready])
        waiting = both.take(order[ready:])
    if waiting is not None:
        yield waiting

"""Opens one file of a folder, and reads its columns by name."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ...support.errors import ShapegrepError
from ..formats.files import contents, reported, scan_columns
from ..formats.frames import side_by_side
from ..formats.no_samples import NoSamples
from ..formats.signatures import format_of
from ..formats.text_tables import TextTable
from ..formats.unpack import first_bytes
from ..options import Reading, names_in
from ..tables.cells import MEASURE, NUMBER, TIME
from ..tables.table import Column, Settled, Table, plain_name
from .listing import Part
from .plain_text import PlainHeader

# A row of these formats takes about this many bytes of a file.
_BYTES_PER_ROW = {"text": 24, "json": 24, "packed": 3, "workbook": 3}
# In a binary format, a row may take as few as this many.
_FEWEST_BYTES_PER_ROW = 2
# The rows of a file of up to this many bytes are not worth counting.
_TINY_BYTES = 1 << 15
# Every export of matches has these columns.
_RESULT_COLUMNS = {"start_row", "end_row", "score"}
# This matches the header of a table that shapegrep printed.
_PRINTED_HEADER = re.compile(rb" *#  .*  shape\r?\n")


class Heading(NamedTuple):
    """What a file says of one of its columns, besides the cells."""

    place: int
    labels: tuple[str, ...]
    dtype: pl.DataType
    is_index: bool


class Rows(NamedTuple):
    """Some columns of one file, or of a piece of it, by name."""

    height: int
    columns: dict[str, pl.Series]


class SettledNames(NamedTuple):
    """The columns to which a file's format has given their roles, by name."""

    times: tuple[str, ...]
    channels: tuple[str, ...]


class PartFile:
    """A file of a folder. A column is known by its plain name, which is the same in every file.

    Attributes:
        part: Where the file is.
        headings: Its columns. A file that holds no samples has none.
        settled: The roles of its columns, if its format leaves nothing to guess.
        units: The physical unit of each searched column, if its format gives one.
        is_output: Whether shapegrep wrote it.
        notes: What was assumed or left out in reading it.
        decimal_hint: The decimal mark that its separator suggests.
    """

    def __init__(
        self,
        part: Part,
        reading: Reading,
        cleanup: ExitStack | None,
        model: "PartFile | None" = None,
    ) -> None:
        """Find out what columns the file has.

        Args:
            part: The file.
            reading: The user's options.
            cleanup: If it is given, the file stays open until then, and keeps the cells it reads.
            model: Another file of the folder, whose columns it has if it has the same header.
        """
        self.part = part
        self.headings: dict[str, Heading] = {}
        self.settled: SettledNames | None = None
        self.units: dict[str, str] = {}
        self.is_output = False
        self.notes: tuple[str, ...] = ()
        self.decimal_hint: str | None = None
        self._reading = _without_folder_keys(reading, part)
        self._cleanup = cleanup
        self._open_table: Table | None = None
        self._kept_cells: dict[str, pl.Series] = {}
        self._plain_header: PlainHeader | None = None

        with reported(part.path):
            is_like_model = model is not None and model._shares_header_with(part)
            is_printed = not is_like_model and _is_printed_result(part)
        if model is not None and is_like_model:
            self.headings = model.headings
            self.decimal_hint = model.decimal_hint
            self._plain_header = model._plain_header
        elif is_printed:
            self.is_output = True
        else:
            with suppress(NoSamples), self._table() as table:
                self._describe(table)

    def _shares_header_with(self, other: Part) -> bool:
        return self._plain_header is not None and self._plain_header.starts(other.path)

    def _describe(self, table: Table) -> None:
        self.is_output = _RESULT_COLUMNS.issubset(column.name for column in table.columns)
        has_samples = any(column.kind in (NUMBER, MEASURE, TIME) for column in table.columns)
        if self.is_output or not has_samples:
            return
        if table.at_other_times:
            raise ShapegrepError(
                "its channels were not all sampled together, so they cannot share a folder's "
                "table: choose some that were with `value`, or give a glob"
            )
        self.decimal_hint = table.decimal_hint
        names = _shared_names(table.columns)
        self.headings = {name: _heading_of(column) for column, name in names.items()}
        if table.settled is not None:
            self.settled = SettledNames(
                times=tuple(names[column] for column in table.settled.times),
                channels=tuple(names[column] for column in table.settled.channels),
            )
            units = zip(self.settled.channels, table.settled.units, strict=False)
            self.units = {name: unit for name, unit in units if unit}
        if isinstance(table, TextTable) and not table.notes and not self._reading.encoding:
            written_names = [column.name for column in table.columns]
            self._plain_header = PlainHeader.of(self.part.path, written_names)

    @contextmanager
    def _table(self) -> Iterator[Table]:
        """The file as a table. Errors within the block name the file."""
        if self._cleanup is None:
            with contents(self.part.path, self._reading) as content:
                yield _as_table(content, self._reading)
            return
        content = self._open_table or self._cleanup.enter_context(
            contents(self.part.path, self._reading)
        )
        with reported(self.part.path):
            self._open_table = _as_table(content, self._reading)
            yield self._open_table

    def first_rows(self) -> Rows:
        """The first rows of all columns."""
        with self._table() as table:
            table.load_heads()
            columns = {
                name: table.columns[heading.place].first_cells
                for name, heading in self.headings.items()
            }
        return _rows_of(columns)

    def fetch(self, wanted: Mapping[str, Any], is_timed: bool) -> Rows:
        """All rows of those wanted columns that the file has. Each name maps to a likely type."""
        columns = {} if self._cleanup is None else self._kept_cells
        unread = {name: kind for name, kind in self._own(wanted).items() if name not in columns}
        if unread:
            columns.update(self._read(unread, is_timed))
        return _rows_of(columns)

    def _read(self, wanted: Mapping[str, Any], is_timed: bool) -> dict[str, pl.Series]:
        if self._plain_header:
            by_place = {self.headings[name].place: kind for name, kind in wanted.items()}
            with reported(self.part.path):
                cells = self._plain_header.read(self.part.path, by_place)
            if cells is not None:
                return dict(zip(wanted, cells, strict=True))
        with self._table() as table:
            return self._fetch_from(table, table, wanted, is_timed)

    def pieces(self, wanted: Mapping[str, Any], is_timed: bool) -> Iterator[Rows]:
        """What `fetch` gives, in pieces that fit in memory."""
        with self._table() as table:
            for piece in table.pieces():
                yield _rows_of(self._fetch_from(piece, table, self._own(wanted), is_timed))

    def _own(self, wanted: Mapping[str, Any]) -> dict[str, Any]:
        """The wanted columns that the file has, or else any one, which tells the number of rows."""
        own = {name: kind for name, kind in wanted.items() if name in self.headings}
        return own or {next(iter(self.headings)): None}

    def _fetch_from(
        self, piece: Table, table: Table, wanted: Mapping[str, Any], is_timed: bool
    ) -> dict[str, pl.Series]:
        columns = {name: table.columns[self.headings[name].place] for name in wanted}
        piece.is_timed = is_timed
        cells = piece.fetch({columns[name]: kind for name, kind in wanted.items()})
        self.notes = tuple(dict.fromkeys([*self.notes, *table.notes, *piece.notes]))
        return {name: cells[column] for name, column in columns.items()}


def columnar_rows(part: Part) -> int | None:
    """The number of rows of a Parquet or Arrow file, or None for a file of another format."""
    with reported(part.path):
        if format_of(part.path) not in ("parquet", "arrow"):
            return None
        return int(scan_columns(part.path).select(pl.len()).collect().item())


def likely_rows(part: Part) -> int:
    """About how many rows a file has, without reading them."""
    with reported(part.path):
        size = part.path.stat().st_size
        estimate = size // _BYTES_PER_ROW.get(format_of(part.path), _FEWEST_BYTES_PER_ROW)
    rows = columnar_rows(part) if size > _TINY_BYTES else None
    return estimate if rows is None else rows


def _is_printed_result(part: Part) -> bool:
    return _PRINTED_HEADER.match(first_bytes(part.path, 4096)) is not None


def _without_folder_keys(reading: Reading, part: Part) -> Reading:
    """The options for the file alone, whose reader may look for each column that they name."""
    keys = set(map(plain_name, part.keys))
    if not keys:
        return reading
    by = [name for name in names_in(reading.by) if plain_name(name) not in keys]
    keep = [name for name in reading.kept if plain_name(name) not in keys]
    return replace(reading, by=by or None, keep=keep or None)


def _shared_names(columns: list[Column]) -> dict[Column, str]:
    """Each column's plain name, or its own if only the case tells it apart, as in "t" and "T"."""
    uses = Counter(plain_name(column.name) for column in columns)
    names = {}
    for column in columns:
        plain = plain_name(column.name)
        names[column] = plain if uses[plain] == 1 else column.name
    return names


def _heading_of(column: Column) -> Heading:
    name = "" if column.is_unnamed else column.name
    return Heading(column.place, (name, *column.aliases[1:]), column.dtype, column.is_index)


def _rows_of(columns: dict[str, pl.Series]) -> Rows:
    heights = {len(cells) for cells in columns.values()}
    if len(heights) > 1:
        raise ShapegrepError("a file changed while it was being read: search it again")
    return Rows(heights.pop(), columns)


def _as_table(content: Any, reading: Reading) -> Table:
    """A file's contents as a table. The channels of an array become columns without names."""
    if isinstance(content, Table):
        return content
    if content.ndim not in (1, 2) or content.dtype.kind not in "biuf":
        raise ShapegrepError("it must be an array of numbers, with a row for each sample")
    channels = content.T if content.ndim == 2 else [content]
    columns = [pl.Series(np.ascontiguousarray(channel)) for channel in channels]
    table = side_by_side(columns, [("",)] * len(columns))
    if not (reading.across or reading.value or reading.time):
        table.settled = Settled(times=[], channels=table.columns, times_rise=False)
    return table

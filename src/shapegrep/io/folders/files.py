"""Opens one file of a folder, and reads its columns by name."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ...support.errors import ShapegrepError
from ..formats.files import contents, reported, scan_columns
from ..formats.frames import side_by_side
from ..formats.signatures import format_of
from ..formats.unpack import first_bytes
from ..options import Reading
from ..tables.cells import MEASURE, NUMBER, TIME
from ..tables.table import Column, Table, plain_name
from .listing import Part

# A row of these formats takes about this many bytes of a file.
_BYTES_PER_ROW = {"text": 24, "json": 24, "packed": 3, "workbook": 3}
# An instrument's file may take as few as this many.
_FEWEST_BYTES_PER_ROW = 2
# A reader's error ends like this if the file is sound, but has nothing in it.
_NOTHING_IN_IT = ("it is empty", "it has no rows of data")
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


class PartFile:
    """A file of a folder. A column is known by its plain name, which is the same in every file.

    Attributes:
        part: Where the file is.
        headings: Its columns. A file that holds no samples has none.
        is_output: Whether shapegrep wrote it.
        notes: What was assumed or left out in reading it.
        decimal_hint: The decimal mark that its separator suggests.
    """

    def __init__(self, part: Part, reading: Reading, cleanup: ExitStack | None) -> None:
        """Given a `cleanup`, the file stays open until then, and keeps the cells that are read."""
        self.part = part
        self.headings: dict[str, Heading] = {}
        self.notes: tuple[str, ...] = ()
        self.decimal_hint: str | None = None
        self._reading = reading
        self._open_table: Table | None = None
        self._kept_cells: dict[str, pl.Series] = {}

        with reported(part.path):
            self.is_output = bool(_PRINTED_HEADER.match(first_bytes(part.path, 4096)))
        if self.is_output:
            return
        try:
            if cleanup is not None:
                self._open_table = _as_table(cleanup.enter_context(contents(part.path, reading)))
            with self._table() as table:
                self._describe(table)
        except ShapegrepError as error:
            if not str(error).endswith(_NOTHING_IN_IT):
                raise

    def _describe(self, table: Table) -> None:
        self.is_output = _RESULT_COLUMNS.issubset(column.name for column in table.columns)
        has_samples = any(column.kind in (NUMBER, MEASURE, TIME) for column in table.columns)
        if self.is_output or not has_samples:
            return
        self.decimal_hint = table.decimal_hint
        plain_names = Counter(plain_name(column.name) for column in table.columns)
        for column in table.columns:
            name = plain_name(column.name)
            if plain_names[name] > 1:  # The case of "t" and "T" tells them apart.
                name = column.name
            self.headings[name] = _heading_of(column)

    @contextmanager
    def _table(self) -> Iterator[Table]:
        """The file as a table. Errors within the block name the file."""
        if self._open_table is not None:
            with reported(self.part.path):
                yield self._open_table
        else:
            with contents(self.part.path, self._reading) as content:
                yield _as_table(content)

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
        columns = self._kept_cells if self._open_table is not None else {}
        unread = {name: kind for name, kind in self._own(wanted).items() if name not in columns}
        if unread:
            with self._table() as table:
                columns.update(self._fetch_from(table, table, unread, is_timed))
        return _rows_of(columns)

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


def is_columnar(part: Part) -> bool:
    """Whether any rows of the file can be read without the others."""
    with reported(part.path):
        return format_of(part.path) in ("parquet", "arrow")


def likely_rows(part: Part) -> int:
    """About how many rows a file has, without reading them."""
    with reported(part.path):
        file_format = format_of(part.path)
        if file_format in ("parquet", "arrow"):
            return int(scan_columns(part.path).select(pl.len()).collect().item())
        return part.path.stat().st_size // _BYTES_PER_ROW.get(file_format, _FEWEST_BYTES_PER_ROW)


def _heading_of(column: Column) -> Heading:
    name = "" if column.is_unnamed else column.name
    return Heading(column.place, (name, *column.aliases[1:]), column.dtype, column.is_index)


def _rows_of(columns: dict[str, pl.Series]) -> Rows:
    heights = {len(cells) for cells in columns.values()}
    if len(heights) > 1:
        raise ShapegrepError("a file changed while it was being read: search it again")
    return Rows(heights.pop(), columns)


def _as_table(content: Any) -> Table:
    """A file's contents as a table. The channels of an array become columns without names."""
    if isinstance(content, Table):
        return content
    if content.ndim not in (1, 2) or content.dtype.kind not in "biuf":
        raise ShapegrepError("it must be an array of numbers, with a row for each sample")
    channels = content.T if content.ndim == 2 else [content]
    columns = [pl.Series(np.ascontiguousarray(channel)) for channel in channels]
    return side_by_side(columns, [("",)] * len(columns))

"""The files of a folder, end to end, as one table."""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import polars as pl

from ...support.errors import ShapegrepError, quoted
from ...support.pool import Pool
from ..tables import table as tables
from ..tables.table import HEAD_ROWS, Cells, Column, Settled, Table, Wanted, plain_name
from .files import Heading, PartFile, Rows
from .joining import end_to_end

# This matches an integer that can be written back just as it stands, unlike 007.
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# This matches the row that an error names.
ROW_IN_MESSAGE = re.compile(r"\brow ([0-9]+)")


class Stack(Table):
    """A table of the rows of some files. Where a file lacks a column, its cells are empty.

    Attributes:
        files: The files, in the order of their rows.
        names: For each column, the name by which the files know it.
        key_types: The type of each column that comes from the `key=value` folders alone.
    """

    def __init__(self, files: list[PartFile], folder_keys: Sequence[str] = ()) -> None:
        """The `folder_keys` become columns too."""
        headings: dict[str, Heading] = {}
        for file in files:
            for name, heading in file.headings.items():
                headings.setdefault(name, heading)
        self.key_types = {}
        for key in folder_keys:
            if plain_name(key) not in headings:
                dtype = _type_of_key([file.part.keys.get(key) for file in files])
                self.key_types[plain_name(key)] = dtype
                # As an index, the column labels the rows, and is never taken for the values.
                headings[plain_name(key)] = Heading(len(headings), (key,), dtype, is_index=True)

        self.files = files
        self.names = list(headings)
        self._types = {name: heading.dtype for name, heading in headings.items()}
        self._piece: Rows | None = None
        self._heights: list[int] = []
        self._rows_before = 0
        index = [place for place, heading in enumerate(headings.values()) if heading.is_index]
        super().__init__(
            self._first_rows(), [heading.labels for heading in headings.values()], index
        )
        self.decimal_hint = files[0].decimal_hint
        self.settled = self._settled_by_files()

    def _settled_by_files(self) -> Settled | None:
        """The roles of the columns, if the format of every file has settled the same ones."""
        roles = self.files[0].settled
        if roles is None or any(file.settled != roles for file in self.files):
            return None
        columns = dict(zip(self.names, self.columns, strict=True))
        return Settled(
            times=[columns[name] for name in roles.times],
            channels=[columns[name] for name in roles.channels],
            times_rise=False,
        )

    def _first_rows(self) -> pl.DataFrame:
        heads: list[Rows] = []
        for file in self.files:
            heads.append(file.first_rows())
            if sum(head.height for head in heads) >= HEAD_ROWS:
                break
        columns = {str(place): self.joined(name, heads) for place, name in enumerate(self.names)}
        return pl.DataFrame(columns).head(HEAD_ROWS)

    def name_of(self, column: Column) -> str:
        """The name by which the files know a column."""
        return self.names[column.place]

    def has_in_paths(self, names: list[str]) -> bool:
        """Whether the path of every file gives each of these columns. It may hold them as well."""
        wanted = set(map(plain_name, names))
        return all(wanted.issubset(map(plain_name, file.part.keys)) for file in self.files)

    def by_name(self, wanted: Wanted) -> dict[str, Any]:
        """A request for columns, as a file takes it."""
        return {self.name_of(column): kind for column, kind in wanted.items()}

    def fetch(self, wanted: Wanted) -> Cells:
        """Read some columns of all files, on several threads."""
        request = self.by_name(wanted)
        if self._piece is not None:
            rows = [self._piece]
        else:
            rows = Pool.of(None).each(lambda file: file.fetch(request, self.is_timed), self.files)
        self._heights = [part.height for part in rows]
        file_notes = (note for file in self.files for note in file.notes)
        self.notes = tuple(dict.fromkeys([*self.notes, *file_notes]))
        return {
            column: self.joined(self.name_of(column), rows).alias(column.title) for column in wanted
        }

    def of_files(self, files: list[PartFile]) -> "Stack":
        """A table with the same columns, and the rows of just some of the files."""
        stack = copy.copy(self)
        stack.files = files
        return stack

    def pieces_with(self, wanted: Wanted, rows_by_file: Sequence[int]) -> Iterator["Stack"]:
        """The table in pieces that fit in memory, from which the wanted columns can be fetched.

        A piece is several small files, or some rows of a large one.
        """
        batch: list[PartFile] = []
        batch_rows = 0
        for file, rows in zip(self.files, rows_by_file, strict=True):
            if batch and batch_rows + rows > tables.PIECE_ROWS:
                yield self.of_files(batch)
                batch = []
                batch_rows = 0
            if rows > tables.PIECE_ROWS:
                yield from self._pieces_of(file, wanted)
            else:
                batch.append(file)
                batch_rows += rows
        if batch:
            yield self.of_files(batch)

    def _pieces_of(self, file: PartFile, wanted: Wanted) -> Iterator["Stack"]:
        rows_before = 0
        for rows in file.pieces(self.by_name(wanted), self.is_timed):
            piece = self.of_files([file])
            piece._piece = rows
            piece._rows_before = rows_before
            rows_before += rows.height
            yield piece

    @contextmanager
    def naming_files(self) -> Iterator[None]:
        """Make an error that names a row of this table name the file, and the row in that."""
        try:
            yield
        except ShapegrepError as error:
            if not any(quoted(str(file.part.path)) in str(error) for file in self.files):
                error.args = (ROW_IN_MESSAGE.sub(self._row_in_file, str(error), count=1),)
            raise

    def _row_in_file(self, named_row: re.Match[str]) -> str:
        row = int(named_row[1])
        for file, height in zip(self.files, self._heights, strict=False):
            if row < height:
                return f"row {self._rows_before + row} of {quoted(file.part.name)}"
            row -= height
        return named_row[0]

    def joined(self, name: str, rows_by_file: list[Rows]) -> pl.Series:
        """One column of the first files, given what has been read of each."""
        columns = []
        for file, rows in zip(self.files, rows_by_file, strict=False):
            if name in rows.columns:
                columns.append(rows.columns[name])
                continue
            keys = {plain_name(key): value for key, value in file.part.keys.items()}
            cell = pl.Series([keys.get(name)])
            if name in self.key_types:
                cell = cell.cast(self.key_types[name])
            columns.append(cell.new_from_index(0, rows.height))
        cells = end_to_end(columns, name)
        return cells.cast(self._types[name]) if cells.dtype == pl.Null else cells


def _type_of_key(values: list[str | None]) -> pl.DataType:
    are_integers = all(value is None or _PLAIN_INTEGER.fullmatch(value) for value in values)
    return pl.Int64() if are_integers else pl.String()

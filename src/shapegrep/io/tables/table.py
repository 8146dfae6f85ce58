"""A table whose columns can be judged by their first rows, before any is read in full."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, listed, quoted, suggestion
from ...support.pool import Pool
from .cells import (
    EMPTY,
    MEASURE,
    NUMBER,
    NUMBER_PARTS,
    TIME,
    WORD,
    Hint,
    evident_mark,
    kinds_of,
    tidied,
    usual_kind,
)

HEAD_ROWS = 1000
PIECE_ROWS = 1 << 20
_COLUMNS_FOR_A_HINT = 30
_CELLS_AT_A_GLANCE = 1 << 16

Wanted = Mapping["Column", Any]  # With its text's likely type or parser, or None.


class Column:
    def __init__(self, table: "Table", place: int, name: str, aliases: Sequence[str]) -> None:
        self._table, self.key = table, str(place)  # Polars would take some names for patterns.
        self.name, self.aliases = name, [alias for alias in (name, *aliases) if alias]
        self.title = re.sub(r"^(\*|\^.*\$)$", r"\1 ", name, flags=re.DOTALL)  # For a Polars series.
        self.is_unnamed = not aliases or not aliases[0] or aliases[0].startswith("Unnamed: ")
        self.is_index = False  # Whether pandas keeps it beside the columns of data.

    @cached_property
    def dtype(self) -> pl.DataType:
        return self._table.schema[self.key]

    @cached_property
    def is_text(self) -> bool:
        return isinstance(self.dtype, pl.String | pl.Categorical | pl.Enum)

    @cached_property
    def head(self) -> pl.Series:
        """The column's first cells, without the empty ones."""
        cells = self._table.first_cells(self.key).drop_nulls().alias(self.title)
        if self.is_text:
            cells = cells.cast(pl.String).str.strip_chars()
            return cells.filter(cells != "")
        return cells

    @cached_property
    def kind(self) -> int:
        if self.key in self._table.plain_numbers:
            return NUMBER
        if self.is_text:
            return usual_kind(kinds_of(self.head))
        if self.dtype.is_numeric() or self.dtype == pl.Boolean:
            return NUMBER
        return TIME if self.dtype.is_temporal() else EMPTY if self.dtype == pl.Null else WORD


class Table:
    """Named columns, which are read only when they are fetched.

    `labels` holds, for each column, its name and then any others that the header gives it.
    """

    decimal_hint: str | None = None  # What the separator suggests.
    # Empty rows only space out a file that has times. Without times, each is a missing sample.
    is_timed = False
    filled_rows: Array | None = None
    notes: tuple[str, ...] = ()
    has_known_labels = False  # Whether its format tells that just the index labels each row.

    def __init__(
        self,
        frame: pl.DataFrame | pl.LazyFrame,
        labels: Sequence[Sequence[str]] | None = None,
        index: Collection[int] = (),
    ) -> None:
        names = frame.collect_schema().names()
        self.frame = frame.rename({name: str(place) for place, name in enumerate(names)})
        self.first_rows, self.schema = self.frame.head(HEAD_ROWS), self.frame.collect_schema()
        labels = [(name,) for name in names] if labels is None else labels
        self.columns = [
            Column(self, place, name, labels[place]) for place, name in enumerate(_names(labels))
        ]
        for place in index:
            self.columns[place].is_index = True

    def first_cells(self, key: str) -> pl.Series:
        if isinstance(self.first_rows, pl.DataFrame):
            return self.first_rows[key]
        return self.first_rows.select(key).collect().to_series()

    def load_heads(self) -> None:
        """Read the first rows of all columns at once, before every column is looked at."""
        self.first_rows = self.first_rows.lazy().collect()

    @cached_property
    def plain_numbers(self) -> set[str]:
        """The keys of the columns of text that start with plain numbers, judged all at once."""
        keys = [key for key, kind in self.schema.items() if kind == pl.String]
        if not keys or not isinstance(self.first_rows, pl.DataFrame):
            return set()
        glance = self.first_rows.head(1 + _CELLS_AT_A_GLANCE // len(keys))
        cells = pl.concat([glance.get_column(key) for key in keys], rechunk=True)
        tests = cells.cast(pl.Float64, strict=False).is_finite(), cells.fill_null("") == ""
        is_number, is_empty = (
            one.fill_null(False).to_numpy().reshape(len(keys), -1) for one in tests
        )
        return set(compress(keys, (is_number | is_empty).all(axis=1) & is_number.any(axis=1)))

    def hint(self) -> Hint:
        return self._hint

    @cached_property
    def _hint(self) -> Hint:
        columns = self.columns[:_COLUMNS_FOR_A_HINT]
        heads = [c.head for c in columns if c.is_text and c.kind in (NUMBER, MEASURE)]
        cells = tidied(pl.concat([pl.Series(dtype=pl.String), *heads]))
        shown = evident_mark(cells.str.extract_groups(NUMBER_PARTS).struct["digits"])
        return Hint(shown, self.decimal_hint)

    def fetch(self, wanted: Wanted) -> dict[Column, pl.Series]:
        frame = self.frame.select(column.key for column in wanted)
        if self.is_timed and self.filled_rows is not None:
            frame = frame.filter(pl.Series(self.filled_rows))
        return self._by_column(
            frame if isinstance(frame, pl.DataFrame) else frame.collect(), wanted
        )

    def pieces(self) -> Iterator["Table"]:
        """The table in pieces of rows, for one that may not fit in memory."""
        first, frame = 0, self.frame.lazy()
        while (piece := frame.slice(first, PIECE_ROWS).collect()).height:
            yield Table(piece)
            first += piece.height

    @staticmethod
    def _by_column(frame: pl.DataFrame, wanted: Wanted) -> dict[Column, pl.Series]:
        return {column: frame[column.key].alias(column.title) for column in wanted}

    def find(self, name: str) -> list[Column]:
        """The columns of that name; else whatever its case and padding; else of that alias."""
        plain = plain_name(name)
        return (
            [c for c in self.columns if c.name == name]
            or [c for c in self.columns if plain_name(c.name) == plain]
            or [c for c in self.columns if plain in map(plain_name, c.aliases)]
        )

    def named(self, argument: str, name: str) -> Column:
        """The one column of that name, or else the one whose name starts so."""
        names, start = [column.name for column in self.columns], plain_name(name)
        found = self.find(name) or [
            c for c in self.columns if start and plain_name(c.name).startswith(start)
        ]
        if len(found) > 1:
            raise ShapegrepError(
                f"`{argument}` {quoted(name)} fits several columns: "
                f"choose from {listed(column.name for column in found)}"
            )
        if not found:
            hint = "; ".join(["", *(note for note in self.notes if "`encoding`" in note)])
            raise ShapegrepError(
                f"`{argument}` {quoted(name)} is not a column{suggestion(name, names)}: "
                f"the columns are {listed(names)}{hint}"
            )
        return found[0]


def as_array(cells: pl.Series) -> Array:
    """Joins a long column's chunks several times as fast as Polars does."""
    if cells.n_chunks() == 1 or cells.has_nulls() or len(cells) < 1_000_000:
        return np.asarray(cells.to_numpy())
    chunks = [chunk.to_numpy() for chunk in cells.get_chunks()]
    whole = np.empty(len(cells), chunks[0].dtype)
    parts = np.split(whole, np.cumsum([len(chunk) for chunk in chunks[:-1]]))
    Pool.of(None).each(lambda pair: np.copyto(*pair), zip(parts, chunks, strict=True))
    return whole


def with_whole_numbers(cells: pl.Series) -> pl.Series:
    """Floats as integers, if all are whole: a spreadsheet has only floats, even for keys."""
    if not cells.dtype.is_float():
        return cells
    numbers = cells.fill_nan(None)
    is_whole = ((numbers == numbers.floor()) & (numbers.abs() <= 2**53)).all()
    return numbers.cast(pl.Int64) if is_whole else cells


def as_written(cells: pl.Series) -> pl.Series:
    """The cells as text without padding, and whole numbers without a decimal point."""
    return with_whole_numbers(cells).cast(pl.String).str.strip_chars()


def plain_name(name: str) -> str:
    return " ".join(normalize("NFKC", name).strip().strip("<>").casefold().split())


def _names(labels: Sequence[Sequence[str]]) -> list[str]:
    """Unique names. A repeated one gains the next header row's, or else its place."""
    names = [(label[0] if label else "") or f"column_{i}" for i, label in enumerate(labels, 1)]
    for suffixes in ([" ".join(label[1:2]) for label in labels], range(1, len(labels) + 1)):
        counts = Counter(names)
        names = [
            f"{name} {suffix}".strip() if counts[name] > 1 else name
            for name, suffix in zip(names, suffixes, strict=True)
        ]
    return names

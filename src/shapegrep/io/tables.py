"""A table whose columns can be judged by their first rows, before any is read in full."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from ..errors import ShapegrepError, listed, quoted, suggestion
from ..pool import Pool
from ..series import Array
from .cells import EMPTY, NUMBER, TIME, WORD, kinds_of, usual_kind

HEAD_ROWS = 1000
PIECE_ROWS = 1 << 20

Wanted = Mapping["Column", Any]  # With its text's likely type or parser, or None.


class Column:
    def __init__(self, table: "Table", place: int, name: str, aliases: Sequence[str]) -> None:
        self._table, self.key = table, str(place)  # Polars would take some names for patterns.
        self.name, self.aliases = name, [alias for alias in (name, *aliases) if alias]
        self.title = re.sub(r"^(\*|\^.*\$)$", r"\1 ", name, flags=re.DOTALL)  # For a Polars series.
        self.is_unnamed = not aliases or not aliases[0] or aliases[0].startswith("Unnamed: ")

    @cached_property
    def dtype(self) -> pl.DataType:
        return self._table.schema[self.key]

    @cached_property
    def is_text(self) -> bool:
        return isinstance(self.dtype, pl.String | pl.Categorical | pl.Enum)

    @cached_property
    def head(self) -> pl.Series:
        """Without nulls."""
        frame = self._table.first_rows
        cells = (
            frame[self.key]
            if isinstance(frame, pl.DataFrame)
            else frame.select(self.key).collect().to_series()
        )
        cells = cells.drop_nulls().alias(self.title)
        if self.is_text:
            cells = cells.cast(pl.String).str.strip_chars()
            return cells.filter(cells != "")
        return cells

    @cached_property
    def kind(self) -> int:
        if self.is_text:
            return usual_kind(kinds_of(self.head))
        if self.dtype.is_numeric() or self.dtype == pl.Boolean:
            return NUMBER
        return TIME if self.dtype.is_temporal() else EMPTY if self.dtype == pl.Null else WORD


class Table:
    """`labels` holds, for each column, its name and then any others that the header gives it."""

    decimal_hint: str | None = None  # What the separator suggests.
    has_index = False  # Whether the first column is one that pandas keeps beside the others.
    notes: tuple[str, ...] = ()

    def __init__(
        self, frame: pl.DataFrame | pl.LazyFrame, labels: Sequence[Sequence[str]] | None = None
    ) -> None:
        names = frame.collect_schema().names()
        self.frame = frame.rename({name: str(place) for place, name in enumerate(names)})
        self.first_rows, self.schema = self.frame.head(HEAD_ROWS), self.frame.collect_schema()
        labels = [(name,) for name in names] if labels is None else labels
        self.columns = [
            Column(self, place, name, labels[place]) for place, name in enumerate(_names(labels))
        ]

    def fetch(self, wanted: Wanted) -> dict[Column, pl.Series]:
        frame = self.frame.select(column.key for column in wanted)
        return self._by_column(
            frame if isinstance(frame, pl.DataFrame) else frame.collect(), wanted
        )

    def pieces(self) -> Iterator["Table"]:
        """For one that may not fit in memory."""
        first, frame = 0, self.frame.lazy()
        while (piece := frame.slice(first, PIECE_ROWS).collect()).height:
            yield Table(piece)
            first += piece.height

    @staticmethod
    def _by_column(frame: pl.DataFrame, wanted: Wanted) -> dict[Column, pl.Series]:
        return {column: frame[column.key].alias(column.title) for column in wanted}

    def find(self, name: str) -> list[Column]:
        """By its own name if possible; then whatever the case and padding; then by any alias."""
        plain = _plain(name)
        return (
            [c for c in self.columns if c.name == name]
            or [c for c in self.columns if _plain(c.name) == plain]
            or [c for c in self.columns if plain in map(_plain, c.aliases)]
        )

    def named(self, argument: str, name: str) -> Column:
        found, names = self.find(name), [column.name for column in self.columns]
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


def _plain(name: str) -> str:
    return " ".join(normalize("NFKC", name).strip().strip("<>").casefold().split())


def _names(labels: Sequence[Sequence[str]]) -> list[str]:
    """One that is repeated is told apart by the next header row, or else by its place."""
    names = [(label[0] if label else "") or f"column_{i}" for i, label in enumerate(labels, 1)]
    for suffixes in ([" ".join(label[1:2]) for label in labels], range(1, len(labels) + 1)):
        counts = Counter(names)
        names = [
            f"{name} {suffix}".strip() if counts[name] > 1 else name
            for name, suffix in zip(names, suffixes, strict=True)
        ]
    return names

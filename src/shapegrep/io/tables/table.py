"""A table whose columns can be judged by their first rows, before any is read in full."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple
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

# A column is judged by this many of its first rows.
HEAD_ROWS = 1000
# A table that may not fit in memory is read in pieces of this many rows.
PIECE_ROWS = 1 << 20
# The decimal mark of a table is sought in this many of its first columns.
_COLUMNS_FOR_A_HINT = 30
# The quick test for columns of plain numbers looks at about this many cells in all.
_QUICK_TEST_CELLS = 1 << 16

# A request for columns maps each to the likely type or parser of its text, or to None.
Wanted = Mapping["Column", Any]
# The answer maps each of those columns to all of its cells.
Cells = dict["Column", pl.Series]


class Column:
    """A column of a table: its names, and what its first cells look like.

    Attributes:
        place: Its position in the table, from 0.
        key: Its name in the table's frame. That is its place, because Polars would take some real
            names for patterns.
        name: Its name for the user, which is unique in the table.
        aliases: That name, and all others that the header gives it.
        title: The name in a form that is safe for a Polars series.
        is_unnamed: Whether the header gives it no name, so that `name` is made up.
        is_index: Whether pandas keeps it beside the columns of data.
    """

    def __init__(self, table: "Table", place: int, name: str, labels: Sequence[str]) -> None:
        self._table = table
        self.place = place
        self.key = str(place)
        self.name = name
        self.aliases = [alias for alias in (name, *labels) if alias]
        # Polars takes "*" and "^...$" for patterns, but not if a space follows them.
        self.title = re.sub(r"^(\*|\^.*\$)$", r"\1 ", name, flags=re.DOTALL)
        self.is_unnamed = not labels or not labels[0] or labels[0].startswith("Unnamed: ")
        self.is_index = False

    @cached_property
    def dtype(self) -> pl.DataType:
        return self._table.schema[self.key]

    @cached_property
    def is_text(self) -> bool:
        return is_text_type(self.dtype)

    @property
    def first_cells(self) -> pl.Series:
        """The column's first cells as they are, one for each row."""
        return self._table.first_cells(self.key)

    @cached_property
    def head(self) -> pl.Series:
        """The column's first cells, without padding and without the empty ones."""
        cells = self.first_cells.drop_nulls().alias(self.title)
        if self.is_text:
            cells = cells.cast(pl.String).str.strip_chars()
            return cells.filter(cells != "")
        return cells

    @property
    def head_numbers(self) -> pl.Series:
        """The head as integers if all are whole, or else as floats. Other text becomes null."""
        integers = self.head.cast(pl.Int64, strict=False)
        floats = self.head.cast(pl.Float64, strict=False)
        return integers if integers.equals(floats) else floats

    @cached_property
    def kind(self) -> int:
        """What most of the column holds, as one of the kinds in `cells`."""
        if self.key in self._table.plain_number_keys:
            return NUMBER
        if self.is_text:
            return usual_kind(kinds_of(self.head))
        if self.dtype.is_numeric() or self.dtype == pl.Boolean:
            return NUMBER
        if self.dtype.is_temporal():
            return TIME
        return EMPTY if self.dtype == pl.Null else WORD


class Settled(NamedTuple):
    """What a format has already settled about its table, given the user's options.

    Attributes:
        times: The column of times, if there is one.
        channels: The columns to search.
        times_rise: Whether each time is known to be later than the one before.
        units: The physical unit of each channel, or "" for one that has none. It may be empty.
    """

    times: list[Column]
    channels: list[Column]
    times_rise: bool
    units: Sequence[str] = ()


class Table:
    """Named columns, which are read in full only when they are fetched.

    Attributes:
        decimal_hint: The decimal mark that the file's separator suggests.
        is_timed: Whether its rows have times. If they do, an empty row only spaces out the file.
            If they do not, it is a missing sample.
        filled_rows: Which rows are not empty, if the format has already found that out.
        settled: The roles of its columns, if its format leaves nothing to guess.
        at_other_times: The tables of the file's channels at other rates, which `each` reads too.
        notes: What was assumed or left out in reading it.
        status_tags: The tag of each status row that a parser has left out of it.
        is_labelled_by_index_only: Whether its format says that only the index labels each row.
        has_arbitrary_order: Whether the order of its rows means nothing, as in a database.
    """

    decimal_hint: str | None = None
    is_timed = False
    filled_rows: Array | None = None
    settled: Settled | None = None
    at_other_times: Sequence["Table"] = ()
    notes: tuple[str, ...] = ()
    status_tags: Sequence[str] = ()
    is_labelled_by_index_only = False
    has_arbitrary_order = False

    def __init__(
        self,
        frame: pl.DataFrame | pl.LazyFrame,
        labels: Sequence[Sequence[str]] | None = None,
        index: Collection[int] = (),
    ) -> None:
        """Wrap a frame.

        Args:
            frame: The cells.
            labels: For each column, its name and then any others that the header gives it. The
                default is the frame's own names.
            index: The places of the columns that came from a pandas index.
        """
        frame_names = frame.collect_schema().names()
        if labels is None:
            labels = [(name,) for name in frame_names]
        self.frame = frame.rename({name: str(place) for place, name in enumerate(frame_names)})
        self.first_rows = self.frame.head(HEAD_ROWS)
        self.schema = self.frame.collect_schema()
        self.columns = [
            Column(self, place, name, labels[place])
            for place, name in enumerate(_unique_names(labels))
        ]
        for place in index:
            self.columns[place].is_index = True

    @property
    def has_header(self) -> bool:
        """Whether the columns have names. The last one tells, since row labels often lack one."""
        return not self.columns[-1].is_unnamed

    def first_cells(self, key: str) -> pl.Series:
        if isinstance(self.first_rows, pl.DataFrame):
            return self.first_rows[key]
        return self.first_rows.select(key).collect().to_series()

    def load_heads(self) -> None:
        """Read the first rows of all columns at once, which is quicker than one by one."""
        self.first_rows = self.first_rows.lazy().collect()

    @cached_property
    def plain_number_keys(self) -> set[str]:
        """The keys of the text columns that start with plain numbers.

        All columns are tested in one call, which spares a wide table a test for each.
        """
        keys = [key for key, dtype in self.schema.items() if dtype == pl.String]
        if not keys or not isinstance(self.first_rows, pl.DataFrame):
            return set()
        rows = self.first_rows.head(1 + _QUICK_TEST_CELLS // len(keys))
        cells = pl.concat([rows.get_column(key) for key in keys], rechunk=True)

        def by_column(flags: pl.Series) -> Array:
            return flags.fill_null(False).to_numpy().reshape(len(keys), -1)

        is_number = by_column(cells.cast(pl.Float64, strict=False).is_finite())
        is_empty = by_column(cells.fill_null("") == "")
        is_plain = (is_number | is_empty).all(axis=1) & is_number.any(axis=1)
        return set(compress(keys, np.asarray(is_plain)))

    def hint(self) -> Hint:
        """What the table says of the decimal mark.

        This is a method so that it can be handed on, and called only if a column needs it.
        """
        return self._hint

    @cached_property
    def _hint(self) -> Hint:
        heads = [
            column.head
            for column in self.columns[:_COLUMNS_FOR_A_HINT]
            if column.is_text and column.kind in (NUMBER, MEASURE)
        ]
        texts = tidied(pl.concat([pl.Series(dtype=pl.String), *heads]))
        digits = texts.str.extract_groups(NUMBER_PARTS).struct["digits"]
        return Hint(shown=evident_mark(digits), suggested=self.decimal_hint)

    def fetch(self, wanted: Wanted) -> Cells:
        """Read some columns in full."""
        frame = self.frame.select(column.key for column in wanted)
        if self.is_timed and self.filled_rows is not None:
            frame = frame.filter(pl.Series(self.filled_rows))
        if isinstance(frame, pl.LazyFrame):
            frame = frame.collect()
        return self._by_column(frame, wanted)

    @staticmethod
    def _by_column(frame: pl.DataFrame, wanted: Wanted) -> Cells:
        return {column: frame[column.key].alias(column.title) for column in wanted}

    def pieces(self) -> Iterator["Table"]:
        """The table in pieces of rows, for a table that may not fit in memory."""
        frame = self.frame.lazy()
        first_row = 0
        while True:
            piece = frame.slice(first_row, PIECE_ROWS).collect()
            if not piece.height:
                return
            yield Table(piece)
            first_row += piece.height

    def find(self, name: str) -> list[Column]:
        """The columns of exactly that name, or else whatever its case, or else of that alias."""
        found = [column for column in self.columns if column.name == name]
        if found:
            return found
        plain = plain_name(name)
        found = [column for column in self.columns if plain_name(column.name) == plain]
        if found:
            return found
        return [column for column in self.columns if plain in map(plain_name, column.aliases)]

    def named(self, option: str, name: str) -> Column:
        """The only column of that name, or else the only one whose name starts so.

        Errors blame the user's `option`, such as "value".
        """
        found = self.find(name)
        prefix = plain_name(name)
        if not found and prefix:
            found = [
                column for column in self.columns if plain_name(column.name).startswith(prefix)
            ]
        if len(found) > 1:
            raise ShapegrepError(
                f"`{option}` {quoted(name)} fits several columns: choose from {listed_names(found)}"
            )
        if not found:
            names = [column.name for column in self.columns]
            # A wrong guess at the encoding may have garbled the name.
            advice = "".join(f"; {note}" for note in self.notes if "`encoding`" in note)
            raise ShapegrepError(
                f"`{option}` {quoted(name)} is not a column{suggestion(name, names)}: "
                f"the columns are {listed(names)}{advice}"
            )
        return found[0]


def listed_names(columns: Iterable[Column]) -> str:
    """The names of some columns, for a message."""
    return listed(column.name for column in columns)


def plain_name(name: str) -> str:
    """A name without what does not tell names apart: case, padding and angle brackets."""
    bare = normalize("NFKC", name).strip().strip("<>")
    return " ".join(bare.casefold().split())


def _unique_names(labels: Sequence[Sequence[str]]) -> list[str]:
    """A name for each column. A repeated one gains the next header row's cell, or its number."""
    numbers = range(1, len(labels) + 1)
    names = [
        label[0] if label and label[0] else f"column_{number}"
        for number, label in zip(numbers, labels, strict=True)
    ]
    second_row = [label[1] if len(label) > 1 else "" for label in labels]
    names = _with_repeats_suffixed(names, second_row)
    return _with_repeats_suffixed(names, numbers)


def _with_repeats_suffixed(names: list[str], suffixes: Iterable[object]) -> list[str]:
    counts = Counter(names)
    return [
        f"{name} {suffix}".strip() if counts[name] > 1 else name
        for name, suffix in zip(names, suffixes, strict=True)
    ]


def is_text_type(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def as_array(cells: pl.Series) -> Array:
    """The cells as a NumPy array.

    Threads join the chunks of a long column, which is several times as fast as Polars' own way.
    """
    if cells.n_chunks() == 1 or cells.has_nulls() or len(cells) < 1_000_000:
        return np.asarray(cells.to_numpy())
    chunks = [chunk.to_numpy() for chunk in cells.get_chunks()]
    joined = np.empty(len(cells), chunks[0].dtype)
    boundaries = np.cumsum([len(chunk) for chunk in chunks[:-1]])
    targets = np.split(joined, boundaries)
    Pool.of(None).each(lambda pair: np.copyto(*pair), zip(targets, chunks, strict=True))
    return joined


def with_whole_numbers(cells: pl.Series) -> pl.Series:
    """Floats as integers, if all are whole: a spreadsheet has only floats, even for keys."""
    if not cells.dtype.is_float():
        return cells
    numbers = cells.fill_nan(None)
    is_exact_integer = (numbers == numbers.floor()) & (numbers.abs() <= 2**53)
    return numbers.cast(pl.Int64) if is_exact_integer.all() else cells


def as_written(cells: pl.Series) -> pl.Series:
    """The cells as text without padding, and whole numbers without a decimal point."""
    return with_whole_numbers(cells).cast(pl.String).str.strip_chars()

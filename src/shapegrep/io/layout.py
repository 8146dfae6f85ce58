"""Where the data lies among rows of text: below titles and headers, and above totals."""

import re
from dataclasses import dataclass
from statistics import median_low

import numpy as np
import polars as pl

from ..errors import ShapegrepError, count, quoted
from ..series import Array
from .cells import EMPTY, MEASURE, NUMBER, TIME, WORD, kinds_of, usual_kind
from .names import VALUE_NAMES, is_time_name, words_of
from .tables import Table

Rows = list[list[str]]

MAX_COLUMNS = 20_000
_MOST_FOOTER_ROWS = 50
_MOST_HEADER_ROWS = 8
_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|average|mean|summe|gesamt)\s*:?\s*")


@dataclass(frozen=True)
class Layout:
    start: int  # The first row of data.
    names: list[tuple[str, ...]]  # For each column: its name, and what else stands above it.
    kinds: Array  # For each column.
    header_width: int  # 0 without one.
    notes: tuple[str, ...]

    def without_rest(self, cells: pl.DataFrame) -> Table:
        """The table in the rows from `start` on: no empty ones, no footer, no surplus columns."""
        cells = cells.filter(~blank_rows(cells.columns))
        last = [[cell or "" for cell in row] for row in cells.tail(_MOST_FOOTER_ROWS).rows()]
        footer = self.count_footer(last)
        cells = cells[: cells.height - footer]
        for surplus in cells[:, len(self.names) :]:
            check_no_surplus(surplus)
        table = Table(cells[:, : len(self.names)], self.names)
        table.notes = self.notes + (f"left out {count(footer, 'row')} below the data",) * bool(
            footer
        )
        return table

    def count_footer(self, rows: Rows) -> int:
        """How many of these last rows, none of them empty, are totals or remarks."""
        rows = rows[-_MOST_FOOTER_ROWS:]
        kinds, timed = _kinds(rows, len(self.kinds)), self.kinds == TIME
        for counted, (row, cells) in enumerate(zip(rows[::-1], kinds[::-1], strict=True)):
            telling = cells[timed] if timed.any() else cells
            remark = not np.isin(
                telling, (NUMBER, TIME, *(() if timed.any() else (MEASURE,)))
            ).any()
            total = not timed.any() and any(map(_TOTAL.fullmatch, row))
            if not (total or (remark and (timed.any() or WORD in cells))):
                return counted
        return 0


def blank_rows(columns: list[str]) -> pl.Expr:
    return pl.all_horizontal(pl.col(columns).fill_null("").str.strip_chars() == "")


def check_no_surplus(cells: pl.Series) -> None:
    if len(rows := (cells.str.strip_chars() != "").arg_true()):
        raise ShapegrepError(
            f"row {rows[0]} has a cell, {quoted(cells[rows[0]])}, beyond the last column: "
            "put quotes around cells that hold the separator"
        )


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise ShapegrepError(
            f"it has {width:,} columns, and {MAX_COLUMNS:,} is the limit: "
            "put each sample in its own row"
        )


def _kinds(rows: Rows, width: int) -> Array:
    cells = [cell for row in rows for cell in row[:width]]
    filled = np.arange(width) < np.array([len(row) for row in rows])[:, None]
    kinds = np.full(filled.shape, EMPTY)
    kinds[filled] = kinds_of(pl.Series(cells, dtype=pl.String))
    return kinds


def find_layout(rows: Rows) -> Layout:
    """From the first rows. The later half of them shows what a row of data is like."""
    check_width(width := max(map(len, rows), default=0))
    kinds = _kinds(rows, width) if width else np.zeros((0, 0), int)
    filled = np.flatnonzero((kinds != EMPTY).any(axis=1))
    if not len(filled):
        raise ShapegrepError("it is empty")
    with_data = np.flatnonzero(np.isin(kinds, (NUMBER, MEASURE, TIME)).any(axis=1))
    body = with_data[len(with_data) // 2 :]
    columns = np.array([usual_kind(column) for column in kinds[body].T])
    start = _first_record(rows, kinds, columns, filled) if len(body) else int(filled[0]) + 1
    above = filled[filled < start][-_MOST_HEADER_ROWS:].tolist()
    extents = [int(np.flatnonzero(row != EMPTY)[-1]) + 1 for row in kinds[body]]

    header = _header(rows, kinds, columns, above, max(extents, default=0))
    header_width = (
        0 if header is None else max(i for i, c in enumerate(rows[header], 1) if c.strip())
    )
    # A row that is longer than most, and than the header, is a remark or a mistake.
    width = max(
        header_width, median_low(extents or [0]) if header_width else max(extents, default=0)
    )
    ordered = [] if header is None else [header, *(row for row in above if row != header)]
    names = [
        tuple(rows[row][column].strip() if column < len(rows[row]) else "" for row in ordered)
        for column in range(width)
    ]
    skipped = int(np.sum(filled < start)) - (header is not None)
    notes = (f"left out {count(skipped, 'row')} above the data, besides any header",) * bool(
        skipped
    )
    return Layout(start, names, columns[:width], header_width, notes)


def _first_record(rows: Rows, kinds: Array, columns: Array, filled: Array) -> int:
    timed, numeric = columns == TIME, np.isin(columns, (NUMBER, MEASURE))
    odd = (
        (kinds == WORD) | (timed & (kinds == NUMBER)) | ((kinds == MEASURE) & (columns != MEASURE))
    )
    odd = (odd | (numeric & (kinds == TIME))) & (timed | numeric)
    words, data = odd.sum(axis=1), ((timed | numeric) & ~odd & (kinds != EMPTY)).sum(axis=1)
    has_time = (timed & (kinds == TIME)).any(axis=1)

    def names_columns(row: int) -> bool:
        distinct = len({rows[row][column] for column in np.flatnonzero(odd[row])})
        return bool(not data[row] and distinct >= max(2, 0.6 * np.sum(timed | numeric)))

    header_seen = False
    for place, row in enumerate(filled.tolist()):
        numbered = [str(number) for number in range(len(rows[row]))]
        if (
            not place
            and len(numbered) > 1
            and rows[row] in (["", *numbered[:-1]], numbered[2:] and numbered)
        ):
            continue  # The names that pandas gives to unnamed columns.
        if data[row] and (has_time[row] or not words[row] or (header_seen and not timed.any())):
            later = filled[place + 1 :][:_MOST_HEADER_ROWS]
            if not any(names_columns(other) and rows[other] not in rows[:row] for other in later):
                return int(row)
        header_seen |= names_columns(row)
    return int(filled[0]) + 1


def _header(rows: Rows, kinds: Array, columns: Array, above: list[int], width: int) -> int | None:
    """Of the rows above the data, the one that names its columns best."""
    used = np.isin(columns, (NUMBER, MEASURE, TIME))
    time_column = int(np.argmax(columns == TIME))

    def merit(row: int) -> tuple[int, ...]:
        cells, named = rows[row], kinds[row] != EMPTY
        return (
            int(np.sum(named[1:] & used[1:])),
            time_column < len(cells) and is_time_name(cells[time_column]),
            above[-1] - row == len(above) - 1 - above.index(row),  # No empty row follows it.
            not named[width:].any(),
            any("".join(words_of(cell)) in VALUE_NAMES for cell in cells[1:]),
            len({cell for cell, kind in zip(cells, kinds[row], strict=False) if kind == WORD}),
            -row,
        )

    candidates = [row for row in above if width < 2 or (kinds[row, 1:] != EMPTY).any()]
    return max(candidates, key=merit, default=None)

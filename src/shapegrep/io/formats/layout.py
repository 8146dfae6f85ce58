"""Where the data lies among rows of text: below titles and headers, and above totals."""

import re
from dataclasses import dataclass
from statistics import median_low

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, count
from ..tables.cells import (
    EMPTY,
    MEASURE,
    MISSING,
    NUMBER,
    TIME,
    WORD,
    are_years,
    kinds_of,
    usual_kind,
)
from ..tables.names import VALUE_NAMES, is_time_name, words_of

Rows = list[list[str]]

MAX_COLUMNS = 20_000
MOST_FOOTER_ROWS = 50
_MOST_HEADER_ROWS = 8
_MOST_TITLE_ROWS = 100
_READINGS = (NUMBER, MISSING)
# What instruments write in place of a number. A column may well be named "error" or "Error".
_FAULT = re.compile(
    r"ERR(OR)?|FAULT|FAIL(ED)?|OVER|UNDER|OFF|O\.?L|Err|\W+|(?i:err(or)?\W*\d+|n\.?a\.?|nil|none|null"
    r"|missing|invalid|unknown|unavailable|bad( \w+)?|no ?(data|value|signal)|(i/o )?time ?out|ovf"
    r"|(over|under) ?(flow|load|range))"
)
_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|average|mean|summe|gesamt)\s*:?\s*")


@dataclass(frozen=True)
class Layout:
    start: int  # The first row of data.
    names: list[tuple[str, ...]]  # For each column: its name, and what else stands above it.
    kinds: Array  # For each column.
    header_width: int  # 0 without one.
    notes: tuple[str, ...]

    def count_footer(self, rows: Rows) -> int:
        """How many of these last rows, none of them empty, are totals or remarks."""
        rows = rows[-MOST_FOOTER_ROWS:]
        kinds, timed = _kinds(rows, len(self.kinds)), self.kinds == TIME
        for counted, (row, cells) in enumerate(zip(rows[::-1], kinds[::-1], strict=True)):
            telling = cells[timed] if timed.any() else cells
            remark = not np.isin(
                telling, (NUMBER, TIME, *(() if timed.any() else (MEASURE,)))
            ).any()
            total = not timed.any() and any(map(_TOTAL.fullmatch, row))
            # A closing count may stand where the time does.
            remark |= bool(timed.any() and TIME not in telling and NUMBER not in cells[~timed])
            if not (total or (remark and (timed.any() or WORD in cells))):
                return counted
        return 0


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
    """The layout of a table, from its first rows. Their later half shows what data is like."""
    check_width(width := max(map(len, rows), default=0))
    kinds = _kinds(rows, width) if width else np.zeros((0, 0), int)
    filled = np.flatnonzero((kinds != EMPTY).any(axis=1))
    if not len(filled):
        raise ShapegrepError("it is empty")
    _mark_numbered_header(rows, kinds, filled)
    body = _body(kinds)
    columns = np.array([usual_kind(column) for column in kinds[body].T])
    start = _first_record(rows, kinds, columns, filled) if len(body) else int(filled[0]) + 1
    while len(body) and start and _is_lost_sample(rows, kinds, columns, start - 1, body):
        start -= 1
    above = _header_rows(kinds, columns, start)
    ends = ((kinds != EMPTY) * np.arange(1, width + 1)).max(axis=1)
    extents = ends[body].tolist()

    header = _header(rows, kinds, columns, above, max(extents, default=0))
    header_width = (
        0 if header is None else max(i for i, c in enumerate(rows[header], 1) if c.strip())
    )
    if header is None:  # Rows may differ in length, and all of them are data.
        extents += ends[start : body.max(initial=0)].tolist()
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


def _mark_numbered_header(rows: Rows, kinds: Array, filled: Array) -> None:
    """Years in order, or the numbers of the samples after a word, are names rather than data."""
    for row in filled[:_MOST_TITLE_ROWS]:
        if len(places := np.flatnonzero(kinds[row] == NUMBER)) > 2:
            numbers, first = [rows[row][place].strip() for place in places], places[0]
            counts = any(numbers == [str(n + i) for i in range(len(numbers))] for n in (0, 1))
            is_counted = counts and len(numbers) > 4 and WORD in kinds[row, :first]
            below = pl.Series(rows[filled[-1]]).str.strip_chars().cast(pl.Float64, strict=False)
            is_data = WORD not in kinds[row] and below.is_between(1500, 2200).any()
            if TIME not in kinds[row] and (
                is_counted or (are_years(pl.Series(numbers)) and not is_data)
            ):
                kinds[row, places] = WORD
            return


def _body(kinds: Array) -> Array:
    """Rows that are surely data: the later half, unless a long preamble reaches into that."""
    has_data = np.isin(kinds, (NUMBER, MEASURE, TIME)).any(axis=1)
    body = np.flatnonzero(has_data)[has_data.sum() // 2 :]
    headers = np.flatnonzero(~has_data & ((kinds == WORD).sum(axis=1) > 1))
    below = body[body > headers[headers < np.median(body)].max(initial=-1)] if len(body) else body
    return below if len(below) else body


def _is_lost_sample(rows: Rows, kinds: Array, columns: Array, row: int, body: Array) -> bool:
    """Whether a row above the first clean one is data too, with cells like ERR, 1.5x or none."""
    places = np.flatnonzero(np.isin(columns, (NUMBER, MEASURE))).tolist()
    cells = [rows[row][place].strip() if place < len(rows[row]) else "" for place in places]
    is_under_header = bool((kinds[:row, places] == WORD).all(axis=1).any())
    if TIME in columns or not places or (kinds[row, columns == EMPTY] != EMPTY).any():
        return False
    if not any(cells):
        labels = kinds[row, columns == WORD]
        return is_under_header and len(rows[row]) > 1 and len(set(labels.tolist())) < 2

    def is_spoiled(place: int, cell: str) -> bool:
        if not (number := re.match(r"(?:[<>~] ?|[a-z]+\.? )?([-+]?\d+)([.,]\d+)?", cell)):
            is_mark = is_under_header and re.fullmatch(r"[-=_]+|\W*[%°(\[]\W*", cell)  # Or a unit.
            return bool(_FAULT.fullmatch(cell) and not is_mark)
        # A column may be named 10m or 2024Q1, but hardly after a number that could be its own.
        others = pl.Series([rows[other][place] for other in body if place < len(rows[other])])
        own = others.str.strip_chars().cast(pl.Float64, strict=False).drop_nulls().to_numpy()
        if number[2] or cell[0] in "<>~":
            return True
        reach = 2 * np.ptp(own) + 2 if len(own) else -1
        is_near = (own % 1 == 0).all() and (np.abs(own - int(number[1])) <= reach).any()
        return bool(is_near and cell != number[1] and cell[0].isdigit())

    odd = [pair for pair in zip(places, cells, strict=True) if kinds[row, pair[0]] not in _READINGS]
    is_alone = len(odd) < len(places) or len(set(cells)) == 1  # Different names make a header.
    return bool(odd) and is_alone and all(is_spoiled(*pair) for pair in odd)


def _first_record(rows: Rows, kinds: Array, columns: Array, filled: Array) -> int:
    timed, numeric = columns == TIME, np.isin(columns, (NUMBER, MEASURE))
    odd = (
        (kinds == WORD) | (timed & (kinds == NUMBER)) | ((kinds == MEASURE) & (columns != MEASURE))
    )
    odd = (odd | (numeric & (kinds == TIME))) & (timed | numeric)
    if timed.any() or numeric.any():  # A preamble's keys may stand over a column that is empty.
        odd |= (kinds == WORD) & (np.arange(len(columns)) < np.argmax(columns != EMPTY))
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


def _header_rows(kinds: Array, columns: Array, start: int) -> list[int]:
    """The rows above the data that may name it: not those of a preamble that a lone cell ends."""
    named = kinds[:start] != EMPTY
    rows = np.flatnonzero(named.any(axis=1))
    used = np.isin(columns, (NUMBER, MEASURE, TIME))
    whole = np.flatnonzero((kinds[:start, used] == WORD).all(axis=1) & (named.sum(axis=1) > 1))
    lone = rows[(named[rows].sum(axis=1) == 1) & (rows < whole[-1])] if len(whole) else rows[:0]
    return list(rows[rows > lone.max(initial=-1)][-_MOST_HEADER_ROWS:].tolist())


def _header(rows: Rows, kinds: Array, columns: Array, above: list[int], width: int) -> int | None:
    """The row above the data that names its columns best."""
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

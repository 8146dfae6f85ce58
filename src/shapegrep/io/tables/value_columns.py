"""Chooses the column of a table to search, from the names and first rows of its columns.

Throughout, `free` is the columns that have no other role yet.
"""

import re

import numpy as np
import polars as pl

from ...support.errors import ShapegrepError, quoted
from .cells import MEASURE, NUMBER, TIME
from .names import VALUE_NAMES, words_of
from .table import Column, Table, listed_names

# A table that has its samples in rows seldom has more columns than this.
MOST_USUAL_COLUMNS = 20
# Files of prices hold these columns, in this order.
_PRICE_BAR_NAMES = ("open", "high", "low", "close")


def measurement_columns(table: Table, free: list[Column]) -> list[Column]:
    """The columns of numbers, but for any that only label the rows."""
    return [
        column
        for column in free
        if column.kind in (NUMBER, MEASURE) and not is_row_label(column, table)
    ]


def is_row_label(column: Column, table: Table) -> bool:
    """Whether a column only labels the rows, as pandas and R write one before the rest."""
    if column.is_index:
        return True
    if column.place != 0 or len(table.columns) == 1:
        return False
    return (
        table.has_header
        and (column.is_unnamed or column.name == "index")
        and column.kind == NUMBER
        and column.head_numbers.dtype.is_integer()
    )


def choose_value(table: Table, free: list[Column]) -> tuple[Column, list[str]]:
    """The column to search, and notes. Raises if the user has to choose."""
    numeric = measurement_columns(table, free)
    if len(numeric) == 1:
        return numeric[0], []
    if len(free) == 1 and free[0].kind != TIME:
        return free[0], []
    if not numeric:
        raise ShapegrepError(f"no column holds numbers ({listed_names(table.columns)})")

    _name_price_bars(numeric)
    candidates = _with_best_value_name(numeric)
    if len(candidates) > 1:
        raise _ambiguity_error(table, candidates)
    chosen = candidates[0]
    return chosen, [f"searching column {quoted(chosen.name)}; `value` chooses another"]


def _with_best_value_name(columns: list[Column]) -> list[Column]:
    """The columns that have the earliest of the `VALUE_NAMES`, or all if none has any."""
    for name in VALUE_NAMES:
        found = [column for column in columns if name in map(_bare_name, column.aliases)]
        if found:
            return found
    return columns


def _bare_name(name: str) -> str:
    """A name's words run together, without a leading number like that of "4. close"."""
    return "".join(words_of(name)).lstrip("0123456789")


def _ambiguity_error(table: Table, candidates: list[Column]) -> ShapegrepError:
    message = f"several columns hold numbers ({listed_names(candidates)}): choose with `value`"
    # A decimal comma may have been taken for the separator.
    are_unnamed = all(re.fullmatch(r"column_\d", column.name) for column in candidates)
    if len(table.columns) == 2 and are_unnamed:
        message += ", or give `decimal` , if they are one"
    is_wider_than_tall = 0 < len(candidates[0].head) < len(candidates)
    if len(candidates) > MOST_USUAL_COLUMNS or is_wider_than_tall:
        message += ", or give `across` if each row is a series"
    return ShapegrepError(message)


def _name_price_bars(columns: list[Column]) -> None:
    """Alias four unnamed columns as open, high, low and close, if they bound each other so."""
    if len(columns) < len(_PRICE_BAR_NAMES) or not all(column.is_unnamed for column in columns):
        return
    bar_columns = columns[: len(_PRICE_BAR_NAMES)]
    heads = [column.head.cast(pl.Float64, strict=False).to_numpy() for column in bar_columns]
    lengths = {len(head) for head in heads}
    if len(lengths) > 1 or len(heads[0]) < 10:
        return
    prices = np.array(heads)
    _, highs, lows, _ = prices
    if (highs == prices.max(axis=0)).all() and (lows == prices.min(axis=0)).all():
        for column, name in zip(bar_columns, _PRICE_BAR_NAMES, strict=True):
            column.aliases.append(name)

"""Tables that hold several kinds of record, of which only one kind is the samples.

A logger may write its own status among the samples, and a device may export its readings, its
scans and its notes in one file. A column then tells the kinds apart.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import count, quoted
from .cells import WORD
from .names import may_be_key_name
from .table import Column

# Panels and historians write their own events under a tag like $RT_OFF$ or $RT_COUNT$.
STATUS_TAG = r"\s*\$[A-Za-z_]\w*\$\s*"
# A column that has more different cells than this among the samples holds data, and not kinds.
_MOST_KINDS = 12


def tag_columns(columns: list[Column]) -> list[Column]:
    """The columns of words that may say what each row is a sample of."""
    return [
        column
        for column in columns
        if (column.key == "0" or may_be_key_name(column.name))
        and column.is_text
        and column.kind == WORD
        and not column.head.str.contains(f"^{STATUS_TAG}$").all()
    ]


def status_rows(tags: Iterable[pl.Series]) -> tuple[pl.Series, str] | None:
    """Which rows have a status tag, and a note on them. None if there are none."""
    for cells in tags:
        texts = cells.cast(pl.String)
        is_status = texts.str.contains(f"^{STATUS_TAG}$").fill_null(False)
        if is_status.any():
            example = quoted(texts.filter(is_status)[0].strip())
            return is_status, f"left out {count(int(is_status.sum()), 'status row')} like {example}"
    return None


def other_records(has_value: Array, columns: Iterable[pl.Series]) -> Array:
    """Which rows lack a value, and hold something in another column that no sample holds there.

    A row that lacks a value but is otherwise like the samples is a missing sample.
    """
    is_other = np.zeros(len(has_value), bool)
    for cells in columns:
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
            continue
        texts = cells.cast(pl.String).str.strip_chars().fill_null("")
        usual = texts.filter(has_value).unique()
        if len(usual) <= _MOST_KINDS:
            is_other |= ((texts != "") & ~texts.is_in(usual.implode())).to_numpy()
    return is_other


def other_records_note(rows: int) -> str:
    return f"left out {count(rows, 'row')} of other kinds, which never hold this value"

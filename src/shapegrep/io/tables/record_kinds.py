"""Tables that hold several kinds of record, of which only one kind is the samples.

A logger may write its own status among the samples, and a device may export its readings, its
scans and its notes in one file. A column then tells the kinds apart.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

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

_Texts = TypeVar("_Texts", pl.Series, pl.Expr)


class StatusRows(NamedTuple):
    """The rows in which a logger tells its own status, and the tags of those rows."""

    is_status: pl.Series
    tags: Sequence[str]


def may_hold_tags(column: Column) -> bool:
    """Whether a column holds words that may say what each row is a sample of."""
    return (
        (column.place == 0 or may_be_key_name(column.name))
        and column.is_text
        and column.kind == WORD
        and not _are_status_tags(column.head).all()
    )


def find_status_rows(tag_columns: Iterable[pl.Series]) -> StatusRows | None:
    """The status rows by the first column that has any status tag. None if no column has."""
    for cells in tag_columns:
        tags = cells.cast(pl.String)
        is_status = _are_status_tags(tags).fill_null(False)
        if is_status.any():
            return StatusRows(is_status, tags.filter(is_status).to_list())
    return None


def has_status_rows(frame: pl.LazyFrame, column: Column) -> bool:
    """Whether a column of a file holds any status tag. The column need not fit in memory."""
    tags = pl.col(column.key).cast(pl.String)
    # A dollar sign or a space sorts before "%". Parquet's statistics answer this test, unlike the
    # pattern, so row groups that hold only ordinary names are never read.
    suspects = frame.filter(tags < "%")
    return bool(suspects.select(_are_status_tags(tags).any()).collect(engine="streaming").item())


def status_notes(tags: Sequence[str]) -> list[str]:
    """The note on the status rows that were left out, if there were any."""
    if not tags:
        return []
    return [f"left out {count(len(tags), 'status row')} like {quoted(tags[0].strip())}"]


def _are_status_tags(tags: _Texts) -> _Texts:
    return tags.str.contains(f"^{STATUS_TAG}$")


def find_other_records(has_value: Array, columns: Iterable[pl.Series]) -> Array:
    """Which rows lack a value, and hold something in another column that no sample holds there.

    A row that lacks a value but is otherwise like the samples is a missing sample.
    """
    is_other = np.zeros(len(has_value), bool)
    for cells in columns:
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
            continue
        texts = cells.cast(pl.String).str.strip_chars().fill_null("")
        texts_of_samples = texts.filter(has_value).unique()
        if len(texts_of_samples) <= _MOST_KINDS:
            is_unlike_samples = (texts != "") & ~texts.is_in(texts_of_samples.implode())
            is_other |= is_unlike_samples.to_numpy()
    return is_other


def other_records_note(is_other: Array) -> str:
    rows = count(int(is_other.sum()), "row")
    return f"left out {rows} of other kinds, which never hold this value"

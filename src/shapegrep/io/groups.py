"""Long tables, which hold several series one after another or interleaved."""

import numpy as np
import polars as pl

from ..errors import ShapegrepError, quoted
from ..series import Array
from .cells import NUMBER, WORD
from .names import is_key_name
from .tables import Column, Table

_MOST_SUSPECTS = 12


def refuse_mixed_series(
    table: Table, columns: list[Column], times: Array | None, ordered: bool
) -> None:
    """`ordered` is whether the rows' times rise throughout."""
    named = [column for column in columns if is_key_name(column.name)]
    others = [] if ordered or times is None else [c for c in columns if c not in named]
    suspects = [c for c in (named + others)[: 4 * _MOST_SUSPECTS] if _could_be_a_key(c)][
        :_MOST_SUSPECTS
    ]
    if not suspects:
        return
    cells = table.fetch(dict.fromkeys(suspects))
    keys = _telling_columns(cells, named, times, ordered)
    if keys:
        names = " and ".join(quoted(column.name) for column in keys)
        raise ShapegrepError(
            f"the table holds several series, told apart by column {names}: give that as `by`"
        )


def _could_be_a_key(column: Column) -> bool:
    if column.is_text:
        return column.kind == WORD or (
            column.kind == NUMBER and column.head.str.contains(r"^\d+$").all()
        )
    return column.dtype.is_integer() or column.dtype == pl.Boolean


def _telling_columns(
    cells: dict[Column, pl.Series], named: list[Column], times: Array | None, ordered: bool
) -> list[Column]:
    frame = pl.DataFrame({column.key: keys for column, keys in cells.items()})
    rows, counts = (
        frame.height,
        {column: keys.drop_nulls().n_unique() for column, keys in cells.items()},
    )
    few = [column for column in cells if 1 < counts[column] <= max(rows / 2, 2)]
    for column in few:
        # One after another in time, as when a ticker is renamed, they are still one series.
        if column in named and not (ordered and cells[column].rle().len() <= counts[column] + 1):
            return [column]
    if ordered or times is None:
        return []

    frame = frame.with_columns(
        time=pl.Series(times.view(np.int64) if times.dtype.kind in "Mm" else times)
    )
    distinct = frame["time"].n_unique()
    fitting = [
        column for column in few if counts[column] <= 4 * rows / distinct or column.kind == WORD
    ]
    fitting.sort(key=lambda column: (column.kind != WORD, counts[column]))
    for keys in [*([column] for column in fitting), *([fitting[:2]] if fitting[1:] else [])]:
        names = [column.key for column in keys]
        left = rows - frame.n_unique([*names, "time"])
        enough = (0.02 if keys[0].kind == WORD else 0.1) * rows
        if (
            rows - distinct > enough
            and left <= 0.02 * (rows - distinct)
            and frame.n_unique(names) <= rows / 2
        ):
            return keys
    return []

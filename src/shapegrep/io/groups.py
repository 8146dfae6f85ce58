"""Long tables, which hold several series one after another or interleaved."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from ..errors import ShapegrepError, quoted
from ..pool import Pool
from ..series import Array, Series
from .cells import NUMBER, WORD
from .names import is_key_name
from .order import in_time_order
from .tables import Column, Table, as_array

_MOST_SUSPECTS = 12


class Grouping:
    """The rows of each key, with the keys in order of first appearance."""

    def __init__(self, columns: list[pl.Series]) -> None:
        self.keys = columns[0] if len(columns) == 1 else _as_text(columns)
        # Only rows that seem to come key by key are looked at for runs.
        first_runs = self.keys.head(1000).rle()
        runs = (self.keys.rle() if len(first_runs) <= 250 else first_runs).struct.unnest()
        names, lengths, self._order = _as_text([runs["value"]]), runs["len"].to_numpy(), None
        if lengths.sum() < len(self.keys) or names.has_nulls() or names.n_unique() < len(names):
            distinct = self.keys.unique(maintain_order=True)
            texts = _as_text([distinct])
            names = texts.drop_nulls().unique(maintain_order=True)
            small = pl.UInt16 if len(names) < 2**16 else pl.UInt32  # NumPy sorts those by radix.
            numbers = texts.cast(pl.Enum(names)).to_physical().cast(small).fill_null(len(names))
            self.keys = self.keys.replace_strict(distinct, numbers)
            codes = as_array(self.keys)
            lengths = np.bincount(codes, minlength=len(names))[: len(names)]
            self._order = np.argsort(codes, kind="stable")[: lengths.sum()]
        self._names, self._starts = names.to_list(), np.cumsum([0, *lengths.tolist()])
        self.keyless = len(self.keys) - int(self._starts[-1])

    def split(self, whole: Series) -> list[tuple[str, Series]]:
        """Each in time order, and knowing its rows in the whole table."""
        if not self._names:
            return []
        if self._order is None:
            whole = whole.numbered(0, len(whole) - 1)
        else:
            order, columns = self._order, (whole.values, whole.times)
            values, times = Pool.of(None).each(
                lambda c: None if c is None else c.take(order, axis=0), columns
            )
            whole = replace(whole, values=values, times=times, rows=order)  # type: ignore[arg-type]
        parts = [whole.between(first, stop - 1) for first, stop in pairwise(self._starts.tolist())]
        if whole.times is not None:
            ticks = whole.times.view(np.int64) if whole.has_clock else whole.times
            in_order = np.append(np.isfinite(whole.times[:1]), ticks[1:] > ticks[:-1])
            in_order[self._starts[:-1]] = np.isfinite(whole.times[self._starts[:-1]])
            for place in np.flatnonzero(~np.logical_and.reduceat(in_order, self._starts[:-1])):
                timed = np.isfinite(
                    whole.times[self._starts[place] : self._starts[place + 1]]
                ).any()
                parts[place] = in_time_order(parts[place]) if timed else parts[place].between(0, -1)
        return [(name, part) for name, part in zip(self._names, parts, strict=True) if len(part)]


def _as_text(columns: list[pl.Series]) -> pl.Series:
    try:
        texts = [column.cast(pl.String).str.strip_chars() for column in columns]
    except pl.exceptions.PolarsError:
        raise ShapegrepError("`by` must name columns of words, numbers or dates") from None
    keys = texts[0]
    for text in texts[1:]:
        keys = keys + ", " + text
    return keys.replace("", None)


def refuse_mixed_series(
    table: Table,
    columns: list[Column],
    times: Array | None,
    ordered: bool,
    keys: pl.Series | None = None,
) -> None:
    """`ordered` is whether the rows' times rise throughout. `keys` part the rows already."""
    named = [column for column in columns if is_key_name(column.name) and keys is None]
    if keys is not None and times is not None:
        ticks = times.view(np.int64) if times.dtype.kind in "Mm" else times
        times = pl.DataFrame({"key": keys, "time": ticks}).hash_rows().to_numpy()
    others = [] if ordered or times is None else [c for c in columns if c not in named]
    suspects = [c for c in (named + others)[: 4 * _MOST_SUSPECTS] if _could_be_a_key(c)][
        :_MOST_SUSPECTS
    ]
    if not suspects:
        return
    cells = table.fetch(dict.fromkeys(suspects))
    if telling := _telling_columns(cells, named, times, ordered):
        names = " and ".join(quoted(column.name) for column in telling)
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

"""Long tables, which hold several series one after another or interleaved."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from ...model.series import Key, Series
from ...support.errors import ShapegrepError
from ...support.pool import Pool
from .table import as_array, as_written


class Grouping:
    """The rows of each key, with the keys in order of first appearance."""

    def __init__(self, columns: list[pl.Series]) -> None:
        self.keys = columns[0] if len(columns) == 1 else _as_text(columns)
        # Only rows that seem to come key by key are looked at for runs.
        first_runs = self.keys.head(1000).rle()
        runs = (self.keys.rle() if len(first_runs) <= 250 else first_runs).struct.unnest()
        names, lengths, self._order = _as_text([runs["value"]]), runs["len"].to_numpy(), None
        values = runs["value"]
        if lengths.sum() < len(self.keys) or names.has_nulls() or names.n_unique() < len(names):
            distinct = self.keys.unique(maintain_order=True)
            texts = _as_text([distinct])
            values = distinct.filter(texts.is_not_null() & texts.is_first_distinct())
            names = texts.drop_nulls().unique(maintain_order=True)
            small = pl.UInt16 if len(names) < 2**16 else pl.UInt32  # NumPy sorts those by radix.
            numbers = texts.cast(pl.Enum(names)).to_physical().cast(small).fill_null(len(names))
            self.keys = self.keys.replace_strict(distinct, numbers)
            codes = as_array(self.keys)
            lengths = np.bincount(codes, minlength=len(names))[: len(names)]
            self._order = np.argsort(codes, kind="stable")[: lengths.sum()]
        self._names, self._starts = names.to_list(), np.cumsum([0, *lengths.tolist()])
        if values.dtype != pl.String:
            pairs = zip(self._names, values.to_list(), strict=True)
            self._names = [Key.of(text, value, values.dtype) for text, value in pairs]
        self.keyless = len(self.keys) - int(self._starts[-1])

    def split(self, whole: Series) -> tuple[list[tuple[str, Series]], set[str]]:
        """Each key's samples, which know their rows, and the keys whose times do not rise."""
        if not self._names:
            return [], set()
        if self._order is None:
            whole = whole.numbered(0, len(whole) - 1)
        else:
            order, columns = self._order, (whole.values, whole.times)
            values, times = Pool.of(None).each(
                lambda c: None if c is None else c.take(order, axis=0), columns
            )
            whole = replace(whole, values=values, times=times, rows=order)  # type: ignore[arg-type]
        parts = [whole.between(first, stop - 1) for first, stop in pairwise(self._starts.tolist())]
        if whole.times is None:
            return list(zip(self._names, parts, strict=True)), set()
        ticks, firsts = (
            whole.times.view(np.int64) if whole.has_clock else whole.times,
            self._starts[:-1],
        )
        in_order = np.append(True, ticks[1:] > ticks[:-1])
        in_order[firsts] = np.isfinite(whole.times[firsts])
        unsorted = np.flatnonzero(~np.logical_and.reduceat(in_order, firsts)).tolist()
        untimed = {place for place in unsorted if not np.isfinite(parts[place].times).any()}  # type: ignore[arg-type]
        kept = [
            pair for i, pair in enumerate(zip(self._names, parts, strict=True)) if i not in untimed
        ]
        return kept, {self._names[place] for place in unsorted}


def _as_text(columns: list[pl.Series]) -> pl.Series:
    try:
        texts = [as_written(column) for column in columns]
    except pl.exceptions.PolarsError:
        raise ShapegrepError("`by` must name columns of words, numbers or dates") from None
    if any(text.str.contains("\ufffd", literal=True).any() for text in texts):
        raise ShapegrepError("some keys are not in the file's encoding: name it with `encoding`")
    keys = texts[0]
    for text in texts[1:]:
        keys = keys + ", " + text
    return keys.replace("", None)

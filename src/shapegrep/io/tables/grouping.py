"""Splits a long table by its keys. Its series may come one after another, or interleaved."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from ...model.series import Array, Key, Series
from ...support.errors import ShapegrepError
from ...support.pool import Pool
from .table import as_array, as_written

# A member of a group is a key and its series.
Member = tuple[str, Series]


class Split(NamedTuple):
    """The series of each key, in the table's order, and the keys whose times may not rise."""

    members: list[Member]
    unsorted_keys: set[str]

    @classmethod
    def of_one(cls, series: Series) -> "Split":
        """The split of a table that has no keys. Its only key is empty."""
        return cls([("", series)], {""})

    def without_rows(self, is_left_out: Array) -> "Split":
        """The split without some of the table's rows, and without the keys that this empties."""
        members = []
        for key, series in self.members:
            rows = np.arange(len(series)) if series.rows is None else series.rows
            remaining = np.flatnonzero(~is_left_out[rows])
            if len(remaining):
                members.append((key, series.take(remaining)))
        return Split(members, self.unsorted_keys)


@dataclass(frozen=True)
class Grouping:
    """The rows of each key of a table.

    Attributes:
        row_keys: For each row, its key or a number that stands for it.
        names: The keys, in order of first appearance.
        order: The rows that have a key, sorted by it. None if the table is in that order already.
        starts: Where each key's rows start in that order, and then where the last key's stop.
    """

    row_keys: pl.Series
    names: list[str]
    order: Array | None
    starts: Array

    @classmethod
    def of(cls, key_columns: list[pl.Series]) -> "Grouping":
        row_keys = key_columns[0] if len(key_columns) == 1 else _key_texts(key_columns)
        grouping = _grouping_by_runs(row_keys)
        if grouping is None:
            grouping = _grouping_by_sorting(row_keys)
        return grouping

    @property
    def keyless_rows(self) -> int:
        return len(self.row_keys) - int(self.starts[-1])

    def split(self, all_rows: Series) -> Split:
        """Each key's samples, which know their rows. A key that has no time at all is left out."""
        if not self.names:
            return Split([], set())
        by_key = self._sorted_by_key(all_rows)
        parts = [by_key.between(first, stop - 1) for first, stop in pairwise(self.starts.tolist())]
        members = list(zip(self.names, parts, strict=True))
        if by_key.times is None:
            return Split(members, set())

        unsorted = self._unsorted_places(by_key.times)
        untimed = {place for place in unsorted if not _has_any_time(parts[place])}
        members = [member for place, member in enumerate(members) if place not in untimed]
        return Split(members, {self.names[place] for place in unsorted})

    def _sorted_by_key(self, all_rows: Series) -> Series:
        order = self.order
        if order is None:
            return all_rows.numbered(0, len(all_rows) - 1)
        arrays = [all_rows.values]
        if all_rows.times is not None:
            arrays.append(all_rows.times)
        gathered = Pool.of(None).each(lambda array: array.take(order, axis=0), arrays)
        times = None if all_rows.times is None else gathered[1]
        return replace(all_rows, values=gathered[0], times=times, rows=order)

    def _unsorted_places(self, times: Array) -> list[int]:
        """The places among `names` of the keys whose times do not rise, given all in key order."""
        ticks = times.view(np.int64) if times.dtype.kind in "Mm" else times
        firsts = self.starts[:-1]
        is_in_order = np.append(True, ticks[1:] > ticks[:-1])
        # A key's first row follows no other, and need only have a time.
        is_in_order[firsts] = np.isfinite(times[firsts])
        is_key_sorted = np.logical_and.reduceat(is_in_order, firsts)
        places: list[int] = np.flatnonzero(~is_key_sorted).tolist()
        return places


def _has_any_time(series: Series) -> bool:
    return series.times is not None and bool(np.isfinite(series.times).any())


def _grouping_by_runs(row_keys: pl.Series) -> Grouping | None:
    """The grouping of a table in which each key has one run of rows. None for any other table."""
    # All runs are listed only if the first rows seem to come key by key.
    runs = row_keys.head(1000).rle()
    if len(runs) <= 250:
        runs = row_keys.rle()
    keys = runs.struct["value"]
    lengths = runs.struct["len"].to_numpy()
    texts = _key_texts([keys])
    covers_all_rows = lengths.sum() == len(row_keys)
    if not covers_all_rows or texts.has_nulls() or texts.n_unique() < len(texts):
        return None
    return Grouping(row_keys, _typed_names(texts, keys), None, _starts_of(lengths))


def _grouping_by_sorting(row_keys: pl.Series) -> Grouping:
    """The grouping of any table, by numbering its keys and sorting its rows by those numbers."""
    # Cells that differ only in their padding have the same text, and so are one key.
    distinct_cells = row_keys.unique(maintain_order=True)
    texts = _key_texts([distinct_cells])
    is_new_key = texts.is_not_null() & texts.is_first_distinct()
    keys = distinct_cells.filter(is_new_key)
    names = texts.filter(is_new_key)

    # NumPy sorts 16-bit integers by radix. Rows with no key get the highest number, and sort last.
    dtype = pl.UInt16 if len(names) < 2**16 else pl.UInt32
    numbers = texts.cast(pl.Enum(names)).to_physical().cast(dtype).fill_null(len(names))
    row_numbers = row_keys.replace_strict(distinct_cells, numbers)
    number_array = as_array(row_numbers)
    lengths = np.bincount(number_array, minlength=len(names))[: len(names)]
    order = np.argsort(number_array, kind="stable")[: lengths.sum()]
    return Grouping(row_numbers, _typed_names(names, keys), order, _starts_of(lengths))


def _starts_of(lengths: Array) -> Array:
    return np.cumsum([0, *lengths.tolist()])


def _typed_names(texts: pl.Series, keys: pl.Series) -> list[str]:
    """The texts of the keys. Each remembers its number or date, if the column held those."""
    if keys.dtype == pl.String:
        return texts.to_list()
    pairs = zip(texts.to_list(), keys.to_list(), strict=True)
    return [Key.of(text, value, keys.dtype) for text, value in pairs]


def _key_texts(columns: list[pl.Series]) -> pl.Series:
    """The text of each row's key, with commas between its columns, or null if it has none."""
    try:
        texts = [as_written(column) for column in columns]
    except pl.exceptions.PolarsError:
        raise ShapegrepError("`by` must name columns of words, numbers or dates") from None
    if any(text.str.contains("\N{REPLACEMENT CHARACTER}", literal=True).any() for text in texts):
        raise ShapegrepError("some keys are not in the file's encoding: name it with `encoding`")
    keys = texts[0]
    for text in texts[1:]:
        keys = keys + ", " + text
    return keys.replace("", None)

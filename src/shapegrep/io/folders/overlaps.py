"""Refuses a folder whose files hold several series that the user has not told apart."""

import re
from collections.abc import Iterator

import numpy as np

from ...model.series import Series
from ...support.errors import SeveralSeries, ShapegrepError, quoted
from ..tables.names import is_calendar_name, is_time_name, may_be_key_name
from ..tables.table_parser import TableParser
from ..times.stamps import is_shuffled, steps_of
from .extents import Extent
from .listing import Part
from .stack import Stack

# This matches the start of a date in a folder's name, like 2024-03 or 20240307.
_DATE = re.compile(r"\d{4}-\d\d|\d{8}")


def is_calendar_key(key: str, parts: list[Part]) -> bool:
    """Whether a `key=value` folder divides the time, as year= and dt=2024-03-07 do."""
    if is_calendar_name(key) or is_time_name(key):
        return True
    values = [part.keys[key] for part in parts if part.keys.get(key)]
    return not may_be_key_name(key) and all(_DATE.match(str(value)) for value in values)


def overlapping_pairs(extents: list[Extent]) -> Iterator[tuple[Extent, Extent]]:
    """Pairs of files that share over half of the time that the shorter covers."""
    timed = sorted(
        (extent for extent in extents if len(extent.times)), key=lambda extent: extent.start
    )
    latest = None
    for extent in timed:
        if latest is not None:
            shared = min(latest.end, extent.end) - extent.start
            shorter = min(latest.end - latest.start, extent.end - extent.start)
            if 2 * shared > shorter:
                yield latest, extent
        if latest is None or extent.end > latest.end:
            latest = extent


def check_folder_keys(extents: list[Extent]) -> None:
    """Raise if `key=value` folders tell apart the files that are to be one series.

    Numbers like batch=1 and batch=2 may merely count files, if those follow each other in time.
    """
    parts = [extent.file.part for extent in extents]
    is_timed = any(len(extent.times) for extent in extents)
    pairs = [(first.file.part, second.file.part) for first, second in overlapping_pairs(extents)]
    telling = []
    for key in dict.fromkeys(key for part in parts for key in part.keys):
        values = {part.keys[key] for part in parts if key in part.keys}
        if len(values) < 2 or is_calendar_key(key, parts):
            continue
        may_count = all(str(value).isdigit() for value in values) and not may_be_key_name(key)
        overlaps = any(first.keys.get(key) != second.keys.get(key) for first, second in pairs)
        if overlaps or not (may_count and is_timed):
            telling.append(key)
    if telling:
        raise SeveralSeries(
            f"it holds several series, told apart by {' and '.join(map(quoted, telling))} in the "
            "names of its folders: give that as `by`, or `merge` if they are one",
            telling,
        )


def check_units(extents: list[Extent], stack: Stack) -> None:
    """Raise if two files that are to be one series give a channel in different units."""
    files = [extent.file for extent in extents]
    for column in stack.columns:
        name = stack.name_of(column)
        file_by_unit = {file.units[name]: file for file in files if name in file.units}
        if len(file_by_unit) > 1:
            uses = " and in ".join(
                f"{quoted(unit)} in {quoted(file.part.name)}" for unit, file in file_by_unit.items()
            )
            raise ShapegrepError(
                f"{quoted(column.name)} is in {uses}: give a glob for a series in each file, "
                "or `merge` if the units are the same"
            )


def restart_error(extents: list[Extent]) -> ShapegrepError:
    """The error for instruments' files that overlap because each counts from its own start."""
    first, second = next(overlapping_pairs(extents))
    remedy = "`rate`"
    if first.times.dtype.kind == "m":
        seconds = (first.end - first.start) / np.timedelta64(1, "s")
        remedy += f" {(first.rows - 1) / seconds:g}"
    return ShapegrepError(
        f"the time starts again in each file, as in {quoted(second.file.part.name)}: "
        f"give {remedy} to join them end to end, or a glob for a series in each file"
    )


def check_overlaps(extents: list[Extent], stack: Stack, parser: TableParser) -> None:
    """Raise if two files cover the same dates, unless one repeats the other's rows."""
    for pair in overlapping_pairs(extents):
        if any(_is_in_no_order(extent) for extent in pair):
            continue  # The rows were dealt out to the files at random.
        first, second = (_first_samples(extent, stack, parser) for extent in pair)
        if _are_different_recordings(first, second):
            names = " and ".join(quoted(extent.file.part.name) for extent in pair)
            raise ShapegrepError(
                f"{names} have different values for the same time: for a series in each file, "
                "give a glob like '*.csv'; for a column that tells them apart, `by`; "
                "or `merge` if they are one"
            )


def _is_in_no_order(extent: Extent) -> bool:
    steps = steps_of(extent.times)
    return is_shuffled(steps) and is_shuffled(-steps)


def _first_samples(extent: Extent, stack: Stack, parser: TableParser) -> Series:
    """The samples of a file, or the first ones of a large file. Raises for a long table."""
    piece = next(stack.of_files([extent.file]).pieces_with(parser.columns_to_read, [extent.rows]))
    with piece.naming_files():
        cells = parser.fetch(piece)
        samples = parser.parse_piece(cells, parser.parse_times(cells))
        parser.check_single_series(piece, cells, samples)
    return samples


def _are_different_recordings(first: Series, second: Series) -> bool:
    """Whether most rows of one lie among those of the other, without being copies of them."""
    assert first.times is not None
    assert second.times is not None
    among_second = _count_within(first, second)
    among_first = _count_within(second, first)
    interleaved = min(among_first, among_second)
    if max(among_second / len(first), among_first / len(second)) < 0.5 or interleaved < 2:
        return False  # A few stray rows made the files seem to overlap.
    _, in_first, in_second = np.intersect1d(first.times, second.times, return_indices=True)
    values = first.columns[in_first, 0], second.columns[in_second, 0]
    copies = np.isclose(*values, equal_nan=True).sum()
    distinct_share = len(np.unique(first.times)) / len(first)
    return bool(copies < distinct_share * interleaved / 2)


def _count_within(series: Series, other: Series) -> int:
    """How many samples lie within the times of the other series, without its extreme few."""
    assert series.times is not None
    assert other.times is not None
    times = np.sort(other.times[np.isfinite(other.times)])
    if not len(times):
        return 0
    margin = len(times) // 100
    return int(np.sum((series.times >= times[margin]) & (series.times <= times[-1 - margin])))

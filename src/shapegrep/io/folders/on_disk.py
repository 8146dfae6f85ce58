"""Opens a folder for a search. It stays on disk if it is large, or if workers are to read it."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...model.series import Groups, Series, Stored
from .. import stored
from ..copying import OutOfOrder
from ..forks import uses_polars
from ..options import Reading
from ..stored import CannotReadInPlace
from ..tables.codes import MissingCodes
from ..tables.in_memory import groups_from_table, series_from_table
from ..tables.table_parser import TableParser
from .copying import FolderCopier
from .extents import Survey
from .in_place import chains_of
from .listing import Folder
from .opening import OpenFolder, open_folder
from .stack import Stack


class StoredSeries(NamedTuple):
    """One series of a folder on disk.

    Attributes:
        key: Its key, which is empty if the folder holds no other.
        raw: Its samples as they are stored, with any codes for missing values.
        head: Its first sample, which bears its own notes.
        codes: The codes that stand for no value, if all of the samples have been read already.
    """

    key: str
    raw: Stored
    head: Series
    codes: MissingCodes | None = None


class StoredFolder(NamedTuple):
    """The series of a folder on disk, and the notes that concern them all."""

    members: list[StoredSeries]
    notes: tuple[str, ...]


@uses_polars
def open_for_search(
    folder: Folder, reading: Reading, target: Path, is_remote: bool, may_stay_in_place: bool
) -> StoredFolder | Groups | Series:
    """Open a folder where it lies, or else as a copy on disk, or else in memory.

    Args:
        folder: The folder.
        reading: The user's options.
        target: Where a copy may be put.
        is_remote: Whether the workers are in other processes.
        may_stay_in_place: False if the times have turned out not to rise throughout.
    """
    with open_folder(folder, reading) as opened:
        found = opened.survey
        is_large = opened.rows >= stored.LARGE_ROWS
        if found is not None and not _needs_all_rows(reading, found):
            if may_stay_in_place and (is_large or is_remote):
                with suppress(CannotReadInPlace):
                    return _in_place(opened.stack, found, reading, is_remote)
            if is_large:
                with suppress(OutOfOrder):
                    return _copied(opened.stack, found, reading, target)
        return _in_memory(opened, reading)


def _needs_all_rows(reading: Reading, found: Survey) -> bool:
    """Whether the options reshape the table, or replace times that they are checked against."""
    return reading.across or reading.hold or (reading.period is not None and found.axis is not None)


def _in_place(stack: Stack, found: Survey, reading: Reading, is_remote: bool) -> StoredFolder:
    parser = TableParser.settle(stack, found.pinned(reading))
    chains = chains_of(stack, parser, found, is_remote)
    members = [StoredSeries(key, chain, chain.head) for key, chain in chains]
    return StoredFolder(members, parser.notes(stack, found.axis))


def _copied(stack: Stack, found: Survey, reading: Reading, target: Path) -> StoredFolder:
    parser = TableParser.settle(stack, found.pinned(reading))
    rows_by_file = [extent.rows for extent in found.extents]
    copier = FolderCopier(parser, target)
    copies = copier.copy(stack.pieces_with(parser.columns_to_read, rows_by_file))
    members = [StoredSeries(key, copy.arrays, copy.arrays.head, copy.codes) for key, copy in copies]
    return StoredFolder(
        members, tuple(dict.fromkeys([*parser.notes(stack, found.axis), *copier.notes]))
    )


def _in_memory(opened: OpenFolder, reading: Reading) -> Groups | Series:
    with opened.whole(reading) as stack:
        if reading.is_grouped:
            return groups_from_table(stack, reading)
        return series_from_table(stack, reading)

"""Opens a folder as sources: one for the whole, or one for each of its series."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..io.folders.listing import Folder
from ..io.folders.on_disk import StoredFolder, StoredSeries, open_for_search
from ..io.formats.files import reported
from ..io.options import Reading
from ..io.stored import CannotReadInPlace, StoredFile, viewed
from ..io.tables.codes import CodeSurvey, MissingCodes, survey_channels, total_surveys
from ..io.times.timing import with_even_times
from ..io.view import View
from ..model.series import Groups, Series, Stored
from ..support.pool import Pool
from ..support.temporary import temporary_folder
from .disk import DiskSource, source_of

# A worker reads this many rows at a time, to survey their codes.
_SURVEY_ROWS = 1 << 21


class FolderOnDisk(NamedTuple):
    """The series of a folder, each with its key, and the notes that concern all of several."""

    members: list[tuple[str | None, DiskSource]]
    notes: tuple[str, ...]


def open_folder_sources(
    folder: Folder, reading: Reading, view: View, pool: Pool, cleanup: ExitStack
) -> FolderOnDisk | Groups | Series:
    """Open a folder's series on disk, or read them if they are few enough to fit in memory."""
    target = cleanup.enter_context(temporary_folder())

    def attempt(may_stay_in_place: bool) -> FolderOnDisk | Groups | Series:
        opened = open_for_search(folder, reading, target, pool.is_remote, may_stay_in_place)
        if not isinstance(opened, StoredFolder):
            return opened
        return _sources(opened, Path(folder), reading, view, pool)

    try:
        return attempt(may_stay_in_place=True)
    except CannotReadInPlace:
        return attempt(may_stay_in_place=False)


def _sources(
    opened: StoredFolder, path: Path, reading: Reading, view: View, pool: Pool
) -> FolderOnDisk:
    """Raises `CannotReadInPlace` if the times of a series do not rise."""
    unjudged = [series for series in opened.members if series.codes is None]
    codes = _judge_codes(unjudged, pool) if unjudged and reading.seeks_codes else MissingCodes()
    notes = opened.notes + codes.notes

    members: list[tuple[str | None, DiskSource]] = []
    for series in opened.members:
        head = series.head
        if not reading.is_grouped:
            head = replace(head, notes=notes + head.notes)
        with reported(path):
            head = with_even_times(head, reading)
        file = StoredFile(series.raw, path, None, reading, reading.kept, series.codes or codes)
        source = source_of(*viewed(file, head, view, view.bounds(file)), pool)
        members.append((series.key if reading.is_grouped else None, source))
    return FolderOnDisk(members, notes if reading.is_grouped else ())


def _judge_codes(members: list[StoredSeries], pool: Pool) -> MissingCodes:
    """Judge the codes by whole columns, as in one table, of which the workers read the pieces."""
    calls = (
        partial(_survey_piece, series.raw, first)
        for series in members
        for first in range(0, series.raw.size, _SURVEY_ROWS)
    )
    surveys = list(pool.in_order(calls, head_start=pool.size))
    return MissingCodes.judge(total_surveys(surveys), members[0].head.names)


def _survey_piece(raw: Stored, first: int) -> list[CodeSurvey]:
    return survey_channels(raw.values(first, min(first + _SURVEY_ROWS, raw.size)))

"""Opens a folder as one table: of the files that are needed, in the order of their times."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...support.errors import ShapegrepError, count, listed, quoted
from ...support.memory import check_fits
from ...support.pool import Pool
from ...support.temporary import tidy_on_termination
from .. import stored
from ..formats.files import reported
from ..options import Reading, names_in
from ..tables.across import runs_across
from ..tables.table import Wanted, plain_name
from ..tables.table_parser import TableParser
from ..tables.time_columns import choose_time
from ..tables.unpivot import is_calendar_table
from ..times.parsing import is_clock
from ..times.stamps import is_newest_first, steps_of, unwrapped
from .extents import Extent, Survey, survey
from .files import PartFile, likely_rows
from .listing import Folder, Part, left_out_notes, list_parts, natural_order, some_files
from .overlaps import (
    check_folder_keys,
    check_overlaps,
    check_units,
    is_calendar_key,
    overlapping_pairs,
    restart_error,
)
from .skipping import (
    UnsettledByFewFiles,
    by_series,
    series_key,
    survey_needed,
    with_wanted_keys,
)
from .stack import Stack

# Reading a whole folder takes this much memory for each value, with sorting and converting.
_BYTES_PER_VALUE = 32


class OpenFolder(NamedTuple):
    """A folder that is ready to be read.

    Attributes:
        stack: Its table.
        survey: The extents of that table's files, in its order. None if its samples run across.
    """

    stack: Stack
    survey: Survey | None

    @property
    def rows(self) -> int:
        """How many rows it has, or 0 if they have not been counted."""
        return self.survey.rows if self.survey else 0

    @contextmanager
    def whole(self, reading: Reading) -> Iterator[Stack]:
        """The table, to be read into memory within the block. Raises if it would not fit."""
        if self.survey is not None:
            columns = 1 + len(TableParser.settle(self.stack, reading).roles.numeric)
            advice = "take a part of it, with `since`, `until` or `only`"
            check_fits("reading it whole", self.rows * columns * _BYTES_PER_VALUE, advice)
        with self.stack.naming_files():
            yield self.stack


@contextmanager
def folder_contents(folder: Folder, reading: Reading) -> Iterator[Stack]:
    """Open a folder to be read into memory, as `files.contents` opens a file."""
    with open_folder(folder, reading) as opened, opened.whole(reading) as stack:
        yield stack


@contextmanager
def open_folder(folder: Folder, reading: Reading) -> Iterator[OpenFolder]:
    """Open a folder. Its table is valid within the block, whose errors name the folder."""
    # Other threads open the files, but only the main thread can handle a signal.
    with reported(folder), tidy_on_termination():
        cleanup = ExitStack()
        try:
            yield _Opener(folder, reading, cleanup).open()
        finally:
            cleanup.close()  # The open files must not see an error, as each would add its name.


class _Opener:
    """Opens the files of a folder as they turn out to be needed, and each only once."""

    def __init__(self, folder: Folder, reading: Reading, cleanup: ExitStack) -> None:
        if reading.period or reading.hold:  # These give a row a time that depends on earlier rows.
            folder = replace(folder, since="", until="")
        self._folder = folder
        self._reading = reading
        self._cleanup = cleanup
        self._parts, self._notes = list_parts(folder)
        self._wanted_parts = with_wanted_keys(self._parts, folder, reading)
        self._files: dict[str, PartFile] = {}
        self._likely_rows: dict[str, int] = {}

    def open(self) -> OpenFolder:
        reading = self._reading
        try:
            found = survey_needed(self._wanted_parts, self._folder, reading, self._survey)
        except _RunsAcross:
            stack = self._stack_of(self._files_of(self._wanted_parts))
            return OpenFolder(self._with_notes(stack, len(stack.files)), survey=None)

        needed_files = len(found.extents)
        series = self._ordered_series(found)
        found = found._replace(extents=[extent for extents in series for extent in extents])
        stack = self._stack_of([extent.file for extent in found.extents])
        parser = TableParser.settle(stack, reading)
        stack.is_timed = bool(parser.roles.times)
        self._check_channels(stack, parser)
        # If the files hold keys of their own, only their rows can show a mixture.
        if not reading.merge and stack.has_in_paths(names_in(reading.by)):
            for extents in series:
                self._check_one_series(extents, stack, parser, found)
        return OpenFolder(self._with_notes(stack, needed_files), found)

    def _check_one_series(
        self, extents: list[Extent], stack: Stack, parser: TableParser, found: Survey
    ) -> None:
        """Raise if some files that are to be joined hold different series."""
        check_folder_keys(extents)
        check_units(extents, stack)
        if not any(overlapping_pairs(extents)):
            return
        if found.is_dated:
            check_overlaps(extents, stack, replace(parser, reading=found.pinned(self._reading)))
        elif stack.settled is not None and self._reading.period is None:
            raise restart_error(extents)

    def _ordered_series(self, found: Survey) -> list[list[Extent]]:
        """The files that have rows: by the keys in their paths, and then in time."""
        reading = self._reading
        filled = [extent for extent in found.extents if extent.rows]
        if not filled:
            raise ShapegrepError("none of its files has any rows")
        filled.sort(key=lambda extent: natural_order(str(series_key(extent.file.part, reading))))
        series = by_series(filled, lambda extent: extent.file.part, reading)
        return [_in_time_order(extents, found.is_dated) for extents in series]

    def _files_of(self, parts: list[Part]) -> list[PartFile]:
        """Open some files, and return those that hold samples. Small ones stay open."""
        pool = Pool.of(None)
        new_parts = [part for part in parts if part.name not in self._files]
        for part, rows in zip(new_parts, pool.each(likely_rows, new_parts), strict=True):
            self._likely_rows[part.name] = rows
        if new_parts:
            cleanup = None if self._is_large else self._cleanup
            # The odd file out tends to come first or last.
            model = PartFile(new_parts.pop(len(new_parts) // 2), self._reading, cleanup)
            others = pool.each(
                lambda part: PartFile(part, self._reading, cleanup, model), new_parts
            )
            self._files.update((file.part.name, file) for file in [model, *others])
        return [self._files[part.name] for part in parts if self._files[part.name].headings]

    @property
    def _is_large(self) -> bool:
        return sum(self._likely_rows.values()) >= stored.LARGE_ROWS

    def _survey(self, parts: list[Part]) -> Survey:
        """Survey some of the files. Raises `UnsettledByFewFiles` if the others might help."""
        files = self._files_of(parts)
        try:
            return self._survey_files(files)
        except ShapegrepError as error:
            names_a_file = any(file.part.path.name in str(error) for file in files)
            if len(parts) == len(self._wanted_parts) or names_a_file:
                raise
            raise UnsettledByFewFiles from None

    def _survey_files(self, files: list[PartFile]) -> Survey:
        if not files:
            others = [file.part.name for file in self._files.values()]
            found = f", only {listed(others)}" if others else ""
            raise ShapegrepError(f"it holds no file of data{found}")
        stack = self._stack_of(files)
        if runs_across(stack, self._reading) or is_calendar_table(stack, self._reading):
            raise _RunsAcross
        parser = TableParser.settle(stack, self._reading)
        for column in parser.roles.times:
            lacking = _files_without(stack, stack.name_of(column))
            if lacking:
                raise ShapegrepError(
                    f"there is no column {quoted(column.name)} in {some_files(lacking)}: move "
                    "other tables out of the folder, or give a glob for a series in each file"
                )
        # The files of a small folder count as empty, so that none is read in pieces.
        rows = self._likely_rows if self._is_large else dict.fromkeys(self._likely_rows, 0)
        return survey(stack, parser, self._columns_to_survey(parser), rows)

    def _columns_to_survey(self, parser: TableParser) -> Wanted:
        """The columns to read while the files are put in order.

        A small folder that is wanted in full keeps all that it reads, which spares a second pass.
        Of any other, just the times are read, or else one channel, which gives the number of rows.
        """
        wanted = parser.likely_types()
        if self._is_large or self._folder.since or self._folder.until:
            columns = parser.roles.times or parser.roles.channels[:1]
            wanted = {column: wanted[column] for column in columns}
        return {**dict.fromkeys(parser.tag_columns), **wanted}

    def _stack_of(self, files: list[PartFile]) -> Stack:
        """The table of some files, with the columns that their folders give.

        Folders like date= would rival the files' own dates, so they then count only on request.
        """
        reading = self._reading
        parts = [file.part for file in files]
        keys = list(dict.fromkeys(key for part in parts for key in part.keys))
        calendar_keys = [key for key in keys if is_calendar_key(key, parts)]
        if not calendar_keys:
            return Stack(files, keys)

        options = [*names_in(reading.by), *names_in(reading.value), *names_in(reading.time)]
        named = set(map(plain_name, [*options, *reading.kept]))
        stack = Stack(
            files, [key for key in keys if key not in calendar_keys or plain_name(key) in named]
        )
        own_columns = [
            column for column in stack.columns if stack.name_of(column) not in stack.key_types
        ]
        times, _ = choose_time(stack, reading.time, own_columns)
        has_dates = bool(times) and not is_clock(times[0].head)
        return stack if has_dates else Stack(files, keys)

    def _check_channels(self, stack: Stack, parser: TableParser) -> None:
        """Note the files that lack a column. Raises if that is the one chosen by default."""
        for column in parser.roles.numeric:
            lacking = _files_without(stack, stack.name_of(column))
            if not lacking:
                continue
            fact = f"there is no column {quoted(column.name)} in {some_files(lacking)}"
            if column in parser.roles.channels and not (self._reading.value or self._reading.each):
                raise ShapegrepError(f"{fact}: name it with `value` to take its values as missing")
            self._notes.append(f"{fact}, so its values are missing there")

    def _with_notes(self, stack: Stack, needed_files: int) -> Stack:
        """The table, with notes on the files that it leaves out, and its files' own notes."""
        unused = [file for file in self._files.values() if not file.headings]
        unused.sort(key=lambda file: file.part.name)
        skipped = len(self._parts) - len(unused) - needed_files
        if skipped:
            self._notes.append(
                f"skipped {count(skipped, 'file')} that the search does not need: "
                "rows are counted without them"
            )
        outputs = [file.part.name for file in unused if file.is_output]
        empty = [file.part.name for file in unused if not file.is_output]
        file_notes = dict.fromkeys(note for file in stack.files for note in file.notes)
        stack.notes = (
            *self._notes,
            *left_out_notes(outputs, "that shapegrep wrote"),
            *left_out_notes(empty, "that hold no samples"),
            *file_notes,
        )
        return stack


class _RunsAcross(Exception):
    """The files' samples run across the page, so their rows have no times to be ordered by."""


def _files_without(stack: Stack, name: str) -> list[str]:
    """The files that have a column neither among their own nor in their paths."""
    return [
        file.part.name
        for file in stack.files
        if name not in file.headings and name not in map(plain_name, file.part.keys)
    ]


def _in_time_order(extents: list[Extent], is_dated: bool) -> list[Extent]:
    """The files of one series in the order of their times, given them in that of their names.

    A clock without a date may wrap or start again, and then only the names tell the order.
    """
    timed = [extent for extent in extents if len(extent.times)]
    if not timed:
        return extents
    if not is_dated:
        times = unwrapped(np.concatenate([extent.times for extent in timed]))
        if (steps_of(times) >= 0).all() or any(overlapping_pairs(timed)):
            return extents
    steps = np.concatenate([steps_of(extent.times) for extent in timed])
    timed.sort(key=lambda extent: (extent.start, extent.end), reverse=is_newest_first(steps))
    return timed + [extent for extent in extents if not len(extent.times)]

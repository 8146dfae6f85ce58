"""A series whose samples stay in the files of a folder, so that any process can read its own."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...model.series import Array, Series, Stored, rises
from ..forks import uses_polars
from ..formats.versions import FileVersion
from ..options import Reading, names_in
from ..stored import CannotReadInPlace, Columnar, StoredFile
from ..tables.codes import MissingCodes
from ..tables.grouping import Grouping
from ..tables.table import Table, is_text_type
from ..tables.table_parser import TableParser
from .extents import Extent, Survey
from .files import PartFile, Rows, columnar_rows
from .listing import Part
from .skipping import by_series
from .stack import Stack

# A process keeps the samples of this many files, since neighbouring pieces often share a file.
_REMEMBERED_FILES = 4
# A file that has to be parsed whole stays in place only if it has at most this many rows.
_MOST_PARSED_ROWS = 1 << 22


def chains_of(
    stack: Stack, parser: TableParser, found: Survey, is_remote: bool
) -> list[tuple[str, "Chain"]]:
    """Each series of the parser's table, with its key. A lone series has an empty one.

    Raises:
        CannotReadInPlace: Unless each file holds a stretch of just one series. Also if any has to
            be parsed, and the workers are near enough to share a copy that is parsed only once.
    """
    reading = parser.reading
    if reading.each or not stack.has_in_paths(names_in(reading.by)):
        raise CannotReadInPlace
    series = by_series(found.extents, lambda extent: extent.file.part, reading)
    for extents in series:
        times = np.concatenate([extent.times for extent in extents])
        if found.axis is not None and not (len(times) and rises(times)):
            raise CannotReadInPlace

    head = _checked_head(stack, parser, found)
    chains = []
    first_row = 0
    for extents in series:
        links = [_link_for(extent, stack, parser, head, is_remote) for extent in extents]
        bounds = np.cumsum([0, *(link.size for link in links)])
        chain = Chain(links, bounds, head, first_row)
        chains.append(replace(chain, head=chain.between(0, 0)))
        first_row += chain.size
    return list(zip(_keys_of(series, stack, parser), chains, strict=True))


def _checked_head(stack: Stack, parser: TableParser, found: Survey) -> Series:
    """A sample with the names, the zone and the types of all. Raises if the rows are a mixture."""
    first_rows = Table(stack.frame)
    cells = parser.fetch(first_rows)
    samples = parser.parse_piece(cells, parser.parse_times(cells))
    keys = [cells[column] for column in parser.roles.keys]
    parser.check_single_series(
        first_rows, cells, samples, Grouping.of(keys).row_keys if keys else None
    )
    head = samples.take(np.array([0]))
    if found.axis is None:
        return head
    return replace(head, times=found.axis.times[:1], timezone=found.axis.zone)


def _keys_of(series: list[list[Extent]], stack: Stack, parser: TableParser) -> list[str]:
    """The key of each series, as reading the table would give it."""
    if not parser.roles.keys:
        return [""]
    names = [stack.name_of(column) for column in parser.roles.keys]
    first_files = stack.of_files([extents[0].file for extents in series])
    first_rows = [_first_row(file, names) for file in first_files.files]
    columns = [first_files.joined(name, first_rows) for name in names]
    keys = Grouping.of(columns).names
    if len(keys) != len(series):  # Some rows have no key, and have to be left out.
        raise CannotReadInPlace
    return keys


def _first_row(file: PartFile, names: list[str]) -> Rows:
    """The file's first row, in those of the columns that it holds itself."""
    held = [name for name in names if name in file.headings]
    columns = file.first_rows().columns if held else {}
    return Rows(1, {name: columns[name].head(1) for name in held})


def _link_for(
    extent: Extent, stack: Stack, parser: TableParser, head: Series, is_remote: bool
) -> Stored:
    """One file as a series, which names the file in any error, and raises if it changes."""
    roles = parser.roles
    part = extent.file.part._replace(path=extent.file.part.path.absolute())
    version = FileVersion.of(part.path)
    headings = [
        extent.file.headings.get(stack.name_of(column)) for column in roles.times + roles.numeric
    ]
    places = [heading.place for heading in headings if heading and not is_text_type(heading.dtype)]
    time_count = len(roles.times)
    is_typed = len(places) == len(headings) and time_count <= 1
    raw: Stored
    # A file has more rows than its extent if some of them tell a logger's status.
    if is_typed and columnar_rows(part) == extent.rows:
        raw = Columnar(
            part.path, extent.rows, places[:time_count], places[time_count:], parser.reading, head
        )
    elif is_remote and extent.rows <= _MOST_PARSED_ROWS and all(headings[time_count:]):
        reading = _reading_of_one_file(stack, parser)
        folder_keys = tuple(stack.columns[stack.names.index(name)].name for name in stack.key_types)
        raw = ParsedFile(part, version, extent.rows, reading, folder_keys)
    else:
        raise CannotReadInPlace
    return StoredFile(raw, part.path, version, Reading(), (), MissingCodes())


def _reading_of_one_file(stack: Stack, parser: TableParser) -> Reading:
    """The options with which any one file gives the columns that were chosen among all."""
    reading = replace(parser.reading, by=None)
    if stack.settled is not None:  # Each file makes that same choice by itself.
        return reading
    roles = parser.roles
    return replace(
        reading,
        time=roles.times[0].name if roles.times else None,
        value=[column.name for column in roles.channels],
        pattern_columns=(),
    )


@dataclass(frozen=True)
class Chain:
    """A `Stored` series that runs through some others, one after another.

    Attributes:
        links: The series of each file.
        bounds: The first sample of each, and then the number of samples.
        head: The first sample, which bears the names, the zone and the type of the times.
        first_row: The row of the first sample in the folder's table.
    """

    links: list[Stored]
    bounds: Array
    head: Series
    first_row: int
    is_shared: bool = True

    @property
    def size(self) -> int:
        return int(self.bounds[-1])

    def between(self, first: int, last: int) -> Series:
        stop = last + 1
        times = None if self.head.times is None else self.times(first, stop)
        rows = self.first_row + np.arange(first, stop)
        return replace(self.head, values=self.values(first, stop), times=times, rows=rows, notes=())

    def values(self, first: int, stop: int) -> Array:
        pieces = [link.values(*span) for link, span in self._spans(first, stop)]
        return np.concatenate([self.head.values[:0], *pieces], dtype=float)

    def times(self, first: int, stop: int) -> Array:
        assert self.head.times is not None
        pieces = [link.times(*span) for link, span in self._spans(first, stop)]
        return np.concatenate([self.head.times[:0], *pieces])

    def _spans(self, first: int, stop: int) -> list[tuple[Stored, tuple[int, int]]]:
        """The files that hold some of the samples, each with the range of its own that they are."""
        spans = []
        for place in range(int(self.bounds.searchsorted(first, "right")) - 1, len(self.links)):
            offset = int(self.bounds[place])
            if offset >= stop:
                break
            link = self.links[place]
            spans.append((link, (max(first - offset, 0), min(stop - offset, link.size))))
        return spans


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """A `Stored` series in a file that has to be parsed whole, whichever rows are wanted.

    Attributes:
        reading: The user's options, with the names of the columns and the form of the times.
        folder_keys: The `key=value` folders that are columns.
    """

    part: Part
    version: FileVersion
    size: int
    reading: Reading
    folder_keys: tuple[str, ...]
    is_shared: bool = True

    def between(self, first: int, last: int) -> Series:
        return _remembered_samples(self).numbered(first, last)

    def values(self, first: int, stop: int) -> Array:
        return _remembered_samples(self).values[first:stop]

    def times(self, first: int, stop: int) -> Array:
        times = _remembered_samples(self).times
        assert times is not None
        return times[first:stop]

    def __hash__(self) -> int:
        return hash((self.part.path, self.version))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ParsedFile) and vars(self) == vars(other)


@lru_cache(maxsize=_REMEMBERED_FILES)
def _remembered_samples(file: ParsedFile) -> Series:
    return _samples(file)


@uses_polars
def _samples(file: ParsedFile) -> Series:
    with ExitStack() as cleanup:
        stack = Stack([PartFile(file.part, file.reading, cleanup)], file.folder_keys)
        parser = TableParser.settle(stack, file.reading)
        cells = parser.fetch(stack)
        return parser.parse_piece(cells, parser.parse_times(cells))

"""How commands report: results go to standard output, and everything else to standard error."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, NoReturn, TextIO

import numpy as np
from typer import Exit

from ..api.matches import DEFAULT_PANELS, Matches
from ..api.outcomes import Outcomes
from ..model.schema import ColumnGroup, column_names
from ..model.series import Array
from ..output.exports import as_csv, as_json, corner_records, match_records, records_of
from ..output.tables import aligned, cells_of, printable, remarks
from ..stats.measures import Measured
from .pipes import until_the_reader_leaves

# A command exits with this status if it found something, as grep does.
FOUND = 0

# A command exits with this status if it ran well but found nothing, as grep does.
NOTHING_FOUND = 1

# A command exits with this status after any error, as grep does.
ERROR = 2

# A command exits with this status after Ctrl-C, as shells expect.
INTERRUPTED = 130

# The library's messages name an argument like `max_gap`, or with a value like `min_score="auto"`.
_ARGUMENT = re.compile(r'`(?P<name>[a-z_]+)(?:="(?P<value>\w+)")?`')

# These arguments of the library have another name on the command line.
_OPTION_NAMES = {
    "rules": "rule",
    "horizon": "next",
    "per": "false_alarms",
    "day_first": "day-first or --month-first",
}


class Format(StrEnum):
    """The choices of `--format`. JSON is written as one object to a line."""

    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def tell(message: str) -> None:
    """Write one line to standard error, with the library's argument names as options."""
    _print(f"shapegrep: {printable(_ARGUMENT.sub(_as_option, message))}", sys.stderr)


def _as_option(argument: re.Match[str]) -> str:
    name = _OPTION_NAMES.get(argument["name"], argument["name"])
    option = "--" + name.replace("_", "-")
    return f"{option} {argument['value']}" if argument["value"] else option


class ExtraColumn(NamedTuple):
    """An extra column that an option asks for, with a number for each match.

    Attributes:
        name: The column's heading.
        numbers: The number of each match, or NaN if it has none.
        write: Writes one number for a table. CSV and JSON have the numbers in full.
    """

    name: str
    numbers: Array
    write: Callable[[float], str]


@dataclass(frozen=True)
class MatchReport:
    """Some matches, with all else that a command has to say about them.

    Attributes:
        matches: What the command found.
        hints: Lines for standard error, which follow the matches' own notes.
        columns: Extra columns for the table or the export.
        outcomes: What followed the matches, to be printed and drawn.
        more_groups: Groups of columns to export besides those of the matches.
        corners: Whether to add the columns of the corners.
        measures: Measures for the picture to draw over time.
    """

    matches: Matches
    hints: Sequence[str] = ()
    columns: Sequence[ExtraColumn] = ()
    outcomes: Outcomes | None = None
    more_groups: ColumnGroup = ColumnGroup.COMMON
    corners: bool = False
    measures: Sequence[Measured] = ()

    def write(self, form: Format, plot: str | None) -> NoReturn:
        """Write the matches and the notes, save the picture if `plot` is a path, and exit."""
        if form is not Format.TABLE:
            self._export(form)
        elif self.matches:
            self._print_table()
        self.conclude(plot)

    def conclude(self, plot: str | None) -> NoReturn:
        """Tell the errors and the notes, save the picture if `plot` is a path, and exit."""
        matches = self.matches
        for error in matches.errors:
            tell(f"error: {error}")
        notes = remarks(matches)[len(matches.errors) :]
        if not matches:  # The last note of an empty result says why it is empty.
            notes[-1] = f"no {matches.nouns[1]}: {notes[-1]}"
        for line in (*notes, *self.hints):
            tell(line)

        save_picture(self._draw, plot)
        if matches.errors:
            raise Exit(ERROR)
        raise Exit(FOUND if matches else NOTHING_FOUND)

    def _export(self, form: Format) -> None:
        extras = [(column.name, column.numbers) for column in self.columns]
        records = match_records(
            self.matches, extras, more_groups=self.more_groups, corners=self.corners
        )
        write_records(records.names, records.rows, form)
        if self.outcomes and self.matches:  # Their table would spoil the records for a program.
            _print(str(self.outcomes), sys.stderr)

    def _print_table(self) -> None:
        rows = cells_of(self.matches)
        for cells in self._extra_cells():
            for row, cell in zip(rows, cells, strict=True):
                row.insert(-1, cell)  # The sparklines stay in the last column.
        text = aligned(rows)
        if self.outcomes:
            text += f"\n\n{self.outcomes}"
        _print(text, sys.stdout)

    def _extra_cells(self) -> list[list[str]]:
        """Return the heading and the cells of each column that the usual table lacks."""
        columns = []
        for column in self.columns:
            cells = ["" if np.isnan(number) else column.write(number) for number in column.numbers]
            columns.append([printable(column.name), *cells])
        if self.corners:
            for name, values in corner_records(self.matches).items():
                if any(value is not None for value in values):
                    columns.append([name, *map(_table_cell, values)])
        return columns

    def _draw(self, path: str) -> None:
        # `Matches.plot` takes measures as text, and would work them out a second time.
        from ..plot.search_figure import plot_matches  # Loads Matplotlib.

        plot_matches(self.matches, path, DEFAULT_PANELS, self.outcomes, self.measures)


def report_counts(
    matches: Matches, by: list[str], form: Format, plot: str | None, hints: Sequence[str] = ()
) -> NoReturn:
    """Write how many matches there are, for each group of `by` or else in all, and exit."""
    if by:
        rows = []
        for label, count in matches.counts(by).items():
            labels = label if len(by) > 1 else [label]
            rows.append([*labels, count])
        write_records([*by, "count"], rows, form)
    elif form is Format.TABLE:
        _print(str(len(matches)), sys.stdout)
    else:
        write_records(["count"], [[len(matches)]], form)
    MatchReport(matches, hints).conclude(plot)


def report_live(batches: Iterable[Matches], form: Format, groups: ColumnGroup) -> int:
    """Write each batch of a watch at once, until there are no more or the reader leaves.

    `groups` are the groups of columns of the kind of result that the watch gives.

    Returns:
        The number of matches that were found.
    """
    names = column_names(groups | ColumnGroup.ALERT)
    table = _LiveTable()
    found = 0
    with until_the_reader_leaves(sys.stdout):
        if form is Format.CSV:
            _write_for_programs(names, [names], form)
            sys.stdout.flush()
        for matches in batches:
            if not matches:
                continue
            found += len(matches)  # They count as found, even if they can no longer be written.
            if form is Format.TABLE:
                print(table.lines_for(matches))
            else:
                _write_for_programs(names, records_of(matches, names), form)
            sys.stdout.flush()
    return found


class _LiveTable:
    """A table that is printed a few rows at a time. Its first row fixes the widths."""

    def __init__(self) -> None:
        self._widths: list[int] = []

    def lines_for(self, matches: Matches) -> str:
        """Return the rows of some matches, under the header if they are the first."""
        header, *rows = [row[1:] for row in cells_of(matches)]  # Alerts have no ranks.
        if self._widths:
            _, _, body = aligned([header, *rows], self._widths).partition("\n")
            return body
        self._widths = [
            max(len(heading), len(cell) + 1) for heading, cell in zip(header, rows[0], strict=True)
        ]
        return aligned([header, *rows], self._widths)


def save_picture(draw: Callable[[str], object], path: str | None) -> None:
    """Call `draw` with the path of `--plot` and say so, if that option was given."""
    if path is not None:
        draw(path)
        tell(f"saved the picture as {path}")


def write_records(names: Sequence[str], rows: Sequence[Sequence[Any]], form: Format) -> None:
    """Write any rows of plain values to standard output, with `names` as their header."""
    with until_the_reader_leaves(sys.stdout):
        if form is Format.TABLE:
            cells = [list(map(_table_cell, row)) for row in rows]
            print(aligned([list(names), *cells]))
        elif form is Format.CSV:
            _write_for_programs(names, [names, *rows], form)
        else:
            _write_for_programs(names, rows, form)


def _write_for_programs(names: Sequence[str], rows: Sequence[Sequence[Any]], form: Format) -> None:
    """Write rows as CSV or as JSON. The `names` are the keys of JSON, and no header is added."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Programs expect UTF-8, whatever the console can show.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if form is Format.JSON:
        for row in rows:
            print(as_json(dict(zip(names, row, strict=True))))
    else:
        sys.stdout.write(as_csv(rows))


def _table_cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.7g}"
    return printable(str(value))


def _print(text: str, stream: TextIO) -> None:
    with until_the_reader_leaves(stream):
        print(text, file=stream)

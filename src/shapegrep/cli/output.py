"""Results go to standard output, and everything else to standard error."""

import errno
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple, NoReturn, TextIO

import numpy as np
from typer import Exit

from ..api.matches import Matches
from ..api.outcomes import Outcomes
from ..model.schema import ColumnGroup, column_names
from ..model.series import Array
from ..output.records import as_csv, as_json, corner_records, match_records, records_of
from ..output.tables import aligned, cells_of, printable, remarks
from ..support.errors import ShapegrepError

FOUND, NOTHING_FOUND, ERROR, INTERRUPTED = 0, 1, 2, 130

ALERT_FIELDS = ColumnGroup.ALERT
_ARGUMENT = re.compile(r'`([a-z_]+)(?:="(\w+)")?`')
_OPTIONS = {"rules": "rule", "horizon": "next", "per": "false_alarms"}
_OPTIONS["day_first"] = "day-first or --month-first"


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def tell(message: str) -> None:
    """Write one line to standard error, with the library's argument names as options."""

    def option(name: re.Match[str]) -> str:
        return f"--{_OPTIONS.get(name[1], name[1]).replace('_', '-')} {name[2] or ''}".rstrip()

    with _until_the_reader_leaves(sys.stderr):
        print(f"shapegrep: {printable(_ARGUMENT.sub(option, message))}", file=sys.stderr)


class Column(NamedTuple):
    """One more number for each match."""

    name: str
    numbers: Array
    write: Callable[[float], str]
    is_drawn: bool = False  # Whether its name is a measure, which the picture shows too.


def report(
    matches: Matches,
    form: Format,
    plot: str | None,
    hints: Sequence[str] = (),
    columns: Sequence[Column] = (),
    outcomes: Outcomes | None = None,
    more_groups: ColumnGroup = ColumnGroup.COMMON,
    corners: bool = False,
) -> NoReturn:
    if form is not Format.TABLE:
        extras = [(column.name, column.numbers) for column in columns]
        records = match_records(matches, extras, more_groups=more_groups, corners=corners)
        write_records(records.names, records.rows, form)
    elif matches:
        with _until_the_reader_leaves(sys.stdout):
            print(_table(matches, columns, corners) + (f"\n\n{outcomes}" if outcomes else ""))
    if outcomes and matches and form is not Format.TABLE:
        with _until_the_reader_leaves(sys.stderr):
            print(outcomes, file=sys.stderr)
    measures = [column.name for column in columns if column.is_drawn]
    _conclude(matches, plot, hints, outcomes, measures)


def _table(matches: Matches, columns: Sequence[Column], corners: bool) -> str:
    """The usual table, with further columns before its last, which holds the sparklines."""
    further = []
    for column in columns:
        cells = ["" if np.isnan(number) else column.write(number) for number in column.numbers]
        further.append([printable(column.name), *cells])
    for name, values in corner_records(matches).items() if corners else ():
        if any(value is not None for value in values):
            further.append([name, *map(_table_cell, values)])
    rows = cells_of(matches)
    for cells in further:
        for row, cell in zip(rows, cells, strict=True):
            row.insert(-1, cell)
    return aligned(rows)


def report_counts(
    matches: Matches, by: list[str], form: Format, plot: str | None, hints: Sequence[str] = ()
) -> NoReturn:
    if by:
        counts = matches.counts(by)
        rows = [[*(label if by[1:] else [label]), count] for label, count in counts.items()]
        write_records([*by, "count"], rows, form)
    elif form is Format.TABLE:
        with _until_the_reader_leaves(sys.stdout):
            print(len(matches))
    else:
        write_records(["count"], [[len(matches)]], form)
    _conclude(matches, plot, hints, None)


def _conclude(
    matches: Matches,
    plot: str | None,
    hints: Sequence[str],
    outcomes: Outcomes | None,
    measures: Sequence[str] = (),
) -> NoReturn:
    """Tell the errors and the notes, save the picture, and exit."""
    for error in matches.errors:
        tell(f"error: {error}")
    notes = remarks(matches)[len(matches.errors) :]
    if not matches:
        notes[-1] = f"no {matches.nouns[1]}: {notes[-1]}"
    for note in (*notes, *hints):
        tell(note)
    save_picture(partial(matches.plot, outcomes=outcomes, measure=measures), plot)
    raise Exit(ERROR if matches.errors else FOUND if matches else NOTHING_FOUND)


def report_live(settled: Iterable[Matches], form: Format, groups: ColumnGroup) -> int:
    """Writes each match at once, until there are no more or the reader leaves. Returns how many."""
    names = column_names(groups | ColumnGroup.ALERT)
    count = 0
    widths: list[int] = []
    with _until_the_reader_leaves(sys.stdout):
        if form is Format.CSV:
            _write_rows(names, [names], form)
            sys.stdout.flush()
        for matches in filter(None, settled):
            is_first = not count
            count += len(matches)  # They were found, even if they can no longer be written.
            if form is Format.TABLE:
                header, *rows = (row[1:] for row in cells_of(matches))
                widths = widths or [
                    max(len(a), len(b) + 1) for a, b in zip(header, rows[0], strict=True)
                ]
                lines = aligned([header, *rows], widths).split("\n")
                print("\n".join(lines if is_first else lines[1:]))
            else:
                _write_rows(names, records_of(matches, names), form)
            sys.stdout.flush()
    return count


def save_picture(draw: Callable[[str], object], path: str | None) -> None:
    if path is not None:
        draw(path)
        tell(f"saved the picture as {path}")


def write_records(names: Sequence[str], rows: Sequence[Sequence[Any]], form: Format) -> None:
    with _until_the_reader_leaves(sys.stdout):
        if form is Format.TABLE:
            print(aligned([list(names), *([_table_cell(cell) for cell in row] for row in rows)]))
        else:
            _write_rows(names, [names, *rows] if form is Format.CSV else rows, form)


def _write_rows(names: Sequence[str], rows: Sequence[Sequence[Any]], form: Format) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Programs read these, whatever the console shows.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if form is Format.JSON:
        for row in rows:
            print(as_json(dict(zip(names, row, strict=True))))
    else:
        sys.stdout.write(as_csv(rows))


def _table_cell(cell: Any) -> str:
    return (
        f"{cell:.7g}" if isinstance(cell, float) else printable("" if cell is None else str(cell))
    )


@contextmanager
def _until_the_reader_leaves(stream: TextIO) -> Iterator[None]:
    """Within the block, it is no error if the reader, such as `head`, has seen enough."""
    try:
        yield
        stream.flush()
    except OSError as error:
        if _is_closed_pipe(error):
            _discard(stream)
        elif stream is not sys.stderr:  # A failure of standard error could be told nowhere.
            raise ShapegrepError(f"cannot write the results: {error.strerror}") from None


def _is_closed_pipe(error: OSError) -> bool:
    is_on_windows = sys.platform == "win32"  # It reports a closed pipe as an invalid argument.
    return isinstance(error, BrokenPipeError) or (is_on_windows and error.errno == errno.EINVAL)


def discard_unwritten_output() -> None:
    _discard(sys.stdout)


def _discard(stream: TextIO) -> None:
    """Python would try to write the rest again as it exits, and complain."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

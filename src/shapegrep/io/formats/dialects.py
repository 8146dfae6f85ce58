"""Guesses what separates the cells in lines of text, and splits the lines into cells."""

import csv
import re
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from ...support.errors import ShapegrepError
from ..tables.cells import EMPTY, TIME, WORD, kinds_of

# This separator stands for any run of white space.
SPACES = " "
# A file of one column is read with a separator that its data does not hold.
_ONE_COLUMN = "\t"
# These are the other separators, by preference. A comma comes last, as it may be a decimal mark.
_SEPARATORS = "\t;|,"

# This matches a whole cell in single quotes, but not an apostrophe as in 1'234.
_SINGLE_QUOTED_CELL = re.compile(
    r"""
    (?<! [^\s,;|] )                    # The cell starts the line, or follows a separator.
    ' ([^']*) '
    (?= \ * (?: [\t,;|] | $ ) | \ ' )  # A separator, the line's end or another such cell follows.
    """,
    re.VERBOSE,
)
# This matches text in double quotes, or a quote of either kind on its own.
_QUOTED_TEXT_OR_STRAY_QUOTE = re.compile(r"\"[^\"]*\"|['\"]")
# Removing what this matches leaves the tabs, semicolons and bars, which no number holds.
_NOT_TAB_SEMICOLON_OR_BAR = re.compile(r"[^\t;|]")
# A comma that matches this may be a decimal mark.
_COMMA_BETWEEN_DIGITS = re.compile(r"\d,\d")
# This matches the space in a name like "Speed (m/s)".
_SPACE_BEFORE_UNIT = re.compile(r"(?<=\w) (?=[(\[]\D)")


def split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Split lines into rows of cells, and yield each row after the index of its first line.

    A row has several lines if a quoted cell holds a line break.
    """
    if separator == SPACES:
        lines = map(_single_spaced, lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    first_line = 0
    try:
        for row in reader:
            yield first_line, row
            first_line = reader.line_num
    except csv.Error:
        raise ShapegrepError(
            f"line {first_line + 1} has an unclosed quote, or a cell longer than the limit of "
            f"{csv.field_size_limit():,} characters"
        ) from None


def _single_spaced(line: str) -> str:
    """Leave just one space between cells, and none between a name and its unit in brackets."""
    return _SPACE_BEFORE_UNIT.sub("", " ".join(line.split()))


def with_double_quotes(line: str) -> str:
    """Replace the single quotes around cells with double ones, unless the line has any of those."""
    if "'" not in line or '"' in line:
        return line
    return _SINGLE_QUOTED_CELL.sub(r'"\1"', line)


def guess_separator(lines: list[str], decimal: str | None) -> str:
    """Guess the separator of a file's first lines, given any decimal mark that the user named."""
    if not re.search(f"[{SPACES}{_SEPARATORS}]", "".join(lines)):
        return _ONE_COLUMN

    data_lines = _typical_data_lines(lines)
    sample = "".join(line[:9999] for line in data_lines[:3])
    # Quoted text would mislead the sniffer, and can make it very slow.
    sample = _QUOTED_TEXT_OR_STRAY_QUOTE.sub("x", sample)
    separator = _sniff(sample)

    if separator == "," and _commas_may_be_decimal_marks(lines):
        return _comma_or_alternative(lines[0], data_lines, decimal)
    if separator in sample:
        return separator
    return _spaces_or_one_column(lines[0], data_lines)


def _typical_data_lines(lines: list[str]) -> list[str]:
    """Pick lines that are surely data.

    They have digits, lie in the later half, and have the most common sequence of the separators
    other than commas and spaces.
    """
    candidates = [line for line in lines if re.search(r"\d", line)]
    if not candidates:
        candidates = lines
    later = candidates[len(candidates) // 2 :][:40]
    sequences = [_NOT_TAB_SEMICOLON_OR_BAR.sub("", line) for line in later]
    most_common = max(sequences, key=sequences.count)
    return [
        line for line, sequence in zip(later, sequences, strict=True) if sequence == most_common
    ]


def _sniff(sample: str) -> str:
    """Return the likeliest of the separators in a few lines, or a comma if they hold none."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:
        # The rows differ in length, or there is no separator.
        most_frequent = max(_SEPARATORS, key=sample.count)
        return most_frequent if most_frequent in sample else ","


def _commas_may_be_decimal_marks(lines: list[str]) -> bool:
    """Tell whether each line that has commas has one between digits."""
    return all(_COMMA_BETWEEN_DIGITS.search(line) for line in lines if "," in line)


def _comma_or_alternative(first_line: str, data_lines: list[str], decimal: str | None) -> str:
    """Choose the separator of lines whose commas may all be decimal marks."""
    alternative = _spaces_or_one_column(first_line, data_lines)
    if "," not in "".join(data_lines):
        return alternative
    share_with_commas = _share_of_data(data_lines, ",")
    share_with_alternative = _share_of_data(data_lines, alternative)
    if share_with_alternative > share_with_commas:
        return alternative
    # If commas separated the cells, the header would have some too.
    suggests_decimal_commas = decimal == "," or "," not in first_line
    if suggests_decimal_commas and share_with_alternative > 0.9:
        return alternative
    return ","


def _spaces_or_one_column(first_line: str, data_lines: list[str]) -> str:
    """Decide whether spaces separate the cells of lines that have no other separator.

    A space may also stand between thousands, as in "1 234". If both readings give data, a header
    of one word means one column.
    """
    share_as_one_column = _share_of_data(data_lines, _ONE_COLUMN)
    share_with_spaces = _share_of_data(data_lines, SPACES)
    if share_with_spaces == share_as_one_column:
        return SPACES if len(first_line.split()) > 1 else _ONE_COLUMN
    return SPACES if share_with_spaces > share_as_one_column else _ONE_COLUMN


def _share_of_data(lines: list[str], separator: str) -> float:
    """Rate a separator by the share of cells that then hold data. Rows of odd widths hold none."""
    rows = [row for _, row in split(lines, separator)]
    if not rows:
        return 0.0
    widths = np.array([len(row) for row in rows])
    usual_width = np.bincount(widths).argmax()
    cells = [cell for row in rows if len(row) == usual_width for cell in row[:100]]
    if not cells:
        return 0.0
    # Times are data only if there is another column for the values.
    useless_kinds = (WORD, EMPTY, TIME) if usual_width == 1 else (WORD, EMPTY)
    is_data = ~np.isin(kinds_of(pl.Series(cells, dtype=pl.String)), useless_kinds)
    return float(is_data.mean() * np.mean(widths == usual_width))

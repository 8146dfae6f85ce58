"""Tables for people, as plain text and as HTML.

A table is a list of rows of text, and its first row is the header. `cells_of` makes the table of
some matches from the schema of their columns. `aligned` and `html_table` lay out any table.
"""

from collections.abc import Callable, Mapping
from decimal import ROUND_FLOOR, Decimal
from html import escape

import numpy as np

from ..model.digits import format_to_scale_of
from ..model.durations import format_seconds
from ..model.match import Match, MatchList, Measure
from ..model.moments import TimeWriter, time_writer
from ..model.schema import COLUMNS, COLUMNS_BY_NAME, TABLE_ORDER, ResultColumn, ValueKind
from ..model.series import Array

# Laying out any table

# These kinds of column are written as words or dates, and not as numbers.
_WORD_KINDS = {ValueKind.TIME, ValueKind.FLAG, ValueKind.TEXT, ValueKind.KEY, ValueKind.CHANNEL}

# The columns with these headings are aligned to the left, in whichever table they stand.
_WORD_HEADINGS = {
    *(column.printed_name for column in COLUMNS if column.kind in _WORD_KINDS),
    *("time", "name", "shape", "method"),
    *("minute", "hour", "day", "week", "month", "year"),
}


def aligned(rows: list[list[str]], widths: list[int] | None = None) -> str:
    """Lay out a table as text, with words to the left of their columns and numbers to the right.

    By default, each column is as wide as its widest cell.
    """
    header = rows[0]
    if not widths:
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    justifiers = [str.ljust if _holds_words(heading, header) else str.rjust for heading in header]

    lines = []
    for row in rows:
        cells = zip(justifiers, row, widths, strict=True)
        line = "  ".join(justify(cell, width) for justify, cell, width in cells)
        lines.append(line.rstrip())
    return "\n".join(lines)


def _holds_words(heading: str, header: list[str]) -> bool:
    if heading == "pattern":
        # In a table of matches or of counts, this column holds a pattern's name. In any other
        # table, it holds the pattern's variance.
        return "score" in header or "count" in header
    return heading in _WORD_HEADINGS


def text_table(cells: list[list[str]], footnotes: list[str]) -> str:
    """Lay out a table and its footnotes as text. With no cells, there are only the footnotes."""
    lines = [aligned(cells), *footnotes] if cells else footnotes
    return "\n".join(lines)


def html_table(cells: list[list[str]], footnotes: list[str]) -> str:
    """Lay out a table and its footnotes as HTML. With no cells, there are only the footnotes."""
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in footnotes)
    if not cells:
        return paragraphs
    header = _html_row("th", cells[0])
    body = "".join(_html_row("td", row) for row in cells[1:])
    return f"<table>{header}{body}</table>{paragraphs}"


def _html_row(tag: str, cells: list[str]) -> str:
    elements = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
    return f"<tr>{elements}</tr>"


def rows_from_columns(columns: Mapping[str, list[str]]) -> list[list[str]]:
    """Make a table from the cells of each column, by heading."""
    headed_columns = [[heading, *cells] for heading, cells in columns.items()]
    return [list(row) for row in zip(*headed_columns, strict=True)]


def printable(text: str) -> str:
    """Escape any character that is not printable, so that data cannot control a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


# The table of some matches, and its footnotes

# A result that is printed in Python shows this many matches at most.
_MAX_PRINTED_MATCHES = 60

# A footnote counts the windows that were skipped for these reasons, in these words.
_SKIPPED_WORDING = {
    "prefilter": "ruled out by the prefilter",
    "prefilter failed": "on which the prefilter failed",
}


def as_text(matches: MatchList) -> str:
    """Return the first matches and the footnotes, as they are printed in Python."""
    return text_table(_first_cells(matches), _footnotes(matches))


def as_html(matches: MatchList) -> str:
    """Return the first matches and the footnotes, as a notebook shows them."""
    return html_table(_first_cells(matches), _footnotes(matches))


def _first_cells(matches: MatchList) -> list[list[str]]:
    return cells_of(matches[:_MAX_PRINTED_MATCHES]) if matches else []


def _footnotes(matches: MatchList) -> list[str]:
    if not matches:
        return [f"no {matches.nouns[1]}", *remarks(matches)]
    footnotes = []
    if len(matches) > _MAX_PRINTED_MATCHES:
        footnotes.append(f"and {len(matches) - _MAX_PRINTED_MATCHES:,} more")
    footnotes += remarks(matches)
    if matches.is_cut_short:
        footnotes.append(how_to_list_more(matches, 'min_score="auto"', "top=None"))
    return footnotes


def remarks(matches: MatchList) -> list[str]:
    """Return the errors, then the notes, and then a count of what a prefilter skipped.

    An empty result has no such count, since its notes already explain it.
    """
    lines = [*matches.errors, *matches.notes]
    counts = [
        f"{windows:,} {_SKIPPED_WORDING[reason]}"
        for reason, windows in matches.skipped.items()
        if reason in _SKIPPED_WORDING
    ]
    if matches and counts:
        lines.append(f"skipped windows: {', '.join(counts)}")
    return lines


def how_to_list_more(matches: MatchList, automatic_cut: str, no_limit: str) -> str:
    """Return the footnote of a table that was cut short.

    Python and the command line spell the two remedies differently, so the caller gives both.
    """
    remedy = automatic_cut if matches.min_score is None else no_limit
    return f"these are the best {len(matches)}, and there may be more: {remedy} lists them all"


def cells_of(matches: MatchList) -> list[list[str]]:
    """Return a header, and a row for each match. The first column is the rank."""
    write_time = time_writer([match.window for match in matches])
    custom_writers = _custom_writers(write_time)

    columns = {"#": [str(rank) for rank in range(1, len(matches) + 1)]}
    for name in TABLE_ORDER:
        column = COLUMNS_BY_NAME.get(name)
        if column is None:
            columns[name] = [custom_writers[name](match) for match in matches]
        elif _is_worth_printing(column, matches):
            write = custom_writers.get(name) or _writer_for_kind(column, write_time)
            columns[column.printed_name] = [write(match) for match in matches]
    return rows_from_columns(columns)


def _is_worth_printing(column: ResultColumn, matches: MatchList) -> bool:
    if column.name == "at":  # Without times, this column shows the row.
        return True
    if column.kind is ValueKind.MEASURE:  # An anomaly's description has the numbers that matter.
        return all(match.description is None for match in matches)
    return any(column.value_of(match) != column.default for match in matches)


def _custom_writers(write_time: TimeWriter) -> dict[str, Callable[[Match], str]]:
    """Return, by name, how to write the columns that the schema lacks, or that are special."""
    return {
        "length": format_length,
        "rows": lambda match: f"{match.start_row}..{match.end_row}",
        "shape": sparklines_of,
        "score": lambda match: format_score(match.score),
        "complete": lambda match: f"{match.complete:.0%}" if match.is_forming else "yes",
        "at": lambda match: str(match.at_row) if match.at is None else write_time(match.at),
        "channel": lambda match: printable(str(match.channel)),
    }


def _writer_for_kind(column: ResultColumn, write_time: TimeWriter) -> Callable[[Match], str]:
    def write(match: Match) -> str:
        value = column.value_of(match)
        if value is None:
            return ""
        if column.kind is ValueKind.TIME:
            return write_time(value)
        if column.kind is ValueKind.MEASURE:
            return _format_measure(value, match.height)
        if column.kind is ValueKind.NUMBER:
            return format(value, column.number_format)
        if column.kind is ValueKind.FLAG:
            return "yes" if value else ""
        return printable(str(value))

    return write


# Writing single cells

# A cell shows the measures or the sparklines of this many channels at most.
_MAX_CHANNELS_IN_CELL = 3

# A sparkline is drawn with these characters, from the lowest level to the highest.
_SPARKLINE_BLOCKS = "▁▂▃▄▅▆▇█"

# A lone sparkline has this many characters. With several channels, each has half as many.
_SPARKLINE_WIDTH = 24

# Each character of a sparkline shows the mean of this many points along the line.
_POINTS_PER_BLOCK = 64


def _format_measure(measure: Measure, height: Measure) -> str:
    """Write a measure to three digits of the match's height, for each of the first channels."""
    numbers = measure if isinstance(measure, tuple) else (measure,)
    heights = height if isinstance(height, tuple) else (height,)
    return " ".join(map(format_to_scale_of, numbers[:_MAX_CHANNELS_IN_CELL], heights))


def format_score(score: float) -> str:
    """Round a score down, so that what is shown finds the match again as `min_score`."""
    return str(Decimal(repr(score)).quantize(Decimal("0.0001"), ROUND_FLOOR))


def format_length(match: Match) -> str:
    """Write how long a match lasts. Without times, that is its bare number of samples."""
    window = match.window
    if window.times is None:
        return str(len(window))
    if len(window) == 1:  # An anomaly may be a single sample, which takes no time.
        return "1 row"
    length = float(window.elapsed[-1])
    seconds_per_unit = 1.0 if window.has_clock else window.time_unit
    return format_seconds(length * seconds_per_unit) if seconds_per_unit else f"{length:.6g}"


def format_length_with_unit(match: Match) -> str:
    """Write how long a match lasts, for a caption, in which a bare number would be unclear."""
    length = format_length(match)
    return f"{length} rows" if match.start is None else length


def sparklines_of(match: Match) -> str:
    """Draw a match. An anomaly is drawn in its surroundings, and only in its oddest channel."""
    if match.oddity:
        series = match.context.series
        values = series.columns[:, series.channel_number(match.channel)]
    else:
        series = match.window
        values = series.values
    positions = series.elapsed if match.outline.by_time else np.arange(len(series))
    return sparklines(positions, values)


def sparklines(positions: Array, samples: Array) -> str:
    """Draw a sparkline for each of the first few channels. The `positions` start at 0."""
    channels = np.atleast_2d(samples.T)[:_MAX_CHANNELS_IN_CELL]
    width = _SPARKLINE_WIDTH if len(channels) == 1 else _SPARKLINE_WIDTH // 2
    return " ".join(_sparkline(positions, values, width) for values in channels)


def _sparkline(positions: Array, values: Array, width: int) -> str:
    is_present = np.isfinite(values)
    present = values[is_present]
    scaled = present / (np.abs(present).max() or 1)  # Unscaled, the slopes could overflow.

    grid = np.linspace(0, positions[-1], width * _POINTS_PER_BLOCK)
    line = np.interp(grid, positions[is_present], scaled)
    means = line.reshape(width, _POINTS_PER_BLOCK).mean(axis=1)

    levels = (means - means.min()) / (np.ptp(means) or 1.0) * (len(_SPARKLINE_BLOCKS) - 1)
    return "".join(_SPARKLINE_BLOCKS[round(level)] for level in levels.tolist())

"""Matches as tables for people: plain text and HTML."""

from collections.abc import Callable
from decimal import ROUND_FLOOR, Decimal
from functools import partial
from html import escape

import numpy as np

from ..model.digits import to_digits_of
from ..model.durations import format_seconds
from ..model.match import MEASURES, Match, MatchList
from ..model.moments import time_writer
from ..model.series import Array

_WORDS = (
    *("start", "end", "time", "name", "shape", "description", "method", "key", "known_at", "at"),
    *("example", "oddity", "channel", "minute", "hour", "day", "week", "month", "year"),
)
_OPTIONAL_FIELDS = (
    *("key", "pattern", "start", "end", "rho", "known_at"),
    *("channel", "oddity", "description"),
)
_BLOCKS = "▁▂▃▄▅▆▇█"
_SPARKLINE_WIDTH = 24
_MAX_SPARKLINES = 3
_SKIPPED = {
    "prefilter": "ruled out by the prefilter",
    "prefilter failed": "on which the prefilter failed",
}
REPR_ROWS = 60


def as_text(matches: MatchList) -> str:
    return text_table(cells_of(matches[:REPR_ROWS]) if matches else [], _footnotes(matches))


def text_table(cells: list[list[str]], footnotes: list[str]) -> str:
    return "\n".join([aligned(cells), *footnotes] if cells else footnotes)


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def aligned(rows: list[list[str]], widths: list[int] | None = None) -> str:
    """The first row is the header. Words go to the left, and numbers to the right."""
    widths = widths or [max(map(len, column)) for column in zip(*rows, strict=True)]
    # Elsewhere a "pattern" is a variance.
    lines, words = [], {*_WORDS, *["pattern"] * bool({"score", "count"} & {*rows[0]})}
    for row in rows:
        cells = zip(rows[0], row, widths, strict=True)
        padded = (
            cell.ljust(width) if name in words else cell.rjust(width) for name, cell, width in cells
        )
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def as_html(matches: MatchList) -> str:
    return html_table(cells_of(matches[:REPR_ROWS]) if matches else [], _footnotes(matches))


def html_table(cells: list[list[str]], footnotes: list[str]) -> str:
    table = ""
    if cells:
        header, *body = cells
        rows = [_html_row("th", header), *(_html_row("td", row) for row in body)]
        table = f"<table>{''.join(rows)}</table>"
    return table + "".join(f"<p>{escape(note)}</p>" for note in footnotes)


def _html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def remarks(matches: MatchList) -> list[str]:
    """The notes and, unless they already explain an empty result, what a prefilter skipped."""
    lines = [*matches.errors, *matches.notes]
    counts = [f"{n:,} {_SKIPPED[why]}" for why, n in matches.skipped.items() if why in _SKIPPED]
    if matches and counts:
        lines.append(f"skipped windows: {', '.join(counts)}")
    return lines


def _footnotes(matches: MatchList) -> list[str]:
    if not matches:
        return [f"no {matches.nouns[1]}", *remarks(matches)]
    hidden = len(matches) - len(matches[:REPR_ROWS])
    footnotes = [f"and {hidden:,} more"] if hidden else []
    footnotes += remarks(matches)
    if matches.is_cut_short:
        footnotes.append(how_to_list_more(matches, 'min_score="auto"', "top=None"))
    return footnotes


def how_to_list_more(matches: MatchList, automatic_cut: str, no_limit: str) -> str:
    """The footnote of a table that was cut short, given how the interface spells the two ways."""
    way = automatic_cut if matches.min_score is None else no_limit
    return f"these are the best {len(matches)}, and there may be more: {way} lists them all"


def cells_of(matches: MatchList) -> list[list[str]]:
    write_time = time_writer([match.window for match in matches])
    columns: dict[str, Callable[[Match], str]] = {
        "key": lambda m: printable(m.key or ""),
        "pattern": lambda m: printable(m.pattern or ""),
        "start": lambda m: write_time(m.start),
        "end": lambda m: write_time(m.end),
        "length": format_length,
        "rows": lambda m: f"{m.start_row}..{m.end_row}",
        "score": lambda m: format_score(m.score),
        "channel": lambda m: printable(str(m.channel)),
        "oddity": lambda m: m.oddity or "",
        "description": lambda m: m.description or "",
        "complete": lambda m: "yes" if m.complete else f"{m.complete:.0%}",
        "rho": lambda m: f"{m.rho:.3f}",
        **{name: partial(_measure, name) for name in MEASURES},
        "at": lambda m: str(m.at_row) if m.at is None else write_time(m.at),
        "known_at": lambda m: write_time(m.known_at),
        "example": lambda m: "yes" * m.is_example,
        "shape": sparklines_of,
    }
    for name in _OPTIONAL_FIELDS:
        if all(getattr(match, name) is None for match in matches):
            del columns[name]
    if "description" in columns:  # It has the numbers that matter.
        for name in MEASURES:
            del columns[name]
    if not any(match.is_example for match in matches):
        del columns["example"]
    if all(match.complete for match in matches):
        del columns["complete"]
    body = (
        [str(rank), *(cell(m) for cell in columns.values())] for rank, m in enumerate(matches, 1)
    )
    return [["#", *columns], *body]


def _measure(name: str, match: Match) -> str:
    """To three digits of the match's height, for each of the first few channels."""
    numbers, heights = getattr(match, name), match.height
    if not isinstance(heights, tuple):
        return to_digits_of(numbers, heights)
    return " ".join(map(to_digits_of, numbers[:_MAX_SPARKLINES], heights))


def format_score(score: float) -> str:
    """Rounded down, so that what is shown finds the match again as `min_score`."""
    return str(Decimal(repr(score)).quantize(Decimal("0.0001"), ROUND_FLOOR))


def format_length(match: Match) -> str:
    if match.window.times is None:
        return str(len(match.window))
    if len(match.window) == 1:  # An anomaly may be a single sample, which takes no time.
        return "1 row"
    length = float(match.window.elapsed[-1])
    unit = 1.0 if match.window.has_clock else match.window.time_unit
    return format_seconds(length * unit) if unit else f"{length:.6g}"


def sparklines_of(match: Match) -> str:
    """An anomaly is drawn in its surroundings, and only in its oddest channel."""
    series = match.window
    values = series.values
    if match.oddity:
        series = match.context.series
        values = series.columns[:, series.channel_number(match.channel)]
    places = series.elapsed if match.outline.by_time else np.arange(len(series))
    return sparklines(places, values)


def sparklines(places: Array, samples: Array) -> str:
    """A sparkline for each of the first few channels. `places` start at 0."""
    channels = np.atleast_2d(samples.T)[:_MAX_SPARKLINES]
    lines = []
    for values in channels:
        present = np.isfinite(values)
        shape = (_SPARKLINE_WIDTH // min(len(channels), 2), 64)
        fine = np.linspace(0, places[-1], shape[0] * shape[1])
        scaled = values[present] / (np.abs(values[present]).max() or 1)  # Slopes could overflow.
        means = np.interp(fine, places[present], scaled).reshape(shape).mean(axis=1)
        levels = (means - means.min()) / (np.ptp(means) or 1.0) * (len(_BLOCKS) - 1)
        lines.append("".join(_BLOCKS[round(level)] for level in levels.tolist()))
    return " ".join(lines)

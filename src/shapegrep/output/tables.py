"""Matches as tables for people: plain text and HTML."""

from collections.abc import Callable
from datetime import datetime, time, timedelta
from decimal import ROUND_FLOOR, Decimal
from html import escape

import numpy as np

from ..model.durations import format_seconds
from ..model.match import Match, MatchList
from ..model.series import Array, Moment, Series

TimeWriter = Callable[[Moment | None], str]

_WORDS = ("start", "end", "time", "name", "shape", "description", "method", "key", "known_at")
_BLOCKS = "▁▂▃▄▅▆▇█"
_SPARKLINE_WIDTH = 24
_MAX_SPARKLINES = 3
_SKIPPED = {
    "gap": "with a long gap",
    "too few samples": "with too few samples",
    "prefilter": "ruled out by the prefilter",
    "prefilter failed": "on which the prefilter failed",
}
REPR_ROWS = 60


def as_text(matches: MatchList) -> str:
    table = [aligned(cells_of(matches[:REPR_ROWS]))] if matches else []
    return "\n".join(table + _footnotes(matches))


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def aligned(rows: list[list[str]], widths: list[int] | None = None) -> str:
    """The first row is the header. Words go to the left, and numbers to the right."""
    widths = widths or [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = zip(rows[0], row, widths, strict=True)
        padded = (
            cell.ljust(width) if name in _WORDS else cell.rjust(width)
            for name, cell, width in cells
        )
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def as_html(matches: MatchList) -> str:
    table = ""
    if matches:
        header, *body = cells_of(matches[:REPR_ROWS])
        rows = [_html_row("th", header), *(_html_row("td", row) for row in body)]
        table = f"<table>{''.join(rows)}</table>"
    return table + "".join(f"<p>{escape(note)}</p>" for note in _footnotes(matches))


def _html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def remarks(matches: MatchList) -> list[str]:
    """The notes and, unless they already explain an empty result, what was skipped."""
    lines = [*matches.errors, *matches.notes]
    if matches and matches.skipped:
        counts = (f"{n:,} {_SKIPPED.get(why, why)}" for why, n in matches.skipped.items())
        lines.append(f"skipped windows: {', '.join(counts)}")
    return lines


def _footnotes(matches: MatchList) -> list[str]:
    if not matches:
        return ["no matches", *remarks(matches)]
    hidden = len(matches) - len(matches[:REPR_ROWS])
    return ([f"and {hidden:,} more"] if hidden else []) + remarks(matches)


def cells_of(matches: MatchList) -> list[list[str]]:
    write_time, by_time = time_writer([m.window for m in matches]), matches.outline.by_time
    columns: dict[str, Callable[[Match], str]] = {
        "key": lambda m: printable(m.key or ""),
        "start": lambda m: write_time(m.start),
        "end": lambda m: write_time(m.end),
        "length": format_length,
        "rows": lambda m: f"{m.start_row}..{m.end_row}",
        "score": lambda m: format_score(m.score),
        "rho": lambda m: f"{m.rho:.3f}",
        "known_at": lambda m: write_time(m.known_at),
        "shape": lambda m: sparklines(
            m.window.elapsed if by_time else np.arange(len(m.window)), m.window.values
        ),
    }
    for name in ("key", "start", "end", "rho", "known_at"):
        if all(getattr(match, name) is None for match in matches):
            del columns[name]
    body = (
        [str(rank), *(cell(m) for cell in columns.values())] for rank, m in enumerate(matches, 1)
    )
    return [["#", *columns], *body]


def format_score(score: float) -> str:
    """Rounded down, so that what is shown finds the match again as `min_score`."""
    return str(Decimal(repr(score)).quantize(Decimal("0.0001"), ROUND_FLOOR))


def format_length(match: Match) -> str:
    if match.window.times is None:
        return str(len(match.window))
    length = float(match.window.elapsed[-1])
    unit = 1.0 if match.window.has_clock else match.window.time_unit
    return format_seconds(length * unit) if unit else f"{length:.6g}"


def time_writer(parts: list[Series]) -> TimeWriter:
    """Writes dates alone if these parts of a series hold no other time of day than midnight."""
    zoned = any(part.timezone for part in parts)
    whole_days = not zoned and all(
        times is None or times.dtype.kind != "M" or (times == times.astype("M8[D]")).all()
        for times in (part.times for part in parts)
    )

    def write(moment: Moment | None) -> str:
        if isinstance(moment, datetime):
            return (
                moment.date().isoformat()
                if whole_days and moment.time() == time()
                else moment.isoformat(" ")
            )
        if isinstance(moment, np.datetime64):
            return str(moment).replace("T", " ") + ("Z" if zoned else "")
        if isinstance(moment, np.timedelta64):  # It has nanoseconds, which Python's lacks.
            seconds, fraction = divmod(int(moment / np.timedelta64(1, "ns")), 10**9)
            return f"{timedelta(seconds=seconds)}.{fraction:09}"
        if isinstance(moment, float):
            return f"{moment:.14g}"
        return str(moment if isinstance(moment, timedelta | int) else "")

    return write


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
        lines.append("".join(_BLOCKS[round(level)] for level in levels))
    return " ".join(lines)

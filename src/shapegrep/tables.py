"""Matches as tables for people: plain text and HTML."""

from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_FLOOR, Decimal
from html import escape

import numpy as np

from .durations import format_seconds
from .matches import Match, Matches
from .series import Moment, Series

_BLOCKS = "▁▂▃▄▅▆▇█"
_SPARKLINE_WIDTH = 24
_MAX_SPARKLINES = 3
_SKIPPED = {"gap": "with a long gap", "too few samples": "with too few samples"}
REPR_ROWS = 60


def as_text(matches: Matches, limit: int | None = REPR_ROWS, notes: bool = True) -> str:
    lines = []
    if matches:
        rows = _cells(matches[:limit])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = zip(rows[0], row, widths, strict=True)
            padded = (
                cell.ljust(width) if name in ("start", "end", "shape") else cell.rjust(width)
                for name, cell, width in cells
            )
            lines.append("  ".join(padded).rstrip())
    return "\n".join(lines + (_footnotes(matches, limit) if notes else []))


def as_html(matches: Matches) -> str:
    table = ""
    if matches:
        header, *body = _cells(matches[:REPR_ROWS])
        rows = [_html_row("th", header), *(_html_row("td", row) for row in body)]
        table = f"<table>{''.join(rows)}</table>"
    return table + "".join(f"<p>{escape(note)}</p>" for note in _footnotes(matches, REPR_ROWS))


def _html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def remarks(matches: Matches) -> list[str]:
    """The notes and, unless they already explain an empty result, what was skipped."""
    lines = list(matches.notes)
    if matches and matches.skipped:
        counts = (f"{n:,} {_SKIPPED.get(why, why)}" for why, n in matches.skipped.items())
        lines.append(f"skipped windows: {', '.join(counts)}")
    return lines


def _footnotes(matches: Matches, limit: int | None) -> list[str]:
    if not matches:
        return ["no matches", *remarks(matches)]
    hidden = len(matches) - len(matches[:limit])
    return ([f"and {hidden:,} more"] if hidden else []) + remarks(matches)


def _cells(matches: Matches) -> list[list[str]]:
    timed, write_time = matches.series.times is not None, time_writer(matches)
    rows = [["#", *(["start", "end"] if timed else []), "length", "rows", "score", "shape"]]
    for rank, match in enumerate(matches, 1):
        rows.append(
            [
                str(rank),
                *([write_time(match.start), write_time(match.end)] if timed else []),
                format_length(match),
                f"{match.start_row}..{match.end_row}",
                format_score(match.score),
                _sparklines(match.window, matches.outline.by_time),
            ]
        )
    return rows


def format_score(score: float) -> str:
    """Rounded down, so that what is shown finds the match again as `min_score`."""
    return str(Decimal(repr(score)).quantize(Decimal("0.0001"), ROUND_FLOOR))


def format_length(match: Match) -> str:
    if match.window.times is None:
        return str(len(match.window))
    length = float(match.window.elapsed[-1])
    return format_seconds(length) if match.window.has_clock else f"{length:.6g}"


def time_writer(matches: Matches) -> Callable[[Moment | None], str]:
    """Writes dates alone if the matches hold no other time of day than midnight."""
    whole_days = matches.series.timezone is None and all(
        times is not None and times.dtype.kind == "M" and (times == times.astype("M8[D]")).all()
        for times in (match.window.times for match in matches)
    )

    def write(moment: Moment | None) -> str:
        if isinstance(moment, datetime):
            return moment.date().isoformat() if whole_days else moment.isoformat(" ")
        if isinstance(moment, np.datetime64):
            return str(moment).replace("T", " ") + ("Z" if matches.series.timezone else "")
        if isinstance(moment, float):
            return f"{moment:.14g}"
        return str(moment if isinstance(moment, timedelta | np.timedelta64 | int) else "")

    return write


def _sparklines(window: Series, by_time: bool) -> str:
    places = window.elapsed if by_time else np.arange(len(window), dtype=float)
    channels = window.columns.T[:_MAX_SPARKLINES]
    lines = []
    for values in channels:
        present = np.isfinite(values)
        shape = (_SPARKLINE_WIDTH // min(len(channels), 2), 64)
        fine = np.linspace(0, places[-1], shape[0] * shape[1])
        means = np.interp(fine, places[present], values[present]).reshape(shape).mean(axis=1)
        levels = (means - means.min()) / (np.ptp(means) or 1.0) * (len(_BLOCKS) - 1)
        lines.append("".join(_BLOCKS[round(level)] for level in levels))
    return " ".join(lines)

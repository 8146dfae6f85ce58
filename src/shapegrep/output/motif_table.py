"""Motifs as a table for people."""

from collections.abc import Sequence

import numpy as np

from ..model.durations import Length, format_seconds
from ..model.match import Match, MatchList
from ..model.moments import TimeWriter, time_writer
from .tables import format_length, format_score, printable, rows_from_columns, sparklines_of


def motif_cells(motifs: Sequence[MatchList], periods: Sequence[Length | None]) -> list[list[str]]:
    """Return a header, and a row for each motif. A column with nothing in it is left out.

    The length is that of a motif's typical occurrence. The key, the example and the shape are
    those of its best occurrence.
    """
    best_matches = [matches[0] for matches in motifs]
    write_time = time_writer([match.window for match in best_matches])
    columns = {
        "#": [str(rank) for rank in range(1, len(motifs) + 1)],
        "count": [f"{len(matches):,}" for matches in motifs],
        "length": [format_length(typical(matches)) for matches in motifs],
        "period": [_format_period(period) for period in periods],
        "cut": [format_score(matches.min_score or 0.0) for matches in motifs],
        "key": [printable(match.key or "") for match in best_matches],
        "example": [_format_span(match, write_time) for match in best_matches],
        "shape": [sparklines_of(match) for match in best_matches],
    }
    return rows_from_columns({heading: cells for heading, cells in columns.items() if any(cells)})


def _format_period(period: Length | None) -> str:
    if period is None:
        return ""
    return format_seconds(period.amount) if period.kind == "clock" else f"{period.amount:.4g}"


def _format_span(match: Match, write_time: TimeWriter) -> str:
    """Write where a match lies, in the form that `search` takes as an example."""
    if match.start is None:
        return f"{match.start_row}..{match.end_row}rows"
    return f"{write_time(match.start)}..{write_time(match.end)}"


def typical(matches: MatchList) -> Match:
    """Return the match with the median number of samples."""
    sizes = [match.context.size for match in matches]
    return matches[int(np.argsort(sizes)[len(sizes) // 2])]

"""Motifs as a table for people."""

from collections.abc import Sequence

import numpy as np

from ..model.durations import Length, format_seconds
from ..model.match import Match, MatchList
from ..model.moments import time_writer
from .tables import format_length, format_score, printable, sparklines_of


def motif_cells(motifs: Sequence[MatchList], periods: Sequence[Length | None]) -> list[list[str]]:
    """A row for each motif, which describes its typical occurrence and where its best one is."""
    best = [matches[0] for matches in motifs]
    write_time = time_writer([match.window for match in best])
    columns = {
        "#": [str(rank + 1) for rank in range(len(motifs))],
        "count": [f"{len(matches):,}" for matches in motifs],
        "length": [format_length(typical(matches)) for matches in motifs],
        "period": [_format_period(period) if period else "" for period in periods],
        "cut": [format_score(matches.min_score or 0.0) for matches in motifs],
        "key": [printable(match.key or "") for match in best],
        "example": [
            f"{match.start_row}..{match.end_row}rows"
            if match.start is None
            else f"{write_time(match.start)}..{write_time(match.end)}"
            for match in best
        ],
        "shape": [sparklines_of(match) for match in best],
    }
    cells = [[name, *column] for name, column in columns.items() if any(column)]
    return [list(row) for row in zip(*cells, strict=True)]


def _format_period(period: Length) -> str:
    return format_seconds(period.amount) if period.kind == "clock" else f"{period.amount:.4g}"


def typical(matches: MatchList) -> Match:
    """The match of the median size."""
    sizes = [match.context.size for match in matches]
    return matches[int(np.argsort(sizes)[len(sizes) // 2])]

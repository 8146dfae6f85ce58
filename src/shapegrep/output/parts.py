"""The columns that exports have for the parts of a sequence's matches."""

from typing import Any

import numpy as np

from ..model.match import Match, MatchList
from ..model.sequence import MAX_PARTS


def part_columns(matches: MatchList) -> dict[str, list[Any]]:
    """Return the columns part1_start_row, part1_end_row, part1_duration, part1_height, and so on.

    A match that lacks a part has None there. Repeats may be any number, so only the first parts
    get columns. Alerts get none, since a watch writes its header before it knows their parts.
    """
    columns: dict[str, list[Any]] = {}
    for rank, match in enumerate(matches):
        if match.known_at is not None:
            continue
        for number, part in enumerate(match.parts[:MAX_PARTS], start=1):
            for quantity, cell in _cells_of(part).items():
                name = f"part{number}_{quantity}"
                if name not in columns:
                    columns[name] = [None] * len(matches)
                columns[name][rank] = cell
    return columns


def _cells_of(part: Match) -> dict[str, Any]:
    """As in a measure, a duration is in seconds if there is a clock, and a height is a number."""
    return {
        "start_row": part.start_row,
        "end_row": part.end_row,
        "duration": float(part.window.elapsed[-1]),
        "height": float(np.ravel(part.height)[0]),
    }

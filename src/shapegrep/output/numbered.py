"""The numbered columns of an export: those of a match's corners, and of a sequence's parts.

Matches differ in how many they have, so a match has None in the columns that it lacks.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ..model.match import Match, MatchList
from ..model.sequence import MAX_PARTS
from ..model.series import Series

# The name of a numbered column that holds times has one of these endings.
TIME_ENDINGS = ("_at", "_start", "_end")

# Gives the time of one sample of a series, in the form that an export needs.
TimeOf: TypeAlias = Callable[[Series, int], Any]
# These are the name and the value of each numbered column that one match has.
_Cells: TypeAlias = Iterator[tuple[str, Any]]


def corner_columns(matches: MatchList, time_of: TimeOf) -> dict[str, list[Any]]:
    """Return the value, time and row of each corner, as the columns p0, p0_at, p0_row, p1, ..."""
    return _as_columns([_corner_cells(match, time_of) for match in matches])


def part_columns(matches: MatchList, time_of: TimeOf) -> dict[str, list[Any]]:
    """Return the ends, length and height of each part, as part1_start, part1_end, and so on."""
    return _as_columns([_part_cells(match, time_of) for match in matches])


def _as_columns(rows: list[_Cells]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for rank, cells in enumerate(rows):
        for name, cell in cells:
            if name not in columns:
                columns[name] = [None] * len(rows)
            columns[name][rank] = cell
    return columns


def _corner_cells(match: Match, time_of: TimeOf) -> _Cells:
    corners = match.corners
    for number in range(len(corners)):
        yield f"p{number}", float(corners.columns[number, 0])
        yield f"p{number}_at", time_of(corners, number)
        yield f"p{number}_row", corners.row_at(number)


def _part_cells(match: Match, time_of: TimeOf) -> _Cells:
    """Repeats may be any number, so only the first parts get columns."""
    if match.known_at is not None:
        return  # A watch writes its header before it knows the parts of its alerts.
    for number, part in enumerate(match.parts[:MAX_PARTS], start=1):
        window = part.window
        yield f"part{number}_start", time_of(window, 0)
        yield f"part{number}_end", time_of(window, len(window) - 1)
        yield f"part{number}_start_row", part.start_row
        yield f"part{number}_end_row", part.end_row
        # As in a measure, a duration is in seconds if there is a clock, and a height is one number.
        yield f"part{number}_duration", float(window.elapsed[-1])
        yield f"part{number}_height", float(np.ravel(part.height)[0])

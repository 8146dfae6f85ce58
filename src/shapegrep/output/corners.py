"""The corners of matches, as three columns for each: its value, its time and its row."""

from collections.abc import Callable
from typing import Any

from ..model.match import MatchList
from ..model.series import Series


def corner_columns(
    matches: MatchList, time_of: Callable[[Series, int], Any]
) -> dict[str, list[Any]]:
    """The columns p0, p0_at, p0_row, p1 and so on. A corner that a match lacks is None.

    `time_of` gives the time of one sample of a series, in the form that the export needs.
    """
    columns: dict[str, list[Any]] = {}
    for rank, match in enumerate(matches):
        corners = match.corners
        for number in range(len(corners)):
            cells = {
                f"p{number}": float(corners.columns[number, 0]),
                f"p{number}_at": time_of(corners, number),
                f"p{number}_row": corners.row_at(number),
            }
            for name, cell in cells.items():
                if name not in columns:
                    columns[name] = [None] * len(matches)
                columns[name][rank] = cell
    return columns

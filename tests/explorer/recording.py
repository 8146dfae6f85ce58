"""A made-up recording whose events are known, for labelling in the page."""

import numpy as np
import polars as pl
from cases import drawn

LENGTH = 50
SHAPES = {
    "swing": [0, 5, -4, 0],
    "humps": [0, 4, 0.5, 4, 0],
    "ripple": [0, -3, 3, -3, 3, -3, 3, -3, 0],
}
# The first rows of each kind's events. The kinds take turns, 100 rows apart.
STARTS = {kind: range(30 + 100 * turn, 3000, 300) for turn, kind in enumerate(SHAPES)}


def event(kind, number):
    """The first and the last row of an event."""
    first = STARTS[kind][number]
    return first, first + LENGTH - 1


def write_recording(folder):
    """Write the recording, with labels.csv beside it, and give its path."""
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.25, 3000)
    labels = []
    for kind, starts in STARTS.items():
        for first in starts:
            values[first : first + LENGTH] += rng.uniform(0.85, 1.15) * drawn(SHAPES[kind], LENGTH)
            labels.append({"kind": kind, "first_row": first, "last_row": first + LENGTH - 1})
    pl.DataFrame(labels).write_csv(folder / "labels.csv")
    pl.DataFrame({"value": values.round(3)}).write_csv(folder / "recording.csv")
    return folder / "recording.csv"


def kinds_of(matches):
    """The kind of event in the middle of each match of a table, or None where there is none."""
    kind_by_row = {
        first + step: kind
        for kind, starts in STARTS.items()
        for first in starts
        for step in range(LENGTH)
    }
    middles = (matches["start_row"] + matches["end_row"]) // 2
    return [kind_by_row.get(row) for row in middles]

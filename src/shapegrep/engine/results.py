"""Found windows as `Match` values."""

from collections.abc import Sequence

import numpy as np

from ..matches import Match
from ..outline import Outline
from ..series import Series
from .shape import Shape

_MAX_COPIED_SAMPLES = 100_000


def make_match(
    series: Series,
    first: int,
    last: int,
    score: float,
    rho: float | None = None,
    pips: Sequence[int] | None = None,
    distance: float | None = None,
) -> Match:
    """Unless it is huge, the window is a copy, and so outlives changes to the caller's buffer."""
    window = series.between(first, last, copy=last - first < _MAX_COPIED_SAMPLES)
    return Match(
        start=series.time_at(first),
        end=series.time_at(last),
        start_row=series.row_at(first),
        end_row=series.row_at(last),
        score=score,
        distance=distance,
        rho=rho,
        pip_rows=None
        if pips is None
        else tuple(pips if series.rows is None else series.rows[np.array(pips)].tolist()),
        window=window,
    )


def outline_of(shapes: Sequence[Shape], normalize: str, by_time: bool) -> Outline:
    lines = tuple((shape.positions / shape.length, shape.values.T) for shape in shapes)
    return Outline(lines, normalize, by_time)

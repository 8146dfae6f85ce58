"""Chooses the window lengths that a search with no pattern tries."""

import math

import numpy as np

from ..model.durations import format_seconds
from ..support.errors import ShapegrepError
from ..support.rounding import TOLERANCE
from .concatenation import Concatenation

# A window needs this many samples to have a shape to speak of.
MIN_SHAPE_SAMPLES = 4


def lengths_to_try(
    data: Concatenation,
    *,
    ratio: float,
    default_shortest: float,
    default_windows: int,
    min_windows: int,
) -> list[float]:
    """A geometric grid of lengths, within the user's duration if there is one.

    Args:
        ratio: The rough factor from each length to the next.
        default_shortest: With no duration, the first length.
        default_windows: With no duration, how many times each further length must fit the data.
        min_windows: How many times any length must fit the data. It is an error if the first
            length does not.
    """
    # The limits run from a window's first sample to its last, so its length is one step more.
    longest = data.limits.longest + 1
    if longest < MIN_SHAPE_SAMPLES:
        raise ShapegrepError(
            f"`duration` is under {MIN_SHAPE_SAMPLES} samples, too few to have a shape: raise it"
        )
    shortest = default_shortest
    if data.has_duration:
        shortest = max(data.limits.shortest + 1, MIN_SHAPE_SAMPLES)
    _check_room(data, shortest, min_windows)

    longest_in_data = max(min(longest, data.source.axis.extent + 1), shortest)
    count = 1 + math.ceil(math.log(longest_in_data / shortest, ratio) - TOLERANCE)
    if longest_in_data == longest:
        grid = np.geomspace(shortest, longest, count)
    else:
        grid = shortest * ratio ** np.arange(count)
    first, *others = np.unique(grid.round().clip(shortest, longest)).tolist()

    needed = default_windows if longest == math.inf else min_windows
    return [first, *(length for length in others if _disjoint_windows(data, length) >= needed)]


def _disjoint_windows(data: Concatenation, length: float) -> int:
    """How many windows of a length fit into the data without overlapping."""
    firsts, lasts = data.pieces(length)
    piece_lengths = data.block.positions(lasts) - data.block.positions(firsts) + 1
    return int(((piece_lengths + TOLERANCE) // length).sum())


def _check_room(data: Concatenation, length: float, needed: int) -> None:
    """Raise unless the data holds the `needed` number of windows of a length."""
    room = _disjoint_windows(data, length)
    if room >= needed:
        return
    cause = "the series is too short"
    remedies = ["give more data"]
    if data.has_duration:
        remedies.append("shorten `duration`")
    piece_firsts, _ = data.pieces(length)
    series_count = len(data.block.extents)
    if len(piece_firsts) != series_count:
        cause = "gaps cut the series too short"
        remedies.append("raise `max_gap`")
    raise ShapegrepError(
        f"{cause}: it must hold {needed} windows of {_format_length(data, length)}, "
        f"and holds {room} ({', or '.join(remedies)})"
    )


def _format_length(data: Concatenation, length: float) -> str:
    if not data.by_time:
        return f"{length:,.0f} rows"
    elapsed = (length - 1) * data.source.axis.step
    if data.members[0].head.has_clock:
        return format_seconds(elapsed)
    return f"{elapsed:g}"

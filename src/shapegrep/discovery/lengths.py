"""The lengths that a search with no pattern tries, and those at which it seeks a motif again."""

import math

import numpy as np

from ..model.durations import Length, format_seconds
from ..model.pattern import NEAR_OWN_LENGTH
from ..model.series import Array
from ..support.errors import ShapegrepError
from ..support.rounding import TOLERANCE
from .tape import Tape

# A window of fewer samples has no shape to speak of.
FEWEST_DISCOVERED = 4

# An occurrence of a rhythm takes at least this share of its period.
WHOLE_CYCLE = 0.95


def lengths_to_try(tape: Tape, ratio: float, usual: float, wanted: int, fewest: int) -> list[float]:
    """Lengths about `ratio` apart.

    Those that were asked for must fit into the tape the `fewest` times. By default they start at
    `usual`, and end with the last that fits as often as is `wanted`.
    """
    is_given, high = tape.limits.shortest > 0, tape.limits.longest + 1
    if high < FEWEST_DISCOVERED:
        raise ShapegrepError(
            f"`duration` is under {FEWEST_DISCOVERED} samples, too few to have a shape: raise it"
        )
    low = max(tape.limits.shortest + 1, FEWEST_DISCOVERED) if is_given else usual
    if (room := _room(tape, low)) < fewest:
        is_whole = len(tape.pieces(low)[0]) == len(tape.block.extents)
        cause = "the series is too short" if is_whole else "gaps cut the series too short"
        ways = [
            "give more data",
            *["shorten `duration`"] * is_given,
            *["raise `max_gap`"] * (not is_whole),
        ]
        raise ShapegrepError(
            f"{cause}: it must hold {fewest} windows of {_described(tape, low)}, "
            f"and holds {room} ({', or '.join(ways)})"
        )
    end = max(min(high, tape.source.axis.extent + 1), low)
    count = 1 + math.ceil(math.log(end / low, ratio) - TOLERANCE)
    grid = np.geomspace(low, high, count) if high == end else low * ratio ** np.arange(count)
    first, *others = np.unique(grid.round().clip(low, high)).tolist()
    least = wanted if high == math.inf else fewest
    return [first, *(one for one in others if _room(tape, one) >= least)]


def duration_around(tape: Tape, firsts: Array, lasts: Array) -> tuple[Length, Length] | None:
    """The `duration` at which to seek some windows, unless a search's default does as well."""
    limits = tape.limits
    if not limits.shortest and (tape.by_time or tape.members[0].head.times is None):
        return None
    lengths = tape.block.positions(lasts) - tape.block.positions(firsts)
    near = np.array([lengths.min(), lengths.max()]) * NEAR_OWN_LENGTH
    return _duration(tape, *near.clip(limits.shortest, limits.longest).tolist())


def duration_of_cycles(tape: Tape, period: float) -> tuple[Length, Length]:
    """The `duration` of a whole cycle. One may be a little short, to leave room for the next."""
    return _duration(tape, WHOLE_CYCLE * period - 2, int(period) - 1)


def period_of(tape: Tape, steps: float) -> Length:
    """So many steps, in the series' own units."""
    return _in_time(tape, steps) if tape.by_time else Length(round(steps, 2), "rows")


def _duration(tape: Tape, shortest: float, longest: float) -> tuple[Length, Length]:
    """From the steps between a window's first sample and its last."""
    if tape.by_time:
        return _in_time(tape, shortest), _in_time(tape, longest)
    return Length(math.floor(shortest) + 1, "rows"), Length(math.ceil(longest) + 1, "rows")


def _in_time(tape: Tape, steps: float) -> Length:
    head = tape.members[0].head
    amount = steps * tape.source.axis.step * (head.time_unit or 1)
    return Length(amount, "clock" if head.has_clock or head.time_unit else "bare")


def _room(tape: Tape, length: float) -> int:
    """How many windows of that length fit in without overlapping."""
    firsts, lasts = map(tape.block.positions, tape.pieces(length))
    return int(((lasts - firsts + 1 + TOLERANCE) // length).sum())


def _described(tape: Tape, length: float) -> str:
    if not tape.by_time:
        return f"{length:,.0f} rows"
    length = (length - 1) * tape.source.axis.step
    return format_seconds(length) if tape.members[0].head.has_clock else f"{length:g}"

"""Proposes the groups of windows from which motifs are learned, best first."""

import heapq
from collections.abc import Iterator
from contextlib import closing
from functools import partial

import numpy as np

from ..support.pool import Pool
from ..support.progress import Report
from .events import event_groups
from .fields import Field
from .frames import Frames
from .framing import is_plain, reframed
from .groups import Claims, Group
from .lengths import lengths_to_try
from .recurrence import Recurrence
from .rhythms import rhythm_groups
from .tape import Tape

# With no duration, lengths start here, and fit so many times.
SHORTEST_MOTIF = 16
MOTIF_ROOM = 4
# From one length to the next: within a duration, and with none.
MOTIF_RATIOS = (1.15, 1.3)
# The bins and the starts of a length: to compare, and to pair.
MOTIF_GRIDS = ((64, 256), (24, 24))


def best_groups(tape: Tape, claims: Claims, pool: Pool, report: Report) -> Iterator[Group]:
    """Each group is the best of those that the `claims` leave at the time.

    Rhythms come first, and may overlap each other. Events between rests come next.
    """
    ratio = MOTIF_RATIOS[not tape.limits.shortest]
    lengths = lengths_to_try(tape, ratio, SHORTEST_MOTIF, MOTIF_ROOM, 2)
    # Within a `duration`, each kind of cycle is a motif of its own, like the kinds of heartbeat.
    if not tape.limits.shortest:
        yield from rhythm_groups(tape)
    yield from _in_order(event_groups(tape), claims)
    for group in _in_order(_sliding_groups(tape, lengths, pool, report), claims):
        # It keeps its own ends if it would grow into a better motif.
        best = claims.left_of(_varying(tape, reframed(tape, group))) or group
        if not is_plain(tape, best):
            yield best


def _varying(tape: Tape, group: Group) -> Group:
    """The windows whose own samples vary. Averages also see the line to the next samples."""
    at_ends = (tape.changes.take(ends, mode="clip") for ends in (group.firsts, group.lasts))
    varies = np.less(*at_ends)
    return group._replace(firsts=group.firsts[varies], lasts=group.lasts[varies])


def _in_order(groups: list[Group], claims: Claims) -> Iterator[Group]:
    """A claim can only lower a group's worth, so it is judged again only when it comes first."""
    waiting = [(-group.worth, place) for place, group in enumerate(groups)]
    heapq.heapify(waiting)
    while waiting:
        worth, place = heapq.heappop(waiting)
        if (left := claims.left_of(groups[place])) and left.worth < -worth:
            heapq.heappush(waiting, (-left.worth, place))
        elif left:
            yield left


def _sliding_groups(tape: Tape, lengths: list[float], pool: Pool, report: Report) -> list[Group]:
    cancelled, groups, frames = np.zeros(1, np.int64), [], list[Frames]()

    def recurrences() -> Iterator[Recurrence]:
        for length in lengths:
            fine, coarse = (_field(tape, length, *grid) for grid in MOTIF_GRIDS)
            frames.append(fine.frames)
            yield Recurrence(fine, coarse)

    calls = (partial(one.proposals, cancelled) for one in recurrences())
    try:
        with closing(pool.in_order(calls, pool.size)) as results:
            for done, proposals in enumerate(results):
                for windows, worth in proposals:
                    firsts, lasts = frames[done].samples(tape.block, windows)
                    groups.append(_varying(tape, Group(firsts, lasts, worth)))
                report((done + 1) / len(lengths))
    finally:
        cancelled[0] = 1
    return groups


def _field(tape: Tape, length: float, bins: int, starts: int) -> Field:
    frames = Frames.within(tape.block, *tape.pieces(length), length, bins, starts)
    return Field(frames, frames.averaged(tape.block))

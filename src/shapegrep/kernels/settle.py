"""Greedy selection of disjoint windows, while later windows are still unknown.

Greedy selection takes windows best first, and keeps each that overlaps none that it has kept. A
verdict is *settled* once no window that is yet to come can change it. A search waits for that.
An alert cannot wait, and is decided on the windows that are known when it is due.
"""

import numpy as np

from .jit import inlined, kernel
from .positions import count_below
from .records import Array, Floats, Integers

# These are the verdicts on a window.
REJECTED = 0
KEPT = 1
UNDECIDED = 2

# An `event` is an array of five samples that describe the latest alert, and these are its indices.
# It holds the ends of the alert's window, the sample at which the alert was due, and the ends of
# the occurrence as far as later windows have shown it.
ALERT_FIRST = 0
ALERT_LAST = 1
ALERT_DUE = 2
EVENT_FIRST = 3
EVENT_LAST = 4

_NONE = -1


@kernel
def settle(
    firsts: Integers,
    lasts: Integers,
    frontier: int,
    kept_firsts: Integers,
    kept_lasts: Integers,
    verdicts: Integers,
) -> None:
    """Fill `verdicts` for windows that come best first. Unseen ones start at `frontier` or later.

    A window that reaches the frontier may yet be displaced, and so may or may not displace the
    worse windows under it: the frontier moves back to its start. `kept_firsts` and `kept_lasts`
    are scratch space, in which the windows that are kept lie in order of position.
    """
    kept = 0
    for index in range(firsts.size):
        first = firsts[index]
        last = lasts[index]
        place = count_below(kept_lasts[:kept], first)
        if place < kept and kept_firsts[place] <= last:
            verdicts[index] = REJECTED
        elif last >= frontier:
            verdicts[index] = UNDECIDED
            frontier = min(frontier, first)
        else:
            verdicts[index] = KEPT
            for later in range(kept, place, -1):
                kept_firsts[later] = kept_firsts[later - 1]
                kept_lasts[later] = kept_lasts[later - 1]
            kept_firsts[place] = first
            kept_lasts[place] = last
            kept += 1


@kernel
def settling_points(starts: Floats, ends: Floats, kept: Integers, points: Floats) -> None:
    """Fill `points` with the position past which each window's verdict is settled.

    The windows come best first, and `kept` lists those that selection keeps. Such a window is
    settled once its end is passed and each better one over it is out. Any other window is out once
    a kept, better one over it is settled.
    """
    kept_so_far = 0
    for index in range(starts.size):
        start = starts[index]
        end = ends[index]
        is_kept = kept_so_far < kept.size and kept[kept_so_far] == index
        if is_kept:
            point = end
            for better in range(index):
                if starts[better] <= end and ends[better] >= start:
                    point = max(point, points[better])
            kept_so_far += 1
        else:
            point = np.inf
            for better in kept[:kept_so_far]:
                if starts[better] <= end and ends[better] >= start:
                    point = min(point, points[better])
        points[index] = point


@inlined
def _is_new(first: int, last: int, event: Integers) -> bool:
    """Whether a window is clear of the last alert, and lies mostly after that alert's event."""
    return bool(first > event[ALERT_LAST] and first + last > 2 * event[EVENT_LAST])


@inlined
def _best_new(windows: Array, low: int, high: int, best: int, event: Integers) -> int:
    """The best of the window `best`, if any, and the new windows from `low` up to `high`.

    The earlier wins a tie. The result is `_NONE` if there is no such window.
    """
    for index in range(low, high):
        window = windows[index]
        is_better = best == _NONE or window.score > windows[best].score
        if is_better and _is_new(window.first, window.last, event):
            best = index
    return best


@inlined
def _extend_event(first: int, last: int, event: Integers) -> None:
    """Let a window carry on the last alert's event, if it is that occurrence seen for longer."""
    overlap = event[EVENT_LAST] - max(first, event[EVENT_FIRST])
    union = last - min(first, event[EVENT_FIRST])
    starts_early = 2 * first <= event[ALERT_FIRST] + event[ALERT_LAST]
    if 2 * overlap >= union and starts_early:
        event[EVENT_FIRST] = first
        event[EVENT_LAST] = last


@inlined
def _kept_among_due(windows: Array, head: int, due_stop: int, best: int, event: Integers) -> int:
    """The window from `head` up to `due_stop` that greedy selection keeps, or `_NONE`.

    Selection starts from `best`, which may be a later window. It then goes on among the new
    windows that end before the one that it has just kept starts.
    """
    kept = best
    while kept >= due_stop:
        stop = kept
        while stop > head and windows[stop - 1].last >= windows[kept].first:
            stop -= 1
        kept = _best_new(windows, head, stop, _NONE, event)
    return kept


@kernel
def choose_alerts(
    windows: Array, dues: Integers, stop: int, goes_on: Array, event: Integers, alerts: Integers
) -> tuple[int, int]:
    """Decide on each window that is due before the sample `stop`, from those that end by then.

    A window is an alert if greedy selection among the new windows keeps it.

    Args:
        windows: The candidates in order of end, and best first among those of one end.
        dues: The sample at which each window is due.
        stop: The first sample that has not been seen.
        goes_on: For each pattern, whether its event may go on after an alert.
        event: The latest alert, which is updated and carried from call to call.
        alerts: Room for the indices of the windows that are alerts.

    Returns:
        How many windows are decided, and how many alerts were written.
    """
    head = 0
    written = 0
    # `best` is the best new window from `head` up to `known_stop`, and is kept from end to end.
    best = _NONE
    known_stop = 0
    while head < windows.size and dues[head] < stop:
        # The windows from `head` up to `due_stop` share their end, and are decided together.
        last = windows[head].last
        due_stop = head
        while due_stop < windows.size and windows[due_stop].last == last:
            came_too_late_to_compete = last > event[ALERT_DUE] and last > event[EVENT_LAST]
            if came_too_late_to_compete and goes_on[windows[due_stop].pattern]:
                _extend_event(windows[due_stop].first, last, event)
            due_stop += 1

        if _best_new(windows, head, due_stop, _NONE, event) != _NONE:
            if best < head or not _is_new(windows[best].first, windows[best].last, event):
                best = _NONE
                known_stop = head
            first_unseen = known_stop
            while known_stop < windows.size and windows[known_stop].last <= dues[head]:
                known_stop += 1
            best = _best_new(windows, first_unseen, known_stop, best, event)

            alert = _kept_among_due(windows, head, due_stop, best, event)
            if alert != _NONE:
                alerts[written] = alert
                written += 1
                event[ALERT_FIRST] = windows[alert].first
                event[ALERT_LAST] = last
                event[ALERT_DUE] = dues[head]
                event[EVENT_FIRST] = windows[alert].first
                event[EVENT_LAST] = last
        head = due_stop
    return head, written

"""Greedy selection of disjoint windows, when some windows are still unknown."""

import numpy as np

from .jit import inlined, kernel
from .line import count_below
from .records import Array, Floats, Integers

REJECTED, KEPT, UNDECIDED = range(3)
ALERT_FIRST, ALERT_LAST, ALERT_DUE, EVENT_FIRST, EVENT_LAST = range(5)  # The samples of an `event`.


@kernel
def settle(
    firsts: Integers,
    lasts: Integers,
    frontier: int,
    kept_firsts: Integers,
    kept_lasts: Integers,
    verdicts: Integers,
) -> None:
    """Give a verdict on each window, taken best first. Unseen ones start at `frontier` or later.

    A window that reaches the frontier may yet be displaced, and so may or may not displace the
    worse windows under it: the frontier moves back to its start. `kept_*` are scratch space.
    """
    kept = 0
    for index in range(firsts.size):
        first, last = firsts[index], lasts[index]
        place = count_below(kept_lasts[:kept], first)
        if place < kept and kept_firsts[place] <= last:
            verdicts[index] = REJECTED
        elif last >= frontier:
            verdicts[index] = UNDECIDED
            frontier = min(frontier, first)
        else:
            verdicts[index] = KEPT
            for later in range(kept, place, -1):
                kept_firsts[later], kept_lasts[later] = (
                    kept_firsts[later - 1],
                    kept_lasts[later - 1],
                )
            kept_firsts[place], kept_lasts[place] = first, last
            kept += 1


@kernel
def settling_points(starts: Floats, ends: Floats, kept: Integers, points: Floats) -> None:
    """Fill `points` with the position past which each ranked window's verdict is final.

    `kept` lists those that selection keeps. Such a window is settled once its end is passed and
    each better one over it is out. Any other is out once a kept, better one over it is settled.
    """
    count = 0
    for index in range(starts.size):
        start, end = starts[index], ends[index]
        if count < kept.size and kept[count] == index:
            point = end
            for other in range(index):
                if starts[other] <= end and ends[other] >= start:
                    point = max(point, points[other])
            count += 1
        else:
            point = np.inf
            for other in kept[:count]:
                if starts[other] <= end and ends[other] >= start:
                    point = min(point, points[other])
        points[index] = point


@inlined
def _is_new(first: int, last: int, event: Integers) -> bool:
    """Whether a window is clear of the last alert, and lies mostly after that one's event."""
    return bool(first > event[ALERT_LAST] and first + last > 2 * event[EVENT_LAST])


@inlined
def _best_new(windows: Array, low: int, high: int, best: int, event: Integers) -> int:
    """The best of `best` and the new windows from `low` up to `high`. Ties go to the earlier."""
    for index in range(low, high):
        one = windows[index]
        if (best < 0 or one.score > windows[best].score) and _is_new(one.first, one.last, event):
            best = index
    return best


@inlined
def _follow(first: int, last: int, event: Integers) -> None:
    """Let a window carry on the last alert's event, if it is that occurrence seen for longer."""
    shared = event[EVENT_LAST] - max(first, event[EVENT_FIRST])
    is_alike = 2 * shared >= last - min(first, event[EVENT_FIRST])
    if is_alike and 2 * first <= event[ALERT_FIRST] + event[ALERT_LAST]:
        event[EVENT_FIRST], event[EVENT_LAST] = first, last


@kernel
def choose_alerts(
    windows: Array, dues: Integers, stop: int, event: Integers, alerts: Integers
) -> tuple[int, int]:
    """Decide on each window that is due before sample `stop`, from those that have ended by then.

    The windows are in order of end, and those of one end are ranked. One is an alert if greedy
    selection among the new ones keeps it. `event` carries the last alert from call to call.
    Returns how many windows are decided, and how many places in `alerts` were filled.
    """
    head = known = count = 0
    best = -1
    while head < windows.size and dues[head] < stop:
        after, last = head, windows[head].last
        while after < windows.size and windows[after].last == last:
            if last > event[ALERT_DUE] and last > event[EVENT_LAST]:  # It came too late to compete.
                _follow(windows[after].first, last, event)
            after += 1
        if _best_new(windows, head, after, -1, event) >= 0:
            if best < head or not _is_new(windows[best].first, windows[best].last, event):
                best, known = -1, head
            earlier = known
            while known < windows.size and windows[known].last <= dues[head]:
                known += 1
            kept = best = _best_new(windows, earlier, known, best, event)
            while kept >= after:  # Selection goes on among those that end before it starts.
                clear = kept
                while clear > head and windows[clear - 1].last >= windows[kept].first:
                    clear -= 1
                kept = _best_new(windows, head, clear, -1, event)
            if kept >= 0:
                alerts[count], count = kept, count + 1
                event[ALERT_FIRST] = event[EVENT_FIRST] = windows[kept].first
                event[ALERT_LAST] = event[EVENT_LAST] = last
                event[ALERT_DUE] = dues[head]
        head = after
    return head, count

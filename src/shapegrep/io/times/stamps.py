"""What real clocks do to their stamps: they wrap, they restart, and they are too coarse.

Every function here takes times in the order in which they were written, oldest first, with none
missing. Sorting such times as they stand would scramble the samples.
"""

from typing import NamedTuple

import numpy as np

from ...model.series import Array, rises, tick_size, ticks_between

_HOUR, _DAY = 3600, 86_400
_CLOCK_PERIODS = (60, _HOUR, 12 * _HOUR, _DAY)  # In seconds.
_COUNTER_PERIODS = (60, _HOUR, 2**16, _DAY, 7 * _DAY, 2**24, 2**32)
_WRAP_STEPS = 3  # The step across a wrap is at most so many usual steps.
_SHUFFLED = 1 / 3  # With a greater share of steps that go back, the rows are in no order at all.
_MOST_RESTARTS_TRIED = 100

FIT_ROWS = 100_000  # So many first rows show how coarse the stamps are.
_COARSE_SHARE = 0.1  # Of rows that repeat the stamp before them. Fewer are taken for accidents,
_CROWD = 5  # unless so many rows share one stamp.


def steps_of(times: Array) -> Array:
    """The ticks from each time to the next, which are negative where the clock goes back."""
    earlier, later = times[:-1], times[1:]
    if times.dtype.kind == "f":
        return np.subtract(later, earlier, dtype=float)
    if times.dtype.kind != "u" and times.itemsize == 8 and times.view(np.int64).min(initial=0) >= 0:
        return np.diff(times.view(np.int64)).astype(float)  # No difference can overflow.
    sizes = ticks_between(np.minimum(earlier, later), np.maximum(earlier, later))
    return np.where(later < earlier, -sizes, sizes)


def usual_step(steps: Array) -> float:
    """The median of the steps that go forward. Infinite if none does."""
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else np.inf


def is_newest_first(steps: Array) -> bool:
    return bool(np.sum(steps < 0) > np.sum(steps > 0))


def is_shuffled(steps: Array) -> bool:
    return bool(np.sum(steps < 0) > max(_SHUFFLED * np.count_nonzero(steps), 1))


def wraps_of(times: Array, usual: float) -> Array:
    """The period in ticks that the clock or counter completed in each step, or else 0."""
    is_clock, tick = times.dtype.kind == "m", tick_size(times)
    readings = times.astype(float) * tick
    before, after, wraps = readings[:-1], readings[1:], np.zeros(max(len(times) - 1, 0))
    for period in reversed(_CLOCK_PERIODS if is_clock else _COUNTER_PERIODS):
        lowest = _HOUR if period == 12 * _HOUR else 0  # That dial runs from 1:00 to 12:59.
        # A log of the time of day may pause for the night.
        most = np.inf if is_clock and period == _DAY else _WRAP_STEPS * usual * tick
        step = after + period - before
        fits = (lowest <= after) & (before <= lowest + period) & (step > 0)
        wraps[fits & (step <= most) & (step < period / 2)] = period
    return np.asarray(wraps / tick)


def unwrapped(times: Array) -> Array:
    """The times, counted on across each wrap. The same array if there is none."""
    steps = steps_of(times)
    if not (steps < 0).any():
        return times
    if times.dtype.kind == "M":
        return _with_afternoons(times, steps)
    wraps = wraps_of(times, usual_step(steps))
    # A dial never shows more than its period. Rows in no order wrap only by accident.
    highest = 13 / 12 * wraps.max() if times.dtype.kind == "m" else wraps.max()
    is_dial = times.astype(float).max() <= highest and len(np.unique(wraps[wraps > 0])) == 1
    if not is_dial or np.mean(steps + wraps < 0) > _COARSE_SHARE:
        return times
    return advanced(times, np.append(0, wraps.cumsum()))


def _with_afternoons(times: Array, steps: Array) -> Array:
    """Dates with a 12-hour clock that lacks AM and PM, if that accounts for every step back."""
    days, hour = times.astype("M8[D]"), np.timedelta64(1, "h")
    if not ((hour <= times - days) & (times - days < 13 * hour)).all():
        return times
    clocks = (times - days) % (12 * hour)
    noons = np.append(0, (np.diff(clocks) < 0 * hour) & (days[1:] == days[:-1])).cumsum()
    firsts = np.flatnonzero(np.append(True, days[1:] != days[:-1]))
    halves = noons - np.repeat(noons[firsts], np.diff(firsts, append=len(times)))
    if len(firsts) > 1 and not halves[firsts[1] - 1]:  # The first day runs on into the second.
        halves[: firsts[1]] = 1
    mended = days + clocks + 12 * hour * halves
    back_by_hours = -steps[steps < 0] * tick_size(times) > 6 * _HOUR
    fits = halves.max() <= 1 and back_by_hours.all() and (steps_of(mended) >= 0).all()
    return np.asarray(mended) if fits else times


def advanced(times: Array, ticks: Array) -> Array:
    """Each time moved on by a number of ticks, which is rounded unless the times are floats."""
    if times.dtype.kind == "f":
        return np.asarray(times + ticks)
    kind = times.dtype if times.dtype.kind in "Mm" else np.int64
    return np.asarray((times.astype(np.int64) + np.rint(ticks).astype(np.int64)).astype(kind))


def restart_in(times: Array, values: Array) -> int | None:
    """The first sample at which the clock starts again, as opposed to a few that come late."""
    steps = steps_of(times)
    backs, usual = np.flatnonzero(steps < 0) + 1, usual_step(steps)
    if not len(backs) or is_shuffled(steps):
        return None
    places = np.append(0, steps.cumsum())
    is_far = places[backs] <= np.maximum.accumulate(places)[backs] / 2
    runs = np.column_stack([backs, np.append(backs[1:], len(times))])[is_far]
    for first, stop in runs[:_MOST_RESTARTS_TRIED].tolist():
        run, earlier = times[first:stop], times[:first]
        if len(run) < 2 or usual_step(steps[first : stop - 1]) > _WRAP_STEPS * usual:
            continue
        back = (usual - steps[first - 1]) * tick_size(times) if times.dtype.kind == "M" else 0
        if places[first] > 0 and abs(back - _HOUR) <= usual * tick_size(times):
            continue  # Summer time ends.
        crossed = np.flatnonzero((run[0] <= earlier) & (earlier <= run[-1]))
        twins = first + run.searchsorted(earlier[crossed])
        same_time = times[twins] == earlier[crossed]
        if len(crossed) and same_time.all() and _equal(values[twins], values[crossed]):
            continue  # The same samples again, as where two downloads overlap.
        # Where rows often arrive a little late, the first few may cross by accident. After one
        # row that is very late, the clock goes on where it was, so the run hardly overlaps.
        overlap = min(len(crossed), int(np.sum(run <= earlier.max())))
        if overlap >= max(min(len(run), first) / 2, np.sum(~is_far)):
            return int(first)
        from_zero = times.dtype.kind != "M" and run[0] < min(earlier.min(), earlier[-1] / 2)
        if from_zero and not 0 < places[:first].min() - places[stop - 1] < 1.5 * usual:
            return int(first)
    return None


def _equal(values: Array, others: Array) -> bool:
    return bool(np.array_equal(values, others, equal_nan=True))


class Stamps(NamedTuple):
    """How a clock's stamps compare with its sampling."""

    width: float  # Of one stamp, in seconds or the times' own units.
    rows: float  # How many rows usually share one.
    is_coarse: bool

    @classmethod
    def of(cls, times: Array, values: Array) -> "Stamps":
        steps, values = steps_of(times[:FIT_ROWS]), values[:FIT_ROWS]
        repeats, moves = np.flatnonzero(steps == 0), np.flatnonzero(steps)
        is_coarse = len(repeats) >= max(_COARSE_SHARE * len(steps), 3) and not _equal(
            values[repeats],
            values[repeats + 1],  # A file may simply hold each row twice.
        )
        whole = np.diff(moves) if len(moves) > 1 else np.diff([-1, *moves, len(steps)]).max()
        least = np.abs(steps[moves]).min() if len(moves) else _lone_width(times)
        return cls(float(least) * tick_size(times), float(np.median(whole)), is_coarse)

    def spread(self, times: Array, starts: bool = True, ends: bool = True) -> Array:
        """Rows that share a stamp, spaced evenly within it. The same array if there are none.

        The stamps in which a recording `starts` and `ends` are only partly filled.
        """
        if not self.is_coarse and rises(times):
            return times
        firsts = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
        sizes = np.diff(firsts, append=len(times))
        is_spread = sizes >= (2 if self.is_coarse else _CROWD)
        if not (self.is_coarse or is_spread.any()):
            return times
        slots, skipped = sizes.astype(float), np.zeros(len(sizes))
        if self.is_coarse and ends:
            slots[-1] = max(sizes[-1], self.rows)
        if self.is_coarse and starts and sizes[0] < self.rows:
            slots[0], skipped[0], is_spread[0] = self.rows, self.rows - sizes[0], True
        times = finer(times)
        gaps = np.append(np.abs(steps_of(times[firsts])), np.inf)
        spacings = is_spread * np.minimum(self.width / tick_size(times), gaps) / slots
        places = np.arange(len(times)) - np.repeat(firsts - skipped, sizes)
        return advanced(times, places * np.repeat(spacings, sizes))


def _lone_width(times: Array) -> float:
    """The width in ticks of a stamp that all rows share: the largest unit that it fits."""
    tick = tick_size(times)
    if times.dtype.kind not in "Mm":
        return 1.0
    units = (round(unit / tick) for unit in (_DAY, 60, 1) if unit >= tick)
    return next((unit for unit in units if not int(times[0].astype(np.int64)) % unit), 1)


def finer(times: Array) -> Array:
    """The same times, in a type that has room for others between them."""
    if times.dtype.kind in "Mm":
        return times.astype(np.promote_types(times.dtype, f"{times.dtype.kind}8[us]"), copy=False)
    is_huge = times.dtype.kind != "f" and int(times.max()) > 2**53  # A float would round them.
    return times if is_huge else times.astype(float, copy=False)

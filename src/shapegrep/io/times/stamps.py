"""Measures the steps between time stamps, and repairs stamps that wrap around or are too coarse.

Every function here takes times in the order in which they were written, oldest first, with none
missing. Sorting such times as they stand would scramble the samples.

A tick is the unit in which the times are stored: a microsecond, say, or 1 for plain numbers.
"""

from typing import NamedTuple

import numpy as np

from ...model.series import Array, rises, tick_size, ticks_between

# These are the seconds in an hour and in a day.
HOUR = 3600
_DAY = 24 * HOUR

# A clock without a date wraps after one of these numbers of seconds.
_CLOCK_PERIODS = (60, HOUR, 12 * HOUR, _DAY)
# A plain number wraps at one of these values: it counts seconds, or has 16, 24 or 32 bits.
_COUNTER_PERIODS = (60, HOUR, 2**16, _DAY, 7 * _DAY, 2**24, 2**32)
# A step counts as ordinary, such as across a wrap, if it is at most this many usual steps.
MAX_ORDINARY_STEPS = 3
# If a greater share of the steps than this go back, the rows are in no order at all.
_SHUFFLED_SHARE = 1 / 3
# Up to this share of the steps may repeat a stamp, or go back, by accident.
_ACCIDENTAL_SHARE = 0.1

# This many first rows show how coarse the stamps are.
STAMP_FIT_ROWS = 100_000
# If this many rows share one stamp, that is no accident, even where the other stamps are distinct.
_CROWDED_ROWS = 5


# Steps


def steps_of(times: Array) -> Array:
    """Return the ticks from each time to the next. They are negative where the clock goes back."""
    earlier = times[:-1]
    later = times[1:]
    if times.dtype.kind == "f":
        return np.subtract(later, earlier, dtype=float)
    is_signed_64_bit = times.dtype.kind != "u" and times.itemsize == 8
    if is_signed_64_bit and times.view(np.int64).min(initial=0) >= 0:
        # Without negative ticks, no difference can overflow.
        return np.diff(times.view(np.int64)).astype(float)
    sizes = ticks_between(np.minimum(earlier, later), np.maximum(earlier, later))
    return np.where(later < earlier, -sizes, sizes)


def usual_step(steps: Array) -> float:
    """Return the median of the steps that go forward, or infinity if none does."""
    forward = steps[steps > 0]
    return float(np.median(forward)) if len(forward) else np.inf


def is_newest_first(steps: Array) -> bool:
    return bool(np.sum(steps < 0) > np.sum(steps > 0))


def is_shuffled(steps: Array) -> bool:
    """Tell whether so many steps go back that the rows are not oldest first, even roughly."""
    tolerated = max(_SHUFFLED_SHARE * np.count_nonzero(steps), 1)
    return bool(np.sum(steps < 0) > tolerated)


def advanced(times: Array, ticks: Array) -> Array:
    """Move each time on by a number of ticks, which is rounded unless the times are floats."""
    if times.dtype.kind == "f":
        return np.asarray(times + ticks)
    moved = times.astype(np.int64) + np.rint(ticks).astype(np.int64)
    return np.asarray(moved.astype(times.dtype) if times.dtype.kind in "Mm" else moved)


def with_finer_ticks(times: Array) -> Array:
    """Return the same times in a type that has room for others between them."""
    if times.dtype.kind in "Mm":
        at_least_microseconds = np.promote_types(times.dtype, f"{times.dtype.kind}8[us]")
        return times.astype(at_least_microseconds, copy=False)
    floats_would_round = times.dtype.kind != "f" and int(times.max()) > 2**53
    return times if floats_would_round else times.astype(float, copy=False)


# Clocks that wrap around


def wrap_periods(times: Array, usual: float) -> Array:
    """For each step, return the period in ticks after which the clock wrapped in it, or else 0.

    `usual` is the usual step in ticks. If several periods fit a step, the shortest is taken.
    """
    is_clock = times.dtype.kind == "m"
    tick = tick_size(times)
    readings = times.astype(float) * tick
    before = readings[:-1]
    after = readings[1:]
    wraps = np.zeros(len(after))
    for period in reversed(_CLOCK_PERIODS if is_clock else _COUNTER_PERIODS):
        # A 12-hour dial runs from 1:00 to 12:59.
        dial_start = HOUR if period == 12 * HOUR else 0
        is_on_dial = (dial_start <= after) & (before <= dial_start + period)
        # A log of the time of day may pause for the night.
        may_pause = is_clock and period == _DAY
        longest_step = np.inf if may_pause else MAX_ORDINARY_STEPS * usual * tick
        true_steps = after + period - before
        is_plausible = (true_steps > 0) & (true_steps <= longest_step) & (true_steps < period / 2)
        wraps[is_on_dial & is_plausible] = period
    return np.asarray(wraps / tick)


def unwrapped(times: Array) -> Array:
    """Count the times on across each wrap. If there is none, the very same array is returned."""
    steps = steps_of(times)
    if not (steps < 0).any():
        return times
    if times.dtype.kind == "M":
        return _with_afternoons_restored(times, steps)

    wraps = wrap_periods(times, usual_step(steps))
    periods = np.unique(wraps[wraps > 0])
    if len(periods) != 1:
        return times
    # A dial never shows more than its period, except that a 12-hour clock runs until 13:00.
    highest_reading = 13 / 12 * periods[0] if times.dtype.kind == "m" else periods[0]
    if times.astype(float).max() > highest_reading:
        return times
    # If many steps still go back, the rows are in no order, and seem to wrap only by accident.
    if np.mean(steps + wraps < 0) > _ACCIDENTAL_SHARE:
        return times
    return advanced(times, np.append(0, wraps.cumsum()))


def _with_afternoons_restored(times: Array, steps: Array) -> Array:
    """Repair dates with a 12-hour clock that lacks AM and PM, if that explains each step back."""
    hour = np.timedelta64(1, "h")
    days = times.astype("M8[D]")
    times_of_day = times - days
    if not ((hour <= times_of_day) & (times_of_day < 13 * hour)).all():
        return times

    within_half_day = times_of_day % (12 * hour)
    half_days = _noons_passed(days, within_half_day)
    repaired = days + within_half_day + 12 * hour * half_days
    seconds_back = -steps[steps < 0] * tick_size(times)
    is_explained = (
        half_days.max() <= 1 and (seconds_back > 6 * HOUR).all() and (steps_of(repaired) >= 0).all()
    )
    return np.asarray(repaired) if is_explained else times


def _noons_passed(days: Array, within_half_day: Array) -> Array:
    """For each row, count how often a 12-hour clock has gone back since the row's day began."""
    is_same_day = days[1:] == days[:-1]
    passes_noon = is_same_day & (within_half_day[1:] < within_half_day[:-1])
    total_noons = np.append(0, passes_noon).cumsum()
    day_starts = np.flatnonzero(np.append(True, ~is_same_day))
    day_sizes = np.diff(day_starts, append=len(days))
    noons = total_noons - np.repeat(total_noons[day_starts], day_sizes)

    # A first day that runs on into a second without passing noon began in the afternoon.
    first_day = noons[: day_sizes[0]]
    if len(day_starts) > 1 and first_day[-1] == 0:
        first_day[:] = 1
    return np.asarray(noons)


# Stamps that are coarser than the sampling


class Stamps(NamedTuple):
    """How the resolution of a clock's stamps compares with its sampling.

    Attributes:
        width: The time that one stamp covers, in seconds or in the times' own units.
        rows: How many rows usually share one stamp.
        is_coarse: Whether rows share stamps as a rule, and not by accident.
    """

    width: float
    rows: float
    is_coarse: bool

    @classmethod
    def of(cls, times: Array, values: Array) -> "Stamps":
        """Judge the stamps by the first rows."""
        steps = steps_of(times[:STAMP_FIT_ROWS])
        changes = np.flatnonzero(steps)
        width_in_ticks = np.abs(steps[changes]).min() if len(changes) else _lone_stamp_width(times)
        if len(changes) > 1:
            # The first and the last stamp may be only partly filled, so they do not count.
            usual_rows = np.median(np.diff(changes))
        else:
            usual_rows = np.diff([-1, *changes, len(steps)]).max()
        return cls(
            width=float(width_in_ticks) * tick_size(times),
            rows=float(usual_rows),
            is_coarse=_are_coarse(steps, values),
        )

    def spread(self, times: Array, starts: bool = True, ends: bool = True) -> Array:
        """Space the rows that share a stamp evenly within it.

        `starts` and `ends` say whether these times include the start and the end of the recording,
        where a stamp is only partly filled. With nothing to spread, the same array is returned.
        """
        if not self.is_coarse and rises(times):
            return times
        # The arrays from here on have an entry for each run of rows that share a stamp.
        first_rows = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
        row_counts = np.diff(first_rows, append=len(times))
        is_spread = row_counts >= (2 if self.is_coarse else _CROWDED_ROWS)
        if not self.is_coarse and not is_spread.any():
            return times

        # A stamp is divided into a slot for each row. The recording's last stamp has empty slots
        # after its rows, and its first stamp has some before them.
        slots = row_counts.astype(float)
        empty_slots_before = np.zeros(len(row_counts))
        if self.is_coarse and ends:
            slots[-1] = max(row_counts[-1], self.rows)
        if self.is_coarse and starts and row_counts[0] < self.rows:
            slots[0] = self.rows
            empty_slots_before[0] = self.rows - row_counts[0]
            is_spread[0] = True

        times = with_finer_ticks(times)
        to_next_stamp = np.append(np.abs(steps_of(times[first_rows])), np.inf)
        widths = np.minimum(self.width / tick_size(times), to_next_stamp)
        slot_widths = is_spread * widths / slots
        slot_of_row = np.arange(len(times)) - np.repeat(first_rows - empty_slots_before, row_counts)
        return advanced(times, slot_of_row * np.repeat(slot_widths, row_counts))


def _are_coarse(steps: Array, values: Array) -> bool:
    repeats = np.flatnonzero(steps == 0)
    if len(repeats) < max(_ACCIDENTAL_SHARE * len(steps), 3):
        return False
    # If the values repeat along with the stamps, the file simply holds its rows twice.
    return not np.array_equal(values[repeats], values[repeats + 1], equal_nan=True)


def _lone_stamp_width(times: Array) -> float:
    """Guess the ticks in a stamp that all rows share: a day, minute or second, if it is round."""
    if times.dtype.kind not in "Mm":
        return 1.0
    tick = tick_size(times)
    stamp = int(times[0].astype(np.int64))
    for seconds in (_DAY, 60, 1):
        width = round(seconds / tick)
        if seconds >= tick and stamp % width == 0:
            return width
    return 1.0

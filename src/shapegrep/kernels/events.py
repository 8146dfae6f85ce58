"""Finds the events that sequences are made of, in one pass over the samples, and links them.

Each finder keeps its state in an array that the caller passes back with the next samples. So a
series may come in any pieces, and gives the same events. A finder writes `EVENT` records to `out`,
and returns early when that is nearly full: it gives the next sample, and how many it has written.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .jit import inlined, kernel
from .records import Array, Floats, Integers

# An event is a stretch of one series. Samples count from the series' first, and positions are in
# its usual steps.
EVENT = np.dtype(
    [
        ("first", "i8"),
        ("last", "i8"),
        ("start", "f8"),  # The position of its first sample.
        ("end", "f8"),  # The position of its last sample.
        ("known", "f8"),  # The position of the sample that showed it to be over.
        ("height", "f8"),  # A move's is its change, which is negative for a fall.
        ("score", "f8"),
        ("slack", "f8"),  # How far its ends may lie from where its neighbours' are, in steps.
        ("index", "i8"),  # The place of its match, or of its first repeat, in some other list.
        ("count", "i8"),  # How many repeats it stands for.
        ("long_enough_sample", "i8"),  # The sample at which a run reached its shortest length.
        ("long_enough_at", "f8"),  # That sample's position.
    ]
)


class Samples(NamedTuple):
    """The next piece of one column. A value that is not finite is missing."""

    values: Floats
    positions: Floats
    first: int  # The number of its first sample in the whole series.


# Moves
#
# A rise is found by a one-sided CUSUM: the running total of the series' change, less a *drift* for
# each step. The rise starts where that total is least, and ends where it is greatest. So it is the
# stretch that is steeper than the drift, whatever its length. One CUSUM runs for each drift of a
# ladder of powers of 2, and each reports only the moves whose own slope is about twice its drift.
#
# A curved move, such as heating towards a set point, goes on well after it has become less steep
# than that. It is handed to a gentler CUSUM, which follows its *tail* and then reports the whole.

CUSUM = np.dtype(
    [
        ("exponent", "i8"),
        ("drift", "f8"),
        ("first", "i8"),  # The sample, the position and the value at which the total was last 0.
        ("start", "f8"),
        ("start_value", "f8"),
        ("last", "i8"),  # The same for where the total has been greatest since then.
        ("end", "f8"),
        ("end_value", "f8"),
        ("gain", "f8"),  # That greatest total.
        ("follows_tail", "i8"),  # Whether it has been handed a move, which it must report.
        ("told_height", "f8"),  # The height at which its move was last reported early.
    ]
)
LADDER = np.dtype(
    [
        ("top", "i8"),  # The exponent of the steepest drift that any step has exceeded so far.
        ("top_slope", "f8"),  # The slope of a step that would raise that.
        ("sample", "i8"),  # The latest sample that is not missing, its position and its value.
        ("position", "f8"),
        ("value", "f8"),
        ("tells_early", "i8"),  # Whether moves are also reported as they grow.
        ("skips_glitches", "i8"),  # Whether a lone sample that leaps out and back is ignored.
        ("held_sample", "i8"),  # In that case, the sample that waits for the next, or else -1.
        ("held_position", "f8"),
        ("held_value", "f8"),
    ]
)
# The ladder has at most this many drifts, counted down from the steepest.
RUNGS = 40
# The gentlest drift takes 2 to this power of steps to rise by as much as the noise.
SLOWEST_MOVE_POWER = 18
# A CUSUM reports a move whose slope is from this many times its drift.
LEAST_SLOPE_IN_DRIFTS = 1.5
# The slope must be under this many drifts. The range is a little over an octave, so that noise
# cannot make a move fall between two CUSUMs.
MOST_SLOPE_IN_DRIFTS = 3.2
# A move is over once the total has lost this share of its gain. That takes a setback of about an
# eighth of its height, or a pause of about a quarter of its length.
SETBACK_SHARE = 0.25
# A tail is followed by the CUSUM this many rungs down, which ends an exponential at about 95%.
TAIL_RUNGS = 2
# A tail must gain this share of the noise on its CUSUM. The end of a straight move seldom does.
LEAST_TAIL_IN_NOISE = 0.5
# A move that is reported early is reported again whenever it has grown by this factor.
EARLY_GROWTH = 1.2
# This exponent is below that of any float.
NO_EXPONENT = -2000


@inlined
def _restart(cusum: Any, sample: int, position: float, value: float) -> None:
    cusum.first = sample
    cusum.start = position
    cusum.start_value = value
    cusum.last = sample
    cusum.end = position
    cusum.end_value = value
    cusum.gain = 0.0
    cusum.follows_tail = 0
    cusum.told_height = 0.0


@inlined
def _is_at_its_scale(cusum: Any) -> bool:
    """Whether a CUSUM's move has the slope that it is to report."""
    change = abs(cusum.end_value - cusum.start_value)
    drifted = cusum.drift * (cusum.end - cusum.start)
    return bool(LEAST_SLOPE_IN_DRIFTS * drifted <= change < MOST_SLOPE_IN_DRIFTS * drifted)


@inlined
def _longest_setback(cusum: Any) -> float:
    """How much of its gain a CUSUM may lose before its move is over.

    The gain of a move that is too steep for this CUSUM counts only as far as one at its scale
    would have. A cliff would otherwise hide the gentler moves that follow it for a long time.
    """
    gain_at_scale = (MOST_SLOPE_IN_DRIFTS - 1) * cusum.drift * (cusum.end - cusum.start)
    return float(SETBACK_SHARE * min(cusum.gain, gain_at_scale))


@inlined
def _is_to_report(cusum: Any, gentler: Any, noise: float) -> bool:
    """Whether a move stands clear of the noise, and is not just a piece of the next gentler one."""
    if cusum.follows_tail:
        return True
    if abs(cusum.end_value - cusum.start_value) <= noise or not _is_at_its_scale(cusum):
        return False
    is_held = gentler.exponent == cusum.exponent - 1 and gentler.first < cusum.last <= gentler.last
    return not (is_held and _is_at_its_scale(gentler))


@inlined
def _has_tail(cusum: Any, follower: Any, sign: float, noise: float) -> bool:
    """Whether a move that is over goes on more gently, in a CUSUM that has no move of its own."""
    if cusum.follows_tail or follower.follows_tail:
        return False
    if follower.exponent != cusum.exponent - TAIL_RUNGS or follower.first > cusum.first:
        return False
    change = sign * (follower.end_value - follower.start_value)
    is_too_steep = change >= MOST_SLOPE_IN_DRIFTS * follower.drift * (follower.end - follower.start)
    further = sign * (follower.end_value - cusum.end_value)
    tail_gain = further - follower.drift * (follower.end - cusum.end)
    return bool(is_too_steep and tail_gain > LEAST_TAIL_IN_NOISE * noise)


@inlined
def _hand_over(cusum: Any, follower: Any, sign: float) -> None:
    """Make a gentler CUSUM go on with a move, from that move's own start."""
    follower.first = cusum.first
    follower.start = cusum.start
    follower.start_value = cusum.start_value
    change = sign * (follower.end_value - follower.start_value)
    follower.gain = change - follower.drift * (follower.end - follower.start)
    follower.follows_tail = 1


@inlined
def _is_due_early(cusum: Any, noise: float) -> bool:
    """Whether a move that is under way has grown enough to be reported as it stands."""
    height = abs(cusum.end_value - cusum.start_value)
    return bool(height > max(noise, EARLY_GROWTH * cusum.told_height) and _is_at_its_scale(cusum))


@inlined
def _without_glitch(before: float, value: float, after: float, noise: float) -> float:
    """A value, or the nearer of its neighbours if it lies beyond both by more than the noise."""
    median = min(max(value, min(before, after)), max(before, after))
    return median if abs(value - median) > noise else value


@inlined
def _write_move(cusum: Any, known: float, event: Any) -> None:
    event.first = cusum.first
    event.last = cusum.last
    event.start = cusum.start
    event.end = cusum.end
    event.known = known
    event.height = cusum.end_value - cusum.start_value


@inlined
def _slot(exponent: int) -> int:
    return (exponent - NO_EXPONENT) % RUNGS


@inlined
def _lowest_exponent(top: int, noise: float, unit: float) -> int:
    of_noise = math.floor(math.log2(noise) - math.log2(unit) + 1e-9) - SLOWEST_MOVE_POWER
    return max(top - RUNGS + 1, int(of_noise))


@inlined
def _climb_ladder(ladder: Any, cusums: Array, noise: float, unit: float) -> None:
    """Start a CUSUM at the latest sample for each drift that has just come into use."""
    for exponent in range(_lowest_exponent(ladder.top, noise, unit), ladder.top + 1):
        for direction in range(2):
            cusum = cusums[direction, _slot(exponent)]
            if cusum.exponent != exponent:
                cusum.exponent = exponent
                cusum.drift = unit * 2.0 ** float(exponent)
                _restart(cusum, ladder.sample, ladder.position, ladder.value)


@kernel
def find_moves(
    samples: Samples, begin: int, noise: float, unit: float, state: Array, cusums: Array, out: Array
) -> tuple[int, int]:
    """Find the rises and falls that end among the samples from `begin` on.

    `state` is one `LADDER`, and `cusums` is (2, RUNGS) with the rises first. Drifts are `unit`
    times a power of 2. Nothing as small as `noise` is a move, or can end one.
    """
    ladder = state[0]
    written = 0
    if ladder.sample >= 0:
        _climb_ladder(ladder, cusums, noise, unit)
    lowest = _lowest_exponent(ladder.top, noise, unit)
    for index in range(begin, samples.values.size):
        if written > out.size - 2 * RUNGS:
            return index, written
        value = samples.values[index]
        position = samples.positions[index]
        sample = samples.first + index
        if not math.isfinite(value):
            continue
        now = position
        if ladder.skips_glitches:
            # Only the next sample shows a glitch, so the CUSUMs stay one sample behind.
            sample, ladder.held_sample = ladder.held_sample, sample
            position, ladder.held_position = ladder.held_position, position
            value, ladder.held_value = ladder.held_value, value
            if sample < 0:
                continue
            if ladder.sample >= 0:
                value = _without_glitch(ladder.value, value, ladder.held_value, noise)
        if ladder.sample >= 0:
            slope = abs(value - ladder.value) / (position - ladder.position)
            if ladder.top_slope < slope < np.inf:
                ladder.top = math.floor(math.log2(slope) - math.log2(unit))
                ladder.top_slope = unit * 2.0 ** float(ladder.top + 1)
                _climb_ladder(ladder, cusums, noise, unit)
                lowest = _lowest_exponent(ladder.top, noise, unit)

        for direction in range(2):
            sign = 1.0 - 2.0 * direction
            slot = _slot(ladder.top)
            # The steepest come first, so that the gentler one of each is still under way.
            for _ in range(ladder.top + 1 - lowest):
                cusum = cusums[direction, slot]
                slot = slot - 1 if slot else RUNGS - 1
                total = sign * (value - cusum.start_value) - cusum.drift * (position - cusum.start)
                if total > cusum.gain:
                    cusum.last = sample
                    cusum.end = position
                    cusum.end_value = value
                    cusum.gain = total
                    if ladder.tells_early and _is_due_early(cusum, noise):
                        cusum.told_height = abs(value - cusum.start_value)
                        _write_move(cusum, now, out[written])
                        written += 1
                elif total <= 0 or cusum.gain - total > max(_longest_setback(cusum), noise):
                    if cusum.gain > 0 and _is_to_report(cusum, cusums[direction, slot], noise):
                        follower = cusums[direction, _slot(cusum.exponent - TAIL_RUNGS)]
                        if _has_tail(cusum, follower, sign, noise):
                            _hand_over(cusum, follower, sign)
                        else:
                            _write_move(cusum, now, out[written])
                            written += 1
                    _restart(cusum, sample, position, value)
        ladder.sample = sample
        ladder.position = position
        ladder.value = value
    return samples.values.size, written


@kernel
def last_moves(noise: float, unit: float, state: Array, cusums: Array, out: Array) -> int:
    """Write the moves that are still under way at the end of the series."""
    ladder = state[0]
    written = 0
    for direction in range(2):
        for exponent in range(_lowest_exponent(ladder.top, noise, unit), ladder.top + 1):
            cusum = cusums[direction, _slot(exponent)]
            gentler = cusums[direction, _slot(exponent - 1)]
            if cusum.gain > 0 and _is_to_report(cusum, gentler, noise):
                _write_move(cusum, ladder.position, out[written])
                written += 1
    return written


# Runs


class RunLimits(NamedTuple):
    """What makes some samples one run. Lengths are in steps."""

    shortest: float
    tolerance: float  # The most by which its values may differ from each other.
    gap_share: float  # A gap may be as long as gap_share * length + gap_floor.
    gap_floor: float


@kernel
def find_runs(
    samples: Samples,
    verdicts: Floats,
    begin: int,
    limits: RunLimits,
    state: Array,
    extremes: Floats,
    out: Array,
) -> tuple[int, int]:
    """Find the runs that end among the samples from `begin` on, and are long enough.

    A verdict is 1 where a sample may belong to a run, 0 where it may not, and NaN where it is
    missing. `state` is the one `EVENT` that is under way, whose `first` is -1 if none is, and
    `extremes` are its least and greatest value.
    """
    run = state[0]
    written = 0
    for index in range(begin, verdicts.size):
        verdict = verdicts[index]
        if math.isnan(verdict) or (verdict == 0 and run.first < 0):
            continue
        if written == out.size:
            return index, written
        value = samples.values[index]
        position = samples.positions[index]
        if run.first >= 0:
            # A run that is just starting may bridge the gaps that its shortest length allows.
            longest_gap = limits.gap_share * max(run.end - run.start, limits.shortest)
            is_cut = position - run.end > longest_gap + limits.gap_floor
            height = max(extremes[1], value) - min(extremes[0], value)
            if verdict == 0 or is_cut or height > limits.tolerance:
                if run.long_enough_sample >= 0:
                    run.known = position
                    out[written] = run
                    written += 1
                run.first = -1
        if verdict == 0:
            continue
        if run.first < 0:
            run.first = samples.first + index
            run.start = position
            run.long_enough_sample = -1
            extremes[0] = value
            extremes[1] = value
        extremes[0] = min(extremes[0], value)
        extremes[1] = max(extremes[1], value)
        run.last = samples.first + index
        run.end = position
        run.height = extremes[1] - extremes[0]
        if run.long_enough_sample < 0 and position - run.start >= limits.shortest:
            run.long_enough_sample = run.last
            run.long_enough_at = position
    return verdicts.size, written


# Links


class Successors(NamedTuple):
    """The events among which a successor is sought, in the order in which they are tried."""

    starts: Floats
    heights: Floats
    knowns: Floats
    next_taller: Integers  # Scratch space, with an entry for each event.


class Wishes(NamedTuple):
    """What each of some predecessors asks of its successor."""

    from_index: Integers
    least_starts: Floats
    least_heights: Floats
    known_by: Floats


@kernel
def find_successors(events: Successors, wishes: Wishes, out: Integers) -> None:
    """Fill `out` with the first event that meets each wish, or with -1.

    Each event points to the next taller one, so any number of small ones are passed in one jump.
    """
    count = events.starts.size
    for index in range(count - 1, -1, -1):
        taller = index + 1
        while taller < count and events.heights[taller] <= events.heights[index]:
            taller = events.next_taller[taller]
        events.next_taller[index] = taller

    for wish in range(out.size):
        index = wishes.from_index[wish]
        while index < count:
            if events.heights[index] < wishes.least_heights[wish]:
                index = events.next_taller[index]
            elif (
                events.starts[index] < wishes.least_starts[wish]
                or events.knowns[index] > wishes.known_by[wish]
            ):
                index += 1
            else:
                break
        out[wish] = index if index < count else -1


# Phases

# In a level phase, a lone sample that leaps by this share of the height is a glitch.
GLITCH_SHARE = 0.5


@kernel
def find_turns(
    values: Floats, sign: float, firsts: Integers, lasts: Integers, out: Integers
) -> None:
    """Fill `out` with the highest sample of each range or, if `sign` is -1, the lowest."""
    for index in range(out.size):
        best = firsts[index]
        for sample in range(best + 1, lasts[index] + 1):
            if sign * values[sample] > sign * values[best]:
                best = sample
        out[index] = best


@inlined
def _level_without_glitch(values: Floats, sample: int, least_glitch: float) -> float:
    if not 0 < sample < values.size - 1:
        return float(values[sample])
    before = values[sample - 1]
    after = values[sample + 1]
    if not math.isfinite(before + after):
        return float(values[sample])
    return _without_glitch(before, values[sample], after, least_glitch)


@kernel
def measure_phases(
    samples: Samples, phases: Array, is_level: bool, misfits: Floats, longest_gaps: Floats
) -> None:
    """Measure how far each phase's samples lie from its line, and its longest gap.

    The line joins the phase's ends, or is level if `is_level`. A misfit is the standard deviation
    from it, as a share of the phase's `height`. A level phase is measured without its glitches.
    """
    values = samples.values
    positions = samples.positions
    for index in range(phases.size):
        first = phases[index].first - samples.first
        last = phases[index].last - samples.first
        height = abs(phases[index].height)
        slope = 0.0
        if not is_level:
            slope = (values[last] - values[first]) / (positions[last] - positions[first])
        origin = np.nan
        previous = positions[first]
        longest_gap = 0.0
        total = 0.0
        squares = 0.0
        count = 0
        for sample in range(first, last + 1):
            value = values[sample]
            if math.isfinite(value):
                if is_level:
                    value = _level_without_glitch(values, sample, GLITCH_SHARE * height)
                if count == 0:
                    origin = value
                on_line = origin + slope * (positions[sample] - positions[first])
                residual = (value - on_line) / height
                total += residual
                squares += residual * residual
                count += 1
                longest_gap = max(longest_gap, positions[sample] - previous)
                previous = positions[sample]
        misfits[index] = math.sqrt(max(squares / count - (total / count) ** 2, 0.0))
        longest_gaps[index] = max(longest_gap, positions[last] - previous)

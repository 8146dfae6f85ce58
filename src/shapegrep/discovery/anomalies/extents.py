"""Fits the true start and end of whatever made a window odd.

Each view has an *amount* for every sample, such as its value or its roughness. The *extent* is the
run of samples whose amounts are nearer to its own mean than to that of its flanks.
"""

import math
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ...support.rounding import ROUNDING
from .likeness import most_alike
from .signals import Signal
from .views import BINS, COMPARISONS, FLOOR, LEVELS, ROUGHNESSES, View
from .votes import Vote

# The ends are sought up to so many lengths beyond the window.
REACH = 3
# The run and its threshold are fitted in turn, at most so many times.
MOST_ROUNDS = 6
# A run is cut into so many parts, and is clear only if this share of them are odd.
PARTS = 8
ODD_PARTS = 0.75
# A roughness or a swing must differ from that of its flanks by at least this factor.
LEAST_RATIO = 1.3
# A jump is undone by an opposite one within so many samples.
LONGEST_EXCURSION = 512
# The smaller jump is at least this share of the larger, since an edge of a cycle may add to one.
LEAST_JUMP_SHARE = 0.55
# The largest moves may be the edges of a cycle. A jump must be so many times as large as those
# that this share of all moves reach.
EDGE_MARGIN = 1.15
EDGE_SHARE = 1 / 256
# Both jumps must be so many times as large as the mean move between them.
JUMP_RATIO = 8


class Extent(NamedTuple):
    """A run of odd samples, and the view in which they are odd.

    Attributes:
        is_clear: Whether it fills its window, is odd throughout, and has normal flanks. If not, the
            window is odd because of something shorter, or by chance.
    """

    first: int
    stop: int
    channel: int
    view: View
    is_clear: bool

    @property
    def length(self) -> int:
        return self.stop - self.first


def best_run(gains: Array, low: int, high: int) -> tuple[int, int]:
    """The first and the stop of the run with the greatest sum, of those that meet `low:high`."""
    totals = np.append(0, gains.cumsum())
    lowest = np.minimum.accumulate(totals[:high])
    stops = np.arange(low + 1, len(totals))
    stop = int(stops[np.argmax(totals[stops] - lowest[np.minimum(stops, high) - 1])])
    # Of starts that are equally good, the latest gives the shortest run.
    starts_backwards = totals[: min(stop, high)][::-1]
    return len(starts_backwards) - 1 - int(starts_backwards.argmin()), stop


def fitted_extent(signal: Signal, vote: Vote, free: range, normal: tuple[Array, Array]) -> Extent:
    """The extent of a vote.

    Args:
        free: The samples that it may take. They must overlap the vote's window.
        normal: The firsts and stops of the pieces in which a like stretch may be sought.
    """
    view = vote.view
    first = max(vote.first, free.start)
    stop = min(vote.stop, free.stop)
    if vote.is_lasting:
        return Extent(first, stop, vote.channel, view, is_clear=True)

    length = stop - first
    # A like stretch drifts out of step, so it says little of samples that are far from the window.
    reach = length * (1 if view in COMPARISONS else REACH) + 4
    region = range(max(first - reach, free.start), min(stop + reach, free.stop))
    amounts = _amounts(signal, view, range(first, stop), region, normal)
    run, is_clear = _fitted_run(amounts, slice(first - region.start, stop - region.start), view)
    first = region.start + run.start
    stop = region.start + run.stop

    is_clear &= 2 * (stop - first) >= length
    # A run that fills its region has no end of its own.
    is_clear &= first > region.start or first == free.start
    is_clear &= stop < region.stop or stop == free.stop
    if view is View.TALL:
        # One excursion is no swing.
        values = signal.values[first:stop]
        is_clear &= int(np.count_nonzero(np.diff(values > values.mean()))) > 2
    # A sample's roughness is that of the bend over it and the two samples before it.
    if view is View.ROUGH:
        stop = max(stop - 2, first + 1)
    if view is View.SMOOTH:
        first = max(first - 2, free.start)
    return Extent(first, stop, vote.channel, view, is_clear)


def between_jumps(signal: Signal, channel: int, near: range, free: range) -> Extent | None:
    """The excursion from the largest jump in some samples to the one that undoes it, if any.

    On a rhythm or a walk, the level of an excursion may be ordinary, so that only its ends are odd.
    """
    low = max(near.start - LONGEST_EXCURSION, free.start)
    rises = np.diff(signal.values[low : min(near.stop + LONGEST_EXCURSION, free.stop)])
    sizes = np.abs(rises)
    offset = max(near.start - low - 1, 0)
    if not len(nearby := sizes[offset : near.stop - low]):
        return None
    jump = offset + int(nearby.argmax())
    size = sizes[jump]

    edge = EDGE_MARGIN * np.quantile(sizes, 1 - EDGE_SHARE)
    if size <= edge:
        return None
    least = max(edge, LEAST_JUMP_SHARE * size)
    is_opposite = (rises * rises[jump] < 0) & (sizes >= least) & (LEAST_JUMP_SHARE * sizes <= size)
    if not len(opposites := np.flatnonzero(is_opposite)):
        return None
    start, end = sorted((jump, int(opposites[np.abs(opposites - jump).argmin()])))
    between = sizes[start + 1 : end] if end > start + 1 else sizes
    if JUMP_RATIO * between.mean() > size:
        return None
    view = View.ABOVE if rises[start] > 0 else View.BELOW
    return Extent(low + start + 1, low + end + 1, channel, view, is_clear=True)


def has_two_jumps(signal: Signal, extent: Extent) -> bool:
    """Whether the largest move in or beside an extent has another that is half as large."""
    values = signal.values[max(extent.first - 2, 0) : extent.stop + 2]
    moves = np.sort(np.abs(np.diff(values)))
    return len(moves) > 1 and bool(2 * moves[-2] >= moves[-1])


def _amounts(
    signal: Signal, view: View, window: range, region: range, normal: tuple[Array, Array]
) -> Array:
    """What a view measures, for each sample of a region around its window."""
    if view in LEVELS:
        return signal.values[region.start : region.stop]
    if view in ROUGHNESSES:
        return np.asarray(signal.roughness[region.start : region.stop] + FLOOR)
    samples = np.arange(region.start, region.stop)
    if view in COMPARISONS:
        # This is how far each sample lies from that of the most alike stretch.
        alike = most_alike(signal, window.start, window.stop, normal, by_surroundings=False)
        shift = 0 if alike is None else alike - window.start
        source = signal.values if view is View.SHAPE else signal.roughness
        misses = source[samples] - source.take(samples + shift, mode="clip")
        amounts = np.abs(misses - np.median(misses))
    else:
        # This is the swing from the bin before each sample to the bin after it.
        width = max(len(window) // BINS, 1)
        totals = signal.value_totals
        later = totals.take(samples + width, mode="clip") - totals[samples]
        earlier = totals[samples] - totals.take(samples - width, mode="clip")
        amounts = np.abs(later - earlier) / width
    return np.asarray(amounts + FLOOR * amounts.mean() + ROUNDING)


def _fitted_run(amounts: Array, run: slice, view: View) -> tuple[slice, bool]:
    """Move a run to where the amounts are odd. Also says whether they are so throughout."""
    for _ in range(MOST_ROUNDS):
        gains = _gains(amounts, run, view)
        if gains is None:
            return run, False
        unclipped, limit = gains
        earlier_run = run
        run = slice(*best_run(unclipped.clip(-limit, limit), run.start, run.stop))
        if run == earlier_run:
            break
    length = run.stop - run.start
    parts = min(PARTS, length)
    is_odd = np.add.reduceat(unclipped[run], np.arange(parts) * length // parts) > 0
    flanks = _flanks(unclipped, run, max(length // 2, 1))
    return run, bool(is_odd.mean() >= ODD_PARTS) and all(flank.sum() < 0 for flank in flanks)


def _gains(amounts: Array, run: slice, view: View) -> tuple[Array, float] | None:
    """How far each amount lies on the odd side, and the most that one sample should count for.

    There are no gains if the run is not odd beside its flanks.
    """
    flanks = _flanks(amounts, run, max(run.stop - run.start, 2))
    if not flanks:
        return None
    around = np.concatenate(flanks)
    seen = float(amounts[run].mean())
    if view is View.ROUGH:
        usual = float(around.mean())
    elif view is View.SMOOTH:
        # Most of a cycle's roughness may lie in a few edges, between which it is not stuck.
        usual = float(min(around.mean(), np.median(around) / math.log(2)))
    else:
        # Levels and swings wander, so the flank that is more like the run counts.
        usual = view.sign * max(view.sign * float(flank.mean()) for flank in flanks)
    if view.sign * (seen - usual) <= ROUNDING:
        return None

    if view in LEVELS:
        threshold = (seen + usual) / 2
    else:
        if max(seen, usual) < LEAST_RATIO * min(seen, usual):
            return None
        # Here exponential distributions with the two means are equally likely.
        threshold = math.log(seen / usual) * seen * usual / (seen - usual)
    limit = 3 * max(threshold - min(seen, usual), float(np.abs(around - usual).mean()))
    return view.sign * (amounts - threshold), limit


def _flanks(amounts: Array, run: slice, width: int) -> list[Array]:
    sides = amounts[max(run.start - width, 0) : run.start], amounts[run.stop : run.stop + width]
    return [side for side in sides if len(side)]

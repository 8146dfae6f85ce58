"""Fits the true start and end of whatever made a window odd.

Each view has an *amount* for every sample, such as its value or its roughness. The *extent* is the
run of samples whose amounts are nearer to its own mean than to that of its flanks.
"""

import math
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ...support.rounding import ROUNDING
from .detections import Detection
from .lookalikes import most_alike
from .signals import Signal
from .views import BINS, DISCORD_VIEWS, FLOOR, LEVEL_VIEWS, ROUGHNESS_VIEWS, View
from .window_sets import Pieces

# The ends are sought up to this many lengths beyond the window.
REACH = 3
# The run and its threshold are fitted in turn, at most this many times.
MAX_ROUNDS = 6
# To see whether a run is odd throughout, it is cut into this many parts.
PARTS = 8
# A run is odd throughout if at least this share of its parts are odd.
MIN_ODD_SHARE = 0.75
# A roughness or a swing must differ from that of its flanks by at least this factor.
MIN_RATIO = 1.3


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


def fitted_extent(signal: Signal, detection: Detection, free: range, normal: Pieces) -> Extent:
    """The extent of a detection.

    Args:
        signal: The detection's channel.
        detection: The window that is odd.
        free: The samples that the extent may take. They must overlap the window.
        normal: The pieces in which a stretch like the window may be sought.
    """
    view = detection.view
    window = range(max(detection.first, free.start), min(detection.stop, free.stop))
    if detection.is_lasting:
        return Extent(window.start, window.stop, detection.channel, view, is_clear=True)

    # A like stretch drifts out of step, so it says little of samples that are far from the window.
    lengths_beyond = 1 if view in DISCORD_VIEWS else REACH
    reach = lengths_beyond * len(window) + 4
    region = range(max(window.start - reach, free.start), min(window.stop + reach, free.stop))
    amounts = _amounts(signal, view, window, region, normal)
    window_in_region = slice(window.start - region.start, window.stop - region.start)
    run, is_clear = _fitted_run(amounts, window_in_region, view)
    first = region.start + run.start
    stop = region.start + run.stop

    is_clear &= 2 * (stop - first) >= len(window)
    # A run that reaches the edge of its region has no end of its own, unless it can go no further.
    is_clear &= first > region.start or first == free.start
    is_clear &= stop < region.stop or stop == free.stop
    if view is View.TALL:
        # One excursion, which crosses its mean twice, is no swing.
        values = signal.values[first:stop]
        mean_crossings = int(np.count_nonzero(np.diff(values > values.mean())))
        is_clear &= mean_crossings > 2

    # A sample's roughness also depends on the two samples before it.
    if view is View.ROUGH:
        stop = max(stop - 2, first + 1)
    if view is View.SMOOTH:
        first = max(first - 2, free.start)
    return Extent(first, stop, detection.channel, view, is_clear)


def best_run(gains: Array, first: int, stop: int) -> tuple[int, int]:
    """The first and the stop of the run with the greatest sum, of those that meet `first:stop`."""
    totals = np.append(0, gains.cumsum())
    # For each possible stop, the best start is where the running total was lowest before it.
    lowest_so_far = np.minimum.accumulate(totals[:stop])
    run_stops = np.arange(first + 1, len(totals))
    sums = totals[run_stops] - lowest_so_far[np.minimum(run_stops, stop) - 1]
    best_stop = int(run_stops[sums.argmax()])
    # Of starts that are equally good, the latest gives the shortest run.
    totals_backwards = totals[: min(best_stop, stop)][::-1]
    best_first = len(totals_backwards) - 1 - int(totals_backwards.argmin())
    return best_first, best_stop


def _amounts(signal: Signal, view: View, window: range, region: range, normal: Pieces) -> Array:
    """What a view measures, for each sample of a region around its window."""
    if view in LEVEL_VIEWS:
        return signal.values[region.start : region.stop]
    if view in ROUGHNESS_VIEWS:
        return np.asarray(signal.roughness[region.start : region.stop] + FLOOR)
    samples = np.arange(region.start, region.stop)
    if view in DISCORD_VIEWS:
        lookalike = most_alike(signal, window, normal, by_surroundings=False)
        shift = 0 if lookalike is None else lookalike - window.start
        compared = signal.values if view is View.SHAPE else signal.roughness
        amounts = _misfits(compared, samples, shift)
    else:
        amounts = _swings(signal, samples, bin_width=max(len(window) // BINS, 1))
    return np.asarray(amounts + FLOOR * amounts.mean() + ROUNDING)


def _misfits(values: Array, samples: Array, shift: int) -> Array:
    """How far each sample lies from the one `shift` later, apart from their usual difference."""
    differences = values[samples] - values.take(samples + shift, mode="clip")
    return np.asarray(np.abs(differences - np.median(differences)))


def _swings(signal: Signal, samples: Array, bin_width: int) -> Array:
    """How far the mean of the bin after each sample lies from that of the bin before it."""
    totals = signal.value_totals
    sums_after = totals.take(samples + bin_width, mode="clip") - totals[samples]
    sums_before = totals[samples] - totals.take(samples - bin_width, mode="clip")
    return np.asarray(np.abs(sums_after - sums_before) / bin_width)


def _fitted_run(amounts: Array, run: slice, view: View) -> tuple[slice, bool]:
    """Move a run to where the amounts are odd, and say whether it then stands out as a whole."""
    for _ in range(MAX_ROUNDS):
        threshold = _threshold(amounts, run, view)
        if threshold is None:
            return run, False
        gains = view.sign * (amounts - threshold.amount)
        clipped_gains = gains.clip(-threshold.max_gain, threshold.max_gain)
        previous_run = run
        run = slice(*best_run(clipped_gains, run.start, run.stop))
        if run == previous_run:
            break
    return run, _stands_out(gains, run)


def _stands_out(gains: Array, run: slice) -> bool:
    """Whether a run is odd nearly throughout, and both of its flanks are normal."""
    length = run.stop - run.start
    parts = min(PARTS, length)
    part_gains = np.add.reduceat(gains[run], np.arange(parts) * length // parts)
    if np.mean(part_gains > 0) < MIN_ODD_SHARE:
        return False
    return all(flank.sum() < 0 for flank in _flanks(gains, run, max(length // 2, 1)))


class _Threshold(NamedTuple):
    """The amount that parts odd samples from normal ones, and the most that a sample counts for."""

    amount: float
    max_gain: float


def _threshold(amounts: Array, run: slice, view: View) -> _Threshold | None:
    """The threshold between a run and its flanks, or None if the run is not odd beside them."""
    flanks = _flanks(amounts, run, max(run.stop - run.start, 2))
    if not flanks:
        return None
    around = np.concatenate(flanks)
    seen = float(amounts[run].mean())
    if view is View.ROUGH:
        usual = float(around.mean())
    elif view is View.SMOOTH:
        # Most of a cycle's roughness may lie in a few edges, between which it is not stuck. So the
        # mean is also estimated from the median, as for an exponential distribution.
        usual = float(min(around.mean(), np.median(around) / math.log(2)))
    else:
        # Levels and swings wander, so the flank that is more like the run counts.
        flank_means = [float(flank.mean()) for flank in flanks]
        usual = max(flank_means) if view.sign > 0 else min(flank_means)
    if view.sign * (seen - usual) <= ROUNDING:
        return None

    if view in LEVEL_VIEWS:
        threshold = (seen + usual) / 2
    elif max(seen, usual) < MIN_RATIO * min(seen, usual):
        return None
    else:
        # At this amount, exponential distributions with the two means are equally likely.
        threshold = math.log(seen / usual) * seen * usual / (seen - usual)
    noise = float(np.abs(around - usual).mean())
    return _Threshold(threshold, max_gain=3 * max(threshold - min(seen, usual), noise))


def _flanks(amounts: Array, run: slice, width: int) -> list[Array]:
    """The amounts just before a run and just after it, on each side that has any."""
    before = amounts[max(run.start - width, 0) : run.start]
    after = amounts[run.stop : run.stop + width]
    return [flank for flank in (before, after) if len(flank)]

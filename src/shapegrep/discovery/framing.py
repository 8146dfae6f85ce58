"""Moves a group's ends to where its windows cease to agree.

The tightest group is often just the sharpest part of a shape, or the shape amid much that is flat.
Laid over each other with their surroundings, the occurrences rise and fall together only within it.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..kernels.line import Runs
from ..model.series import Array, deviation
from ..sources.blocks import averages_of
from ..sources.sample import spread_over
from ..support.rounding import ROUNDING
from .fields import bends
from .groups import Group
from .lengths import FEWEST_DISCOVERED
from .tape import Tape

# A window is a plain trend or jump if it is no more unlike one than this.
LEAST_BEND = 0.025
# It is a rhythm if its windows follow within so many lengths,
RHYTHM_SPACING = 1.6
# and then takes this share of a short cycle.
CYCLE_SHARE = 0.97
# A window is cut up if it holds so many cycles,
FEWEST_CYCLES = 1.55
# each so like the last.
CYCLE_CORRELATION = 0.7
# Any other group ends where its windows have less than this share in common,
LEAST_AGREEMENT = 0.3
# and where they move by less than this share of their usual squared rise.
STILL_SHARE = 0.003
# It grows only where they disagree at most so many times as much.
MOST_DISAGREEMENT = 6.0

# A group's ends may move so many times.
REFRAMINGS = 3

_BINS, _MARGIN = 32, 48  # Of a window, and on each side of it.
_MOST_WINDOWS = 32


def reframed(tape: Tape, group: Group) -> Group:
    """The same occurrences, as far as they agree and neither overlap nor pass the limits."""
    for _ in range(REFRAMINGS):
        if not (length := _length_of(tape, group)) > 0:  # Uneven times have left it no samples.
            return group
        spacing = float(np.quantile(np.diff(np.sort(group.firsts)), 0.25, method="lower"))
        spacing *= length / np.median(group.lasts - group.firsts)
        shortest = max(tape.limits.shortest, 2 * FEWEST_DISCOVERED)
        longest = min(tape.limits.longest, CYCLE_SHARE * spacing - 1)
        if spacing < RHYTHM_SPACING * length:  # A rhythm agrees everywhere, so take whole cycles.
            grown = max(longest, length)
            group = _moved(tape, group, length, (length - grown) / 2, grown)
            break
        width = length / _BINS
        span = _best_span(_gains(tape, group, length), shortest / width, longest / width)
        if span is None:
            break
        new_length = float(np.clip((span[1] - span[0]) * width, shortest, longest))
        group = _moved(tape, group, length, (span[0] - _MARGIN) * width, new_length)
        if new_length < RHYTHM_SPACING * length:  # It has not outgrown what could be seen.
            break
    return _in_single_cycles(tape, group)


def is_plain(tape: Tape, group: Group) -> bool:
    """Whether what its windows have in common is a straight line, or one jump."""
    own = _surroundings(tape, group, _length_of(tape, group))[:, :, _MARGIN:-_MARGIN]
    own = own - own.mean(axis=2, keepdims=True)
    common = (own / (np.linalg.norm(own, axis=(0, 2), keepdims=True) + ROUNDING)).sum(axis=1)
    shape = common.reshape(1, -1) / (np.linalg.norm(common) + ROUNDING)
    return bool(bends(shape, _BINS)[0] < LEAST_BEND)


def _in_single_cycles(tape: Tape, group: Group) -> Group:
    """The windows, cut up if each holds several cycles of a rhythm that goes on beyond it."""
    if not (length := _length_of(tape, group)) > 0:
        return group
    windows = sliding_window_view(_surroundings(tape, group, length), _BINS, axis=2)
    windows = windows - windows.mean(axis=3, keepdims=True)
    products = (windows * windows[:, :, [_MARGIN]]).sum(axis=(0, 3))
    squares = np.square(windows).sum(axis=(0, 3)) + ROUNDING
    correlations = np.median(products / np.sqrt(squares * squares[:, [_MARGIN]]), axis=0)
    later = correlations[_MARGIN : _MARGIN + int(_BINS / FEWEST_CYCLES) + 1]
    is_cycle = (np.minimum.accumulate(later) < 0) & (later > CYCLE_CORRELATION)
    shortest = max(tape.limits.shortest, 2 * FEWEST_DISCOVERED)
    is_cycle[: math.ceil(_BINS * shortest / length)] = False
    is_cycle[:-1] &= later[:-1] >= later[1:]
    beyond = np.abs(np.arange(len(correlations)) - _MARGIN) >= _BINS - 2
    if not is_cycle.any() or correlations[beyond].max() < CYCLE_CORRELATION:
        return group
    cycle = int(is_cycle.argmax()) * length / _BINS
    shifts = np.arange(math.ceil(length / cycle - 0.1)) * cycle
    parts = [_moved(tape, group, length, shift, CYCLE_SHARE * cycle - 1) for shift in shifts]
    firsts, lasts = np.hstack([part[:2] for part in parts])
    return group._replace(firsts=firsts, lasts=lasts)


def _length_of(tape: Tape, group: Group) -> float:
    return float(np.median(tape.block.positions(group.lasts) - tape.block.positions(group.firsts)))


def _known(tape: Tape, group: Group, length: float) -> tuple[Array, Array]:
    """The positions of the gaps or ends on each side of each window."""
    firsts, lasts = tape.pieces(length)
    pieces = lasts.searchsorted(group.firsts)
    return tape.block.positions(firsts[pieces]), tape.block.positions(lasts[pieces])


def _moved(tape: Tape, group: Group, length: float, shift: float, new_length: float) -> Group:
    block, (lows, highs) = tape.block, _known(tape, group, length)
    starts = block.positions(group.firsts) + round(shift)
    starts = np.maximum(np.minimum(starts, highs - round(new_length)), lows)
    ends = np.minimum(starts + round(new_length), highs)
    firsts, lasts = block.samples_within(block.parts(group.firsts), starts - 0.5, ends + 0.5)
    return group._replace(firsts=np.minimum(firsts, lasts), lasts=lasts)


def _surroundings(tape: Tape, group: Group, length: float) -> Array:
    """The bins in and around some of the windows, as (channels, windows, bins)."""
    block, ones = tape.block, np.ones(len(group.firsts), np.int64)
    places = block.parts(group.firsts), block.positions(group.firsts), length / _BINS * ones
    columns = (*places, -_MARGIN * ones, (_BINS + 2 * _MARGIN) * ones, *_known(tape, group, length))
    some = spread_over(len(ones), _MOST_WINDOWS)
    averages = averages_of(block.stretch, Runs._make(column[some] for column in columns))
    return averages.reshape(len(averages), len(some), -1)


def _gains(tape: Tape, group: Group, length: float) -> Array:
    """What each bin in and around the window would add. Those outside must be nearly as good."""
    shares = _agreement(_surroundings(tape, group, length))
    own = shares[_MARGIN:-_MARGIN]
    outside = max(1 - MOST_DISAGREEMENT * (1 - np.median(own)), LEAST_AGREEMENT)
    needed = np.pad(np.full(_BINS, LEAST_AGREEMENT), _MARGIN, constant_values=outside)
    return np.asarray(shares - needed)


def _agreement(averages: Array) -> Array:
    """For each bin, the share of the rises near it that all windows have in common.

    `averages` is (channels, windows, bins).
    """
    own = averages[:, :, _MARGIN:-_MARGIN]
    averages = averages / (deviation(own.T).T.mean(axis=0)[:, None] + ROUNDING)
    rises, count = np.gradient(_smoothed(averages), axis=2), averages.shape[1]
    squares = np.square(rises).sum(axis=(0, 1))
    shared = (np.square(rises.sum(axis=1)).sum(axis=0) - squares) / (count - 1)
    floor = STILL_SHARE * squares[_MARGIN:-_MARGIN].mean() + ROUNDING
    return np.asarray(_smoothed(shared) / (_smoothed(squares) + floor))


def _smoothed(values: Array) -> Array:
    padded = np.pad(values, [*[(0, 0)] * (values.ndim - 1), (1, 1)], mode="edge")
    return np.asarray(sliding_window_view(padded, 3, axis=-1).mean(axis=-1))


def _best_span(gains: Array, fewest: float, most: float) -> tuple[int, int] | None:
    """The first bin and the one after the last of the run over the window that gains most."""
    totals, edges = np.append(0, gains.cumsum()), np.arange(len(gains) + 1)
    sizes, sums = edges - edges[:, None], totals - totals[:, None]
    shared = np.minimum(edges, _MARGIN + _BINS) - np.maximum(edges, _MARGIN)[:, None]
    fits = (sizes >= fewest - 0.5) & (sizes <= most + 0.5)
    fits &= 2 * shared >= np.minimum(sizes, _BINS)
    first, stop = divmod(int(np.where(fits, sums, -np.inf).argmax()), len(edges))
    return (first, stop) if fits[first, stop] and sums[first, stop] > 0 else None

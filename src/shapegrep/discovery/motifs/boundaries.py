"""Moves the ends of a motif set to where its windows cease to agree, and rejects trivial sets.

The tightest set is often just the sharpest part of a shape, or the shape amid much that is flat.
Laid over each other with their surroundings, the occurrences rise and fall together only within the
shape itself. In this module, a window's *length* is the distance from its first sample to its last.

The thresholds were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...kernels.line import Runs
from ...model.series import Array, deviation
from ...sources.blocks import averages_of
from ...sources.sample import spread_over
from ...support.rounding import ROUNDING
from ..concatenation import Concatenation
from ..length_grid import MIN_SHAPE_SAMPLES
from .motif_sets import MotifSet

# A shape is trivial if it lies within this distance of a straight line or of a single jump.
TRIVIAL_DISTANCE = 0.025

# The ends of a set are fitted at most this many times, since each fit sees only a little further.
MAX_FITS = 3
# A set ends where its windows have less than this share of their rises in common.
MIN_AGREEMENT = 0.3
# A set also ends where its windows move by less than this share of their usual squared rise.
STILL_SHARE = 0.003
# A set grows only where its windows disagree at most this many times as much as they do inside it.
MAX_DISAGREEMENT_RATIO = 6.0

# A set is a rhythm if its windows follow each other within this many lengths.
RHYTHM_SPACING = 1.6
# A window takes at most this share of the time from one occurrence to the next.
CYCLE_SHARE = 0.97
# A window is cut into cycles only if it holds at least this many.
MIN_CYCLES_TO_CUT = 1.55
# A shift is one cycle if the window has at least this correlation with its shifted copy.
CYCLE_CORRELATION = 0.7

# In the overlay of a set's windows, each window has this many bins.
_BINS = 32
# The overlay has this many more bins on each side of a window.
_MARGIN = 48
# The overlay has at most this many windows.
_MAX_OVERLAID = 32
# These bins of the overlay are those of the windows themselves.
_INSIDE = slice(_MARGIN, _MARGIN + _BINS)


def with_fitted_ends(data: Concatenation, motif_set: MotifSet) -> MotifSet:
    """The same occurrences, as far as they agree, and neither overlap nor pass the limits."""
    shortest = _shortest_length(data)
    for _ in range(MAX_FITS):
        length = _median_length(data, motif_set)
        # Uneven times can leave the windows with single samples.
        if length <= 0:
            return motif_set
        spacing = _short_spacing(motif_set, length)
        longest = min(data.limits.longest, CYCLE_SHARE * spacing - 1)

        # A rhythm agrees everywhere, so its windows grow on both sides into whole cycles.
        if spacing < RHYTHM_SPACING * length:
            cycle = max(longest, length)
            motif_set = _moved(data, motif_set, length, (length - cycle) / 2, cycle)
            break

        bin_width = length / _BINS
        gains = _gains(_overlay(data, motif_set, length))
        best_bins = _best_bins(gains, shortest / bin_width, longest / bin_width)
        if best_bins is None:
            break
        new_length = float(np.clip(len(best_bins) * bin_width, shortest, longest))
        shift = (best_bins.start - _MARGIN) * bin_width
        motif_set = _moved(data, motif_set, length, shift, new_length)
        # Only a set that has grown much may go on beyond what the overlay showed.
        if new_length < RHYTHM_SPACING * length:
            break
    return _in_single_cycles(data, motif_set)


def is_trivial(data: Concatenation, motif_set: MotifSet) -> bool:
    """Whether all that the set's windows have in common is a straight line, or a single jump."""
    windows = _overlay(data, motif_set, _median_length(data, motif_set))[:, :, _INSIDE]
    centred = windows - windows.mean(axis=2, keepdims=True)
    normalised = centred / (np.linalg.norm(centred, axis=(0, 2), keepdims=True) + ROUNDING)
    total = normalised.sum(axis=1)
    common_shape = total.reshape(1, -1) / (np.linalg.norm(total) + ROUNDING)
    return bool(distances_to_trivial(common_shape, _BINS)[0] < TRIVIAL_DISTANCE)


def distances_to_trivial(shapes: Array, bins: int) -> Array:
    """1 less each unit shape's best correlation with a straight line, or with a jump anywhere."""
    line = np.arange(bins)
    # Each jump rises over two bins, and one is tried at every quarter of a bin.
    jump_places = np.arange(-1.25, bins - 0.75, 0.25)[:, None]
    jumps = np.clip((line - jump_places) / 2 + 0.25, 0, 1)
    templates = np.vstack([line, jumps])
    templates -= templates.mean(axis=1, keepdims=True)
    unit_templates = templates.T / np.linalg.norm(templates, axis=1)

    # Each channel may follow a template with its own sign and size.
    by_channel = shapes.reshape(len(shapes), -1, bins) @ unit_templates
    correlations = np.linalg.norm(by_channel, axis=1)
    return np.asarray(np.maximum(1 - correlations.max(axis=1), 0))


def _shortest_length(data: Concatenation) -> float:
    return max(data.limits.shortest, 2 * MIN_SHAPE_SAMPLES)


def _median_length(data: Concatenation, motif_set: MotifSet) -> float:
    lengths = data.block.positions(motif_set.lasts) - data.block.positions(motif_set.firsts)
    return float(np.median(lengths))


def _short_spacing(motif_set: MotifSet, length: float) -> float:
    """The lower quartile of the distances from each window's start to the next, in usual steps."""
    samples_apart = np.diff(np.sort(motif_set.firsts))
    steps_per_sample = length / np.median(motif_set.lasts - motif_set.firsts)
    spacing: float = float(np.quantile(samples_apart, 0.25, method="lower")) * steps_per_sample
    return spacing


def _piece_bounds(data: Concatenation, motif_set: MotifSet, length: float) -> tuple[Array, Array]:
    """The positions at which the gapless piece around each window starts and ends."""
    piece_firsts, piece_lasts = data.pieces(length)
    pieces = piece_lasts.searchsorted(motif_set.firsts)
    return data.block.positions(piece_firsts[pieces]), data.block.positions(piece_lasts[pieces])


def _moved(
    data: Concatenation, motif_set: MotifSet, length: float, shift: float, new_length: float
) -> MotifSet:
    """The set with its starts shifted and a new length. Each window stays within its piece."""
    block = data.block
    lows, highs = _piece_bounds(data, motif_set, length)
    starts = block.positions(motif_set.firsts) + round(shift)
    starts = np.maximum(np.minimum(starts, highs - round(new_length)), lows)
    ends = np.minimum(starts + round(new_length), highs)
    firsts, lasts = block.samples_within(block.parts(motif_set.firsts), starts - 0.5, ends + 0.5)
    return motif_set._replace(firsts=np.minimum(firsts, lasts), lasts=lasts)


def _overlay(data: Concatenation, motif_set: MotifSet, length: float) -> Array:
    """The bins in and around some of the set's windows, as (channels, windows, bins)."""
    block = data.block
    overlaid = motif_set.take(np.array(spread_over(len(motif_set.firsts), _MAX_OVERLAID)))
    count = len(overlaid.firsts)
    lows, highs = _piece_bounds(data, overlaid, length)
    runs = Runs(
        parts=block.parts(overlaid.firsts),
        anchors=block.positions(overlaid.firsts),
        widths=np.full(count, length / _BINS),
        first_bins=np.full(count, -_MARGIN, np.int64),
        sizes=np.full(count, _BINS + 2 * _MARGIN, np.int64),
        lows=lows,
        highs=highs,
    )
    averages = averages_of(block.stretch, runs)
    return averages.reshape(len(averages), count, -1)


def _gains(overlay: Array) -> Array:
    """By how much each bin's agreement exceeds what it needs to be a part of the motif.

    Bins outside the window must agree nearly as well as those inside it do.
    """
    agreement = _agreement(overlay)
    disagreement_inside = 1 - np.median(agreement[_INSIDE])
    needed_outside = max(1 - MAX_DISAGREEMENT_RATIO * disagreement_inside, MIN_AGREEMENT)
    needed = np.full(len(agreement), needed_outside)
    needed[_INSIDE] = MIN_AGREEMENT
    return np.asarray(agreement - needed)


def _agreement(overlay: Array) -> Array:
    """For each bin, the share of the squared rises near it that all windows have in common."""
    window_count = overlay.shape[1]
    deviations = deviation(overlay[:, :, _INSIDE].T).T.mean(axis=0)
    scaled = overlay / (deviations[:, None] + ROUNDING)
    rises = np.gradient(_smoothed(scaled), axis=2)
    squares = np.square(rises).sum(axis=(0, 1))
    # The square of a sum, less the sum of the squares, leaves the products of different windows.
    shared = (np.square(rises.sum(axis=1)).sum(axis=0) - squares) / (window_count - 1)
    floor = STILL_SHARE * squares[_INSIDE].mean() + ROUNDING
    return np.asarray(_smoothed(shared) / (_smoothed(squares) + floor))


def _smoothed(values: Array) -> Array:
    """The mean of each value and its two neighbours along the last axis."""
    padding = [(0, 0)] * values.ndim
    padding[-1] = (1, 1)
    padded = np.pad(values, padding, mode="edge")
    return np.asarray(sliding_window_view(padded, 3, axis=-1).mean(axis=-1))


def _best_bins(gains: Array, min_bins: float, max_bins: float) -> range | None:
    """The run of the overlay's bins that gains most, or None if no allowed run gains anything."""
    # In these tables, the row is a run's first bin and the column is its stop.
    stops = np.arange(len(gains) + 1)
    firsts = stops[:, None]
    totals = np.append(0, gains.cumsum())
    run_gains = totals - totals[:, None]
    sizes = stops - firsts
    is_allowed = (sizes >= min_bins - 0.5) & (sizes <= max_bins + 0.5)
    # The run and the window must share half of the shorter one, or it would be another motif.
    overlaps = np.minimum(stops, _INSIDE.stop) - np.maximum(firsts, _INSIDE.start)
    is_allowed &= 2 * overlaps >= np.minimum(sizes, _BINS)

    best = int(np.where(is_allowed, run_gains, -np.inf).argmax())
    first, stop = divmod(best, len(stops))
    if is_allowed[first, stop] and run_gains[first, stop] > 0:
        return range(first, stop)
    return None


def _in_single_cycles(data: Concatenation, motif_set: MotifSet) -> MotifSet:
    """The set with its windows cut up, if each holds several cycles of a rhythm."""
    length = _median_length(data, motif_set)
    if length <= 0:
        return motif_set
    min_bins = math.ceil(_BINS * _shortest_length(data) / length)
    cycle_bins = _bins_per_cycle(_overlay(data, motif_set, length), min_bins)
    if cycle_bins is None:
        return motif_set
    cycle = cycle_bins * length / _BINS
    # A tenth of a cycle at the end of the window does not count as another.
    shifts = np.arange(math.ceil(length / cycle - 0.1)) * cycle
    cycles = [_moved(data, motif_set, length, shift, CYCLE_SHARE * cycle - 1) for shift in shifts]
    return motif_set._replace(
        firsts=np.concatenate([part.firsts for part in cycles]),
        lasts=np.concatenate([part.lasts for part in cycles]),
    )


def _bins_per_cycle(overlay: Array, min_bins: int) -> int | None:
    """The period of a rhythm that repeats within the windows and goes on beyond them, if any."""
    correlations = _autocorrelations(overlay)
    # A shape that merely repeats inside, like a double peak, is not like its surroundings.
    shifts = np.arange(len(correlations)) - _MARGIN
    is_beyond_window = np.abs(shifts) >= _BINS - 2
    if correlations[is_beyond_window].max() < CYCLE_CORRELATION:
        return None

    # A period is the first high peak after the correlation has been negative.
    max_bins = int(_BINS / MIN_CYCLES_TO_CUT)
    by_lag = correlations[_MARGIN : _MARGIN + max_bins + 1]
    is_period = (np.minimum.accumulate(by_lag) < 0) & (by_lag > CYCLE_CORRELATION)
    is_period[:min_bins] = False
    is_period[:-1] &= by_lag[:-1] >= by_lag[1:]
    return int(is_period.argmax()) if is_period.any() else None


def _autocorrelations(overlay: Array) -> Array:
    """The windows' median correlation with themselves, at each shift from -`_MARGIN` bins on."""
    shifted = sliding_window_view(overlay, _BINS, axis=2)
    shifted = shifted - shifted.mean(axis=3, keepdims=True)
    unshifted = shifted[:, :, [_MARGIN]]
    products = (shifted * unshifted).sum(axis=(0, 3))
    squares = np.square(shifted).sum(axis=(0, 3)) + ROUNDING
    correlations = products / np.sqrt(squares * squares[:, [_MARGIN]])
    return np.asarray(np.median(correlations, axis=0))

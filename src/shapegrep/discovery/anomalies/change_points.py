"""Finds lasting changes, which are too long for there to be many normal windows of their length.

A series is cut into blocks. The run of blocks that differs most from the rest is a change if the
difference is large beside the way in which the rest wanders. That is what tells a shift from the
long excursions of a random walk.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from .detections import TABLE_DTYPE, Detection
from .evidence import MIN_DEVIATION
from .extents import best_run
from .signals import Signal
from .views import FLOOR, View

# A series is cut into this many blocks.
BLOCKS = 64
# A series has no lasting changes unless each block has at least this many samples.
MIN_BLOCK_SAMPLES = 2
# A change lasts for at least this many blocks. Windows find what is shorter.
MIN_CHANGE_BLOCKS = 6
# This many runs are set aside in turn, so that one change does not mask another.
MAX_CHANGES = 3
# A change's evidence is this share of its t-statistic, which is the largest of many that are tried.
EVIDENCE_PER_ERROR = 0.55
# This many of the highest and of the lowest blocks may hold short faults, and are cut down.
WILD_BLOCKS = 2
# The correlation of neighbouring blocks is taken to be at most this.
MAX_AUTOCORRELATION = 0.95


class _Measure(NamedTuple):
    """An amount for each sample, and the views of a change that raises it and that lowers it."""

    amounts: Array
    raised: View
    lowered: View


def lasting_changes(signal: Signal, channel: int, series: range, since: int) -> Array:
    """The table of the changes within the samples of one series. None starts before `since`."""
    if len(series) < BLOCKS * MIN_BLOCK_SAMPLES:
        return np.empty(0, TABLE_DTYPE)
    edges = np.linspace(0, len(series), BLOCKS + 1).astype(np.int64)
    may_be_odd = series.start + edges[1:] > since

    values = signal.values[series.start : series.stop]
    swings = np.abs(values - _block_means(values, edges).repeat(np.diff(edges)))
    measures = (
        _Measure(values, View.HIGH, View.LOW),
        _Measure(signal.roughness[series.start : series.stop], View.ROUGH, View.SMOOTH),
        _Measure(swings, View.TALL, View.FLAT),
    )
    detections = []
    for measure in measures:
        for samples, view, evidence in _changes_in(measure, edges, may_be_odd):
            first = max(series.start + samples.start, since)
            stop = series.start + samples.stop
            if first < stop:
                detections.append(
                    Detection(first, stop, channel, view, evidence, evidence, is_lasting=True)
                )
    return np.array(detections, TABLE_DTYPE)


def _changes_in(
    measure: _Measure, edges: Array, may_be_odd: Array
) -> Iterator[tuple[range, View, float]]:
    """The samples, the view and the weighted evidence of each change in one measure.

    Args:
        measure: What may have changed.
        edges: The first sample of each block, and then the number of samples.
        may_be_odd: Which blocks are searched.
    """
    means = _block_means(measure.amounts, edges)
    is_level = measure.raised is View.HIGH
    # Roughness and size vary by factors, so their logarithms are compared.
    profile = means if is_level else _logarithms(means)
    runs, is_normal = _odd_runs(profile, may_be_odd)
    for run, evidence in runs:
        if evidence <= 1:
            continue
        normal = float(np.median(means[is_normal]))
        shift = float(np.median(means[run])) - normal
        progress = measure.amounts - normal
        if shift != 0:
            progress /= shift
        first, stop = _fitted_ends(progress, edges, run)
        if is_level:
            first = _onset_of_drift(progress[:stop], first)
        view = measure.raised if shift > 0 else measure.lowered
        yield range(first, stop), view, view.weight * evidence


def _block_means(amounts: Array, edges: Array) -> Array:
    return np.asarray(np.add.reduceat(amounts, edges[:-1]) / np.diff(edges))


def _logarithms(means: Array) -> Array:
    """The logarithms of some block means, with a floor under which they are all alike."""
    usual = means.mean()
    floor = FLOOR * usual if usual > 0 else FLOOR
    return np.asarray(np.log(means + floor))


def _odd_runs(profile: Array, may_be_odd: Array) -> tuple[list[tuple[slice, float]], Array]:
    """The oddest runs of blocks, each with its evidence, and which blocks are left as normal."""
    is_unclaimed = np.ones(BLOCKS, bool)
    is_normal = np.ones(BLOCKS, bool)
    runs: list[slice] = []
    evidences: list[float] = []
    for _ in range(MAX_CHANGES):
        new_run = _oddest_run(profile, is_unclaimed, may_be_odd)
        if new_run is None:
            break
        runs.append(new_run)
        evidences.append(0.0)
        is_unclaimed[new_run] = False
        # The blocks beside a run are partly odd.
        is_normal[max(new_run.start - 1, 0) : new_run.stop + 1] = False
        for index, run in enumerate(runs):
            # The more is set aside, the steadier any series looks, so the evidence is divided.
            evidence = _evidence(profile[run], profile[is_normal]) / len(runs)
            evidences[index] = max(evidences[index], evidence)
    return list(zip(runs, evidences, strict=True)), is_normal


def _winsorised(profile: Array, usual: Array) -> Array:
    """The profile, clipped to the range of all but the wildest of some `usual` blocks."""
    ordered = np.sort(usual)
    return np.asarray(profile.clip(ordered[WILD_BLOCKS], ordered[-1 - WILD_BLOCKS]))


def _oddest_run(profile: Array, is_unclaimed: Array, may_be_odd: Array) -> slice | None:
    """The run of unclaimed blocks whose mean differs most clearly from that of the others."""
    winsorised = _winsorised(profile, profile[is_unclaimed])
    excesses = np.where(is_unclaimed, winsorised - winsorised[is_unclaimed].mean(), 0)
    totals = np.append(0, excesses.cumsum())
    barred_before = np.append(0, np.cumsum(~(is_unclaimed & may_be_odd)))
    unclaimed_count = int(is_unclaimed.sum())

    # In these tables, the row is a run's first block and the column is its stop.
    stops = np.arange(BLOCKS + 1)
    firsts = stops[:, None]
    sizes = stops - firsts
    # About half of the blocks must stay normal. Of two halves, the later one is the change.
    leeway = np.where(firsts == 0, -MIN_CHANGE_BLOCKS, MIN_CHANGE_BLOCKS)
    max_sizes = unclaimed_count - BLOCKS // 2 + leeway
    is_allowed = (sizes >= MIN_CHANGE_BLOCKS) & (sizes <= max_sizes)
    is_allowed &= barred_before == barred_before[:, None]
    if not is_allowed.any():
        return None

    run_excesses = totals - totals[:, None]
    explained_variance = np.square(run_excesses) / (sizes * (unclaimed_count - sizes)).clip(min=1)
    best = int(np.where(is_allowed, explained_variance, -1).argmax())
    first, stop = divmod(best, BLOCKS + 1)
    return slice(first, stop)


def _evidence(run: Array, rest: Array) -> float:
    """How far a run of blocks lies from the rest, or 0 unless it does so nearly throughout.

    Blocks that follow their neighbours count for less, as in an autoregression of order one.
    """
    rest = _winsorised(rest, rest)
    excesses = run - rest.mean()
    shift = float(np.median(excesses))
    if np.quantile(excesses * np.sign(shift), 0.25) < abs(shift) / 3:
        return 0.0
    variance = rest.var() + MIN_DEVIATION**2
    mean_squared_move = np.square(np.diff(rest)).mean()
    autocorrelation = np.clip(1 - mean_squared_move / (2 * variance), 0, MAX_AUTOCORRELATION)
    long_run_variance = variance * (1 + autocorrelation) / (1 - autocorrelation)
    standard_error = math.sqrt(long_run_variance * (1 / len(run) + 1 / len(rest)))
    return EVIDENCE_PER_ERROR * abs(shift) / standard_error


def _fitted_ends(progress: Array, edges: Array, run: slice) -> tuple[int, int]:
    """The first sample and the stop of a change, within two blocks of the ends of its run.

    Each sample's `progress` is about 0 if it is normal, and about 1 if it has changed.
    """
    region_first = int(edges[max(run.start - 2, 0)])
    region_stop = int(edges[min(run.stop + 2, BLOCKS)])
    middle = int(edges[run.start] + edges[run.stop]) // 2 - region_first
    gains = progress[region_first:region_stop] - 0.5
    # A wild sample must not outweigh many others, but noise must still average out.
    limit = 3 * np.abs(gains).mean()
    first, stop = best_run(gains.clip(-limit, limit), middle, middle + 1)
    return region_first + first, region_first + stop


def _onset_of_drift(progress: Array, first: int) -> int:
    """The start of a ramp to the end, if one fits better than a step at `first`, or `first`."""
    step_length = len(progress) - first
    explained_by_step = progress[first:].sum() ** 2 / step_length

    backwards = progress[::-1][: 3 * step_length]
    ramp_lengths = np.arange(1.0, len(backwards) + 1)
    # The product with a ramp of each length is a running total of running totals.
    products = backwards.cumsum().cumsum()
    ramp_squares = ramp_lengths * (ramp_lengths + 1) * (2 * ramp_lengths + 1) / 6
    explained_by_ramps = np.square(products) / ramp_squares
    if explained_by_ramps.max() > explained_by_step:
        return len(progress) - 1 - int(explained_by_ramps.argmax())
    return first

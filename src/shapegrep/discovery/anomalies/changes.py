"""Finds lasting changes, which are too long for there to be many normal windows of their length.

A series is cut into blocks. The run of blocks that differs most from the rest is a change if the
difference is large beside the way in which the rest wanders. That is what tells a shift from the
long excursions of a random walk.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...model.series import Array
from .extents import best_run
from .normal import LEAST_DEVIATION
from .signals import Signal
from .views import FLOOR, View
from .votes import VOTE, Vote

BLOCKS = 64
SHORTEST_BLOCK = 2
# A change lasts for at least so many blocks. Windows find what is shorter.
FEWEST_BLOCKS = 6
# So many runs are set aside in turn, so that one change does not hide another.
MOST_CHANGES = 3
# A change's evidence is this share of its t-statistic, which is the largest of many that are tried.
EVIDENCE_PER_ERROR = 0.55
# So many of the highest and of the lowest blocks may hold short faults, and are cut down.
WILD_BLOCKS = 2
# The correlation of neighbouring blocks is taken to be at most this.
MOST_MEMORY = 0.95


def lasting_changes(signal: Signal, channel: int, first: int, stop: int, since: int) -> Array:
    """The changes within one series, as a table of `VOTE`. None starts before `since`."""
    if stop - first < BLOCKS * SHORTEST_BLOCK:
        return np.empty(0, VOTE)
    edges = np.linspace(0, stop - first, BLOCKS + 1).astype(np.int64)
    may_be_odd = first + edges[1:] > since
    values = signal.values[first:stop]
    swings = np.abs(values - _block_means(values, edges).repeat(np.diff(edges)))
    kinds = (
        (values, View.HIGH, View.LOW),
        (signal.roughness[first:stop], View.ROUGH, View.SMOOTH),
        (swings, View.TALL, View.FLAT),
    )
    votes = []
    for amounts, more, less in kinds:
        means = _block_means(amounts, edges)
        is_level = more is View.HIGH
        # Roughness and size vary by factors, so their logarithms are compared.
        profile = means if is_level else np.log(means + FLOOR * (means.mean() or 1))
        for run, is_rest, evidence in _changes(profile, may_be_odd):
            normal = float(np.median(means[is_rest]))
            shift = float(np.median(means[run])) - normal
            low, high = _fitted_ends((amounts - normal) / (shift or 1), edges, run, is_level)
            low = max(first + low, since)
            view = more if shift > 0 else less
            if low < first + high:
                weighted = view.weight * evidence
                votes.append(Vote(low, first + high, channel, view, weighted, weighted, True))
    return np.array(votes, VOTE)


def _block_means(amounts: Array, edges: Array) -> Array:
    return np.asarray(np.add.reduceat(amounts, edges[:-1]) / np.diff(edges))


def _changes(profile: Array, may_be_odd: Array) -> Iterator[tuple[slice, Array, float]]:
    """Each run that has some evidence, with the blocks that are normal, and that evidence."""
    is_normal = np.ones(BLOCKS, bool)
    is_rest = is_normal.copy()
    runs: list[slice] = []
    evidences: list[float] = []
    while len(runs) < MOST_CHANGES and (run := _oddest_run(profile, is_normal, may_be_odd)):
        runs.append(run)
        evidences.append(0.0)
        is_normal[run] = False
        # The blocks beside a run are partly odd.
        is_rest[max(run.start - 1, 0) : run.stop + 1] = False
        for index, tried in enumerate(runs):
            # The more is set aside, the steadier any series looks.
            evidence = _evidence(profile[tried], profile[is_rest]) / len(runs)
            evidences[index] = max(evidences[index], evidence)
    for run, evidence in zip(runs, evidences, strict=True):
        if evidence > 1:
            yield run, is_rest, evidence


def _tamed(profile: Array, usual: Array) -> Array:
    ordered = np.sort(usual)
    return np.asarray(profile.clip(ordered[WILD_BLOCKS], ordered[-1 - WILD_BLOCKS]))


def _oddest_run(profile: Array, is_normal: Array, may_be_odd: Array) -> slice | None:
    """The run of normal blocks whose mean differs most clearly from that of the others."""
    tamed = _tamed(profile, profile[is_normal])
    excesses = np.where(is_normal, tamed - tamed[is_normal].mean(), 0)
    totals = np.append(0, excesses.cumsum())
    barred = np.append(0, np.cumsum(~(is_normal & may_be_odd)))

    # In these tables, the row is a run's first block and the column is its stop.
    edges = np.arange(BLOCKS + 1)
    sizes = edges - edges[:, None]
    # About half of the blocks must stay normal. Of two halves, the later one is the change.
    count = int(is_normal.sum())
    room = count - BLOCKS // 2 + np.where(edges[:, None] == 0, -FEWEST_BLOCKS, FEWEST_BLOCKS)
    is_allowed = (sizes >= FEWEST_BLOCKS) & (sizes <= room) & (barred == barred[:, None])
    if not is_allowed.any():
        return None
    explained = np.square(totals - totals[:, None]) / (sizes * (count - sizes)).clip(min=1)
    first, stop = divmod(int(np.where(is_allowed, explained, -1).argmax()), BLOCKS + 1)
    return slice(first, stop)


def _evidence(run: Array, rest: Array) -> float:
    """How far a run of blocks lies from the rest, if it does so nearly throughout.

    Blocks that follow their neighbours count for less, as in an autoregression of order one.
    """
    rest = _tamed(rest, rest)
    excesses = run - rest.mean()
    shift = float(np.median(excesses))
    if np.quantile(excesses * np.sign(shift), 0.25) < abs(shift) / 3:
        return 0.0
    variance = rest.var() + LEAST_DEVIATION**2
    memory = np.clip(1 - np.square(np.diff(rest)).mean() / (2 * variance), 0, MOST_MEMORY)
    long_run_variance = variance * (1 + memory) / (1 - memory)
    error = math.sqrt(long_run_variance * (1 / len(run) + 1 / len(rest)))
    return EVIDENCE_PER_ERROR * abs(shift) / error


def _fitted_ends(shares: Array, edges: Array, run: slice, may_drift: bool) -> tuple[int, int]:
    """The first sample and the stop of a change. `shares` are 0 if normal, and 1 if changed."""
    low = int(edges[max(run.start - 2, 0)])
    high = int(edges[min(run.stop + 2, BLOCKS)])
    middle = int(edges[run.start] + edges[run.stop]) // 2 - low
    # A wild sample must not outweigh many others, but noise must still average out.
    gains = shares[low:high] - 0.5
    limit = 3 * np.abs(gains).mean()
    first, stop = best_run(gains.clip(-limit, limit), middle, middle + 1)
    first += low
    stop += low
    return (_onset_of_drift(shares[:stop], first) if may_drift else first), stop


def _onset_of_drift(shares: Array, first: int) -> int:
    """Where a ramp to the end starts, if one explains more than a step at `first` does."""
    backwards = shares[::-1][: 3 * (len(shares) - first)]
    lengths = np.arange(1.0, len(backwards) + 1)
    # The product with a ramp of each length is a running total of running totals.
    products = backwards.cumsum().cumsum()
    ramp_squares = lengths * (lengths + 1) * (2 * lengths + 1) / 6
    by_ramp = np.square(products) / ramp_squares
    by_step = shares[first:].sum() ** 2 / (len(shares) - first)
    return len(shares) - 1 - int(by_ramp.argmax()) if by_ramp.max() > by_step else first

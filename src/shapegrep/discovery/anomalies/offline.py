"""Finds the anomalies of a whole recording. The package's docstring lists the steps."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ...support.errors import ShapegrepError
from ...support.pool import Pool
from ...support.progress import Report
from ...support.rounding import TOLERANCE
from ..concatenation import Concatenation
from ..length_grid import lengths_to_try
from ..random_walks import is_random_walk
from ..tasks import running
from . import CLEAR_SCORE
from .change_points import MAX_CHANGES, lasting_changes
from .detections import Detector, lengths_of, scale_evidence
from .even_grid import EvenGrid
from .evidence import LENGTHS_PER_FAULT
from .lookalikes import normal_stretch
from .merging import Anomaly, merge_by_period, merge_detections
from .views import ABSOLUTE_LEVEL_VIEWS, BINS, View
from .window_sets import STARTS_PER_LENGTH, Pieces, Windows

# The data must hold this many windows of the shortest required length, or this many whole periods.
MIN_COMPARED_WINDOWS = 4
# With no duration, the shortest required length is this.
DEFAULT_SHORTEST = 8
# With no duration, these lengths are tried as well, to find spikes and jumps.
SHORT_LENGTHS = (1, 2, 4)
# Faults that take more than this share of the samples are normal for their channel.
MAX_ODD_SHARE = 0.1
# A random walk often strays far by chance, so a high or low level of one counts for this much.
WALK_WEIGHT = 0.5


class Finding(NamedTuple):
    """An anomaly, in terms of the concatenation's samples.

    Attributes:
        odd: Its first and last sample.
        normal: The first and last sample of a normal stretch to show beside it.
        channel: The number of the channel in which it is odd.
        view: The way in which it is odd.
        score: How odd it is, from 0 to 1.
    """

    odd: tuple[int, int]
    normal: tuple[int, int]
    channel: int
    view: View
    score: float


def find_anomalies(
    data: Concatenation,
    may_be_odd: Array,
    periods: tuple[Array, Array] | None,
    top: int,
    min_score: float,
    pool: Pool,
    report: Report,
) -> list[Finding]:
    """The oddest stretches, oddest first.

    Args:
        data: The series.
        may_be_odd: Which of the data's samples are searched. Any others are known to be normal.
        periods: The first and last samples of whole periods, if only those are to be compared.
        top: The most anomalies to give.
        min_score: The score that an anomaly needs, unless it is the oddest or reaches the
            `CLEAR_SCORE`.
        pool: The workers.
        report: A function that is told the share of the work that is done.
    """
    grid = EvenGrid.of(data, may_be_odd)
    search = _Search(grid, top, min_score, pool, report)
    if periods is None:
        anomalies = search.among_sliding_windows()
        normal = _normal_pieces(grid, anomalies)
    else:
        windows = grid.periods(*periods)
        anomalies = search.among_periods(windows)
        normal = _normal_periods(grid, anomalies, windows)
    return [_finding(grid, anomaly, normal) for anomaly in anomalies[:top]]


@dataclass(frozen=True)
class _Search:
    """One search of a grid. The other attributes are the arguments of `find_anomalies`."""

    grid: EvenGrid
    top: int
    min_score: float
    pool: Pool
    report: Report

    def among_periods(self, periods: Windows) -> list[Anomaly]:
        """The whole periods that are least like the others."""
        _check_since(self.grid, periods)
        detector = Detector(self.grid.signals, periods, periods, self.grid.may_be_odd)
        return self._wanted(merge_by_period(self._detections([detector], count=1)))

    def among_sliding_windows(self) -> list[Anomaly]:
        """The anomalies of any start and length, including lasting changes."""
        grid = self.grid
        window_lengths = _window_lengths(grid)
        allowed_lengths = _allowed_lengths(grid.data)
        in_windows = self._detections(_detectors(grid, window_lengths), len(window_lengths))
        table = np.concatenate([in_windows, *_lasting_changes(grid, allowed_lengths)])
        _discount_levels_of_walks(grid, table)
        anomalies = self._wanted(merge_detections(grid, table, allowed_lengths))

        # With `since`, what is new is odd however much of the data it takes.
        if grid.has_known_normal:
            return anomalies
        busy_channels = _busy_channels(grid, anomalies)
        if not busy_channels:
            return anomalies
        # Those channels have no true faults, so their evidence is taken with none set aside.
        is_busy = np.isin(table["channel"], busy_channels)
        table["evidence"][is_busy] = table["masked_evidence"][is_busy]
        table = table[table["evidence"] > 0]
        return self._wanted(merge_detections(grid, table, allowed_lengths))

    def _detections(self, detectors: Iterable[Detector], count: int) -> Array:
        """Run `count` detectors on the pool, and join their tables."""
        tasks = (detector.run for detector in detectors)
        tables = []
        with running(tasks, self.pool, head_start=self.pool.size - 1) as results:
            for table in results:
                tables.append(table)
                self.report(len(tables) / count)
        return np.concatenate(tables)

    def _wanted(self, oddest_first: Iterator[Anomaly]) -> list[Anomaly]:
        """The anomalies that were asked for, and all clear ones, so that `top` changes nothing."""
        anomalies: list[Anomaly] = []
        for anomaly in oddest_first:
            is_first = not anomalies
            is_asked_for = len(anomalies) < self.top and anomaly.score >= self.min_score
            if not (is_first or is_asked_for or anomaly.score >= CLEAR_SCORE):
                break
            # An extent that lies wholly within a filled gap has no samples to report.
            if self.grid.samples(anomaly.extent.first, anomaly.extent.stop) is not None:
                anomalies.append(anomaly)
        return anomalies


def _window_lengths(grid: EvenGrid) -> list[int]:
    """The doubling lengths that have enough windows on both sides of `since`."""
    doubling = lengths_to_try(
        grid.data,
        ratio=2,
        default_shortest=DEFAULT_SHORTEST,
        default_windows=LENGTHS_PER_FAULT,
        min_windows=MIN_COMPARED_WINDOWS,
    )
    lengths = sorted({round(length) for length in doubling})
    _check_since(grid, grid.windows(lengths[0], starts_per_length=1))
    usable = [] if grid.data.has_duration else list(SHORT_LENGTHS)
    for length in lengths:
        if _problem_with_since(grid, grid.windows(length, starts_per_length=1)) is None:
            usable.append(length)
    return usable


def _problem_with_since(grid: EvenGrid, windows: Windows) -> str | None:
    """The error message if too few of some disjoint windows lie on either side of `since`."""
    count_after = int(grid.may_be_odd[windows.firsts].sum())
    count_before = len(windows.firsts) - count_after
    if not count_after:
        return "too little data lies after `since` to hold a window: make it earlier"
    if count_before < 2 and grid.has_known_normal:
        return "too little data lies before `since` to show what is normal: make it later"
    return None


def _check_since(grid: EvenGrid, windows: Windows) -> None:
    problem = _problem_with_since(grid, windows)
    if problem is not None:
        raise ShapegrepError(problem)


def _allowed_lengths(data: Concatenation) -> range:
    """The numbers of samples that an anomaly may have."""
    shortest = math.ceil(data.limits.shortest - TOLERANCE) + 1
    longest = math.floor(min(data.limits.longest, data.source.axis.extent) + TOLERANCE) + 1
    return range(shortest, max(longest, shortest) + 1)


def _detectors(grid: EvenGrid, lengths: list[int]) -> Iterator[Detector]:
    """A detector for each length, whose windows are made only when it is about to run."""
    for length in lengths:
        # Discords are sought among short windows only if there are no longer ones.
        seeks_discords = length >= min(BINS, lengths[-1])
        references = grid.windows(length, starts_per_length=BINS) if seeks_discords else None
        windows = grid.windows(length, STARTS_PER_LENGTH)
        yield Detector(grid.signals, windows, references, grid.may_be_odd)


def _lasting_changes(grid: EvenGrid, allowed_lengths: range) -> Iterator[Array]:
    """A table of the lasting changes in each channel of each series."""
    for first, stop in pairwise(grid.series_bounds()):
        since = stop - int(grid.may_be_odd[first:stop].sum())
        for channel, signal in enumerate(grid.signals):
            table = lasting_changes(signal, channel, range(first, stop), since)
            lengths = lengths_of(table)
            yield table[(lengths >= allowed_lengths.start) & (lengths < allowed_lengths.stop)]


def _discount_levels_of_walks(grid: EvenGrid, table: Array) -> None:
    """Lower the evidence of high and low levels in each channel of a series that is a walk."""
    bounds = grid.series_bounds()
    is_walk = np.zeros((len(bounds) - 1, len(grid.signals)), bool)
    for series, (first, stop) in enumerate(pairwise(bounds)):
        for channel, signal in enumerate(grid.signals):
            is_walk[series, channel] = is_random_walk(signal.values[first:stop])
    series_numbers = np.searchsorted(bounds, table["first"], "right") - 1
    is_in_walk = is_walk[series_numbers, table["channel"]]
    is_level = np.isin(table["view"], ABSOLUTE_LEVEL_VIEWS)
    scale_evidence(table, np.where(is_in_walk & is_level, WALK_WEIGHT, 1.0))


def _busy_channels(grid: EvenGrid, anomalies: list[Anomaly]) -> list[int]:
    """The channels whose supposed faults are their normal behaviour, like a fridge's cycles."""
    lengths_by_channel = defaultdict(list)
    for extent, score in anomalies:
        if score >= CLEAR_SCORE:
            lengths_by_channel[extent.channel].append(extent.length)
    busy_channels = []
    for channel, lengths in lengths_by_channel.items():
        # The longest few do not count, since they may be lasting changes.
        odd_samples = sum(sorted(lengths)[:-MAX_CHANGES])
        if odd_samples > MAX_ODD_SHARE * len(grid):
            busy_channels.append(channel)
    return busy_channels


def _are_normal(grid: EvenGrid, anomalies: list[Anomaly]) -> Array:
    """Which slots may be shown as normal: those before any `since`, and in no clear anomaly."""
    is_normal = ~grid.may_be_odd if grid.has_known_normal else np.ones(len(grid), bool)
    for extent, score in anomalies:
        if score >= CLEAR_SCORE:
            is_normal[extent.first : extent.stop] = False
    return is_normal


def _normal_pieces(grid: EvenGrid, anomalies: list[Anomaly]) -> Pieces:
    """The gapless pieces that are left between the anomalies."""
    is_normal = _are_normal(grid, anomalies)
    is_gap = np.diff(grid.signals[0].piece_numbers) > 0
    pieces = Pieces.cut_at(is_gap | np.diff(is_normal))
    return pieces.take(is_normal[pieces.firsts])


def _normal_periods(grid: EvenGrid, anomalies: list[Anomaly], periods: Windows) -> Pieces:
    """The whole periods that are no anomalies."""
    is_normal = _are_normal(grid, anomalies)
    return Pieces(periods.firsts, periods.stops).take(is_normal[periods.firsts])


def _finding(grid: EvenGrid, anomaly: Anomaly, normal: Pieces) -> Finding:
    """Pair an anomaly with a normal stretch, and turn the slots of both into samples."""
    extent = anomaly.extent
    odd_samples = grid.samples(extent.first, extent.stop)
    assert odd_samples is not None
    odd_slots = range(extent.first, extent.stop)
    normal_slots = normal_stretch(grid.signals[extent.channel], odd_slots, extent.view, normal)
    normal_samples = grid.samples(normal_slots.start, normal_slots.stop)
    if normal_samples is None:
        normal_samples = odd_samples
    return Finding(odd_samples, normal_samples, extent.channel, extent.view, anomaly.score)

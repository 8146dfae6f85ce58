"""Merges the detections of all views, lengths and channels into anomalies.

The oddest sample is the one whose detections have the most evidence together. An anomaly is fitted
around it, the detections that this explains are dropped, and the next is sought among the rest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from .detections import CLEAR_EVIDENCE, Detection, lengths_of, scale_evidence, score_of
from .even_grid import EvenGrid
from .explanation import STRONG_SHARE, OddSample, margin_of
from .extents import Extent
from .views import ABSOLUTE_LEVEL_VIEWS, CONTRAST_VIEWS

# Evidence adds up as a norm of this order, so the clearest view counts most and the others agree.
NORM_ORDER = 3
# A fault within the first or the last of this many parts of a lasting change belongs to that
# change.
CHANGE_PARTS = 8

# Evidence is capped here. More would not change a score's first digits, and could swamp the sums.
_MAX_EVIDENCE = 1e4
# A window of this length bridges every gap that any window may.
_ENDLESS_LENGTH = 1 << 40


class Anomaly(NamedTuple):
    """An odd stretch of the grid, with its score from 0 to 1."""

    extent: Extent
    score: float


def merge_detections(grid: EvenGrid, table: Array, lengths: range) -> Iterator[Anomaly]:
    """Yield the anomalies, oddest first. None overlap, and all have one of the `lengths`."""
    pieces = grid.pieces(_ENDLESS_LENGTH)
    # No anomaly may cross the end of a piece, or of an anomaly that was found before it.
    barriers = np.concatenate([pieces.firsts, pieces.stops])
    score = 1.0
    while len(table):
        sample = _oddest_sample(table)
        is_interrupted = _are_interrupted_changes(table, sample)
        interrupted_changes = table[is_interrupted]
        table = table[~is_interrupted]

        is_covering = _cover(table, sample)
        # What is left of a change comes back as new detections, so the totals do not always fall.
        score = min(score, score_of(_total(table["evidence"][is_covering])))

        free = range(barriers[barriers <= sample].max(), barriers[barriers > sample].min())
        odd_sample = OddSample(grid.signals, sample, _nearby(table, sample, free), free, pieces)
        extent = _resized(odd_sample.best_extent(), lengths, free)
        if extent.length in lengths:
            yield Anomaly(extent, score)
            barriers = np.append(barriers, [extent.first, extent.stop])

        unexplained = table[~(is_covering | _are_explained(table, extent))]
        table = np.append(unexplained, _remnants(interrupted_changes, extent))


def merge_by_period(table: Array) -> Iterator[Anomaly]:
    """Yield the whole periods that have any detections, oddest first."""
    _, periods = np.unique(table["first"], return_inverse=True)
    total_powers = np.bincount(periods, _powers(table["evidence"]))
    for period in np.argsort(-total_powers, kind="stable").tolist():
        in_period = table[periods == period]
        evidence = in_period["evidence"]
        # The simplest of the strong views describes the period.
        strong = in_period[evidence >= STRONG_SHARE * evidence.max()]
        simplest = Detection.from_row(strong[strong["view"].argmin()])
        extent = Extent(
            simplest.first, simplest.stop, simplest.channel, simplest.view, is_clear=True
        )
        yield Anomaly(extent, score_of(_total(evidence)))


def _powers(evidence: Array) -> Array:
    """The terms that the norm of some evidence adds up."""
    return np.asarray(evidence.clip(max=_MAX_EVIDENCE) ** NORM_ORDER)


def _total(evidence: Array) -> float:
    return float(_powers(evidence).sum() ** (1 / NORM_ORDER))


def _cover(table: Array, sample: int) -> Array:
    """Which detections cover a sample."""
    return np.asarray((table["first"] <= sample) & (sample < table["stop"]))


def _oddest_sample(table: Array) -> int:
    """Of the detections' centres, the one that is covered by the most evidence."""
    centres = np.sort(table["first"] + table["stop"] - 1) // 2
    powers = _powers(table["evidence"])
    # Each detection joins a running total at the first centre that it covers, and leaves it after
    # the last.
    joining = np.bincount(centres.searchsorted(table["first"]), powers, len(table) + 1)
    leaving = np.bincount(centres.searchsorted(table["stop"]), powers, len(table) + 1)
    totals = (joining - leaving).cumsum()[:-1]
    return int(centres[totals.argmax()])


def _are_interrupted_changes(table: Array, sample: int) -> Array:
    """Which detections are lasting changes that would swallow a separate fault at a sample."""
    is_interrupted = np.zeros(len(table), bool)
    lengths = lengths_of(table)
    is_covering = _cover(table, sample)
    # Within a shift, every window is high or low, so those views show no separate fault.
    is_separate = is_covering & ~np.isin(table["view"], ABSOLUTE_LEVEL_VIEWS)
    for index in np.flatnonzero(is_covering & table["is_lasting"]):
        change = Detection.from_row(table[index])
        part_length = change.length // CHANGE_PARTS
        is_in_midst = change.first + part_length < sample < change.stop - part_length
        fault_evidence = _total(table["evidence"][is_separate & (lengths <= part_length)])
        needed = min(2 * CLEAR_EVIDENCE, change.evidence)
        is_interrupted[index] = is_in_midst and fault_evidence >= needed
    return is_interrupted


def _remnants(changes: Array, extent: Extent) -> Array:
    """What is left of some lasting changes on each side of an anomaly, unless that is little."""
    before = changes.copy()
    before["stop"] = extent.first
    after = changes.copy()
    after["first"] = extent.stop
    remnants = np.concatenate([before, after])
    shares = lengths_of(remnants) / np.tile(lengths_of(changes), 2)
    # A change's evidence is a t-statistic, which grows with the square root of its length.
    scale_evidence(remnants, np.sqrt(shares.clip(min=0)))
    return np.asarray(remnants[shares > 1 / CHANGE_PARTS])


def _are_explained(table: Array, extent: Extent) -> Array:
    """Which detections lie so near an anomaly that they may be odd only because of it."""
    # A contrast also sees two neighbours on each side.
    is_contrast = np.isin(table["view"], CONTRAST_VIEWS)
    margins = margin_of(extent) + np.where(is_contrast, 2 * lengths_of(table), 0)
    margins[table["is_lasting"]] = 0
    starts_before_end = table["first"] < extent.stop + margins
    ends_after_start = table["stop"] > extent.first - margins
    return np.asarray(starts_before_end & ends_after_start)


def _nearby(table: Array, sample: int, free: range) -> list[Detection]:
    """The detections that lie within their own length of a sample, and overlap the `free` ones."""
    lengths = lengths_of(table)
    is_near = (table["first"] - lengths <= sample) & (sample < table["stop"] + lengths)
    is_partly_free = (table["first"] < free.stop) & (table["stop"] > free.start)
    return [Detection.from_row(row) for row in table[is_near & is_partly_free]]


def _resized(extent: Extent, lengths: range, free: range) -> Extent:
    """The extent at the nearest of the `lengths`, as far as the `free` samples allow.

    One that is too short grows on both sides, and one that is too long keeps its start.
    """
    length = min(max(extent.length, lengths.start), lengths.stop - 1, len(free))
    growth = max(length - extent.length, 0)
    first = extent.first - growth // 2
    first = max(min(first, free.stop - length), free.start)
    return extent._replace(first=first, stop=first + length)

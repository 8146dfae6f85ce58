"""Judges the windows of one length in every view, and lists those that lie beyond normal."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from ..tasks import Cancellation
from .discords import DiscordSearch
from .evidence import NormalHeights, Peaks, expected_height, max_faults_in, peaks_needed
from .signals import Signal
from .views import DISCORD_VIEWS, Profiler, View
from .window_sets import Windows

# This much evidence has a score of 0.5. Noise and random walks seldom reach it.
CLEAR_EVIDENCE = 4.2


def score_of(evidence: float) -> float:
    """The score from 0 to 1, rounded so that how a stream is cut into blocks cannot change it."""
    return round(evidence / (evidence + CLEAR_EVIDENCE), 4)


def evidence_for(score: float) -> float:
    """The evidence that has a score. This is the inverse of `score_of`."""
    if score >= 1:
        return math.inf
    return CLEAR_EVIDENCE * (score / (1 - score))


class Detection(NamedTuple):
    """A window that is odd in one view of one channel.

    Attributes:
        evidence: How far it lies beyond normal, in deviations and times the view's weight.
        masked_evidence: The evidence if no faults were set aside. It is lower if many are like it.
        is_lasting: Whether it is a lasting change, whose ends have been fitted already.
    """

    first: int
    stop: int
    channel: int
    view: View
    evidence: float
    masked_evidence: float
    is_lasting: bool = False

    @classmethod
    def from_row(cls, row: np.void) -> "Detection":
        """The detection in one row of a table."""
        detection = cls(*row.item())
        return detection._replace(view=View(detection.view))

    @property
    def length(self) -> int:
        return self.stop - self.first


# Many detections make a *table*, which is a structured array with the fields of `Detection`.
TABLE_DTYPE = np.dtype(
    [
        ("first", np.int64),
        ("stop", np.int64),
        ("channel", np.int64),
        ("view", np.int64),
        ("evidence", np.float64),
        ("masked_evidence", np.float64),
        ("is_lasting", np.bool_),
    ]
)


def lengths_of(table: Array) -> Array:
    """The number of samples in each detection of a table."""
    return np.asarray(table["stop"] - table["first"])


def scale_evidence(table: Array, factors: Array) -> None:
    """Multiply both kinds of evidence of each detection in a table by its factor."""
    table["evidence"] *= factors
    table["masked_evidence"] *= factors


@dataclass(frozen=True)
class Detector:
    """The windows of one length, with all that a worker needs to judge them.

    Attributes:
        signals: The channels.
        windows: The windows to judge.
        references: The windows that may serve as their neighbours, or None to seek no discords.
        may_be_odd: Which samples are searched. Any others are known to be normal.
    """

    signals: list[Signal]
    windows: Windows
    references: Windows | None
    may_be_odd: Array

    def run(self, cancellation: Cancellation) -> Array:
        """The table of the detections in all channels and views."""
        windows = self.windows
        is_known_normal = ~self.may_be_odd[windows.firsts]
        has_known_normal = is_known_normal.any()
        tables = []
        for channel, signal in enumerate(self.signals):
            profiler = Profiler.fitted(signal, windows)
            for view, profile in profiler.profiles(signal, windows):
                peaks = Peaks.of(profile, windows, peaks_needed(self._max_faults))
                known_normal = profile[is_known_normal].max() if has_known_normal else -np.inf
                tables.append(self._detections(channel, view, profile, peaks, known_normal))
            if self.references is None:
                continue
            for view in DISCORD_VIEWS:
                describe = partial(profiler.points, view, signal)
                search = DiscordSearch(describe, windows, self.references, self.may_be_odd)
                profile, peaks = search.run(cancellation)
                tables.append(self._detections(channel, view, profile, peaks, -np.inf))
        return np.concatenate(tables)

    @property
    def _max_faults(self) -> int:
        return max_faults_in(len(self.may_be_odd), self.windows.length)

    @cached_property
    def _allowance(self) -> float:
        """The deviations by which chance reaches less high in the searched windows than in all."""
        searched_count = int(self.may_be_odd[self.windows.firsts].sum())
        return expected_height(len(self.windows.firsts)) - expected_height(searched_count)

    def _detections(
        self, channel: int, view: View, profile: Array, peaks: Peaks, known_normal: float
    ) -> Array:
        """The table of a profile's peaks that have any evidence, and that may be odd.

        The profile reaches the height `known_normal` in data that is known to be normal.
        """
        table = np.zeros(len(peaks.heights), TABLE_DTYPE)
        if not len(table):
            return table
        is_searched = self.may_be_odd[peaks.windows.firsts]
        # This is how many peaks are higher than any in the data that is known to be normal. It is
        # 0 if no peak lies in such data.
        new_peaks = int(np.argmin(is_searched))
        without_faults = NormalHeights.of(profile, peaks, self._max_faults, new_peaks)
        with_faults = without_faults
        if without_faults.fault_count:
            with_faults = NormalHeights.of(profile, peaks, max_faults=0)

        table["first"] = peaks.windows.firsts
        table["stop"] = peaks.windows.stops
        table["channel"] = channel
        table["view"] = view
        for column, normal in (("evidence", without_faults), ("masked_evidence", with_faults)):
            evidence = normal.evidence(peaks.heights, known_normal, self._allowance)
            table[column] = view.weight * evidence
        return np.asarray(table[is_searched & (table["evidence"] > 0)])

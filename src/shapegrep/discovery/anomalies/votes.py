"""Judges the windows of one length in every view. Each peak that leads normal data is a *vote*."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from .discords import discords
from .normal import Normal, Peaks, expected_height, most_faults_in, peaks_needed
from .signals import Signal, Windows
from .views import COMPARISONS, Describer, View

# This much evidence has a score of 0.5. Noise and random walks seldom reach it.
CLEAR_EVIDENCE = 4.2


class Vote(NamedTuple):
    """A window that is odd in one view of one channel.

    Attributes:
        evidence: How far it lies beyond normal, in deviations.
        lead: The same, had no faults been set aside. It is lower if there are many like it.
        is_lasting: Whether it is a lasting change, whose ends have been fitted already.
    """

    first: int
    stop: int
    channel: int
    view: View
    evidence: float
    lead: float
    is_lasting: bool

    @classmethod
    def of(cls, row: np.void) -> "Vote":
        """One row of a table of `VOTE`."""
        vote = cls(*row.item())
        return vote._replace(view=View(vote.view))


VOTE = np.dtype(list(zip(Vote._fields, ("i8", "i8", "i8", "i8", "f8", "f8", "?"), strict=True)))


def score_of(evidence: float) -> float:
    """The score from 0 to 1, rounded so that how a stream is cut into blocks cannot change it."""
    return round(evidence / (evidence + CLEAR_EVIDENCE), 4)


@dataclass(frozen=True)
class Poll:
    """The windows of one length, with all that is needed to judge them on any worker.

    Attributes:
        references: The windows that may serve as their neighbours, if they are to be compared.
        is_later: Which samples may be odd. Any others are known to be normal.
    """

    signals: list[Signal]
    windows: Windows
    references: Windows | None
    is_later: Array

    def votes(self, cancelled: Array) -> Array:
        """A table of `VOTE`."""
        windows = self.windows
        is_earlier = ~self.is_later[windows.firsts]
        has_earlier = is_earlier.any()
        tables = []
        for channel, signal in enumerate(self.signals):
            describer = Describer.fitted(signal, windows)
            for view, profile in describer.profiles(signal, windows):
                peaks = Peaks.of(profile, windows, peaks_needed(self._most_faults))
                seen_earlier = profile[is_earlier].max() if has_earlier else -np.inf
                tables.append(self._judged(channel, view, profile, peaks, seen_earlier))
            if self.references is None:
                continue
            for view in COMPARISONS:
                describe = partial(describer.points, view, signal)
                profile, peaks = discords(
                    describe, windows, self.references, self.is_later, cancelled
                )
                tables.append(self._judged(channel, view, profile, peaks, -np.inf))
        return np.concatenate(tables)

    @property
    def _most_faults(self) -> int:
        return most_faults_in(len(self.is_later), self.windows.length)

    @cached_property
    def _allowance(self) -> float:
        """The fewer windows may be odd, the less high the highest of them would be by chance."""
        later = int(self.is_later[self.windows.firsts].sum())
        return expected_height(len(self.windows.firsts)) - expected_height(later)

    def _judged(
        self, channel: int, view: View, profile: Array, peaks: Peaks, seen_earlier: float
    ) -> Array:
        table = np.zeros(len(peaks.heights), VOTE)
        if not len(table):
            return table
        table["first"] = peaks.windows.firsts
        table["stop"] = peaks.windows.stops
        table["channel"] = channel
        table["view"] = view
        # This is how many peaks are higher than any in the data that is known to be normal.
        new_peaks = int(np.argmin(self.is_later[peaks.windows.firsts]))
        with_faults_aside = Normal.of(profile, peaks, self._most_faults, new_peaks)
        with_all = with_faults_aside
        if with_faults_aside.faults:
            with_all = Normal.of(profile, peaks, most_faults=0)
        for column, normal in (("evidence", with_faults_aside), ("lead", with_all)):
            evidence = normal.evidence(peaks.heights, seen_earlier, self._allowance)
            table[column] = view.weight * evidence
        return np.asarray(table[(table["evidence"] > 0) & self.is_later[table["first"]]])

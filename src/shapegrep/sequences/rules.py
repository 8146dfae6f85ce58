"""Applies a user's prefilters and rules to chains. A rule may name their parts, as `part2.mean`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..engine.quantities import RangeStatistics, WindowBatch, on_calendar
from ..engine.tracks import Tracks
from ..model.conditions import Tally
from ..model.expressions import Quantity
from ..model.match import Match
from ..model.operators import Interval
from ..model.series import Array, Series
from ..scoring.dtw import never_cancelled
from ..scoring.pips import PipFit
from .chains import Chains
from .parts import Parts
from .pieces import Piece
from .plan import SequencePlan
from .results import MatchMaker


def passes_tests(maker: MatchMaker, chains: Chains, piece: Piece, tally: Tally) -> Array:
    """Which of some chains pass the user's tests."""
    plan = maker.plan
    axis = piece.source.axis
    positions = partial(axis.positions, slice(None))
    tracks = Tracks(piece.source, 0, axis.size, positions, axis.step, plan.query.log)
    firsts, lasts = tracks.searched.samples_between(
        chains.firsts - piece.first, chains.lasts - piece.first
    )
    # A batch is in order of start, and each of its windows has a sample of the searched values.
    indices = np.flatnonzero(firsts <= lasts)
    indices = indices[np.argsort(firsts[indices], kind="stable")]
    parts = Parts.of(chains)
    parts.events["first"] -= piece.first
    parts.events["last"] -= piece.first
    windows = _ChainBatch(
        tracks,
        find_corners=_no_corners,
        outline=maker.no_outline(piece),
        firsts=firsts[indices],
        lasts=lasts[indices],
        scores=chains.scores[indices],
        indices=indices,
        plan=plan,
        parts=parts,
        make_matches=lambda chosen: maker.matches_in(piece, chains.take(chosen)),
    )
    passed = plan.query.tests.apply(windows, tally, never_cancelled())
    passes = np.zeros(len(chains), bool)
    passes[passed.indices] = True
    return passes


def _no_corners(firsts: Array, lasts: Array) -> PipFit:
    raise AssertionError("the corners of a chain come from its parts")


@dataclass(eq=False)
class _ChainBatch(WindowBatch):
    """Chains as windows. Their corners are the ends of their parts, and `indices` are of chains."""

    plan: SequencePlan = field(kw_only=True)
    parts: Parts = field(kw_only=True)
    make_matches: Callable[[Array], list[Match]] = field(kw_only=True)  # It takes `indices`.

    @property
    def corner_fit(self) -> PipFit:
        if self._corner_fit is None:
            corners = [self._corners_of(index) for index in range(len(self))]
            most = max([2 * len(self.plan.present), *map(len, corners)])
            padded = np.full((len(self), most), -1)
            for row, samples in zip(padded, corners, strict=True):
                row[: len(samples)] = samples
            self._corner_fit = PipFit(padded, np.full(len(self), np.nan), np.zeros(len(self)))
        return self._corner_fit

    def corners(self, index: int) -> Series:
        return self._series_at(self._corners_of(index))

    def column(self, quantity: Quantity, as_logs: bool = False) -> Array | Interval:
        if quantity.is_of_calendar:
            return self._calendar_of_part(quantity.name, quantity.part or 1)
        if quantity.part is None:
            return super().column(quantity, as_logs)
        assert self.indices is not None
        chosen = self.parts.numbered(quantity.part, self.indices)
        events = self.parts.events.take(chosen)
        result = np.full(len(self), np.nan)  # A chain may have no part with that number.
        for index in np.unique(self.parts.stages[chosen[chosen >= 0]]).tolist():
            is_of_stage = (chosen >= 0) & (self.parts.stages[chosen] == index)
            of_stage = events[is_of_stage]
            if quantity.name == "score":
                result[is_of_stage] = of_stage["score"]
                continue
            column = quantity.column or self.plan.stages[index].column
            track = self.tracks.track(column, quantity.unit, as_logs)
            statistics = RangeStatistics(track, of_stage["first"].copy(), of_stage["last"].copy())
            result[is_of_stage] = statistics.column(quantity.name)
        return result

    def _calendar_of_part(self, name: str, number: int) -> Array:
        """The hour or the weekday of the main feature of each chain's part with that number."""
        assert self.indices is not None
        result = np.full(len(self), np.nan)
        for index, match in enumerate(self.make_matches(self.indices)):
            if number <= len(match.parts):
                part = match.parts[number - 1]
                result[index] = on_calendar(name, part.window, part.at_sample)
        return result

    def _corners_of(self, index: int) -> Array:
        """One window's corners, as samples on the searched track."""
        assert self.indices is not None
        chain = self.indices[index]
        events = self.parts.events[self.parts.bounds[chain] : self.parts.bounds[chain + 1]]
        rows = np.union1d(events["first"], events["last"])
        samples, _ = self.tracks.searched.samples_between(rows, rows)
        return np.asarray(samples.clip(self.firsts[index], self.lasts[index]))

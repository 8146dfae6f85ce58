"""Finds moves and runs in the samples of one series, which may come in any pieces.

A finder is fitted to the data before it is fed: once for a whole series, and again and again as a
stream grows. What it finds does not depend on how the samples were cut into pieces.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..kernels.cost.clarity import MOST_FOR_NOISE, OCCURRENCE_SCORE
from ..kernels.events import (
    CUSUM,
    EVENT,
    LADDER,
    NO_EXPONENT,
    RUNGS,
    RunLimits,
    Samples,
    find_moves,
    find_runs,
    last_moves,
)
from ..model.arrays import read_only
from ..model.expressions import Expression, Quantity
from ..model.series import Array, Series
from ..sources.noise_floor import fit_noise_floors
from ..sources.source import Source
from .columns import given_values, values_in
from .events import END_SLACK, NO_EVENTS, joined_events
from .plan import SHORTEST_LONE_FLAT, Kind, SequencePlan, Stage

# A lone flat stretch moves by at most this share of the series' mean movement in as many samples.
# Noise never comes near it, so it finds a sensor that is stuck and not one that is merely calm.
FLAT_SHARE = 0.1
# That mean is measured on this many segments of a long series.
_SEGMENTS = 16
# Each of those segments has this many rows.
_SEGMENT_ROWS = 4096
# The noise that a move must exceed is that of a window of 16 samples, as noise may have memory.
_FLOOR_OF_16_SAMPLES = 3
# A move that is just as tall as the noise floor loses this, and so just counts as an occurrence.
_LOSS_AT_THE_FLOOR = 1 - OCCURRENCE_SCORE
# A kernel writes this many events before it returns to have them copied.
_EVENTS_AT_ONCE = 1024


class Finder(ABC):
    """Gathers one kind of event.

    Attributes:
        column: The column that it is fitted on. None is the values that are searched.
        needs_fit: Whether it has anything to learn from the data.
        found_count: How many events it has found in all, with those that it has forgotten.
    """

    needs_fit = True

    def __init__(self, column: str | None, log: bool) -> None:
        self.column = column
        self.found_count = 0
        self._log = log
        self._tables = [NO_EVENTS]

    @property
    def events(self) -> Array:
        """The events that are over, in the order in which that became known."""
        self._tables = [joined_events(self._tables)]
        return self._tables[0]

    @property
    def under_way(self) -> Array:
        """A table of the event that has not ended yet, if it is sure to be one."""
        return NO_EVENTS

    @abstractmethod
    def fit(self, source: Source, is_stream: bool) -> None:
        """Learn what is usual from a source of the finder's column."""

    @abstractmethod
    def feed(self, piece: Series, positions: Array, first: int) -> None:
        """Take the next samples, of which the first has that number in the whole series."""

    @abstractmethod
    def close(self) -> None:
        """End the events that are under way, since the series has ended."""

    def forget_before(self, position: float) -> None:
        self._tables = [self.events[self.events["end"] >= position]]

    def _gather(self, size: int, find: Callable[[int, Array], tuple[int, int]]) -> None:
        """Call a kernel until it has been through all of `size` samples, and keep its events."""
        done = 0
        while done < size:
            out = np.zeros(min(_EVENTS_AT_ONCE, 2 * RUNGS + size), EVENT)
            done, written = find(done, out)
            self._keep(out[:written])

    def _keep(self, events: Array) -> None:
        if len(events):
            events = events.copy()
            events["count"] = 1
            self._describe(events)
            self._tables.append(events)
            self.found_count += len(events)

    @abstractmethod
    def _describe(self, events: Array) -> None:
        """Fill in the `score` and the `slack` of some new events."""


class _WantedMoves(NamedTuple):
    """What a stage asks of the moves of its column. Stages that ask the same share a finder.

    Attributes:
        skips_glitches: Whether to ignore a lone wild sample, which must not end a flat stretch.
        tells_early: Whether to report each move as it grows too. A stream needs that to know in
            time that a move is not absent.
    """

    column: str | None
    skips_glitches: bool
    tells_early: bool


class MoveFinder(Finder):
    """Finds the rises and the falls of one column, at every scale.

    It holds the state of a *ladder* of CUSUMs, one for each slope, which `kernels/events.py`
    describes. Its own job is to fit the height under which a move is noise, and to score the rest.
    """

    def __init__(self, wanted: _WantedMoves, log: bool, min_score: float) -> None:
        super().__init__(wanted.column, log)
        self._min_score = min(min_score, OCCURRENCE_SCORE)
        # Until it is fitted, nothing stands clear of the noise.
        self._floor = float(np.finfo(float).max)
        self._least_height = self._floor
        self._unit = 1.0
        self._ladder = np.zeros(1, LADDER)
        self._ladder["top"] = NO_EXPONENT
        self._ladder["sample"] = -1
        self._ladder["held_sample"] = -1
        self._ladder["skips_glitches"] = wanted.skips_glitches
        self._ladder["tells_early"] = wanted.tells_early
        self._cusums = np.zeros((2, RUNGS), CUSUM)
        self._cusums["exponent"] = NO_EXPONENT

    def fit(self, source: Source, is_stream: bool) -> None:
        floors = fit_noise_floors(source, is_stream)
        # A floor is a standard deviation, and a step has twice the height of its own.
        of_window = 2 * floors.deviations[0, 0, _FLOOR_OF_16_SAMPLES]
        least_jump = float(floors.least_jumps[0, 0])
        self._floor = max(least_jump, float(of_window))
        # Only the moves that can reach the lowest score are sought.
        allowed_loss = 1 - self._min_score
        self._least_height = self._floor * math.sqrt(_LOSS_AT_THE_FLOOR / min(allowed_loss, 1))
        if allowed_loss > MOST_FOR_NOISE:
            self._least_height = min(self._least_height, least_jump)
        if not is_stream:
            # This makes the ladder, and so the result, independent of the data's units. A stream's
            # ladder must stay where it is while its noise is fitted again.
            self._unit = self._floor

    def feed(self, piece: Series, positions: Array, first: int) -> None:
        self._feed_samples(as_samples(values_in(piece, self.column, self._log), positions, first))

    def _feed_samples(self, samples: Samples) -> None:
        def find(begin: int, out: Array) -> tuple[int, int]:
            return find_moves(
                samples, begin, self._least_height, self._unit, self._ladder, self._cusums, out
            )

        self._gather(len(samples.values), find)

    def close(self) -> None:
        [ladder] = self._ladder
        if ladder["held_sample"] >= 0:
            # The last sample still waits for a next one, and a copy of it serves as that.
            values = np.array([ladder["held_value"]])
            positions = np.array([ladder["held_position"]])
            self._feed_samples(as_samples(values, positions, ladder["held_sample"]))
        out = np.zeros(2 * RUNGS, EVENT)
        self._keep(
            out[: last_moves(self._least_height, self._unit, self._ladder, self._cusums, out)]
        )

    def _describe(self, events: Array) -> None:
        # As with a sketch, a move that is lost in the noise loses no more than a fixed amount.
        clarities = np.abs(events["height"]) / self._floor
        with np.errstate(all="ignore"):
            events["score"] = 1 - np.minimum(_LOSS_AT_THE_FLOOR / clarities**2, MOST_FOR_NOISE)
        events["slack"] = 1 + END_SLACK * (events["end"] - events["start"])


class RunFinder(Finder):
    """Finds the runs of samples that are at least as long as a stage asks."""

    def __init__(self, stage: Stage, gap: tuple[float, float], log: bool) -> None:
        super().__init__(stage.column, log)
        self._limits = RunLimits(float(stage.shortest), math.inf, *map(float, gap))
        self._run = np.zeros(1, EVENT)
        self._run["first"] = -1
        self._extremes = np.zeros(2)

    @property
    def under_way(self) -> Array:
        if self._run["first"][0] < 0 or self._run["long_enough_sample"][0] < 0:
            return NO_EVENTS
        run = self._run.copy()
        run["known"] = math.inf
        run["count"] = 1
        self._describe(run)
        return run

    def feed(self, piece: Series, positions: Array, first: int) -> None:
        values, verdicts = self._values_and_verdicts(piece)
        samples = as_samples(values, positions, first)
        verdicts = read_only(verdicts)

        def find(begin: int, out: Array) -> tuple[int, int]:
            return find_runs(samples, verdicts, begin, self._limits, self._run, self._extremes, out)

        self._gather(len(piece), find)

    def close(self) -> None:
        run = self.under_way.copy()
        run["known"] = run["end"]
        self._keep(run)
        self._run["first"] = -1

    def _describe(self, events: Array) -> None:
        events["score"] = 1
        events["slack"] = 1

    @abstractmethod
    def _values_and_verdicts(self, piece: Series) -> tuple[Array, Array]:
        """The values that a run must keep within its tolerance, and the verdicts on them."""


class ConditionFinder(RunFinder):
    """Finds the whole runs of samples that meet a condition."""

    needs_fit = False

    def __init__(self, stage: Stage, gap: tuple[float, float], condition: Expression) -> None:
        super().__init__(stage, gap, log=False)
        self._condition = condition

    def fit(self, source: Source, is_stream: bool) -> None:
        """A condition is in the data's own units, so there is nothing to learn."""

    def _values_and_verdicts(self, piece: Series) -> tuple[Array, Array]:
        def values_of(quantity: Quantity) -> Array:
            values = given_values(piece, quantity.column)
            is_infinite = np.isinf(values)
            return np.where(is_infinite, np.nan, values) if is_infinite.any() else values

        verdicts = np.ascontiguousarray(np.broadcast_to(self._condition(values_of), len(piece)))
        return verdicts, verdicts  # A condition has no tolerance, so any values will do.


class FlatFinder(RunFinder):
    """Finds the stretches that hardly move, beside how much the series usually does."""

    def __init__(self, stage: Stage, gap: tuple[float, float], log: bool) -> None:
        super().__init__(stage, gap, log)
        self._limits = self._limits._replace(tolerance=0.0)

    def fit(self, source: Source, is_stream: bool) -> None:
        [values] = source.spread_samples(_SEGMENTS, _SEGMENT_ROWS)
        values = values[np.isfinite(values)].astype(float)
        rows = int(min(max(self._limits.shortest, SHORTEST_LONE_FLAT) + 1, _SEGMENT_ROWS))
        rows = min(rows, len(values))
        if rows:
            windows = values[: len(values) // rows * rows].reshape(-1, rows)
            usual_movement = float(np.ptp(windows, axis=1).mean())
            self._limits = self._limits._replace(tolerance=FLAT_SHARE * usual_movement)

    def _values_and_verdicts(self, piece: Series) -> tuple[Array, Array]:
        values = values_in(piece, self.column, self._log)
        return values, np.where(np.isfinite(values), 1.0, np.nan)

    def _describe(self, events: Array) -> None:
        super()._describe(events)
        if self._limits.tolerance:
            # A stretch that uses all of the tolerance just reaches the score of an occurrence.
            used = np.minimum(events["height"] / self._limits.tolerance, 1)
            events["score"] = 1 - (1 - OCCURRENCE_SCORE) * used**2
        events["slack"] += END_SLACK * SHORTEST_LONE_FLAT


class OutageFinder(Finder):
    """Finds the stretches in which a column has no value. An outage's `height` is its length."""

    needs_fit = False

    def __init__(self, column: str | None, gap: tuple[float, float]) -> None:
        super().__init__(column, log=False)
        _, self._longest_step = gap
        self._last_present = 0.0  # This and the next are positions.
        self._now = 0.0

    @property
    def under_way(self) -> Array:
        return self._outages(np.array([self._last_present, self._now]))

    def fit(self, source: Source, is_stream: bool) -> None:
        """An outage is measured in steps of the axis, so there is nothing to learn."""

    def feed(self, piece: Series, positions: Array, first: int) -> None:
        is_present = np.isfinite(given_values(piece, self.column))
        present = np.append(self._last_present, positions[is_present])
        self._keep(self._outages(present))
        self._last_present = float(present[-1])
        self._now = float(positions[-1])

    def close(self) -> None:
        """An outage that is under way still counts as such."""

    def _outages(self, positions: Array) -> Array:
        befores = np.flatnonzero(np.diff(positions) > self._longest_step)
        outages = np.zeros(len(befores), EVENT)
        outages["first"] = np.iinfo(np.int64).max  # It has no samples for a stream to hold on to.
        outages["start"] = positions[befores]
        outages["end"] = positions[befores + 1]
        outages["height"] = outages["end"] - outages["start"]
        return outages

    def _describe(self, events: Array) -> None:
        """An outage is no part of a match, and so has no score."""


def as_samples(values: Array, positions: Array, first: int) -> Samples:
    """A piece of a column, in the one form for which the kernels are compiled."""
    positions = np.ascontiguousarray(positions, float)
    return Samples(read_only(values), read_only(positions), int(first))


class Finders:
    """All the finders of some sequences on one series. Stages that can share a finder do."""

    def __init__(self, plans: Sequence[SequencePlan], is_stream: bool) -> None:
        self._is_stream = is_stream
        self._min_score = min(plan.query.min_score for plan in plans if not plan.query.is_plain)
        self._by_key: dict[Hashable, Finder] = {}
        self._by_stage: dict[Stage, Finder] = {}
        for plan in plans:
            for stage in plan.stages:
                if stage.kind is not Kind.SHAPE:
                    key, finder = self._finder_for(stage, plan)
                    self._by_stage[stage] = self._by_key.setdefault(key, finder)
                if stage.part.is_absent:
                    outages = OutageFinder(stage.column, plan.gap)
                    self._by_key.setdefault((OutageFinder, stage.column), outages)

    def __iter__(self) -> Iterator[Finder]:
        return iter(self._by_key.values())

    def of(self, stage: Stage) -> Finder:
        """The finder of a stage that is no shape."""
        return self._by_stage[stage]

    def outages_of(self, stage: Stage) -> Array:
        """The outages in the column of a stage that must not occur, in order."""
        finder = self._by_key[OutageFinder, stage.column]
        return joined_events([finder.events, finder.under_way])

    def _finder_for(self, stage: Stage, plan: SequencePlan) -> tuple[Hashable, Finder]:
        """A new finder for a stage, after a key that is the same for any that it could share."""
        log = plan.query.log
        key_of_run = (stage.part.what, stage.column, stage.shortest, plan.gap)
        if stage.part.condition is not None:
            return key_of_run, ConditionFinder(stage, plan.gap, stage.part.condition)
        if stage.kind is Kind.LONE_FLAT:
            return key_of_run, FlatFinder(stage, plan.gap, log)
        has_flat = any(
            other.is_flat_beside and other.column == stage.column for other in plan.stages
        )
        tells_early = self._is_stream and stage.part.is_absent and stage.longest == math.inf
        wanted = _WantedMoves(stage.column, skips_glitches=has_flat, tells_early=tells_early)
        return wanted, MoveFinder(wanted, log, self._min_score)

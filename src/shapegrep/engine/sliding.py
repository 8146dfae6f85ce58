"""TSPatternQuery's scan: one window length, every start, and a jump past each match."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..kernels.pips import PipTemplate
from ..model.conditions import Tally
from ..model.match import Match
from ..model.outline import Outline
from ..model.series import Array, Series, tick_size, ticks_between
from ..scoring.pips import fit_pips, line_of_ticks
from ..sources.source import MemorySource
from ..support.progress import Report, quietly
from ..support.rounding import SCORE_DECIMALS
from .filters import Filters
from .quantities import WindowBatch
from .results import make_matches, pip_rows
from .tracks import Tracks

STARTS_PER_CHUNK = 1 << 15
SAMPLES_PER_BATCH = (
    1 << 24
)  # Summed over the windows whose PIPs are sought at once; keeps Ctrl-C prompt.


@dataclass(frozen=True)
class SlidingQuery:
    """What TSPatternQuery's scan asks for."""

    length: float
    by_time: bool  # Whether `length` is measured along the times, rather than in rows.
    unit: float  # What counts as 1 along them: so many seconds, if they are a clock's.
    template: PipTemplate
    filters: Filters
    outline: Outline

    @property
    def has_functions(self) -> bool:
        return bool(self.filters.prefilters.functions or self.filters.rules.functions)

    def best_scores(
        self, trials: Sequence[Mapping[str | None, Series]], top: int, min_score: float
    ) -> list[float]:
        """The best scores in each of some other series, for measuring chance."""
        found: list[float] = []
        for trial in trials:
            scores = (match.score for match in Sliding(self, trial[None]).matches(quietly))
            found += sorted((score for score in scores if score >= min_score), reverse=True)[:top]
        return found


@dataclass
class Sliding:
    """One run of the scan over a series."""

    query: SlidingQuery
    series: Series
    tally: Tally = field(default_factory=Tally)
    too_short: int = 0
    _overlap: int = 0  # A chunk has at least as many starts, so the overlap is a small part of it.
    _next: int = 0  # The first sample at which a window may still start.

    def matches(self, report: Report) -> Iterator[Match]:
        while self._next < len(self.series):
            windows, stop = self._chunk()
            yield from (
                self._one_by_one(windows)
                if self.query.filters.prefilters.functions
                else self._together(windows)
            )
            self._next = max(self._next, stop)
            report(self._next / len(self.series))

    def _chunk(self) -> tuple[WindowBatch, int]:
        """The next windows, and the sample after the last start."""
        start, size = self._next, len(self.series)
        times = self.series.times if self.query.by_time else None
        unit = 1.0 if times is None else tick_size(times) / self.query.unit
        reach = self.query.length / unit * (1 + 1e-12)
        if times is not None and times.dtype.kind == "f":  # Each time is itself rounded.
            reach += 2 * float(np.spacing(np.abs(times[[0, -1]]).max()))

        first, back = start, 256
        while self.query.filters.look_back and first:  # Far enough for the stretch before.
            first, back = max(start - back, 0), 4 * back
            ends = None if times is None else times[[first, start]]
            if (start - first if ends is None else ticks_between(ends[:1], ends[1:])[0]) > reach:
                break

        def ticks(stop: int) -> Array:
            if times is None:
                return np.arange(min(stop, size) - first, dtype=float)
            return ticks_between(times[first : first + 1], times[first:stop])

        stop, overlap = min(start + max(STARTS_PER_CHUNK, self._overlap), size), 256
        while (
            stop + overlap < size
            and (ahead := ticks(stop + overlap))[-1] <= ahead[stop - first - 1] + reach
        ):
            overlap *= 4
        elapsed = ticks(stop + overlap)
        values = self.series.values[first : first + len(elapsed)]
        places, _, unit = line_of_ticks(elapsed, values, unit)
        source = MemorySource.of(self.series)
        tracks = Tracks(source, first, first + len(values), lambda: places, unit)
        present = np.flatnonzero(np.isfinite(values))
        firsts = np.arange(present.searchsorted(stop - first))
        lasts = _last_within(elapsed[present], len(firsts), reach)
        self._overlap = int((lasts - firsts).max(initial=0))
        fit = partial(fit_pips, tracks.searched.line, self.query.template)
        windows = WindowBatch(tracks, fit, firsts, lasts)
        return windows.take(slice(present.searchsorted(start - first), None)), int(stop)

    def _long_enough(self, windows: WindowBatch) -> Array:
        return np.asarray(windows.lasts - windows.firsts + 1 >= len(self.query.template.ranks))

    def _together(self, windows: WindowBatch) -> Iterator[Match]:
        # A short window can never match, so it is spared a prefilter that may be undefined on it.
        enough = self._long_enough(windows)
        self.too_short += len(windows) - int(enough.sum())
        windows = windows.take(enough)
        windows = windows.take(self.query.filters.pass_prefilters(windows, self.tally))
        size = 1 + SAMPLES_PER_BATCH // int((windows.lasts - windows.firsts).max(initial=1))
        for done in range(0, len(windows), size):
            batch = windows.take(slice(done, done + size))
            free = batch.in_series(batch.firsts).searchsorted(self._next)
            yield from self._ruled(batch.take(slice(free, None)))

    def _one_by_one(self, windows: WindowBatch) -> Iterator[Match]:
        """A function sees just the windows that the published scan would show it, in order."""
        enough = self._long_enough(windows)
        allowed = np.ones(len(windows), bool)
        if self.query.filters.prefilters.expressions:
            allowed = enough.copy()
            allowed[enough] = self.query.filters.pass_prefilters(windows.take(enough), self.tally)
        for index in np.flatnonzero(allowed).tolist():
            is_free = windows.in_series(windows.firsts[index]) >= self._next
            if is_free and self.query.filters.passes_prefilters(windows, index, self.tally):
                self.too_short += not enough[index]
                yield from self._ruled(windows.take(slice(index, index + 1)))

    def _ruled(self, windows: WindowBatch) -> Iterator[Match]:
        filters = self.query.filters
        costs = fit_pips(
            windows.line, self.query.template, windows.firsts, windows.lasts, jump=not filters.rules
        ).costs
        passed = np.flatnonzero(costs < np.inf)
        if not len(passed):
            return
        scores = np.round(1 - costs[passed], SCORE_DECIMALS)
        windows = replace(windows.take(passed), scores=scores)
        pips, kept = windows.in_series(windows.pip_fit.pips), []
        ends = pips[:, [0, -1]].tolist()
        for index in np.flatnonzero(filters.pass_rules(windows, self.tally)).tolist():
            if ends[index][0] >= self._next and filters.passes_rules(windows, index):
                self._next = ends[index][1] + 1
                kept.append(index)
                if filters.rules.functions:  # The caller may want no more.
                    yield from self._matches(windows, pips, [kept.pop()])
        yield from self._matches(windows, pips, kept)

    def _matches(self, windows: WindowBatch, pips: Array, kept: list[int]) -> Iterator[Match]:
        assert windows.scores is not None
        return make_matches(
            self.series,
            self.query.outline,
            pips[kept, 0],
            pips[kept, -1],
            score=windows.scores[kept].tolist(),
            rho=windows.pip_fit.rhos[kept].tolist(),
            pip_rows=pip_rows(self.series, pips[kept]),
        )


def _last_within(times: Array, count: int, reach: float) -> Array:
    """For each of the first `count` samples, the last that is within `reach` of it."""
    if not count:
        return np.empty(0, np.int64)
    lasts = np.minimum(
        np.arange(count) + (times.searchsorted(times[0] + reach, "right") - 1), len(times) - 1
    )
    # On even times that guess is right, and saves a binary search for each window.
    ends = times[:count] + reach
    wrong = np.flatnonzero((times[lasts] > ends) | (np.append(times, np.inf)[lasts + 1] <= ends))
    lasts[wrong] = times.searchsorted(ends[wrong], "right") - 1
    return np.asarray(lasts)

"""Runs TSPatternQuery's scan: one window length, every start, and a jump past each match.

The published scan tests one window at a time. This one tests a chunk of starts at once, and then
takes the windows that passed in order, so it finds the same matches.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..kernels.pip_fit import PipTemplate
from ..model.conditions import Tally
from ..model.expressions import AFTER, BEFORE
from ..model.match import Match
from ..model.outline import Outline
from ..model.series import Array, Series, tick_size, ticks_between
from ..scoring.pips import fit_pips, line_of_ticks
from ..sources.source import MemorySource
from ..support.progress import Report, quietly
from ..support.rounding import SCORE_DECIMALS
from .quantities import WindowBatch
from .results import make_matches, pip_rows
from .tracks import Tracks
from .user_tests import UserTests

# A chunk holds the windows of this many starts, or more if the windows are longer than that.
STARTS_PER_CHUNK = 1 << 15

# The windows whose PIPs are sought in one call hold about this many samples in all, so that Ctrl-C
# acts promptly.
SAMPLES_PER_BATCH = 1 << 24

# A chunk first loads this many rows beyond its starts, and quadruples that until it is enough.
_FIRST_MARGIN = 256


@dataclass(frozen=True)
class SlidingQuery:
    """What TSPatternQuery's scan asks for.

    Attributes:
        length: The length of a window, from its first sample to its last.
        by_time: Whether that length is measured along the times or in rows.
        unit: What counts as 1 along the times. If they are a clock's, it is so many seconds.
        template: The pattern, with which the PIPs of each window are compared.
        tests: The prefilters and the rules.
        outline: The pattern as the matches will show it.
    """

    length: float
    by_time: bool
    unit: float
    template: PipTemplate
    tests: UserTests
    outline: Outline

    @property
    def has_functions(self) -> bool:
        return self.tests.has_functions

    def best_scores(
        self, trials: Sequence[Mapping[str | None, Series]], top: int, min_score: float
    ) -> list[float]:
        """The `top` scores of each trial's series that reach `min_score`, for measuring chance."""
        best: list[float] = []
        for trial in trials:
            matches = SlidingScan(self, trial[None]).matches(quietly)
            scores = [match.score for match in matches if match.score >= min_score]
            best += sorted(scores, reverse=True)[:top]
        return best


class SlidingScan:
    """One run of the scan over a series.

    Attributes:
        tally: How the prefilters and rules have fared so far.
        too_short: How many windows have had fewer samples than the template has points.
    """

    def __init__(self, query: SlidingQuery, series: Series) -> None:
        self._query = query
        self._tests = query.tests
        self._series = series
        self._next_start = 0  # No window may start before this row.
        self.tally = Tally()
        self.too_short = 0

    def matches(self, report: Report) -> Iterator[Match]:
        """Yield the matches in order of time."""
        loader = _WindowLoader(self._query, self._series)
        scan = self._scan_one_by_one if self._tests.prefilters.functions else self._scan_in_batches
        while self._next_start < len(self._series):
            windows, stop = loader.chunk_from(self._next_start)
            yield from scan(windows)
            self._next_start = max(self._next_start, stop)
            report(self._next_start / len(self._series))

    def _scan_in_batches(self, windows: WindowBatch) -> Iterator[Match]:
        # A short window can never match, so it is spared a prefilter that may be undefined on it.
        long_enough = windows.where(self._are_long_enough(windows))
        self.too_short += len(windows) - len(long_enough)
        windows = self._tests.apply_prefilter_expressions(long_enough, self.tally)

        longest = int((windows.lasts - windows.firsts).max(initial=1))
        batch_size = 1 + SAMPLES_PER_BATCH // longest
        for start in range(0, len(windows), batch_size):
            batch = windows.take(slice(start, start + batch_size))
            first_free = batch.in_series(batch.firsts).searchsorted(self._next_start)
            yield from self._matches_among(batch.take(slice(first_free, None)))

    def _scan_one_by_one(self, windows: WindowBatch) -> Iterator[Match]:
        """Show a prefilter's functions just the windows that the published scan would, in order."""
        if self._tests.prefilters.expressions:
            long_enough = windows.where(self._are_long_enough(windows))
            windows = self._tests.apply_prefilter_expressions(long_enough, self.tally)
        is_long_enough = self._are_long_enough(windows)
        for index, start in enumerate(windows.in_series(windows.firsts).tolist()):
            if start < self._next_start:
                continue
            if self._tests.passes_prefilter_functions(windows, index, self.tally):
                if not is_long_enough[index]:
                    self.too_short += 1
                yield from self._matches_among(windows.take(slice(index, index + 1)))

    def _are_long_enough(self, windows: WindowBatch) -> Array:
        """Which windows have a sample for each point of the template."""
        return np.asarray(windows.lasts - windows.firsts + 1 >= len(self._query.template.ranks))

    def _matches_among(self, windows: WindowBatch) -> Iterator[Match]:
        """Take in order each window that passes rho and the rules, and jump past it."""
        windows = self._passing_rho(windows)
        if not len(windows):
            return
        windows = self._tests.apply_rule_expressions(windows, self.tally)
        pips = windows.in_series(windows.corner_fit.pips)
        accepted = []
        for index, (first, last) in enumerate(pips[:, [0, -1]].tolist()):
            if first < self._next_start or not self._tests.passes_rule_functions(windows, index):
                continue
            self._next_start = last + 1
            if self._tests.rules.functions:
                # The caller may want no more matches, so no function is called ahead of need.
                yield from self._make_matches(windows, pips, [index])
            else:
                accepted.append(index)
        yield from self._make_matches(windows, pips, accepted)

    def _passing_rho(self, windows: WindowBatch) -> WindowBatch:
        """The windows whose PIPs rank like the template's points, with their scores."""
        # With no rules, passing rho makes a match, so the kernel itself can jump past it.
        jump = not self._tests.rules
        fit = fit_pips(windows.line, self._query.template, windows.firsts, windows.lasts, jump=jump)
        passed = np.flatnonzero(fit.costs < np.inf)
        scores = np.round(1 - fit.costs[passed], SCORE_DECIMALS)
        return replace(windows.take(passed), scores=scores)

    def _make_matches(
        self, windows: WindowBatch, pips: Array, indices: list[int]
    ) -> Iterator[Match]:
        assert windows.scores is not None
        return make_matches(
            self._series,
            self._query.outline,
            pips[indices, 0],
            pips[indices, -1],
            score=windows.scores[indices].tolist(),
            rho=windows.corner_fit.rhos[indices].tolist(),
            pip_rows=pip_rows(self._series, pips[indices]),
        )


class _WindowLoader:
    """Lists the windows of a series one chunk at a time, and loads the rows that they need.

    It measures lengths in *ticks*: those of the series' times or, for a length in rows, rows.
    """

    def __init__(self, query: SlidingQuery, series: Series) -> None:
        self._query = query
        self._series = series
        self._times = series.times if query.by_time else None
        self._longest_window = 0  # This is the longest of the previous chunk, in samples.

    @cached_property
    def _tick(self) -> float:
        """The size of a tick, in the query's unit."""
        return 1.0 if self._times is None else tick_size(self._times) / self._query.unit

    @cached_property
    def _window_ticks(self) -> float:
        """The length of a window, with some slack for rounding."""
        ticks = self._query.length / self._tick * (1 + 1e-12)
        if self._times is not None and self._times.dtype.kind == "f":
            # Each time is itself rounded, and the largest by the most.
            largest_time = np.abs(self._times[[0, -1]]).max()
            ticks += 2 * float(np.spacing(largest_time))
        return ticks

    def chunk_from(self, start: int) -> tuple[WindowBatch, int]:
        """The windows of the chunk that begins at row `start`, and the row after its last start."""
        # A chunk has at least as many starts as a window has samples, so that the rows that it
        # shares with the next chunk are no large part of it.
        stop = min(start + max(STARTS_PER_CHUNK, self._longest_window), len(self._series))
        first = self._first_row_needed(start)
        ticks = self._ticks_of_rows_needed(first, stop)
        values = self._series.values[first : first + len(ticks)]

        positions, _, unit = line_of_ticks(ticks, values, self._tick)
        source = MemorySource.of(self._series)
        tracks = Tracks(source, first, first + len(values), lambda: positions, unit)

        # Windows are numbered in the samples that are not missing.
        present = np.flatnonzero(np.isfinite(values))
        firsts = np.arange(present.searchsorted(stop - first))
        lasts = _last_within(ticks[present], len(firsts), self._window_ticks)
        self._longest_window = int((lasts - firsts).max(initial=0))

        find_pips = partial(fit_pips, tracks.searched.line, self._query.template)
        before_start = present.searchsorted(start - first)
        windows = WindowBatch(
            tracks, find_pips, self._query.outline, firsts[before_start:], lasts[before_start:]
        )
        return windows, int(stop)

    def _first_row_needed(self, start: int) -> int:
        """The first row to load. It precedes `start` if a test asks about the stretch before."""
        if BEFORE not in self._query.tests.sides:
            return start
        margin = _FIRST_MARGIN
        while start > margin and self._ticks_between(start - margin, start) <= self._window_ticks:
            margin *= 4
        return max(start - margin, 0)

    def _ticks_of_rows_needed(self, first: int, stop: int) -> Array:
        """The ticks from row `first` to each row that the windows starting before `stop` need."""
        lengths_ahead = 2 if AFTER in self._query.tests.sides else 1
        margin = _FIRST_MARGIN
        while True:
            ticks = self._ticks_from(first, stop + margin)
            last_needed = ticks[stop - first - 1] + lengths_ahead * self._window_ticks
            if stop + margin >= len(self._series) or ticks[-1] > last_needed:
                return ticks
            margin *= 4

    def _ticks_between(self, first: int, last: int) -> float:
        if self._times is None:
            return last - first
        return float(ticks_between(self._times[[first]], self._times[[last]])[0])

    def _ticks_from(self, first: int, stop: int) -> Array:
        """The ticks from row `first` to each row up to `stop`, or up to the end of the series."""
        if self._times is None:
            return np.arange(min(stop, len(self._series)) - first, dtype=float)
        return ticks_between(self._times[first : first + 1], self._times[first:stop])


def _last_within(times: Array, count: int, reach: float) -> Array:
    """For each of the first `count` samples, the last sample that is within `reach` of it."""
    if not count:
        return np.empty(0, np.int64)
    # On even times every window has as many samples as the first, which saves searching for each.
    span_of_first = times.searchsorted(times[0] + reach, "right") - 1
    lasts = np.minimum(np.arange(count) + span_of_first, len(times) - 1)

    ends = times[:count] + reach
    is_too_late = times[lasts] > ends
    is_too_early = np.append(times, np.inf)[lasts + 1] <= ends
    wrong = np.flatnonzero(is_too_late | is_too_early)
    lasts[wrong] = times.searchsorted(ends[wrong], "right") - 1
    return np.asarray(lasts)

"""The search on a live stream."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from ..io.arrays import as_times
from ..io.options import Reading
from ..io.times.order import check_times
from ..io.times.timing import with_even_times
from ..model.arrays import as_numbers
from ..model.conditions import Prefilters, Rules, Tally
from ..model.durations import Duration, Durations
from ..model.match import Match
from ..model.methods import DTW, PIP
from ..model.pattern import Sketch, check_channels
from ..model.query import Query
from ..model.series import Series
from ..sources.clock import Clock
from ..support.errors import ShapegrepError
from .lull import Lull
from .matches import Matches
from .patterns import about, as_alternatives
from .query import checked_queries, is_automatic


def _check_bounded(query: Query, has_duration: bool) -> None:
    if query.min_score == -math.inf:
        raise ShapegrepError("a watch has no best match, so it needs a `min_score`, such as 0.9")
    is_free = all(isinstance(one, Sketch) and one.intervals is None for one in query.like)
    if (is_free and not has_duration) or (query.lengths and query.lengths[1].amount == math.inf):
        raise ShapegrepError("a watch needs a `duration`, such as 30d..180d or 40..160rows")


class Watcher:
    """Finds a pattern in samples as they arrive, in constant memory.

    Each match is given once, as soon as no later sample can displace it, and never changes. Its
    `known_at` is the time of the sample that settled it, or that sample's row if there are no
    times. The arguments are `search`'s. `duration` may be left out for an example, and
    `min_score` for a named or a learned pattern.
    """

    def __init__(
        self,
        pattern: Any,
        *,
        duration: Durations | None = None,
        min_score: float | Literal["auto"] | None = None,
        method: DTW | PIP = DTW(),  # noqa: B008 (immutable)
        prefilter: Prefilters = None,
        rules: Rules = None,
        max_gap: Duration | None = None,
        rate: float | None = None,
        step: Duration | None = None,
        hold: bool = False,
    ) -> None:
        from ..engine.watching import Run  # Loads Numba.

        patterns = as_alternatives(pattern, None)
        if is_auto := is_automatic(min_score):
            min_score = None
        for name, one in patterns.items():
            if one.cut is not None and (is_auto or one.min_score is None):
                patterns[name] = replace(one, min_score=one.cut)
            elif is_auto:
                raise ShapegrepError(
                    "a watch cannot choose a cut: learn one from a recording first"
                )
        self._query = checked_queries(
            patterns,
            duration=duration,
            min_score=min_score,
            method=method,
            max_gap=max_gap,
            prefilter=prefilter,
            rules=rules,
        )
        for query in self._query.every:
            with about(query.name):
                _check_bounded(query, duration is not None or bool(patterns[query.name].duration))
        self._reading = Reading(rate=rate, step=step, hold=hold)
        self._clock: Clock | None = None
        self._new_run = partial(Run, self._query, self._reading)
        self._run, self._tally = self._new_run(), Tally()
        self._skipped_earlier: Counter[str] = Counter()  # Before the clock was last set back.
        self._head: Series | None = None  # The first sample.
        self._rows = 0
        self._is_closed = False
        self._lull, self._no_matches = Lull(), self._as_matches([])

    @property
    def skipped(self) -> Mapping[str, int]:
        """How many samples and windows were left out, by reason."""
        self._catch_up()
        return {**self.skipped_samples, **(self._skipped_earlier + self._run.skipped)}

    @property
    def skipped_samples(self) -> Mapping[str, int]:
        """Just the samples: "late", "no time" and "far ahead". It is quick to ask."""
        counts = self._clock.counts if self._clock else {}
        return {why: count for why, count in counts.items() if why != "set back"}

    @property
    def restarts(self) -> int:
        """How often the clock was set back for good, so that the watch started again."""
        return self._clock.counts["set back"] if self._clock else 0

    def push(self, values: Any, time: Any = None) -> Matches:
        """Take one sample or a block, and give the matches that it settles, oldest first.

        A sample whose time is out of order is left out, and counted in `skipped`.
        """
        if self._lull.takes(values, time):
            return self._no_matches
        if self._is_closed:
            raise ShapegrepError("the watcher is closed: make a new one")
        if self._lull.takes(values, time, is_last=True):  # One search serves it and the rest.
            block, self._lull = self._as_block(self._lull.values, self._lull.times or None), Lull()
        else:
            self._catch_up()
            block = self._as_block(values, time)
        matches = self._take(block) if len(block) else []
        if self._is_one_sample(values) and (not self._clock or self._clock.is_regular):
            self._lull, self._no_matches = Lull(*self._run.lull, values, time), self._as_matches([])
        return self._as_matches(matches)

    def close(self) -> Matches:
        """End the stream, and give the matches that were still waiting for later samples."""
        was_closed, self._is_closed = self._is_closed, True
        if was_closed:
            return self._as_matches([])
        self._catch_up()
        matches = self._take(self._head.numbered(0, -1), is_last=True) if self._head else []
        matches += self._run.close()
        self._tally.add(self._run.tally)
        self._tally.conclude(stacklevel=2)
        return self._as_matches(matches)

    def _is_one_sample(self, values: Any) -> bool:
        is_wide = self._query.pattern.values[0].size > 1
        return (
            not isinstance(values, Series) and np.ndim(values) == is_wide and bool(np.size(values))
        )

    def _catch_up(self) -> None:
        """Search the samples that were held back. They settle no match."""
        lull, self._lull = self._lull, Lull()
        if lull.values:
            settled = self._take(self._as_block(lull.values, lull.times or None))
            assert not settled

    def _as_block(self, values: Any, time: Any) -> Series:
        pattern, zone, unit = self._query.pattern, None, None
        if isinstance(values, Series) and time is None:
            values, time, zone, unit = (
                values.values,
                values.times,
                values.timezone,
                values.time_unit,
            )
        elif self._is_one_sample(values):
            values, time = [values], time if time is None or np.ndim(time) else [time]
        block = Series(as_numbers("`values`", values))
        if not len(block):
            return block
        check_channels(pattern, block)
        if time is not None:
            times, own_zone = as_times(time)
            check_times(times, len(block))
            block = replace(block, times=times, timezone=zone or own_zone, time_unit=unit)
        block = with_even_times(block, self._reading, self._rows)
        if self._head is not None and (block.times is None) != (self._head.times is None):
            raise ShapegrepError("give `time` in every push, or in none")
        if self._head is None:
            self._run.check(block)
            self._clock = None if block.times is None else Clock(block.times)
        if self._clock and block.times is not None:  # The first push settles the unit and the zone.
            times = self._clock.in_its_unit(block.times)
            block = replace(self._head or block, values=block.values, times=times)
        self._head = self._head or block.between(0, 0, copy=True)
        self._rows += len(block)
        return block.numbered(0, len(block) - 1, self._rows - len(block))

    def _take(self, block: Series, is_last: bool = False) -> list[Match]:
        if self._clock is None:
            assert block.rows is not None
            return self._run.add(block, block.rows) if len(block) else []
        matches = []
        for series, known, is_set_back in self._clock.accept(block, is_last):
            if is_set_back:
                now = replace(series, times=known).time_at(0)
                matches += [replace(match, known_at=now) for match in self._run.close()]
                self._skipped_earlier += self._run.skipped
                self._tally.add(self._run.tally)
                self._run = self._new_run()
            matches += self._run.add(series, known)
        return matches

    def _as_matches(self, matches: list[Match]) -> Matches:
        head = matches[0].window if matches else self._head or Series(np.empty(0))
        return Matches(tuple(matches), head.between(0, -1), {}, ())

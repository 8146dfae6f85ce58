"""The search on a live stream."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .conditions import Prefilters, Rules
from .durations import Duration, Durations
from .engine.axis import Axis
from .engine.clock import STEP_SAMPLES, Accepted, Clock, Ruler
from .errors import ShapegrepError
from .io.arrays import as_numbers, as_times
from .io.order import check_times
from .io.patterns import as_examples, check_channels
from .io.reading import Reading
from .io.timing import held, hold_step, with_even_times
from .matches import Match, Matches
from .methods import DTW, PIP
from .pattern import Sketch
from .pool import Pool
from .series import Array, Series, joined_series

if TYPE_CHECKING:
    from .engine.plan import Request
    from .engine.stream import Stream

_ENDLESS = 1 << 26  # Samples: more than any window that a stream can hold.


class Watcher:
    """Finds a pattern in samples as they arrive, in constant memory.

    Each match is given once, as soon as no later sample can displace it, and never changes. Its
    `known_at` is the time of the sample that settled it, or that sample's row if there are no
    times. The arguments are `search`'s. `duration` may be left out for an example, and
    `min_score` for a named pattern.
    """

    def __init__(
        self,
        pattern: Any,
        *,
        duration: Durations | None = None,
        min_score: float | None = None,
        method: DTW | PIP = DTW(),  # noqa: B008 (immutable)
        prefilter: Prefilters = None,
        rules: Rules = None,
        max_gap: Duration | None = None,
        rate: float | None = None,
        step: Duration | None = None,
        hold: bool = False,
    ) -> None:
        from .engine.plan import Request  # Loads Numba.

        options = {
            "duration": duration,
            "min_score": min_score,
            "method": method,
            "max_gap": max_gap,
        }
        shape = as_examples(pattern, None)
        self._request = Request.of(
            shape, top=None, pool=Pool(1), prefilter=prefilter, rules=rules, **options
        )
        self._request.check()
        if self._request.min_score == -math.inf:
            raise ShapegrepError(
                "a watch has no best match, so it needs a `min_score`, such as 0.9"
            )
        if duration is None and all(
            isinstance(p, Sketch) and p.intervals is None for p in shape.like
        ):
            raise ShapegrepError("a watch needs a `duration`, such as 30d..180d or 40..160rows")
        self._reading = Reading(rate=rate, step=step, hold=hold)
        self._clock: Clock | None = None
        self._run = _Run(self._request, self._reading)
        self._skipped_earlier: Counter[str] = Counter()  # Before the clock was last set back.
        self._like: Series | None = None  # The first sample.
        self._rows = 0
        self._is_closed = False

    @property
    def skipped(self) -> Mapping[str, int]:
        """By reason: samples ("late", "no time", "far ahead"), and windows as in `Matches`."""
        samples = self._clock.counts if self._clock else Counter[str]()
        samples.pop("set back", None)
        return dict(samples + self._skipped_earlier + self._run.skipped)

    @property
    def restarts(self) -> int:
        """How often the clock was set back for good, so that the watch started again."""
        return self._clock.counts["set back"] if self._clock else 0

    def push(self, values: Any, time: Any = None) -> Matches:
        """Take one sample or a block, and give the matches that it settles, oldest first.

        A sample whose time is out of order is left out, and counted in `skipped`.
        """
        if self._is_closed:
            raise ShapegrepError("the watcher is closed: make a new one")
        block = self._as_block(values, time)
        return self._as_matches(self._take(block) if len(block) else [])

    def close(self) -> Matches:
        """End the stream, and give the matches that were still waiting for later samples."""
        was_closed, self._is_closed = self._is_closed, True
        if was_closed:
            return self._as_matches([])
        matches = self._take(self._like.numbered(0, -1), is_last=True) if self._like else []
        matches += self._run.close()
        self._request.tally.conclude(stacklevel=2)
        return self._as_matches(matches)

    def _as_block(self, values: Any, time: Any) -> Series:
        pattern, zone, unit = self._request.pattern, None, None
        if isinstance(values, Series) and time is None:
            values, time, zone, unit = (
                values.values,
                values.times,
                values.timezone,
                values.time_unit,
            )
        elif np.ndim(values) == (pattern.values[0].size > 1) and np.size(values):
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
        if self._like is not None and (block.times is None) != (self._like.times is None):
            raise ShapegrepError("give `time` in every push, or in none")
        if self._like is None:
            self._request.goes_by_time(block)
            self._clock = None if block.times is None else Clock(block.times)
            self._like = block.between(0, 0, copy=True)
        if self._clock and block.times is not None:
            times = self._clock.in_its_unit(block.times)
            block = replace(self._like, values=block.values, times=times)
            self._like = block.between(0, 0, copy=True)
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
                self._run = _Run(self._request, self._reading)
            matches += self._run.add(series, known)
        return matches

    def _as_matches(self, matches: list[Match]) -> Matches:
        like = matches[0].window if matches else self._like or Series(np.empty(0))
        return Matches(tuple(matches), like.between(0, -1), self._run.outline, {}, ())


class _Run:
    """The search of samples whose times rise, from the start or since the clock was set back."""

    def __init__(self, request: "Request", reading: Reading) -> None:
        self._request, self._reading = request, reading
        self.outline = request.outline(by_time=False)
        self._stream: Stream | None = None
        self._first: Accepted | None = None  # The first few samples, until they show the step.
        self._ruler: Ruler | None = None
        self._held: Series | None = None  # With `hold`, the latest sample.
        self._hold_step = math.inf
        self._samples = 0

    @property
    def skipped(self) -> Counter[str]:
        return self._stream.skipped if self._stream else Counter()

    def add(self, block: Series, known: Array) -> list[Match]:
        if self._stream:
            return self._search(*self._filled(block, known))
        if self._first:
            block = joined_series(self._first.series, block)
            known = np.append(self._first.known, known)
        needed = 1 if block.times is None else STEP_SAMPLES
        if len(block) < needed:
            self._first = Accepted(block.take(np.arange(len(block))), known.copy())
            return []
        matches = self._start(block.between(0, needed - 1), known[needed - 1])
        rest = block.between(needed, len(block) - 1)
        return matches + (self.add(rest, known[needed:]) if len(rest) else [])

    def close(self) -> list[Match]:
        matches = []
        if self._first and not self._stream:
            matches = self._start(self._first.series, self._first.known[-1])
        return matches + (self._stream.close() if self._stream else [])

    def _start(self, first: Series, known: Any) -> list[Match]:
        from .engine.stream import Stream

        if self._reading.hold:
            self._hold_step = hold_step(first, self._reading)
        first, all_known = self._filled(first, np.full(len(first), known))
        axis = Axis(_ENDLESS)
        if first.times is not None and self._request.goes_by_time(first)[0]:
            self._ruler = Ruler(first.times)
            axis = Axis(_ENDLESS, True, self._ruler.step)
        self._stream = Stream(self._request.plan(first, axis))
        self.outline = self._stream.plan.outline
        return self._search(first, all_known)

    def _filled(self, block: Series, known: Array) -> tuple[Series, Array]:
        """With `hold`, a value's copies are known once the next value has come."""
        if not self._reading.hold:
            return block, known
        earlier, self._held = self._held, block.take(np.array([len(block) - 1]))
        filled = held(joined_series(earlier, block) if earlier else block, self._hold_step)
        filled = filled.between(bool(earlier), len(filled) - 1)
        assert block.times is not None
        assert filled.times is not None
        return filled, known[block.times.searchsorted(filled.times)]

    def _search(self, block: Series, known: Array) -> list[Match]:
        assert self._stream
        self._samples += len(block)
        if self._ruler and block.times is not None:
            return self._stream.add(block, self._ruler.positions(block.times), known)
        positions = np.arange(self._samples - len(block), self._samples, dtype=float)
        return self._stream.add(block, positions, known)

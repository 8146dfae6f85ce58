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
from .engine.clock import STEP_SAMPLES, Clock
from .errors import ShapegrepError
from .io.arrays import as_numbers, as_times
from .io.order import check_times
from .io.patterns import as_examples, check_channels
from .matches import Match, Matches
from .methods import DTW, PIP
from .pattern import Sketch
from .pool import Pool
from .series import Series, joined_series

if TYPE_CHECKING:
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
        self._outline = self._request.outline(by_time=False)
        self._stream: Stream | None = None
        self._clock: Clock | None = None
        self._like: Series | None = None  # The first sample.
        self._accepted: Series | None = None  # The first few, until they show the step.
        self._unjudged: Series | None = None
        self._rows = self._samples = 0
        self._is_closed = False

    @property
    def skipped(self) -> Mapping[str, int]:
        """By reason: samples ("late", "no time", "far ahead"), and windows as in `Matches`."""
        samples = self._clock.left_out if self._clock else Counter[str]()
        return dict(samples + (self._stream.skipped if self._stream else Counter()))

    def push(self, values: Any, time: Any = None) -> Matches:
        """Take one sample or a block, and give the matches that it settles, oldest first.

        A sample that is not later than those before it is left out, and counted in `skipped`.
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
        if self._clock and self._unjudged:
            self._clock.left_out["far ahead"] += 1
        matches = self._start(self._accepted) if self._accepted and not self._stream else []
        matches += self._stream.close() if self._stream else []
        self._request.tally.conclude(stacklevel=2)
        return self._as_matches(matches)

    def _as_block(self, values: Any, time: Any) -> Series:
        pattern, zone = self._request.pattern, None
        if isinstance(values, Series) and time is None:
            values, time, zone = values.values, values.times, values.timezone
        elif np.ndim(values) == (pattern.values[0].size > 1) and np.size(values):
            values, time = [values], time if time is None or np.ndim(time) else [time]
        block = Series(as_numbers("`values`", values))
        if not len(block):
            return block
        check_channels(pattern, block)
        if self._like is not None and (time is None) != (self._like.times is None):
            raise ShapegrepError("give `time` in every push, or in none")
        if time is not None:
            times, own_zone = as_times(time)
            check_times(times, len(block))
            block = replace(block, times=times, timezone=zone or own_zone)
        if self._like is None:
            self._request.goes_by_time(block)
            self._clock = None if block.times is None else Clock(block.times)
            self._like = block.between(0, 0, copy=True)
        if self._clock and block.times is not None:
            block = replace(
                block, times=self._clock.in_its_unit(block.times), timezone=self._like.timezone
            )
        self._rows += len(block)
        return block.numbered(0, len(block) - 1, self._rows - len(block))

    def _take(self, block: Series) -> list[Match]:
        if self._clock is None:
            return self._add(block) if self._stream else self._start(block)
        if self._unjudged:
            block = joined_series(self._unjudged, block)
        assert block.times is not None
        wanted = None if self._stream else STEP_SAMPLES - len(self._accepted or ())
        kept, judged = self._clock.accept(block.times, wanted)
        self._unjudged = block.take(np.arange(judged, len(block)))
        block = block if len(kept) == len(block) else block.take(kept)
        if self._stream:
            return self._add(block)
        self._accepted = joined_series(self._accepted or block.between(0, -1), block)
        if len(self._accepted) < STEP_SAMPLES:
            return []
        return self._start(self._accepted) + self._take(block.between(0, -1))

    def _start(self, first: Series) -> list[Match]:
        from .engine.stream import Stream

        axis, by_time = Axis(_ENDLESS), self._request.goes_by_time(first)[0]
        if self._clock and first.times is not None:
            step = self._clock.start(first.times)
            axis = Axis(_ENDLESS, True, step) if by_time else axis
        plan = self._request.plan(first, axis)
        self._stream = Stream(plan, first_known=len(first) - 1 if self._clock else 0)
        self._outline = plan.outline
        if self._clock:
            self._clock.doubt_leaps(plan.limits.longest)
        return self._add(first)

    def _add(self, block: Series) -> list[Match]:
        assert self._stream
        self._samples += len(block)
        if self._clock and block.times is not None and self._stream.plan.axis.is_clock:
            return self._stream.add(block, self._clock.positions(block.times))
        return self._stream.add(
            block, np.arange(self._samples - len(block), self._samples, dtype=float)
        )

    def _as_matches(self, matches: list[Match]) -> Matches:
        like = matches[0].window if matches else self._like or Series(np.empty(0))
        return Matches(tuple(matches), like.between(0, -1), self._outline, {}, ())

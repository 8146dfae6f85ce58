"""Starts the scan of a stream once its first samples have shown its usual step."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any, Protocol, cast

import numpy as np

from ..io.options import Reading
from ..io.times.timing import held, hold_step
from ..model.conditions import Tally
from ..model.durations import Length
from ..model.match import Match
from ..model.pattern import check_channels
from ..model.query import Query
from ..model.series import Array, Series, joined_series
from ..scoring.lengths import goes_by_time, longest_of
from ..scoring.plan import Plan
from ..sources.axis import Axis
from ..sources.clock import STEP_SAMPLES, Accepted, Ruler
from ..sources.live import LiveSource
from ..support.pool import Pool
from .alerts import PromptStream
from .preparing import with_prior_models
from .scan import Scanner
from .settling import SettlingStream
from .stream import Stream

_ENDLESS = 1 << 26  # Samples: more than any window that a stream can hold.


class LiveSearch(Protocol):
    """The search of one series as it grows. `Stream` documents each member."""

    skipped: Counter[str]
    tally: Tally

    @property
    def lull(self) -> float: ...
    def add(self, more: Series, positions: Array, known: Array) -> list[Match]: ...
    def catch_up(self) -> list[Match]: ...
    def close(self) -> list[Match]: ...


class Watch(Protocol):
    """What a watch looks for: a pattern, or anomalies. `first` is the start of a stream."""

    @property
    def log(self) -> bool:
        """Whether the logarithms of the values are searched."""

    def channels(self, first: Series | None) -> tuple[int | None, tuple[str, ...]]:
        """How many channels a sample has, if that is known yet, and any names that they have."""

    def check_channels(self, block: Series, first: Series | None) -> None:
        """Raise if a block has other channels."""

    def check_times(self, first: Series) -> None:
        """Raise at once if the lengths that were asked for do not fit such times."""

    def goes_by_time(self, first: Series) -> bool:
        """Whether lengths are measured in time, and not in rows."""

    def start(self, first: Series, axis: Axis, pool: Pool) -> LiveSearch:
        """The search of samples like the `first`."""


class Streams:
    """Starts the streams of one query. Those along like axes share a scanner. Thread-safe."""

    def __init__(self, query: Query) -> None:
        self.query, self._scanners = query, dict[object, Scanner]()

    @property
    def log(self) -> bool:
        return self.query.log

    def channels(self, first: Series | None) -> tuple[int | None, tuple[str, ...]]:
        pattern = self.query.pattern
        return pattern.values[0].size, getattr(pattern, "names", ())

    def check_channels(self, block: Series, first: Series | None) -> None:
        check_channels(self.query.pattern, block)

    def check_times(self, first: Series) -> None:
        goes_by_time(self.query, first)
        if self.query.delay:
            self.query.delay.is_time("delay", first)

    def goes_by_time(self, first: Series) -> bool:
        return goes_by_time(self.query, first)[0]

    def scanner_for(self, first: Series, axis: Axis) -> Scanner:
        key = (axis, first.times is None, first.has_clock, first.time_unit)
        if key not in self._scanners:
            every = with_prior_models(self.query, first, axis).every
            self._scanners[key] = Scanner.of(*(Plan.of(one, first, axis) for one in every))
        return self._scanners[key]

    def start(self, first: Series, axis: Axis, pool: Pool) -> Stream:
        """A stream for samples like the `first`."""
        scanner, source = self.scanner_for(first, axis), LiveSource(first, axis)
        if self.query.delay is None:
            return SettlingStream(scanner, source)
        return PromptStream(scanner, source, first, self.query.delay, pool)

    def usual_wait(self) -> Length:
        """How long after its end a match is reported, if no delay was given."""
        longest = max(map(longest_of, self.query.every), key=lambda length: length.amount)
        head, rows = Series(np.zeros((1, self.query.pattern.values[0].size))), Length(999, "rows")
        every = [replace(one, lengths=(rows, rows), max_gap=None) for one in self.query.every]
        stream = Streams(Query.of_all(every)).start(head, Axis(_ENDLESS), Pool(1))
        amount = longest.amount * round(cast(SettlingStream, stream).lag / rows.amount, 2)
        amount = math.ceil(amount) if longest.kind == "rows" else float(f"{amount:.3g}")
        return replace(longest, amount=amount)


class Run:
    """The search of samples whose times rise, from the start or since the clock was set back."""

    def __init__(self, watch: Watch, reading: Reading, pool: Pool) -> None:
        self._watch = watch
        self._reading, self._pool = reading, pool
        self._stream: LiveSearch | None = None
        self._first: Accepted | None = None  # The first few samples, until they show the step.
        self._ruler: Ruler | None = None
        self._held: Series | None = None  # With `hold`, the latest sample.
        self._hold_step = math.inf
        self._samples = 0

    @property
    def skipped(self) -> Counter[str]:
        if not self._stream:
            return Counter()
        self._stream.catch_up()
        return self._stream.skipped

    @property
    def tally(self) -> Tally:
        return self._stream.tally if self._stream else Tally()

    @property
    def lull(self) -> tuple[float, float]:
        """For how many more samples, and how long in their times' units, nothing can be settled."""
        if not self._stream or self._reading.hold:
            return 0, 0
        steps = self._stream.lull
        if self._ruler and self._reading.rate is None and self._reading.step is None:
            return math.inf, steps * self._ruler.step
        return steps, steps * self._ruler.step if self._ruler else math.inf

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
        if self._reading.hold:
            self._hold_step = hold_step(first, self._reading)
        first, all_known = self._filled(first, np.full(len(first), known))
        axis = Axis(_ENDLESS)
        if first.times is not None and self._watch.goes_by_time(first):
            self._ruler = Ruler(first.times)
            axis = Axis(_ENDLESS, True, self._ruler.step)
        self._stream = self._watch.start(first, axis, self._pool)
        return self._search(first, all_known)

    def _filled(self, block: Series, known: Array) -> tuple[Series, Array]:
        """The samples with any held copies, which are known once the next value has come."""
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

"""Starts the search of a stream once its first samples have shown its usual step."""

import math
from collections import Counter
from typing import Any

import numpy as np

from ..io.options import Reading
from ..io.times.timing import held, hold_step
from ..model.conditions import Tally
from ..model.match import Match
from ..model.series import Array, Series, joined_series
from ..sources.axis import Axis
from ..sources.clock import STEP_SAMPLES, Ruler
from ..support.pool import Pool
from .idle import IdlePeriod
from .watches import ENDLESS, LiveSearch, Watch


class Run:
    """The search of samples whose times rise, from the start or since the clock was set back.

    Each sample comes with the moment at which it was `known`: a time, or a row if there are none.
    """

    def __init__(self, watch: Watch, reading: Reading, pool: Pool) -> None:
        self._watch = watch
        self._reading = reading
        self._pool = pool
        self._search: LiveSearch | None = None
        self._ruler: Ruler | None = None  # It turns times into positions, if lengths are in time.
        self._sample_count = 0
        # The first few samples wait here until there are enough to show the step.
        self._waiting: Series | None = None
        self._waiting_known = np.empty(0)
        # With `hold`, the latest sample is repeated at this step until the next one comes.
        self._latest: Series | None = None
        self._hold_step = math.inf

    @property
    def skipped(self) -> Counter[str]:
        """How many windows could not be scored so far, by reason."""
        if self._search is None:
            return Counter()
        self._search.catch_up()
        return self._search.skipped

    @property
    def tally(self) -> Tally:
        return Tally() if self._search is None else self._search.tally

    @property
    def idle_period(self) -> IdlePeriod:
        """For how long no match can be decided."""
        if self._search is None or self._reading.hold:
            return IdlePeriod(0, 0)
        steps = self._search.idle_steps
        if self._ruler is None:
            return IdlePeriod(steps, math.inf)
        has_own_times = self._reading.period is None
        return IdlePeriod(math.inf if has_own_times else steps, steps * self._ruler.step)

    def add(self, block: Series, known: Array) -> list[Match]:
        """Take more samples, and give the matches that they decide."""
        if self._search is not None:
            return self._pass_on(*self._with_held_copies(block, known))
        if self._waiting is not None:
            block = joined_series(self._waiting, block)
            known = np.append(self._waiting_known, known)
        needed = 1 if block.times is None else STEP_SAMPLES
        if len(block) < needed:
            # These are copies, since the caller may use its buffers again.
            self._waiting = block.take(np.arange(len(block)))
            self._waiting_known = known.copy()
            return []
        matches = self._start(block.between(0, needed - 1), known[needed - 1])
        if len(block) > needed:
            matches += self.add(block.between(needed, len(block) - 1), known[needed:])
        return matches

    def close(self) -> list[Match]:
        """End the run, and give the matches that were waiting for later samples."""
        matches = []
        if self._search is None and self._waiting is not None:
            matches += self._start(self._waiting, self._waiting_known[-1])
        if self._search is not None:
            matches += self._search.close()
        return matches

    def _start(self, first: Series, known_at: Any) -> list[Match]:
        """Start the search with the first samples, which are all known only at the last of them."""
        if self._reading.hold:
            self._hold_step = hold_step(first, self._reading)
        first, known = self._with_held_copies(first, np.full(len(first), known_at))
        axis = Axis(ENDLESS)
        if first.times is not None and self._watch.goes_by_time(first):
            self._ruler = Ruler(first.times)
            axis = Axis(ENDLESS, True, self._ruler.step)
        self._search = self._watch.start(first, axis, self._pool)
        return self._pass_on(first, known)

    def _with_held_copies(self, block: Series, known: Array) -> tuple[Series, Array]:
        """The samples with any copies that `hold` adds. Those are known once the next has come."""
        if not self._reading.hold:
            return block, known
        if self._latest is None:
            filled = held(block, self._hold_step)
        else:
            filled = held(joined_series(self._latest, block), self._hold_step)
            filled = filled.between(1, len(filled) - 1)
        self._latest = block.take(np.array([len(block) - 1]))
        assert block.times is not None
        assert filled.times is not None
        return filled, known[block.times.searchsorted(filled.times)]

    def _pass_on(self, block: Series, known: Array) -> list[Match]:
        assert self._search is not None
        if self._ruler is not None and block.times is not None:
            positions = self._ruler.positions(block.times)
        else:
            positions = np.arange(self._sample_count, self._sample_count + len(block), dtype=float)
        self._sample_count += len(block)
        return self._search.add(block, positions, known)

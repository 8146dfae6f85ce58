"""Follows one series of a live stream."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..engine.watching import Run, Watch
from ..io.arrays import as_times
from ..io.options import Reading
from ..io.times.order import check_times
from ..io.times.timing import with_even_times
from ..model.arrays import as_numbers
from ..model.conditions import Tally
from ..model.match import Match
from ..model.series import Array, Series
from ..sources.clock import Clock
from ..support.errors import ShapegrepError, quoted
from ..support.frozen import changed
from ..support.pool import Pool
from .lull import Lull


class Follower:
    """Judges the times of one series' samples as they arrive, and searches those it accepts."""

    def __init__(self, watch: Watch, reading: Reading, key: str | None, pool: Pool) -> None:
        self._watch = watch
        self._reading = reading
        self._key = key
        self._new_run = partial(Run, watch, reading, pool)
        self._run, self.tally = self._new_run(), Tally()
        self.clock: Clock | None = None
        self.head: Series | None = None  # The first sample.
        self.lull = Lull()
        self._skipped_earlier: Counter[str] = Counter()  # Before the clock was last set back.
        self._rows = 0

    @property
    def skipped_windows(self) -> Counter[str]:
        self._catch_up()
        return self._skipped_earlier + self._run.skipped

    def push(self, values: Any, time: Any, others: Mapping[str, Any] | None) -> list[Match]:
        """Take one sample or a block, which the `lull` has not taken."""
        if not others and self.lull.takes(values, time, is_last=True):  # One search serves all.
            lull, self.lull = self.lull, Lull()
            matches = self.take(self.as_block(lull.values, lull.times or None, None))
        else:
            matches = self.take(self.as_block(values, time, others))
        is_regular = not self.clock or self.clock.is_regular
        if is_regular and not others and self._is_one_sample(values, time):
            self.lull = Lull(*self._run.lull, values, time)
        return matches

    def close(self) -> list[Match]:
        self._catch_up()
        matches = self._search(self.head.numbered(0, -1), is_last=True) if self.head else []
        matches += self._run.close()
        self.tally.add(self._run.tally)
        return self._keyed(matches)

    def _is_one_sample(self, values: Any, time: Any) -> bool:
        if isinstance(values, Series) or not np.size(values):
            return False
        channels, _ = self._watch.channels(self.head)
        if channels is None:  # A list of numbers is then a block, unless it has a single time.
            return not np.ndim(values) or (time is not None and not np.ndim(time))
        return np.ndim(values) == (channels > 1)

    def _catch_up(self) -> None:
        """Search the samples that were held back. They settle no match."""
        lull, self.lull = self.lull, Lull()
        if lull.values:
            settled = self.take(self.as_block(lull.values, lull.times or None, None))
            assert not settled

    def as_block(self, values: Any, time: Any, others: Mapping[str, Any] | None) -> Series:
        """The arguments of a push, as samples with no rows yet."""
        if isinstance(values, Series):
            block = replace(values, values=as_numbers("`values`", values.values), rows=None)
            time = values.times if time is None else time
        else:
            if self._is_one_sample(values, time):
                values, time = [values], time if time is None or np.ndim(time) else [time]
            names = self.head.names if self.head else self._watch.channels(None)[1]
            block = Series(as_numbers("`values`", values), names=names)
        if time is not None and len(block):
            times, zone = as_times(time)
            check_times(times, len(block))
            block = replace(block, times=times, timezone=block.timezone or zone)
        columns = {name: _column(name, own, len(block)) for name, own in (others or {}).items()}
        return replace(block, others={**block.others, **columns}) if columns else block

    def take(self, block: Series) -> list[Match]:
        """Search more samples. Any that have no rows are numbered on from the last."""
        self._catch_up()
        if not len(block):
            return []
        block = block.with_channels(self._watch.channels(self.head)[1])
        self._watch.check_channels(block, self.head)
        start = None if self.head is None else self.head.times
        block = with_even_times(block, self._reading, self._rows, start)
        block = block.logged() if self._watch.log else block
        if self.head is None:
            self._watch.check_times(block)
            self.clock = None if block.times is None else Clock(block.times)
        elif (block.times is None) != (self.head.times is None):
            raise ShapegrepError("give `time` in every push, or in none")
        elif block.others.keys() != self.head.others.keys():
            raise ShapegrepError("give the same `others` in every push")
        times = block.times
        if self.clock and times is not None:  # The first push settles the unit and the zone.
            times = self.clock.in_its_unit(times)
        own = {"values": block.values, "rows": block.rows, "others": block.others}
        block = changed(self.head or block, own.items(), times=times)
        self.head = self.head or block.between(0, 0, copy=True)
        self._rows += len(block)
        return self._keyed(self._search(block.numbered(0, len(block) - 1, self._rows - len(block))))

    def _search(self, block: Series, is_last: bool = False) -> list[Match]:
        if self.clock is None:
            assert block.rows is not None
            return self._run.add(block, block.rows) if len(block) else []
        matches = []
        for series, known, is_set_back in self.clock.accept(block, is_last):
            if is_set_back:
                now = replace(series, times=known).time_at(0)
                matches += [replace(match, known_at=now) for match in self._run.close()]
                self._skipped_earlier += self._run.skipped
                self.tally.add(self._run.tally)
                self._run = self._new_run()
            matches += self._run.add(series, known)
        return matches

    def _keyed(self, matches: list[Match]) -> list[Match]:
        return matches if self._key is None else [changed(one, key=self._key) for one in matches]


def _column(name: str, given: Any, samples: int) -> Array:
    role = f"column {quoted(name)}"
    values = as_numbers(role, given if np.ndim(given) else [given])
    if values.shape != (samples,) or not (isinstance(name, str) and name):
        raise ShapegrepError(f"in `others`, {role} needs a name, and a number for each sample")
    return values

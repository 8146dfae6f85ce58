"""Follows one series of a live stream, from a user's pushes to samples that can be searched."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..io.array_input import as_times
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
from .idle import IdleBuffer
from .run import Run
from .watches import Watch


class Follower:
    """Judges the times of one series' samples as they arrive, and searches those it accepts.

    Attributes:
        head: The first sample, which settles the channels, and the unit and zone of the times.
        clock: What judges the times, if there are any.
        buffer: The samples that are held back. A caller offers it each single sample first.
        tally: What the prefilters and rules did, in the runs that are over.
    """

    def __init__(self, watch: Watch, reading: Reading, key: str | None, pool: Pool) -> None:
        self.head: Series | None = None
        self.clock: Clock | None = None
        self.buffer = IdleBuffer.closed()
        self.tally = Tally()
        self._watch = watch
        self._reading = reading
        self._key = key
        self._pool = pool
        self._run = Run(watch, reading, pool)
        self._skipped_in_earlier_runs = Counter[str]()
        self._row_count = 0

    @property
    def skipped_windows(self) -> Counter[str]:
        self._flush_buffer()
        return self._skipped_in_earlier_runs + self._run.skipped

    def push(self, values: Any, time: Any, others: Mapping[str, Any] | None) -> list[Match]:
        """Take one sample or a block, which the buffer has not taken."""
        if not others and self.buffer.takes(values, time, is_last=True):
            matches = self.take(self._emptied_buffer())  # One search serves all those samples.
        else:
            matches = self.take(self.as_block(values, time, others))
        is_regular = self.clock is None or self.clock.is_regular
        if is_regular and not others and self._is_one_sample(values, time):
            self.buffer = IdleBuffer(self._run.idle_period, values, time)
        return matches

    def take(self, block: Series) -> list[Match]:
        """Search more samples. Any that have no rows are numbered on from the last."""
        self._flush_buffer()
        if not len(block):
            return []
        block = self._conformed(block)
        if self.head is None:
            self.head = block.between(0, 0, copy=True)
        block = block.numbered(0, len(block) - 1, self._row_count)
        self._row_count += len(block)
        return self._keyed(self._search(block))

    def close(self) -> list[Match]:
        """End the series, and give the matches that were waiting for later samples."""
        self._flush_buffer()
        matches = []
        if self.head is not None:
            # The clock may be holding back a sample whose time it does not yet believe.
            no_samples = self.head.numbered(0, -1)
            matches += self._search(no_samples, is_last=True)
        matches += self._run.close()
        self.tally.add(self._run.tally)
        return self._keyed(matches)

    def as_block(self, values: Any, time: Any, others: Mapping[str, Any] | None) -> Series:
        """The arguments of a push, as samples with no rows yet."""
        if isinstance(values, Series):
            block = replace(values, values=as_numbers("`values`", values.values), rows=None)
            if time is None:
                time = values.times
        else:
            if self._is_one_sample(values, time):
                values = [values]
                if time is not None and not np.ndim(time):
                    time = [time]
            names = self._watch.channels(None)[1] if self.head is None else self.head.names
            block = Series(as_numbers("`values`", values), names=names)
        if time is not None and len(block):
            times, zone = as_times(time)
            check_times(times, len(block))
            block = replace(block, times=times, timezone=block.timezone or zone)
        if others:
            columns = {name: _column(name, given, len(block)) for name, given in others.items()}
            block = replace(block, others={**block.others, **columns})
        return block

    def _is_one_sample(self, values: Any, time: Any) -> bool:
        if isinstance(values, Series) or not np.size(values):
            return False
        channels, _ = self._watch.channels(self.head)
        if channels is None:  # A list of numbers is then a block, unless it has a single time.
            return not np.ndim(values) or (time is not None and not np.ndim(time))
        return np.ndim(values) == (1 if channels > 1 else 0)

    def _emptied_buffer(self) -> Series:
        """The samples that were held back. The buffer then takes no more."""
        buffer = self.buffer
        self.buffer = IdleBuffer.closed()
        return self.as_block(buffer.values, buffer.times or None, None)

    def _flush_buffer(self) -> None:
        """Search the samples that were held back, which by then can decide no match."""
        if self.buffer.values:
            decided = self.take(self._emptied_buffer())
            assert not decided
        else:
            self.buffer = IdleBuffer.closed()

    def _conformed(self, block: Series) -> Series:
        """A block as it is searched, and in the form of the first. Raises if it cannot be."""
        _, names = self._watch.channels(self.head)
        block = block.with_channels(names)
        self._watch.check_channels(block, self.head)
        first_time = None if self.head is None else self.head.times
        block = with_even_times(block, self._reading, self._row_count, first_time)
        if self._watch.log:
            block = block.logged()

        if self.head is None:
            self._watch.check_times(block)
            self.clock = None if block.times is None else Clock(block.times)
        elif (block.times is None) != (self.head.times is None):
            raise ShapegrepError("give `time` in every push, or in none")
        elif block.others.keys() != self.head.others.keys():
            raise ShapegrepError("give the same `others` in every push")

        times = block.times
        if self.clock is not None and times is not None:
            times = self.clock.in_its_unit(times)
        form = block if self.head is None else self.head
        return changed(form, values=block.values, times=times, rows=block.rows, others=block.others)

    def _search(self, block: Series, is_last: bool = False) -> list[Match]:
        if self.clock is None:
            assert block.rows is not None
            return self._run.add(block, block.rows) if len(block) else []
        matches = []
        for series, known, is_set_back in self.clock.accept(block, is_last):
            if is_set_back:
                matches += self._start_again(replace(series, times=known).time_at(0))
            matches += self._run.add(series, known)
        return matches

    def _start_again(self, now: Any) -> list[Match]:
        """End the run, since the clock was set back. Its last matches are known only `now`."""
        matches = [replace(match, known_at=now) for match in self._run.close()]
        self._skipped_in_earlier_runs += self._run.skipped
        self.tally.add(self._run.tally)
        self._run = Run(self._watch, self._reading, self._pool)
        return matches

    def _keyed(self, matches: list[Match]) -> list[Match]:
        if self._key is None:
            return matches
        return [changed(match, key=self._key) for match in matches]


def _column(name: str, given: Any, samples: int) -> Array:
    role = f"column {quoted(name)}"
    values = as_numbers(role, given if np.ndim(given) else [given])
    if values.shape != (samples,) or not (isinstance(name, str) and name):
        raise ShapegrepError(f"in `others`, {role} needs a name, and a number for each sample")
    return values

"""Decides which samples of a live stream to believe, and when each is sure.

A stream cannot be sorted. Each verdict depends only on the samples so far, and never on how they
were cut into blocks.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..io.times.stamps import Stamps, advanced, steps_of, usual_step, wraps_of
from ..model.series import Array, Series, are_same_kind, joined_series, ticks_between
from ..support.errors import ShapegrepError
from ..support.rounding import JITTER
from .axis import Axis

# The first so many times give the usual step.
STEP_SAMPLES = 17
# A time further ahead than this is believed only if the next is no earlier.
LEAP_STEPS = 4
# A first time so far before the second is not believed.
STRAY_STEPS = 1000
# So many late samples, in order, show that the clock was set back.
SET_BACK_SAMPLES = 100

_REMEMBERED = 1 << 14  # Samples, to recognise those that are sent again.
_MOST_IN_A_STAMP = 1 << 20
_NANOSECOND_YEARS = np.array(["1680", "2260"], "M8[us]")


class Accepted(NamedTuple):
    """Samples with rising times."""

    series: Series
    known: Array  # For each, the time of the sample that made it sure.
    is_set_back: bool = False  # Whether they start again before those that were accepted earlier.


class Clock:
    """Unwraps a stream's times, leaves out the stray ones, and spreads those that share a stamp."""

    def __init__(self, first: Array) -> None:
        kind = first.dtype.kind
        if kind in "Mm":
            self._dtype = np.dtype(f"{kind}8[{'ns' if first.dtype.str.endswith('[ns]') else 'us'}]")
        else:
            self._dtype = np.dtype(np.int64 if kind != "f" and int(first.max()) > 2**53 else float)
        self._counts: Counter[str] = Counter()
        self._waiting: Series | None = None  # A run of late samples, and any not yet judged.
        self._late = 0  # How long that run is.
        self._usual: float | None = None
        self._latest = -np.inf
        self._spreader: _Spreader | None = None
        self._memory = _Memory(self._dtype)
        self._is_replay = False
        self._last_reading, self._wrapped = np.empty(0, self._dtype), 0.0

    @property
    def counts(self) -> Counter[str]:
        """How many samples were left out, by reason, and how often the clock was "set back"."""
        return self._counts + Counter(late=self._late)

    @property
    def is_regular(self) -> bool:
        """Whether the last sample was accepted, and none is held back."""
        return self._usual is not None and not (self._waiting or self._spreader)

    def in_its_unit(self, times: Array) -> Array:
        if not are_same_kind(times.dtype, self._dtype):
            raise ShapegrepError("`time` is not of the same kind as in the first push")
        if self._dtype == "M8[ns]" != times.dtype:
            low, high = _NANOSECOND_YEARS
            times = np.where((low < times) & (times < high), times, np.datetime64("NaT", "us"))
        return (np.nan_to_num(times) if self._dtype == np.int64 else times).astype(self._dtype)

    def accept(self, block: Series, is_last: bool = False) -> Iterator[Accepted]:
        """The samples that this block makes sure, its own or earlier ones."""
        assert block.times is not None
        if not (timed := np.isfinite(block.times)).all():
            self._counts["no time"] += len(block) - int(timed.sum())
            block = block.take(np.flatnonzero(timed))
        block = block if self._usual is None else self._unwrapped(block)
        series, sure_from = joined_series(self._waiting, block) if self._waiting else block, 0
        if self._usual is None:
            if (sure_from := _enough_to_start(series, is_last) - 1) < 0:
                self._waiting = series.take(np.arange(len(series)))
                return
            size, series = len(series), self._start(series, sure_from + 1)
            sure_from -= size - len(series)
        for accepted in self._judged(series, sure_from, is_last):
            self._memory.add(accepted.series)
            yield from self._spreader.add(accepted) if self._spreader else [accepted]
        if is_last and self._spreader:
            yield from self._spreader.finish()

    def _start(self, series: Series, count: int) -> Series:
        """Learns the step and the stamps from the first samples. Drops a first that is stray."""
        assert series.times is not None
        self._usual = usual_step(steps_of(series.times[:count]))
        series = self._unwrapped(series)
        assert series.times is not None
        stamps = Stamps.of(series.times[:count], series.values[:count])
        if stamps.is_coarse or stamps.rows > 2:
            self._spreader = _Spreader(stamps._replace(is_coarse=True), self._counts)
        ahead = np.append(steps_of(series.times[:count]), [0, 0]).cumsum()
        is_ahead, is_behind = (ahead[:2] < 0).all(), (ahead[:2] > STRAY_STEPS * self._usual).all()
        self._counts.update({"far ahead": int(is_ahead), "late": int(is_behind)})
        return series.between(int(is_ahead or is_behind), len(series) - 1)

    def _unwrapped(self, block: Series) -> Series:
        """Times of day go on counting from the first midnight."""
        if self._dtype.kind != "m" or not len(block):
            return block
        assert block.times is not None
        assert self._usual is not None
        earlier = self._last_reading if len(self._last_reading) else block.times[:1]
        turns = self._wrapped + wraps_of(np.append(earlier, block.times), self._usual).cumsum()
        self._last_reading, self._wrapped = block.times[-1:].copy(), turns[-1]
        return replace(block, times=advanced(block.times, turns))

    def _judged(self, series: Series, sure_from: int, is_last: bool) -> Iterator[Accepted]:
        """Walks the irregular samples one by one, and takes each regular run at once."""
        assert series.times is not None
        assert self._usual is not None
        times, size, leap = series.times, len(series), LEAP_STEPS * self._usual
        ticks = times.view(np.int64) if series.has_clock else times
        steps, may_repeat = steps_of(times), self._spreader is not None
        goes_on = size and not self._late and 0 < ticks.item(0) - self._latest <= leap
        if goes_on and (size == 1 or (steps.min() > 0 and steps.max() <= leap)):  # The usual case.
            self._latest, self._waiting, self._is_replay = ticks.item(-1), None, False
            yield Accepted(series, times)
            return
        stops = np.flatnonzero((steps < 0 if may_repeat else steps <= 0) | (steps > leap)) + 1
        stops = np.append(stops, size)
        kept, sure = np.zeros(size, bool), np.maximum(np.arange(size), sure_from)
        sample, is_set_back = self._late, False

        def so_far() -> Iterator[Accepted]:
            if kept.any():
                taken = series if kept.all() else series.take(np.flatnonzero(kept))
                yield Accepted(taken, times[sure[kept]], is_set_back)

        while True:
            is_over = is_last and sample == size
            if self._late >= (STEP_SAMPLES if is_over else SET_BACK_SAMPLES):
                late, self._late = self._late, 0
                run = series.between(sample - late, sample - 1)
                self._is_replay = self._is_replay or self._memory.holds(run)
                self._counts.update({"late": late} if self._is_replay else {"set back": 1})
                if not self._is_replay:
                    yield from so_far()
                    kept[:], is_set_back, self._latest = False, True, -np.inf
                    sure, sample = np.maximum(sure, sample - 1), sample - late
            if sample == size:
                break
            step = ticks.item(sample) - self._latest
            if step < 0 or (step == 0 and not may_repeat):
                follows = sample and (
                    steps[sample - 1] > 0 or (may_repeat and not steps[sample - 1])
                )
                if not follows:
                    self._end_late_run()
                self._late, sample = self._late + 1, sample + 1
                continue
            self._end_late_run()
            if leap < step < np.inf:
                if sample + 1 == size and not is_last:
                    break
                if sample + 1 == size or steps[sample] < 0:
                    self._counts["far ahead"] += 1
                    sample += 1
                    continue
                sure[sample] = sure[sample + 1]
            stop = int(stops[stops.searchsorted(sample, "right")])
            kept[sample:stop], self._latest, self._is_replay = True, ticks.item(stop - 1), False
            sample = stop
        self._waiting = series.take(np.arange(sample - self._late, size))
        yield from so_far()

    def _end_late_run(self) -> None:
        self._counts["late"] += self._late
        self._late = 0


def _enough_to_start(series: Series, is_last: bool) -> int:
    """How many first samples show the step, and one whole stamp. 0 if more have to come."""
    assert series.times is not None
    moves = np.flatnonzero(steps_of(series.times[:_MOST_IN_A_STAMP]))
    needed = max(STEP_SAMPLES, moves[1] + 2) if len(moves) > 1 else _MOST_IN_A_STAMP
    return int(needed) if needed <= len(series) else len(series) * is_last


class _Memory:
    """The first accepted samples and the latest, which a source may send again."""

    def __init__(self, dtype: np.dtype[np.generic]) -> None:
        self._times, self._values = np.zeros(0, dtype), np.zeros(0)
        self._count = self._next = 0

    def add(self, series: Series) -> None:
        assert series.times is not None
        done, needed = 0, min(self._count + len(series), _REMEMBERED)
        if len(self._times) < needed:  # It starts small, since there may be thousands.
            room = min(2 * needed, _REMEMBERED)
            self._times, self._values = np.resize(self._times, room), np.resize(self._values, room)
        while done < len(series):  # The latest take turns in the slots after the first.
            self._next = self._next if self._next < _REMEMBERED else SET_BACK_SAMPLES
            size = min(len(series) - done, _REMEMBERED - self._next)
            slots, rows = slice(self._next, self._next + size), slice(done, done + size)
            self._times[slots], self._values[slots] = series.times[rows], series.columns[rows, 0]
            self._next, done = self._next + size, done + size
        self._count += len(series)

    def holds(self, run: Series) -> bool:
        """Whether most of these samples came before, with the same times and values."""
        assert run.times is not None
        seen = zip(self._times[: self._count].tolist(), self._values.tolist(), strict=False)
        again = set(zip(run.times.tolist(), run.columns[:, 0].tolist(), strict=True))
        return len(again.intersection(seen)) > 0.9 * len(
            {pair for pair in again if pair[1] == pair[1]}
        )


class _Spreader:
    """Holds back the rows of the latest stamp, until the next shows how many share it."""

    def __init__(self, stamps: Stamps, counts: Counter[str]) -> None:
        self._stamps, self._counts = stamps, counts
        self._open: Accepted | None = None
        self._starts = True

    def add(self, more: Accepted) -> Iterator[Accepted]:
        if more.is_set_back:
            yield from self.finish()
        elif self._open:
            series = joined_series(self._open.series, more.series)
            more = Accepted(series, np.append(self._open.known, more.known), self._open.is_set_back)
        series, known, is_set_back = more
        assert series.times is not None
        ready = int(series.times.searchsorted(series.times[-1]))
        if ready:
            moments = self._stamps.spread(series.times, self._starts, ends=False)
            following = series.times.searchsorted(series.times[:ready], "right")
            part = replace(series, times=moments).between(0, ready - 1)
            yield Accepted(part, known[following], is_set_back)
            self._starts = is_set_back = False
        stop = min(len(series), ready + _MOST_IN_A_STAMP)
        self._counts["late"] += len(series) - stop  # The clock has stopped.
        self._open = Accepted(series.take(np.arange(ready, stop)), known[ready:stop], is_set_back)

    def finish(self) -> Iterator[Accepted]:
        if self._open:
            series, known, is_set_back = self._open
            assert series.times is not None
            moments = self._stamps.spread(series.times, self._starts)
            yield Accepted(replace(series, times=moments), np.maximum(known, moments), is_set_back)
        self._open, self._starts = None, True


class Ruler:
    """Turns a stream's times into positions, in the usual step of its first few."""

    def __init__(self, times: Array) -> None:
        axis = Axis.of_times(times)
        self.step = axis.step  # In seconds, or the times' own units.
        self._origin, self._is_even = times[:1].copy(), axis.uneven_times is None
        self._step_ticks = axis.step_ticks
        if self._is_even and len(times) > 1:
            self._step_ticks = float(ticks_between(times[:1], times[-1:])[0]) / (len(times) - 1)

    def positions(self, times: Array) -> Array:
        positions = ticks_between(self._origin, times) / self._step_ticks
        if self._is_even:
            whole = np.rint(positions)
            np.copyto(positions, whole, where=np.abs(positions - whole) <= JITTER)
        return positions

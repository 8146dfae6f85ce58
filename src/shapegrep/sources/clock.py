"""Decides which samples of a live stream to believe, and when each becomes sure.

A stream cannot be sorted, so a `Clock` leaves out the samples that come late or far ahead, and
notices when the times start again. A sample is *sure* once no later one can change that verdict.
Each verdict depends only on the samples so far, and never on how they were cut into blocks.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..io.times.stamps import Stamps, advanced, steps_of, usual_step, wrap_periods
from ..model.series import Array, Series, are_same_kind, joined_series, ticks_between
from ..support.errors import ShapegrepError
from ..support.rounding import JITTER
from .axis import Axis

# A stream's usual step is taken from this many of its first times.
STEP_SAMPLES = 17
# A time that lies more than this many usual steps ahead is believed only if the next is no earlier.
LEAP_STEPS = 4
# A first time that lies more than this many usual steps before the second is not believed.
STRAY_STEPS = 1000
# This many late samples, in order, show that the clock was set back.
SET_BACK_SAMPLES = 100
# If more rows than this share one timestamp, the clock has stopped.
_MOST_IN_A_STAMP = 1 << 20
# Nanoseconds in 64 bits can hold the dates between these years.
_NANOSECOND_YEARS = np.array(["1680", "2260"], "M8[us]")


class Accepted(NamedTuple):
    """Samples that are believed.

    Attributes:
        series: The samples, whose times rise.
        known: For each sample, the time of the sample that made it sure.
        is_set_back: Whether the times start again, before those that were accepted earlier.
    """

    series: Series
    known: Array
    is_set_back: bool = False


class Clock:
    """Unwraps a stream's times, leaves out the stray ones, and spreads those that share a stamp."""

    def __init__(self, first: Array) -> None:
        """Make a clock for a stream whose first block has the times `first`."""
        self._dtype = _working_dtype(first)
        self._counts: Counter[str] = Counter()

        # The first samples settle the usual step, in ticks, and whether stamps need spreading.
        self._usual_step: float | None = None
        self._spreader: _Spreader | None = None

        # The samples that are held back are a run of late ones, and then any not yet judged.
        self._held_back: Series | None = None
        self._late_run = 0
        self._latest_tick = -np.inf  # This is the time of the last sample that was accepted.

        # Late samples that were seen before are being sent again, and do not set the clock back.
        self._history = _SampleHistory(self._dtype)
        self._is_resending = False

        # Times of day wrap around, and are counted on by the ticks of all wraps so far.
        self._last_reading = np.empty(0, self._dtype)
        self._wrapped_ticks = 0.0

    @property
    def counts(self) -> Counter[str]:
        """How many samples were left out, by reason, and how often the clock was "set back"."""
        return self._counts + Counter(late=self._late_run)

    @property
    def is_regular(self) -> bool:
        """Whether the last sample was accepted, and none is held back."""
        return self._usual_step is not None and not self._held_back and self._spreader is None

    def in_its_unit(self, times: Array) -> Array:
        """Convert a block's times to the type that the first block settled."""
        if not are_same_kind(times.dtype, self._dtype):
            raise ShapegrepError("`time` is not of the same kind as in the first push")
        if self._dtype == "M8[ns]" and times.dtype != "M8[ns]":
            earliest, latest = _NANOSECOND_YEARS
            fits = (earliest < times) & (times < latest)
            times = np.where(fits, times, np.datetime64("NaT", "us"))
        if self._dtype == np.int64:
            times = np.nan_to_num(times)
        return times.astype(self._dtype)

    def accept(self, block: Series, is_last: bool = False) -> Iterator[Accepted]:
        """The samples that a block makes sure, which may be its own or earlier ones."""
        block = self._without_missing_times(block)
        if self._usual_step is not None:
            block = self._unwrapped(block)
        series = joined_series(self._held_back, block) if self._held_back else block

        sure_from = 0  # No sample is sure before this one has come.
        if self._usual_step is None:
            needed = _samples_to_start(series, is_last)
            if not needed:
                self._held_back = series.take(np.arange(len(series)))
                return
            started = self._start(series, needed)
            dropped = len(series) - len(started)
            sure_from = needed - 1 - dropped
            series = started

        for accepted in self._judge(series, sure_from, is_last):
            self._history.add(accepted.series)
            if self._spreader is None:
                yield accepted
            else:
                yield from self._spreader.add(accepted)
        if is_last and self._spreader is not None:
            yield from self._spreader.finish()

    def _without_missing_times(self, block: Series) -> Series:
        assert block.times is not None
        has_time = np.isfinite(block.times)
        if has_time.all():
            return block
        self._counts["no time"] += len(block) - int(has_time.sum())
        return block.take(np.flatnonzero(has_time))

    def _start(self, series: Series, count: int) -> Series:
        """Learn the step and the stamps from the first `count` samples, and drop a stray first."""
        assert series.times is not None
        self._usual_step = usual_step(steps_of(series.times[:count]))
        series = self._unwrapped(series)
        assert series.times is not None
        first_times = series.times[:count]
        stamps = Stamps.of(first_times, series.values[:count])
        if stamps.is_coarse or stamps.rows > 2:
            self._spreader = _Spreader(stamps._replace(is_coarse=True), self._counts)

        # The first time is stray if the next two agree that it is. Zeros stand in for any missing.
        ticks_to_next_two = np.append(steps_of(first_times), [0, 0])[:2].cumsum()
        is_ahead = (ticks_to_next_two < 0).all()
        is_behind = (ticks_to_next_two > STRAY_STEPS * self._usual_step).all()
        self._counts["far ahead"] += int(is_ahead)
        self._counts["late"] += int(is_behind)
        first_believed = 1 if is_ahead or is_behind else 0
        return series.between(first_believed, len(series) - 1)

    def _unwrapped(self, block: Series) -> Series:
        """The block with its times of day counted on from the stream's first midnight."""
        if self._dtype.kind != "m" or not len(block):
            return block
        assert block.times is not None
        assert self._usual_step is not None
        previous = self._last_reading if len(self._last_reading) else block.times[:1]
        wraps = wrap_periods(np.append(previous, block.times), self._usual_step)
        wrapped_ticks = self._wrapped_ticks + wraps.cumsum()
        self._last_reading = block.times[-1:].copy()
        self._wrapped_ticks = wrapped_ticks[-1]
        return replace(block, times=advanced(block.times, wrapped_ticks))

    def _judge(self, series: Series, sure_from: int, is_last: bool) -> Iterator[Accepted]:
        """Judge the samples that were held back and the new ones, which are all in `series`."""
        assert series.times is not None
        assert self._usual_step is not None
        leap = LEAP_STEPS * self._usual_step
        ticks = series.times.view(np.int64) if series.has_clock else series.times
        steps = steps_of(series.times)
        if self._goes_on_regularly(ticks, steps, leap):
            self._latest_tick = ticks.item(-1)
            self._held_back = None
            self._is_resending = False
            yield Accepted(series, known=series.times)
        else:
            may_repeat = self._spreader is not None
            block = _IrregularBlock(series, steps, leap, may_repeat, sure_from)
            yield from self._judge_irregular(block, is_last)

    def _goes_on_regularly(self, ticks: Array, steps: Array, leap: float) -> bool:
        """Whether, as is usual, each time is later than the one before by at most a `leap`."""
        if not len(ticks) or self._late_run or not 0 < ticks.item(0) - self._latest_tick <= leap:
            return False
        return not len(steps) or bool(steps.min() > 0 and steps.max() <= leap)

    def _judge_irregular(self, block: "_IrregularBlock", is_last: bool) -> Iterator[Accepted]:
        """Walk through the irregular samples one by one, and take each regular run at once."""
        size = len(block.series)
        sample = self._late_run  # The late samples that were held back are already judged.
        while True:
            # At the end of the stream, a run needs only to be long enough to show its step.
            long_run = STEP_SAMPLES if is_last and sample == size else SET_BACK_SAMPLES
            if self._late_run >= long_run:
                run_start = sample - self._late_run
                if self._end_long_late_run(block.series.between(run_start, sample - 1)):
                    yield from block.accepted()
                    block.start_again(sure_from=sample - 1)
                    self._latest_tick = -np.inf
                    sample = run_start
            if sample == size:
                break

            step = block.ticks.item(sample) - self._latest_tick
            if not block.is_forward(step):
                if not block.follows_previous(sample):
                    self._end_late_run()
                self._late_run += 1
                sample += 1
                continue
            self._end_late_run()

            if block.leap < step < np.inf:  # The next sample says whether to believe a leap.
                has_next = sample + 1 < size
                if not has_next and not is_last:
                    break
                if not has_next or block.steps[sample] < 0:
                    self._counts["far ahead"] += 1
                    sample += 1
                    continue
                block.wait_for_next(sample)

            sample = block.keep_run_from(sample)
            self._latest_tick = block.ticks.item(sample - 1)
            self._is_resending = False

        self._held_back = block.series.take(np.arange(sample - self._late_run, size))
        yield from block.accepted()

    def _end_late_run(self) -> None:
        self._counts["late"] += self._late_run
        self._late_run = 0

    def _end_long_late_run(self, run: Series) -> bool:
        """Count a long run of late samples. Returns whether it shows the clock was set back."""
        if self._is_resending or self._history.holds(run):
            self._is_resending = True
            self._end_late_run()
            return False
        self._counts["set back"] += 1
        self._late_run = 0
        return True


def _working_dtype(times: Array) -> np.dtype[np.generic]:
    """The type in which a stream's times are held, given those of its first block."""
    kind = times.dtype.kind
    if kind in "Mm":
        unit = "ns" if times.dtype.str.endswith("[ns]") else "us"
        return np.dtype(f"{kind}8[{unit}]")
    would_be_rounded = kind != "f" and int(times.max()) > 2**53
    return np.dtype(np.int64 if would_be_rounded else float)


def _samples_to_start(series: Series, is_last: bool) -> int:
    """How many first samples show the step and one whole stamp, or 0 if more have to come."""
    assert series.times is not None
    stamp_ends = np.flatnonzero(steps_of(series.times[:_MOST_IN_A_STAMP]))
    needed = _MOST_IN_A_STAMP
    if len(stamp_ends) > 1:  # The first stamp may be partly filled, so the second must be over.
        needed = max(STEP_SAMPLES, int(stamp_ends[1]) + 2)
    if needed <= len(series):
        return needed
    return len(series) if is_last else 0


class _IrregularBlock:
    """Samples whose times do not simply go on, and the verdicts on them so far.

    Attributes:
        series: The samples.
        ticks: Their times as plain numbers.
        steps: The ticks from each sample to the next.
        leap: The longest step that is believed at once.
    """

    def __init__(
        self, series: Series, steps: Array, leap: float, may_repeat: bool, sure_from: int
    ) -> None:
        """Start with no sample kept. If times `may_repeat`, a step of 0 counts as forward."""
        assert series.times is not None
        self.series = series
        self.ticks = series.times.view(np.int64) if series.has_clock else series.times
        self.steps = steps
        self.leap = leap
        self._may_repeat = may_repeat

        goes_back = steps < 0 if may_repeat else steps <= 0
        irregular_samples = np.flatnonzero(goes_back | (steps > leap)) + 1
        self._run_stops = np.append(irregular_samples, len(series))
        self._is_kept = np.zeros(len(series), bool)
        self._made_sure_by = np.maximum(np.arange(len(series)), sure_from)
        self._is_set_back = False

    def is_forward(self, step: float) -> bool:
        return step >= 0 if self._may_repeat else step > 0

    def follows_previous(self, sample: int) -> bool:
        """Whether a sample is in order with the one that came just before it."""
        return sample > 0 and self.is_forward(self.steps[sample - 1])

    def wait_for_next(self, sample: int) -> None:
        """Make a sample sure no sooner than the next one."""
        self._made_sure_by[sample] = self._made_sure_by[sample + 1]

    def keep_run_from(self, first: int) -> int:
        """Keep a sample and the regular run that follows it. Returns the sample after that run."""
        stop = int(self._run_stops[self._run_stops.searchsorted(first, "right")])
        self._is_kept[first:stop] = True
        return stop

    def start_again(self, sure_from: int) -> None:
        """Forget what was kept, since the sample `sure_from` has shown the clock was set back."""
        self._is_kept[:] = False
        self._is_set_back = True
        self._made_sure_by = np.maximum(self._made_sure_by, sure_from)

    def accepted(self) -> Iterator[Accepted]:
        """The samples that have been kept, if there are any."""
        if not self._is_kept.any():
            return
        assert self.series.times is not None
        kept = self.series
        if not self._is_kept.all():
            kept = self.series.take(np.flatnonzero(self._is_kept))
        known = self.series.times[self._made_sure_by[self._is_kept]]
        yield Accepted(kept, known, self._is_set_back)


# This many samples are remembered, to recognise those that are sent again.
_REMEMBERED = 1 << 14


class _SampleHistory:
    """The first accepted samples and the latest, either of which a source may send again.

    The first `SET_BACK_SAMPLES` slots are filled once, and the others are a ring buffer.
    """

    def __init__(self, dtype: np.dtype[np.generic]) -> None:
        self._times = np.zeros(0, dtype)
        self._values = np.zeros(0)  # These are of the first channel.
        self._count = 0
        self._next_slot = 0

    def add(self, series: Series) -> None:
        assert series.times is not None
        size = len(series)
        needed = min(self._count + size, _REMEMBERED)
        if len(self._times) < needed:  # It starts small, since there may be thousands of streams.
            capacity = min(2 * needed, _REMEMBERED)
            self._times = np.resize(self._times, capacity)
            self._values = np.resize(self._values, capacity)

        copied = 0
        while copied < size:
            if self._next_slot == _REMEMBERED:
                self._next_slot = SET_BACK_SAMPLES
            count = min(size - copied, _REMEMBERED - self._next_slot)
            slots = slice(self._next_slot, self._next_slot + count)
            samples = slice(copied, copied + count)
            self._times[slots] = series.times[samples]
            self._values[slots] = series.columns[samples, 0]
            self._next_slot += count
            copied += count
        self._count += size

    def holds(self, run: Series) -> bool:
        """Whether nearly all of these samples came before, with the same times and values."""
        assert run.times is not None
        remembered = zip(self._times[: self._count].tolist(), self._values.tolist(), strict=False)
        samples = set(zip(run.times.tolist(), run.columns[:, 0].tolist(), strict=True))
        repeated = len(samples.intersection(remembered))
        present = sum(not math.isnan(value) for _, value in samples)  # NaN would equal nothing.
        return repeated > 0.9 * present


class _Spreader:
    """Spreads the rows that share a coarse timestamp evenly over the time that it stands for.

    The rows of the latest stamp are held back until the next stamp shows how many they are.
    """

    def __init__(self, stamps: Stamps, counts: Counter[str]) -> None:
        self._stamps = stamps
        self._counts = counts
        self._latest_stamp: Accepted | None = None
        self._is_at_start = True  # A recording's first stamp may be only partly filled.

    def add(self, more: Accepted) -> Iterator[Accepted]:
        """Take more samples, and yield those of every stamp that is now complete."""
        series, known, is_set_back = more
        if is_set_back:
            yield from self.finish()
        elif self._latest_stamp is not None:
            series = joined_series(self._latest_stamp.series, series)
            known = np.append(self._latest_stamp.known, known)
            is_set_back = self._latest_stamp.is_set_back

        assert series.times is not None
        complete = int(series.times.searchsorted(series.times[-1]))  # The rows before the latest.
        if complete:
            spread_times = self._stamps.spread(series.times, self._is_at_start, ends=False)
            spread = replace(series, times=spread_times).between(0, complete - 1)
            next_stamps = series.times.searchsorted(series.times[:complete], "right")
            yield Accepted(spread, known[next_stamps], is_set_back)
            self._is_at_start = False
            is_set_back = False

        stop = min(len(series), complete + _MOST_IN_A_STAMP)
        self._counts["late"] += len(series) - stop  # Any more rows are from a stopped clock.
        held_back = series.take(np.arange(complete, stop))
        self._latest_stamp = Accepted(held_back, known[complete:stop], is_set_back)

    def finish(self) -> Iterator[Accepted]:
        """Yield the rows that are held back, since no more of their stamp will come."""
        if self._latest_stamp is not None:
            series, known, is_set_back = self._latest_stamp
            assert series.times is not None
            spread_times = self._stamps.spread(series.times, self._is_at_start)
            spread = replace(series, times=spread_times)
            yield Accepted(spread, np.maximum(known, spread_times), is_set_back)
        self._latest_stamp = None
        self._is_at_start = True


class Ruler:
    """Turns a stream's times into positions, which count the usual step of its first few.

    Attributes:
        step: That step, in seconds or in the units of numeric times.
    """

    def __init__(self, times: Array) -> None:
        axis = Axis.of_times(times)
        self.step = axis.step
        self._origin = times[:1].copy()
        self._is_even = axis.uneven_times is None
        self._step_ticks = axis.step_ticks
        if self._is_even and len(times) > 1:  # An even axis does not record its step in ticks.
            self._step_ticks = float(ticks_between(times[:1], times[-1:])[0]) / (len(times) - 1)

    def positions(self, times: Array) -> Array:
        positions = ticks_between(self._origin, times) / self._step_ticks
        if self._is_even:  # Times that are off the grid only by rounding are put back on it.
            nearest = np.rint(positions)
            np.copyto(positions, nearest, where=np.abs(positions - nearest) <= JITTER)
        return positions

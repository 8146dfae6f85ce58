"""Tells a clock that starts again from rows that merely arrive late.

Late rows can be sorted into place. After a restart, as of a timer or a second recording, sorting
would interleave unrelated samples. The times are in the order in which they were written, oldest
first, with none missing. A run is a stretch of rows within which the time never goes back.
"""

import numpy as np

from ...model.series import Array, tick_size
from .stamps import HOUR, MAX_ORDINARY_STEPS, is_shuffled, steps_of, usual_step

# At most this many runs are examined, since each is compared with all the rows before it.
_MAX_RUNS_EXAMINED = 100


def first_restart(times: Array, values: Array) -> int | None:
    """Return the first sample at which the clock starts again, if it ever does."""
    steps = steps_of(times)
    if not (steps < 0).any() or is_shuffled(steps):
        return None
    recording = _Recording(times, values, steps)
    for start, stop in recording.suspect_runs[:_MAX_RUNS_EXAMINED].tolist():
        if recording.restarts_at(slice(start, stop)):
            return int(start)
    return None


class _Recording:
    """Samples whose time goes back now and then.

    Attributes:
        suspect_runs: The start and the stop of each run that begins by going back at least half
            of the way to the first time.
    """

    def __init__(self, times: Array, values: Array, steps: Array) -> None:
        self._times = times
        self._values = values
        self._steps = steps
        self._usual_step = usual_step(steps)
        self._elapsed = np.append(0, steps.cumsum())

        starts = np.flatnonzero(steps < 0) + 1
        stops = np.append(starts[1:], len(times))
        furthest = np.maximum.accumulate(self._elapsed)
        goes_far_back = self._elapsed[starts] <= furthest[starts] / 2
        self.suspect_runs = np.column_stack([starts, stops])[goes_far_back]
        self._small_steps_back = int(np.sum(~goes_far_back))

    def restarts_at(self, run: slice) -> bool:
        """Tell whether a suspect run is a new start of the clock."""
        if not self._has_ordinary_steps(run) or self._ends_summer_time(run):
            return False
        run_times = self._times[run]
        earlier_times = self._times[: run.start]
        covered = np.flatnonzero((run_times[0] <= earlier_times) & (earlier_times <= run_times[-1]))
        if self._repeats_samples(run, covered):
            return False
        return self._overlaps_widely(run, len(covered)) or self._counts_from_zero(run)

    def _has_ordinary_steps(self, run: slice) -> bool:
        """Tell whether the run is sampled like the rest, which a few stray rows are not."""
        steps = self._steps[run.start : run.stop - 1]
        return len(steps) > 0 and usual_step(steps) <= MAX_ORDINARY_STEPS * self._usual_step

    def _ends_summer_time(self, run: slice) -> bool:
        """Tell whether the clock went back by an hour, to a time after the recording began."""
        if self._times.dtype.kind != "M":
            return False
        tick = tick_size(self._times)
        seconds_back = (self._usual_step - self._steps[run.start - 1]) * tick
        is_about_an_hour = abs(seconds_back - HOUR) <= self._usual_step * tick
        return bool(is_about_an_hour and self._elapsed[run.start] > 0)

    def _repeats_samples(self, run: slice, covered: Array) -> bool:
        """Tell whether the run repeats earlier samples, as where two downloads overlap.

        `covered` holds the earlier rows whose times lie within those of the run.
        """
        if not len(covered):
            return False
        counterparts = run.start + self._times[run].searchsorted(self._times[covered])
        if not (self._times[counterparts] == self._times[covered]).all():
            return False
        return np.array_equal(self._values[counterparts], self._values[covered], equal_nan=True)

    def _overlaps_widely(self, run: slice, covered_count: int) -> bool:
        """Tell whether the run and the rows before it share much of their time."""
        run_times = self._times[run]
        latest_before = self._times[: run.start].max()
        overlap = min(covered_count, int(np.sum(run_times <= latest_before)))
        # After one row that is very late, the clock goes on where it was, so few rows overlap.
        half_of_shorter = min(len(run_times), run.start) / 2
        # Where rows often arrive a little late, the first few may overlap by accident.
        return bool(overlap >= half_of_shorter and overlap >= self._small_steps_back)

    def _counts_from_zero(self, run: slice) -> bool:
        """Tell whether a timer or a counter drops below all of its earlier readings."""
        if self._times.dtype.kind == "M":
            return False
        earlier_times = self._times[: run.start]
        drops = self._times[run.start] < min(earlier_times.min(), earlier_times[-1] / 2)
        # A run that ends one step before the earliest row is the recording's misplaced beginning.
        gap = self._elapsed[: run.start].min() - self._elapsed[run.stop - 1]
        leads_into_earlier_rows = 0 < gap < 1.5 * self._usual_step
        return bool(drops and not leads_into_earlier_rows)

"""A stream's times: in one unit, in order, and as positions."""

import math
from collections import Counter

import numpy as np

from ..errors import ShapegrepError
from ..series import Array, rises, ticks_between
from .axis import JITTER, Axis

STEP_SAMPLES = 17  # The first so many times give the usual step.
_STRAY_WINDOWS = 1000  # A time so many windows ahead is believed only if the next is later still.
_NANOSECOND_YEARS = np.array(["1680", "2260"], "M8[us]")


class Clock:
    def __init__(self, first: Array) -> None:
        kind = first.dtype.kind
        if kind in "Mm":
            self._dtype = np.dtype(f"{kind}8[{'ns' if first.dtype.str.endswith('[ns]') else 'us'}]")
        else:
            self._dtype = np.dtype(np.int64 if kind != "f" and int(first.max()) > 2**53 else float)
        self.left_out: Counter[str] = Counter()
        self.latest = np.empty(0, self._dtype)
        self._stray_ticks = math.inf

    def in_its_unit(self, times: Array) -> Array:
        if (
            len({kind if kind in "Mm" else "f" for kind in (times.dtype.kind, self._dtype.kind)})
            > 1
        ):
            raise ShapegrepError("`time` is not of the same kind as in the first push")
        if self._dtype == "M8[ns]" != times.dtype:
            low, high = _NANOSECOND_YEARS
            times = np.where((low < times) & (times < high), times, np.datetime64("NaT", "us"))
        return (np.nan_to_num(times) if self._dtype == np.int64 else times).astype(self._dtype)

    def accept(self, times: Array, most: int | None = None) -> tuple[Array, int]:
        """Which to keep, `most` at the most, and from which one on they have yet to be judged."""
        if len(times) and len(self.latest) and most is None:  # The usual block, in few passes.
            whole = np.concatenate([self.latest, times])
            if rises(whole) and ticks_between(whole[:1], whole[-1:])[0] <= self._stray_ticks:
                self.latest = whole[-1:]
                return np.arange(len(times)), len(times)
        timed, judged = np.flatnonzero(np.isfinite(times)), len(times)
        while True:
            own = times[timed]
            before = np.maximum.accumulate(np.concatenate([self.latest, own]))[:-1]
            later = np.ones(len(own), bool)
            compared = own[len(own) - len(before) :]
            later[len(own) - len(before) :] = compared > before
            leaps = np.flatnonzero(
                ticks_between(before, np.maximum(before, compared)) > self._stray_ticks
            )
            strays = [i for i in leaps.tolist() if i + 1 == len(own) or own[i + 1] < own[i]]
            if not strays:
                break
            if strays[0] + 1 == len(own):
                judged = min(judged, int(timed[-1]))
            timed = np.delete(timed, strays[0])
        kept = timed[later]
        if most is not None and len(kept) > most:
            kept, judged = kept[:most], int(kept[most])
        kept = kept[kept < judged]
        untimed, late = (
            judged - np.isfinite(times[:judged]).sum(),
            np.sum(~later & (timed < judged)),
        )
        self.left_out.update({"no time": int(untimed), "late": int(late)})
        self.left_out["far ahead"] += int(judged - untimed - late - len(kept))
        self.latest = times[kept[-1:]] if len(kept) else self.latest
        return kept, judged

    def start(self, times: Array) -> float:
        """Returns the usual step, in seconds or the times' own units."""
        axis = Axis.of_times(times)
        self._origin, self._is_even = times[:1].copy(), axis.uneven_times is None
        self._step_ticks = axis.step_ticks
        if self._is_even and len(times) > 1:
            self._step_ticks = float(ticks_between(times[:1], times[-1:])[0]) / (len(times) - 1)
        return axis.step

    def doubt_leaps(self, longest: float) -> None:
        self._stray_ticks = _STRAY_WINDOWS * max(longest, 1) * self._step_ticks

    def positions(self, times: Array) -> Array:
        positions = ticks_between(self._origin, times) / self._step_ticks
        if self._is_even:
            whole = np.rint(positions)
            np.copyto(positions, whole, where=np.abs(positions - whole) <= JITTER)
        return positions

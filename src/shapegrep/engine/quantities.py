"""The quantities that expressions name, such as `var` and `p3`, for a batch of windows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.pips import Line
from ..kernels.summaries import EXTREMES, MOMENTS, TREND, TURNS, starts_before
from ..model.evaluation import Interval
from ..model.expressions import Quantity
from ..model.series import Array, Series
from ..scoring.pips import PipFit
from ..scoring.summaries import summaries
from .tracks import Track, Tracks

_SUMMARIES = {
    "mean": (MOMENTS, 0),
    "var": (MOMENTS, 1),
    "min": (EXTREMES, 0),
    "max": (EXTREMES, 1),
    "slope": (TREND, 0),
    "rising": (TURNS, 0),
    "falling": (TURNS, 1),
}


class Stretches:
    """Ranges of rows on one track, with their statistics. One with no sample has none."""

    def __init__(self, track: Track, firsts: Array, lasts: Array) -> None:
        firsts, lasts = track.between(firsts, lasts)
        self._line, self._size = track.line, len(firsts)
        self._whose: Array | slice = slice(None)
        if not ((firsts <= lasts).all() and (firsts[:-1] <= firsts[1:]).all()):
            filled = np.flatnonzero(firsts <= lasts)
            self._whose = filled[np.argsort(firsts[filled], kind="stable")]
        self._firsts, self._lasts = firsts[self._whose], lasts[self._whose]
        self._known: dict[int, Array] = {}

    def column(self, name: str) -> Array:
        if isinstance(self._whose, slice):
            return self._of_filled(name)
        column = np.full(self._size, 0.0 if name == "count" else np.nan)
        column[self._whose] = self._of_filled(name)
        return column

    def _of_filled(self, name: str) -> Array:
        (times, values, unit), firsts, lasts = self._line, self._firsts, self._lasts
        match name:
            case "std":
                found = np.sqrt(self._of_filled("var"))
            case "height":
                found = self._of_filled("max") - self._of_filled("min")
            case "first" | "last":
                found = values[firsts if name == "first" else lasts]
            case "duration":
                found = (times[lasts] - times[firsts]) * unit
            case "count":
                found = lasts - firsts + 1.0
            case _:
                kind, row = _SUMMARIES[name]
                if kind not in self._known:
                    self._known[kind] = summaries(self._line, firsts, lasts, kind)
                found = self._known[kind][row]
                found = (found == 0).astype(float) if kind == TURNS else found
        return np.asarray(found)


class Seen(NamedTuple):
    """How much of the pattern its windows show."""

    share: float = 1.0
    corners: int = 1 << 62
    heading: int = 0  # 1 if it is rising to the next corner, and -1 if it is falling to it.


@dataclass(frozen=True)
class WindowBatch:
    """Windows in order of start. `firsts` and `lasts` are samples of the searched track."""

    tracks: Tracks
    fit: Callable[[Array, Array], PipFit]  # Finds the PIPs, or the corners, of windows.
    firsts: Array
    lasts: Array
    scores: Array | None = None  # By default, those of their PIPs.
    seen: Seen = Seen()  # noqa: RUF009 (immutable)
    _known: dict[object, Stretches] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.firsts)

    @property
    def line(self) -> Line:
        return self.tracks.searched.line

    def in_series(self, samples: Array) -> Array:
        """The series' own numbers for some samples of the track."""
        return self.tracks.first + self.tracks.searched.rows_of(samples)

    def take(self, which: Array | slice) -> "WindowBatch":
        scores = None if self.scores is None else self.scores[which]
        taken = replace(self, firsts=self.firsts[which], lasts=self.lasts[which], scores=scores)
        if "pip_fit" in vars(self):
            vars(taken)["pip_fit"] = PipFit(*(column[which] for column in self.pip_fit))
        return taken

    @cached_property
    def pip_fit(self) -> PipFit:
        return self.fit(self.firsts, self.lasts)

    def column(self, quantity: Quantity, as_logs: bool = False) -> Array | Interval:
        """A quantity of each window. Values are the data's own, unless asked for `as_logs`."""
        name, is_whole = quantity.name, self.seen.share == 1 or quantity.is_before
        if name == "score":
            return 1 - self.pip_fit.costs if self.scores is None else self.scores
        if not is_whole and name in ("last", "slope", "rho"):
            return Interval()
        if name == "rho":
            return self.pip_fit.rhos
        if quantity.needs_corners:
            return self._corner(quantity, as_logs)
        found = self._stretches(quantity, as_logs).column(name)
        return found / self.seen.share if name in ("duration", "count") and not is_whole else found

    def _stretches(self, quantity: Quantity, as_logs: bool) -> Stretches:
        track = self.tracks.track(quantity.column, quantity.unit, as_logs)
        if (key := (id(track), quantity.is_before)) not in self._known:
            firsts, lasts = map(self.tracks.searched.rows_of, (self.firsts, self.lasts))
            if quantity.is_before:
                starts, axis = np.empty_like(firsts), self.tracks.axis
                starts_before(axis, self.tracks.bounds, firsts, lasts, self.seen.share, starts)
                firsts, lasts = starts, firsts - 1
            self._known[key] = Stretches(track, firsts, lasts)
        return self._known[key]

    def _corner(self, quantity: Quantity, as_logs: bool) -> Array | Interval:
        """A corner's value or time. One that is yet to come lies beyond the last sample."""
        rows_of, number = self.tracks.searched.rows_of, int(quantity.name[1:])
        pips = self.pip_fit.pips[:, number] if number < self.seen.corners else self.lasts
        if quantity.is_of_values:
            found = self.tracks.values(quantity.column, as_logs)[rows_of(pips)]
        else:
            times, unit = self.tracks.times(quantity.unit)
            found = (times[rows_of(pips)] - times[rows_of(self.firsts)]) * unit
        if number < self.seen.corners:
            return np.where(pips < 0, np.nan, found)
        heading = self.seen.heading * (number == self.seen.corners and not quantity.column)
        if heading > 0 or not quantity.is_of_values:
            return Interval(low=found)
        return Interval(high=found) if heading else Interval()

    def window(self, index: int) -> Series:
        return self._samples(np.arange(self.firsts[index], self.lasts[index] + 1))

    def pips(self, index: int) -> Series:
        """A window's PIPs, or all its samples if they are fewer than the template's points."""
        pips = self.pip_fit.pips[index]
        return self.window(index) if pips[0] < 0 else self._samples(pips)

    def place(self, index: int) -> str:
        ends = self._samples(np.array([self.firsts[index], self.lasts[index]]))
        return f"rows {ends.row_at(0)} to {ends.row_at(1)}"

    def _samples(self, samples: Array) -> Series:
        return self.tracks.samples_at(self.tracks.searched.rows_of(samples))

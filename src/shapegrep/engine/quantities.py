"""The quantities that expressions name, such as `var` and `p3`, for a batch of windows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..kernels.pips import Line
from ..kernels.summaries import EXTREMES, MOMENTS, TREND, TURNS, starts_before, summarize
from ..model.expressions import BEFORE
from ..model.series import Array, Series
from ..scoring.pips import PipFit

_SUMMARIES = {
    "mean": (MOMENTS, 0),
    "var": (MOMENTS, 1),
    "min": (EXTREMES, 0),
    "max": (EXTREMES, 1),
    "slope": (TREND, 0),
    "rising": (TURNS, 0),
    "falling": (TURNS, 1),
}


def summaries(line: Line, firsts: Array, lasts: Array, kind: int) -> Array:
    out = np.empty((2, len(firsts)))
    summarize(line, firsts, lasts, kind, np.empty((len(line.values), 4)), out)
    return out


@dataclass(frozen=True)
class WindowBatch:
    """Windows of `line` in order of start. Its sample i is the data's `samples[i]`."""

    samples_at: Callable[[Array], Series]
    samples: Array
    line: Line
    bounds: Array  # The first sample of each series in the line.
    fit: Callable[[Array, Array], PipFit]  # Finds the PIPs, or the corners, of windows.
    firsts: Array
    lasts: Array
    scores: Array | None = None  # By default, those of their PIPs.
    _known: dict[int, Array] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.firsts)

    def take(self, which: Array | slice) -> "WindowBatch":
        scores = None if self.scores is None else self.scores[which]
        return replace(self, firsts=self.firsts[which], lasts=self.lasts[which], scores=scores)

    @cached_property
    def pip_fit(self) -> PipFit:
        return self.fit(self.firsts, self.lasts)

    @cached_property
    def _before(self) -> tuple["WindowBatch", Array]:
        """The stretches before the windows, as far as there are any, and whose they are."""
        starts = np.empty_like(self.firsts)
        starts_before(self.line, self.bounds, self.firsts, self.lasts, starts)
        whose = np.flatnonzero(starts < self.firsts)
        whose = whose[np.argsort(starts[whose], kind="stable")]
        return replace(self, firsts=starts[whose], lasts=self.firsts[whose] - 1, scores=None), whose

    def column(self, name: str) -> Array:
        times, values, unit = self.line
        if name.startswith(BEFORE):
            (before, whose), name = self._before, name.removeprefix(BEFORE)
            column = np.full(len(self), 0.0 if name == "count" else np.nan)
            column[whose] = before.column(name)
            return column
        if name in _SUMMARIES:
            kind, row = _SUMMARIES[name]
            if kind not in self._known:
                self._known[kind] = summaries(self.line, self.firsts, self.lasts, kind)
            found: Array = self._known[kind][row]
            return (found == 0).astype(float) if kind == TURNS else found
        match name:
            case "std":
                found = np.sqrt(self.column("var"))
            case "height":
                found = self.column("max") - self.column("min")
            case "first" | "last":
                found = values[self.firsts if name == "first" else self.lasts]
            case "duration":
                found = (times[self.lasts] - times[self.firsts]) * unit
            case "count":
                found = self.lasts - self.firsts + 1.0
            case "score":
                found = 1 - self.pip_fit.costs if self.scores is None else self.scores
            case "rho":
                found = self.pip_fit.rhos
            case _:
                pips = self.pip_fit.pips[:, int(name[1:])]
                found = (
                    values[pips] if name[0] == "p" else (times[pips] - times[self.firsts]) * unit
                )
                found = np.where(pips < 0, np.nan, found)
        return found

    def window(self, index: int) -> Series:
        return self.samples_at(self.samples[self.firsts[index] : self.lasts[index] + 1])

    def pips(self, index: int) -> Series:
        """A window's PIPs, or all its samples if they are fewer than the template's points."""
        pips = self.pip_fit.pips[index]
        return self.window(index) if pips[0] < 0 else self.samples_at(self.samples[pips])

    def place(self, index: int) -> str:
        ends = self.samples_at(self.samples[[self.firsts[index], self.lasts[index]]])
        return f"rows {ends.row_at(0)} to {ends.row_at(1)}"

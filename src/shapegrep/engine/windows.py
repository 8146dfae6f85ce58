"""A batch of windows, the quantities that expressions name, and the tests on them."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..conditions import Tally, Tests, truth
from ..errors import quoted
from ..kernels.pips import Line, PipTemplate
from ..kernels.summaries import EXTREMES, MOMENTS, TREND, TURNS, summarize
from ..series import Array, Series
from .pips import Judged, judge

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
class Windows:
    """Windows of `line` in order of start. Its sample i is `series`' sample `samples[i]`."""

    series: Series
    samples: Array
    line: Line
    template: PipTemplate
    firsts: Array
    lasts: Array
    scores: Array | None = None  # By default, those of their PIPs.
    _known: dict[int, Array] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.firsts)

    def take(self, which: Array | slice) -> "Windows":
        scores = None if self.scores is None else self.scores[which]
        return replace(self, firsts=self.firsts[which], lasts=self.lasts[which], scores=scores)

    @cached_property
    def judged(self) -> Judged:
        return judge(self.line, self.firsts, self.lasts, self.template)

    def column(self, name: str) -> Array:
        times, values, unit = self.line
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
                found = 1 - self.judged.costs if self.scores is None else self.scores
            case "rho":
                found = self.judged.rhos
            case _:
                pips = self.judged.pips[:, int(name[1:])]
                found = (
                    values[pips] if name[0] == "p" else (times[pips] - times[self.firsts]) * unit
                )
                found = np.where(pips < 0, np.nan, found)
        return found

    def window(self, index: int) -> Series:
        return self.series.take(self.samples[self.firsts[index] : self.lasts[index] + 1])

    def pips(self, index: int) -> Series:
        """All its samples, if they are fewer than the template's points."""
        pips = self.judged.pips[index]
        return self.window(index) if pips[0] < 0 else self.series.take(self.samples[pips])

    def place(self, index: int) -> str:
        ends = self.samples[[self.firsts[index], self.lasts[index]]]
        return "rows {} to {}".format(*(self.series.row_at(int(end)) for end in ends))


def pass_prefilter_expressions(windows: Windows, tests: Tests, tally: Tally) -> Array:
    passing = np.ones(len(windows), bool)
    with tally.lock:
        for expression in tests.expressions:
            verdicts = expression(windows.column)
            undefined = np.flatnonzero(passing & np.isnan(verdicts))
            if len(undefined):
                why = f"{quoted(expression.text)} is undefined on {windows.place(undefined[0])}"
                tally.fail(len(undefined), why)
            tally.rejected += int(np.count_nonzero(passing & (verdicts == 0)))
            passing &= verdicts == 1
        # The functions count those that reach them.
        tally.tried += len(windows) - (int(passing.sum()) if tests.functions else 0)
    return passing


def passes_prefilter_functions(windows: Windows, index: int, tests: Tests, tally: Tally) -> bool:
    window = windows.window(index)
    with tally.lock:
        tally.tried += 1
        for function in tests.functions:
            try:
                verdict, why = truth(function(window)), "it gave None or NaN"
            except Exception as error:
                verdict, why = math.nan, f"it raised {quoted(error)}"
            if math.isnan(verdict):
                tally.fail(1, f"{why} on {windows.place(index)}")
            if verdict != 1:
                tally.rejected += verdict == 0
                return False
    return True


def pass_rule_expressions(windows: Windows, tests: Tests) -> Array:
    passing = np.ones(len(windows), bool)
    for expression in tests.expressions:
        passing &= expression(windows.column) == 1
    return passing


def passes_rule_functions(windows: Windows, index: int, tests: Tests, tally: Tally) -> bool:
    window, pips = windows.window(index), windows.pips(index)
    try:
        with tally.lock:
            return all(truth(function(window, pips)) == 1 for function in tests.functions)
    except Exception as error:
        error.add_note(f"raised by a rule, on the window at {windows.place(index)}")
        raise

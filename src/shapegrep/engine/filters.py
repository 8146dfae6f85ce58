"""Applies prefilters and rules to candidates, before any is selected."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ..kernels.corners import CornerTemplate
from ..kernels.pips import PipTemplate
from ..matchers.matcher import Sieve
from ..model.conditions import Tally, Tests, parse_rules, truth
from ..model.methods import PIP, is_exact
from ..model.query import Query
from ..model.series import Array
from ..model.windows import distinct
from ..scoring.corners import corner_template, fit_corners
from ..scoring.pips import fit_pips, line_of_block, pip_count, pip_template
from ..scoring.shape import Shape
from ..sources.blocks import Block
from ..sources.source import MemorySource
from ..support.errors import ShapegrepError, quoted
from .quantities import WindowBatch


@dataclass(frozen=True)
class Filters:
    """A query's tests. Expressions take a whole batch at once, and functions one window."""

    prefilters: Tests = field(default_factory=Tests)
    rules: Tests = field(default_factory=Tests)
    template: PipTemplate | CornerTemplate | None = None  # None if there are no tests.

    @classmethod
    def of(cls, query: Query, shape: Shape) -> "Filters":
        method, prefilters = query.method, query.prefilters
        rules = parse_rules(list(query.rules), pip_count(shape)) if query.rules else Tests()
        by_pips = isinstance(method, PIP)
        if len(shape.values) > 1 and (by_pips or prefilters.expressions or rules.expressions):
            raise ShapegrepError(
                "PIPs and expressions work on one channel, but the data has several: choose one"
            )
        if not (prefilters or rules):
            return cls()
        if isinstance(method, PIP) or is_exact(method):
            pips = method if isinstance(method, PIP) else PIP(1.0)
            return cls(prefilters, rules, pip_template(shape, pips))
        return cls(prefilters, rules, corner_template(shape, method.warp))

    @property
    def look_back(self) -> bool:
        """Whether an expression asks for the stretch before a window."""
        return any(one.looks_back for one in self.prefilters.expressions + self.rules.expressions)

    @property
    def need_rows(self) -> bool:
        """Whether a function or a message may ask for a window's times and rows."""
        return bool(self.prefilters or self.rules.functions)

    def sieve(
        self, source: MemorySource, block: Block, tally: Tally, cancelled: Array
    ) -> Sieve | None:
        """What says which windows of a block would pass, if there is any test."""

        def passes(table: Array) -> Array:
            kept = self.passing(source, block, table, tally, cancelled)
            return np.isin(table["first"] + 1j * table["last"], kept["first"] + 1j * kept["last"])

        return None if self.template is None else passes

    def passing(
        self, source: MemorySource, block: Block, table: Array, tally: Tally, cancelled: Array
    ) -> Array:
        """The windows of a block's table that pass every test, cheapest test first."""
        if not len(table) or self.template is None:
            return table
        samples, line = block.rows(np.arange(len(block))), line_of_block(block, source.axis.step)
        table = table.take(distinct(table["first"], table["last"], table["distance"]))
        firsts, lasts = block.samples(table["first"]), block.samples(table["last"])
        if isinstance(self.template, CornerTemplate):
            fit = partial(fit_corners, block.stretch, self.template)
        else:
            fit = partial(fit_pips, line, self.template)
        bounds = block.stretch.bounds
        windows = WindowBatch(
            source.take, samples, line, bounds, fit, firsts, lasts, table["score"]
        )

        def keep(passing: Any) -> None:
            nonlocal table, windows
            kept = np.flatnonzero(passing)
            table, windows = table.take(kept), windows.take(kept)

        keep(self.pass_prefilters(windows, tally))
        if self.prefilters.functions:
            keep(
                [
                    not cancelled[0] and self.passes_prefilters(windows, i, tally)
                    for i in range(len(windows))
                ]
            )
        keep(self.pass_rules(windows, tally))
        if self.rules.functions:
            keep([not cancelled[0] and self.passes_rules(windows, i) for i in range(len(windows))])
        return np.asarray(table)

    def pass_prefilters(self, windows: WindowBatch, tally: Tally) -> Array:
        """Which windows pass the prefilter's expressions."""
        passing = np.ones(len(windows), bool)
        for expression in self.prefilters.expressions:
            verdicts = expression(windows.column)
            if expression.looks_back:  # It is no failure that a series has to start somewhere.
                is_first = np.isnan(verdicts) & (windows.column("before.count") < 2)
                verdicts = np.where(is_first, 0.0, verdicts)
            undefined = np.flatnonzero(passing & np.isnan(verdicts))
            if len(undefined):
                why = f"{quoted(expression.text)} is undefined on {windows.place(undefined[0])}"
                tally.fail(len(undefined), why)
            tally.rejected += int(np.count_nonzero(passing & (verdicts == 0)))
            passing &= verdicts == 1
        # The functions count those that reach them.
        tally.tried += len(windows) - (int(passing.sum()) if self.prefilters.functions else 0)
        return passing

    def passes_prefilters(self, windows: WindowBatch, index: int, tally: Tally) -> bool:
        """Whether one window passes the prefilter's functions."""
        window = windows.window(index)
        tally.tried += 1
        for function in self.prefilters.functions:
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

    def pass_rules(self, windows: WindowBatch, tally: Tally) -> Array:
        """Which windows pass the rules' expressions."""
        passing = np.ones(len(windows), bool)
        if not len(windows):
            return passing
        passed = 0
        for expression in self.rules.expressions:
            passing &= expression(windows.column) == 1
            if not passing.any():
                break
            passed += 1
        tally.rules_passed = max(tally.rules_passed, passed)
        return passing

    def passes_rules(self, windows: WindowBatch, index: int) -> bool:
        """Whether one window passes the rules' functions."""
        if not self.rules.functions:
            return True
        window, pips = windows.window(index), windows.pips(index)
        try:
            return all(truth(function(window, pips)) == 1 for function in self.rules.functions)
        except Exception as error:
            error.add_note(f"raised by a rule, on the window at {windows.place(index)}")
            raise

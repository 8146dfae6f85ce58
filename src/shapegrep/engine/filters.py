"""Applies prefilters and rules to candidates, before any is selected."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..io.catalogues import built_in_rules
from ..kernels.corners import CornerTemplate
from ..kernels.pips import PipTemplate
from ..matchers.matcher import Sieve
from ..model.conditions import Tally, Tests, parse_rules, truth
from ..model.expressions import Expression, Quantity
from ..model.methods import PIP, is_exact
from ..model.query import Query
from ..model.series import Array
from ..model.windows import distinct
from ..scoring.corners import corner_template, fit_corners
from ..scoring.pips import fit_pips, pip_count, pip_template
from ..scoring.shape import Shape
from ..sources.blocks import Block
from ..support.errors import ShapegrepError, quoted
from .quantities import Seen, WindowBatch
from .tracks import Tracks
from .whole_shape import WholeShape

# A corner has been seen once so much more of the pattern has.
CORNER_MARGIN = 0.03

_BEFORE_COUNT = Quantity("count", is_before=True)
_EXPLAINED_WINDOWS = 64


@dataclass(frozen=True)
class Filters:
    """A query's tests. Expressions take a whole batch at once, and functions one window."""

    prefilters: Tests = field(default_factory=Tests)
    rules: Tests = field(default_factory=Tests)
    template: PipTemplate | CornerTemplate | None = None  # None if there are no tests.
    seen: Seen = Seen()  # noqa: RUF009 (immutable)
    explains: bool = False  # Whether to note which of several rules the best windows fail.
    whole_shape: WholeShape | None = None  # The tests that a sketch brings along unasked.

    @classmethod
    def of(cls, query: Query, whole: Shape) -> "Filters":
        method, prefilters, shape = query.method, query.prefilters, whole.head(query.share)
        rules = parse_rules(list(query.rules), pip_count(whole)) if query.rules else Tests()
        if len(shape.values) > 1:
            _check_channels_are_named(method, prefilters.quantities | rules.quantities)
        seen = _seen(whole, query.share)
        if query.share < 1:  # A function cannot say that its answer is still open.
            prefilters, rules = Tests(prefilters.expressions), Tests(rules.expressions)
        whole_shape = WholeShape.of(query, shape)
        if not (prefilters or rules):
            return cls(whole_shape=whole_shape)
        explains = len(query.rules) > 1 and query.share == 1 and query.delay is None
        if isinstance(method, PIP) or is_exact(method):
            pips = method if isinstance(method, PIP) else PIP(1.0)
            return cls(prefilters, rules, pip_template(shape, pips), seen, explains)
        template = corner_template(shape, method.warp)
        return cls(prefilters, rules, template, seen, explains, whole_shape)

    @cached_property
    def quantities(self) -> frozenset[Quantity]:
        return self.prefilters.quantities | self.rules.quantities

    @property
    def look_back(self) -> bool:
        """Whether an expression asks for the stretch before a window."""
        return any(one.is_before for one in self.quantities)

    @property
    def need_rows(self) -> bool:
        """Whether a test or a message may ask for a window's times, rows or other columns."""
        is_asked = any(one.column or one.unit for one in self.quantities)
        return bool(is_asked or self.prefilters or self.rules.functions)

    def sieve(self, tracks: Tracks, block: Block, tally: Tally, cancelled: Array) -> Sieve | None:
        """What says which windows of a block would pass, if there is any test."""

        guides_probes = self.whole_shape is not None and self.whole_shape.guides_probes
        guides = self if guides_probes else replace(self, whole_shape=None)

        def passes(table: Array) -> Array:
            kept = guides.passing(tracks, block, table, tally, cancelled)
            return np.isin(table["first"] + 1j * table["last"], kept["first"] + 1j * kept["last"])

        return passes if self.template is not None or guides_probes else None

    def passing(
        self, tracks: Tracks, block: Block, table: Array, tally: Tally, cancelled: Array
    ) -> Array:
        """The windows of a block's table that pass every test, cheapest test first."""
        if not len(table) or (self.template is None and self.whole_shape is None):
            return table
        table = table.take(distinct(table["first"], table["last"], table["distance"]))
        table = self._passing_tests(tracks, block, table, tally, cancelled)
        if self.whole_shape is None or not len(table):
            return table
        firsts = block.samples(table["first"])
        lasts = block.samples(table["last"])
        return table.compress(self.whole_shape.is_in(block.stretch, firsts, lasts))

    def _passing_tests(
        self, tracks: Tracks, block: Block, table: Array, tally: Tally, cancelled: Array
    ) -> Array:
        """The windows that pass the prefilters and the rules."""
        if self.template is None:
            return table
        firsts, lasts = block.samples(table["first"]), block.samples(table["last"])
        if isinstance(self.template, CornerTemplate):
            fit = partial(fit_corners, block.stretch, self.template)
        else:
            fit = partial(fit_pips, tracks.searched.line, self.template)
        windows = WindowBatch(tracks, fit, firsts, lasts, table["score"], self.seen)

        def keep(passing: Any) -> None:
            nonlocal table, windows
            kept = np.flatnonzero(passing)
            table, windows = table.take(kept), windows.take(kept)

        if self.prefilters:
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
                is_first = np.isnan(verdicts) & (windows.column(_BEFORE_COUNT) < 2)  # type: ignore[operator]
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
        for expressions in self._stages:  # Corners are slow, so only what is left gets them.
            if len(left := np.flatnonzero(passing)):
                some = windows if len(left) == len(windows) else windows.take(left)
                passing[left] = _holding(expressions, some)[0]
        if passing.any():
            tally.nearest = (len(self.rules.expressions), "")
        elif self.explains and len(windows) and tally.nearest[0] < len(self.rules.expressions):
            assert windows.scores is not None
            best = windows.take(np.sort(np.argsort(-windows.scores)[:_EXPLAINED_WINDOWS]))
            passed = _holding(self.rules.expressions, best)[1]
            tally.nearest = max(tally.nearest, (passed, self.rules.expressions[passed].text))
        return passing

    @cached_property
    def _stages(self) -> list[list[Expression]]:
        """The rules' expressions that need no corners, and then those that do."""
        stages: list[list[Expression]] = [[], []]
        for expression in self.rules.expressions:
            stages[any(one.needs_corners for one in expression.quantities)].append(expression)
        return [stage for stage in stages if stage]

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


def _holding(expressions: Sequence[Expression], windows: WindowBatch) -> tuple[Array, int]:
    """Which windows pass them all, and the most of them, in order, that any passes."""
    holds = np.ones(len(windows), bool)
    for passed, expression in enumerate(expressions):
        as_logs = expression.text in built_in_rules()  # They describe a shape.
        holds &= expression(partial(windows.column, as_logs=as_logs)) == 1
        if not holds.any():
            return holds, passed
    return holds, len(expressions)


def _check_channels_are_named(method: object, quantities: frozenset[Quantity]) -> None:
    if isinstance(method, PIP):
        raise ShapegrepError("PIPs work on one channel, but the data has several: choose one")
    for name in sorted(one.name for one in quantities if one.is_of_values and not one.column):
        raise ShapegrepError(
            f"{quoted(name)} is of one channel, but the data has several: "
            f"put a column's name before it, as in x.{name}"
        )


def _seen(whole: Shape, share: float) -> Seen:
    """An example's first part has PIPs of its own, so only the first is one of the whole's."""
    if share == 1 or not whole.is_sketch:
        return Seen() if share == 1 else Seen(share, 1)
    corners = max(int(whole.positions.searchsorted((share - CORNER_MARGIN) * whole.length)), 1)
    return Seen(share, corners, int(np.sign(np.diff(whole.values[0])[corners - 1])))

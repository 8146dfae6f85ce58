"""Evaluates a user's prefilters and rules on windows, and tallies how they fared.

Each kind of test may have expressions, which take a whole batch of windows at once, and functions,
which take one window at a time. A prefilter that cannot be evaluated rejects the window and is
counted as a failure. An error in a rule's function is raised.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ..io.catalogues import built_in_rules
from ..model.conditions import Tally, Tests, truth
from ..model.expressions import Expression, Quantity, sides_of
from ..model.series import Array
from ..support.errors import quoted
from .quantities import WindowBatch

# If no window passes the rules, this many of the best are examined to see which rule stops them.
_EXPLAINED_WINDOWS = 64
# A rule is tried on its bounds if that rules out this share of a sample of the windows. With fewer,
# the interval arithmetic would take longer than the corners that it saves.
_LEAST_SHARE_RULED_OUT = 0.15
# That sample is one window in so many, and is taken only if it has at least as many.
_SAMPLE_STRIDE = 32


@dataclass(frozen=True)
class UserTests:
    """The prefilters and rules of one pattern. An instance with neither is falsy.

    Attributes:
        prefilters: The tests that need only a window's samples.
        rules: The tests that may also need its corners and its score.
        explains_failure: Whether to note in the tally which rule the best windows fail.
    """

    prefilters: Tests = field(default_factory=Tests)
    rules: Tests = field(default_factory=Tests)
    explains_failure: bool = False

    def __bool__(self) -> bool:
        return bool(self.prefilters or self.rules)

    @cached_property
    def quantities(self) -> frozenset[Quantity]:
        """All that the expressions ask for."""
        return self.prefilters.quantities | self.rules.quantities

    @property
    def has_functions(self) -> bool:
        return bool(self.prefilters.functions or self.rules.functions)

    @property
    def sides(self) -> set[str]:
        """The sides of a window on which an expression asks about the stretch beside it."""
        return sides_of(self.quantities)

    def apply(self, windows: WindowBatch, tally: Tally, cancelled: Array) -> WindowBatch:
        """The windows that pass the prefilters and the rules. The cheapest tests come first."""
        if self.prefilters:
            windows = self.apply_prefilter_expressions(windows, tally)
        if self.prefilters.functions:
            verdicts = [
                not cancelled[0] and self.passes_prefilter_functions(windows, index, tally)
                for index in range(len(windows))
            ]
            windows = windows.where(verdicts)
        windows = self.apply_rule_expressions(windows, tally)
        if self.rules.functions:
            verdicts = [
                not cancelled[0] and self.passes_rule_functions(windows, index)
                for index in range(len(windows))
            ]
            windows = windows.where(verdicts)
        return windows

    def apply_prefilter_expressions(self, windows: WindowBatch, tally: Tally) -> WindowBatch:
        """The windows that pass the prefilters' expressions."""
        is_passing = np.ones(len(windows), bool)
        for expression in self.prefilters.expressions:
            verdicts = _prefilter_verdicts(expression, windows)
            undefined = np.flatnonzero(is_passing & np.isnan(verdicts))
            if len(undefined):
                where = windows.describe(undefined[0])
                tally.fail(len(undefined), f"{quoted(expression.text)} is undefined on {where}")
            tally.rejected += int(np.count_nonzero(is_passing & (verdicts == 0)))
            is_passing &= verdicts == 1
        passed = windows.where(is_passing)
        tally.tried += len(windows)
        if self.prefilters.functions:  # The windows that reach the functions are counted there.
            tally.tried -= len(passed)
        return passed

    def passes_prefilter_functions(self, windows: WindowBatch, index: int, tally: Tally) -> bool:
        """Whether one window passes the prefilters' functions."""
        window = windows.window(index)
        tally.tried += 1
        for function in self.prefilters.functions:
            try:
                verdict = truth(function(window))
            except Exception as error:
                tally.fail(1, f"it raised {quoted(error)} on {windows.describe(index)}")
                return False
            if math.isnan(verdict):
                tally.fail(1, f"it gave None or NaN on {windows.describe(index)}")
                return False
            if verdict == 0:
                tally.rejected += 1
                return False
        return True

    def apply_rule_expressions(self, windows: WindowBatch, tally: Tally) -> WindowBatch:
        """The windows that pass the rules' expressions."""
        quick, slow = self._quick_and_slow_rules
        passed = _passing(quick, windows)
        for expression in slow:
            passed = _within_bounds(expression, passed)
        passed = _passing(slow, passed)
        if len(passed):
            tally.nearest = (len(self.rules.expressions), "")
        elif self.explains_failure and len(windows):
            self._note_failed_rule(windows, tally)
        return passed

    @cached_property
    def _quick_and_slow_rules(self) -> tuple[list[Expression], list[Expression]]:
        """The rules' quick expressions, and then those that need corners or the main feature.

        Those are slow to find, so only the windows that may still pass get them.
        """
        quick = []
        slow = []
        for expression in self.rules.expressions:
            quantities = expression.quantities
            if any(quantity.needs_corners or quantity.is_of_calendar for quantity in quantities):
                slow.append(expression)
            else:
                quick.append(expression)
        return quick, slow

    def _note_failed_rule(self, windows: WindowBatch, tally: Tally) -> None:
        """Note how far through the rules the best of these windows get, none having passed all."""
        expressions = self.rules.expressions
        most_passed_so_far, _ = tally.nearest
        if most_passed_so_far >= len(expressions):  # An earlier window has passed them all.
            return
        assert windows.scores is not None
        best = np.argsort(-windows.scores)[:_EXPLAINED_WINDOWS]
        _, rules_passed = _evaluate_rules(expressions, windows.take(np.sort(best)))
        tally.nearest = max(tally.nearest, (rules_passed, expressions[rules_passed].text))

    def passes_rule_functions(self, windows: WindowBatch, index: int) -> bool:
        """Whether one window passes the rules' functions."""
        if not self.rules.functions:
            return True
        window = windows.window(index)
        corners = windows.corners(index)
        try:
            return all(truth(function(window, corners)) == 1 for function in self.rules.functions)
        except Exception as error:
            error.add_note(f"raised by a rule, on the window at {windows.describe(index)}")
            raise


def _prefilter_verdicts(expression: Expression, windows: WindowBatch) -> Array:
    """For each window, 1 if the expression holds, 0 if it does not, and NaN if it is undefined."""
    verdicts = expression(windows.column)
    for side in sides_of(expression.quantities):
        # A series has to start and end somewhere, so too few samples there are no failure.
        is_at_an_end = np.asarray(windows.column(Quantity("count", side=side))) < 2
        verdicts = np.where(np.isnan(verdicts) & is_at_an_end, 0.0, verdicts)
    return verdicts


def _passing(expressions: Sequence[Expression], windows: WindowBatch) -> WindowBatch:
    if not expressions or not len(windows):
        return windows
    is_passing, _ = _evaluate_rules(expressions, windows)
    return windows.where(is_passing)


def _within_bounds(expression: Expression, windows: WindowBatch) -> WindowBatch:
    """The windows, less some that would fail a rule wherever their corners lay."""

    def may_pass(batch: WindowBatch) -> Array:
        return np.asarray(expression(partial(batch.bounds, as_logs=_sees_logs(expression))) != 0)

    if len(windows) < _SAMPLE_STRIDE**2:
        return windows
    sample = windows.take(slice(None, None, _SAMPLE_STRIDE))
    share_ruled_out = 1 - may_pass(sample).mean()
    if share_ruled_out < _LEAST_SHARE_RULED_OUT:
        return windows
    return windows.where(np.broadcast_to(may_pass(windows), len(windows)))


def _sees_logs(expression: Expression) -> bool:
    """The catalogue's rules describe a shape, so they see it on the scale that was searched."""
    return expression.text in built_in_rules()


def _evaluate_rules(expressions: Sequence[Expression], windows: WindowBatch) -> tuple[Array, int]:
    """Which windows pass all the expressions, and the most that any window passes in order."""
    is_passing = np.ones(len(windows), bool)
    for rules_passed, expression in enumerate(expressions):
        is_passing &= expression(partial(windows.column, as_logs=_sees_logs(expression))) == 1
        if not is_passing.any():
            return is_passing, rules_passed
    return is_passing, len(expressions)

"""Removes the candidates that fail a query's tests, before any candidate is selected.

The tests are the user's prefilters and rules (`user_tests.py`), and those that a sketch brings
along unasked (`whole_shape.py`).
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..kernels.corner_fit import CornerTemplate
from ..kernels.pip_fit import PipTemplate
from ..matchers.matcher import Sieve
from ..model.conditions import Tally, Tests, parse_rules
from ..model.expressions import AFTER, Quantity
from ..model.methods import DTW, PIP
from ..model.outline import Outline
from ..model.query import Query
from ..model.series import Array
from ..model.windows import distinct, window_keys
from ..scoring.corners import corner_template, fit_corners
from ..scoring.pips import fit_pips, pip_count, pip_template
from ..scoring.plan import Plan
from ..scoring.shape import Shape
from ..sources.blocks import Block
from ..support.errors import ShapegrepError, quoted
from .quantities import WHOLE_PATTERN, FindCorners, SeenPart, WindowBatch
from .tracks import Tracks
from .user_tests import UserTests
from .whole_shape import WholeShape

# A corner of a forming pattern counts as seen once this further share of the pattern has been.
CORNER_MARGIN = 0.03


class _CornersByAlignment(NamedTuple):
    """Takes as a window's corners the samples that DTW lines up with the pattern's corners."""

    template: CornerTemplate

    def finder(self, tracks: Tracks, block: Block) -> FindCorners:
        return partial(fit_corners, block.stretch, self.template)


class _CornersByPips(NamedTuple):
    """Takes as a window's corners its own perceptually important points."""

    template: PipTemplate

    def finder(self, tracks: Tracks, block: Block) -> FindCorners:
        return partial(fit_pips, tracks.searched.line, self.template)


def _corner_method(method: DTW | PIP, shape: Shape) -> _CornersByAlignment | _CornersByPips:
    """Choose how the corners of a window are found, for the rules that name them."""
    if isinstance(method, PIP):
        return _CornersByPips(pip_template(shape, method))
    if method.is_exact:
        return _CornersByPips(pip_template(shape, PIP(rho=1.0)))
    return _CornersByAlignment(corner_template(shape, method.warp))


@dataclass(frozen=True)
class Filters:
    """All the tests that one pattern's candidates must pass. By default there are none.

    Attributes:
        user_tests: The prefilters and the rules.
        corner_method: How the corners of a window are found. It is None if there are no user tests.
        outline: The pattern as its matches will show it. It is None if there are no user tests.
        seen: How much of the pattern the candidates show.
        last_corner: The number of the pattern's last corner, unless the pattern is still forming.
        whole_shape: The tests that a sketch brings along unasked, if it has any.
    """

    user_tests: UserTests = field(default_factory=UserTests)
    corner_method: _CornersByAlignment | _CornersByPips | None = None
    outline: Outline | None = None
    seen: SeenPart = WHOLE_PATTERN
    last_corner: int | None = None
    whole_shape: WholeShape | None = None

    @classmethod
    def of(cls, plan: Plan) -> "Filters":
        """The filters of a plan, which may seek just the first part of its pattern."""
        query = plan.query
        whole = plan.whole_shape
        shape = whole.head(query.share)
        user_tests = user_tests_of(query, whole)
        return cls(
            user_tests=user_tests,
            corner_method=_corner_method(query.method, shape) if user_tests else None,
            outline=plan.outline if user_tests else None,
            seen=_seen_part(whole, query.share),
            last_corner=pip_count(whole) - 1 if user_tests.rules and query.share == 1 else None,
            whole_shape=WholeShape.of(query, shape),
        )

    @property
    def has_tests(self) -> bool:
        return self.corner_method is not None or self.whole_shape is not None

    @property
    def rules(self) -> Tests:
        return self.user_tests.rules

    @property
    def quantities(self) -> frozenset[Quantity]:
        """All that the user's expressions ask for."""
        return self.user_tests.quantities

    @property
    def needs_rows(self) -> bool:
        """Whether a test or a message may ask for a window's times, rows or other columns."""
        if self.user_tests.prefilters or self.rules.functions:
            return True
        return any(quantity.column or quantity.needs_times for quantity in self.quantities)

    @property
    def looks_ahead(self) -> bool:
        """Whether a test asks about the stretch after a window."""
        return AFTER in self.user_tests.sides

    def sieve(self, tracks: Tracks, block: Block, tally: Tally, cancelled: Array) -> Sieve | None:
        """A function that tells a matcher which windows of a block would pass.

        It steers the matcher's probes towards such windows. It is None if nothing needs to.
        """
        if self.whole_shape is not None and self.whole_shape.guides_probes:
            filters = self
        elif self.user_tests:
            filters = replace(self, whole_shape=None)
        else:
            return None

        def would_pass(table: Array) -> Array:
            passed = filters.passing(tracks, block, table, tally, cancelled)
            return np.isin(window_keys(table), window_keys(passed))

        return would_pass

    def passing(
        self, tracks: Tracks, block: Block, table: Array, tally: Tally, cancelled: Array
    ) -> Array:
        """The candidates in a block's table that pass every test.

        The user's functions are no longer called once `cancelled[0]` is set.
        """
        if not len(table) or not self.has_tests:
            return table
        table = table.take(distinct(table["first"], table["last"], table["distance"]))
        firsts = block.samples(table["first"])
        lasts = block.samples(table["last"])
        corners = None

        if self.corner_method is not None:
            assert self.outline is not None
            find_corners = self.corner_method.finder(tracks, block)
            indices = np.arange(len(table))
            windows = WindowBatch(
                tracks,
                find_corners,
                self.outline,
                firsts,
                lasts,
                table["score"],
                indices,
                self.seen,
                self.last_corner,
            )
            windows = self.user_tests.apply(windows, tally, cancelled)
            assert windows.indices is not None
            table = table.take(windows.indices)
            firsts = windows.firsts
            lasts = windows.lasts
            if self.whole_shape is not None and self.whole_shape.shares_corners_with_rules:
                corners = windows.corner_fit.pips

        if self.whole_shape is not None and len(table):
            table = table.compress(self.whole_shape.is_in(block.stretch, firsts, lasts, corners))
        return table


def user_tests_of(query: Query, whole: Shape) -> UserTests:
    """Parse and check the query's rules, which may name the corners of the `whole` pattern."""
    prefilters = query.prefilters
    rules = parse_rules(list(query.rules), pip_count(whole)) if query.rules else Tests()
    if len(whole.values) > 1:
        _check_for_several_channels(query.method, prefilters.quantities | rules.quantities)
    if query.share < 1:
        # The pattern is still forming, and a function cannot say that its answer is still open.
        return UserTests(Tests(prefilters.expressions), Tests(rules.expressions))
    explains_failure = len(query.rules) > 1 and query.delay is None
    return UserTests(prefilters, rules, explains_failure)


def _check_for_several_channels(method: DTW | PIP, quantities: frozenset[Quantity]) -> None:
    """Refuse a method or a quantity that makes sense only for data with one channel."""
    if isinstance(method, PIP):
        raise ShapegrepError("PIPs work on one channel, but the data has several: choose one")
    ambiguous = [
        quantity.name for quantity in quantities if quantity.is_of_values and not quantity.column
    ]
    if ambiguous:
        name = min(ambiguous)
        raise ShapegrepError(
            f"{quoted(name)} is of one channel, but the data has several: "
            f"put a column's name before it, as in x.{name}"
        )


def _seen_part(whole: Shape, share: float) -> SeenPart:
    """What a window shows of the `whole` pattern, if it holds the first `share` of it."""
    if share == 1:
        return WHOLE_PATTERN
    if not whole.is_sketch:
        # An example's first part has PIPs of its own, and shares only its start with the whole.
        return SeenPart(share, corners=1)
    seen_length = (share - CORNER_MARGIN) * whole.length
    corners = max(int(whole.positions.searchsorted(seen_length)), 1)
    next_move = np.diff(whole.values[0])[corners - 1]
    return SeenPart(share, corners, heading=int(np.sign(next_move)))

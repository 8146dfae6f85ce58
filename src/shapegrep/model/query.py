"""What a search asks for, whatever the data.

A `Query` is about one pattern. A `QuerySet` holds the queries that compete in one search.
`api/queries.py` makes them from a user's arguments.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from .conditions import Rule, Tests
from .durations import Duration, Length
from .expressions import Quantity
from .learned_pattern import Learned, Model
from .match import Context
from .methods import DTW, PIP
from .pattern import Sketch
from .series import Series

# A pattern that is still forming is sought in its first parts, which grow by this share of it.
FORMING_STEP = 1 / 16
# By default a window may hold a gap of this share of its length, plus this many usual steps. That
# bridges a long weekend, or a gap that is too short to hide a leg of the pattern.
BRIDGED_GAP = (0.25, 4.0)


@dataclass(frozen=True, kw_only=True)
class Query:
    """The checked arguments of the search for one pattern."""

    # These say what is sought.
    name: str | None = None  # Its name among several patterns.
    like: tuple[Sketch | Series, ...]
    unlike: tuple[Sketch | Series, ...]
    method: DTW | PIP
    log: bool = False  # Whether the logarithms of the data and the examples are compared.

    # These say which windows count.
    lengths: tuple[Length, Length] | None  # The shortest and the longest, if they were given.
    max_gap: Duration | Length | None
    min_score: float
    prefilters: Tests
    rules: tuple[Rule, ...]  # They are parsed once the pattern's number of corners is known.
    quantities: frozenset[Quantity] = frozenset()  # All that those tests ask of a window.
    ending: Length | None = None  # How near its series' last sample a window must end.
    delay: Length | None = None  # The longest that a watch may wait after a window's end.

    # These apply to examples.
    surroundings: tuple[Context, ...] = ()  # Those of each example, and then each counter-example.
    rejected: tuple[int, ...] = ()  # The numbers of the counter-examples that a review rejected.
    model: Model | None = None  # Until a model is learned, examples are compared by shape alone.
    usual_cut: float | None = None  # The cut in the recording from which the model was learned.
    earlier: Learned | None = None  # A learned pattern as it was before it got more examples.

    # This applies to sketches.
    occurrence_score: float | None = None  # The automatic cut, which depends on no data.

    # These mark a query that was derived from the user's own.
    share: float = 1.0  # Under 1, only that much of the pattern is sought, cut off by the end.
    is_close_form: bool = False  # Whether the sketch has short margins, which neighbours share.

    @property
    def pattern(self) -> Sketch | Series:
        """The first sketch or example, which gives rules their corners."""
        return self.like[0]

    @property
    def channels(self) -> int:
        return int(self.pattern.values[0].size)

    @property
    def is_pinned(self) -> bool:
        """Whether windows are found from their ends, with no look at any later sample."""
        return self.ending is not None or self.delay is not None

    @property
    def is_forming(self) -> bool:
        """Whether only a first part of the pattern is sought."""
        return self.share < 1

    @property
    def can_learn(self) -> bool:
        """Whether a model may be learned: it has only examples, and the method allows one."""
        method = self.method
        if not method.is_averaged_dtw or method.normalize != "z" or method.shape_only:
            return False
        return all(isinstance(pattern, Series) for pattern in self.like)

    @property
    def needs_model(self) -> bool:
        return self.model is None and self.can_learn

    @property
    def measures_clarity(self) -> bool:
        """Whether a match must also stand clear of the series around it.

        That is so for sketches, which cannot say themselves how tall a match must be.
        """
        if self.method.is_exact or self.method.normalize != "z":
            return False
        return all(isinstance(pattern, Sketch) for pattern in self.like)

    @property
    def lone_sketch(self) -> Sketch | None:
        """The sketch, if just one is sought, and by the usual search."""
        is_lone = self.method.is_averaged_dtw and len(self.like) == 1
        if is_lone and isinstance(self.pattern, Sketch):
            return self.pattern
        return None

    @property
    def has_functions(self) -> bool:
        """Whether any of its tests is a user's function, which may not survive pickling."""
        return bool(self.prefilters.functions) or any(map(callable, self.rules))


@dataclass(frozen=True)
class QuerySet:
    """The queries whose matches compete for the places in one ranking.

    Attributes:
        queries: One for each pattern, followed by any that were derived from those. They agree in
            their channels, `log` and `delay`.
        top: How many matches to keep, or None for all.
        top_per_series: How many matches to keep of each series, or None for all.
    """

    queries: tuple[Query, ...]
    top: int | None = None
    top_per_series: int | None = None

    def __iter__(self) -> Iterator[Query]:
        return iter(self.queries)

    @property
    def first(self) -> Query:
        """The first query, which speaks for all in what they agree on."""
        return self.queries[0]

    @property
    def min_score(self) -> float:
        """The lowest score that any of the queries keeps."""
        return min(query.min_score for query in self)

    @property
    def has_min_score(self) -> bool:
        """Whether each query has a lowest score."""
        return self.min_score > -math.inf

    @property
    def needs_model(self) -> bool:
        return any(query.needs_model for query in self)

    @property
    def has_functions(self) -> bool:
        return any(query.has_functions for query in self)

    def with_queries(self, queries: Iterable[Query]) -> "QuerySet":
        """A search for as many matches, with other queries."""
        return replace(self, queries=tuple(queries))

    def mapped(self, change: Callable[[Query], Query]) -> "QuerySet":
        """The same search, with each query changed by a function."""
        return self.with_queries(map(change, self))

    def with_fields(self, **fields: Any) -> "QuerySet":
        """The same search, with some fields of each query replaced."""
        return self.with_queries(replace(query, **fields) for query in self)

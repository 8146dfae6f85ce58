"""What a search asks for, whatever the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .conditions import Rule, Tests
from .durations import Duration, Length
from .expressions import Quantity
from .learned import Model
from .match import Context
from .methods import DTW, PIP, is_exact
from .pattern import Sketch
from .series import Series

# From one first part of a pattern to the next, as a share of it.
FORMING_STEP = 1 / 16
# The other searches bridge a long weekend, or a gap that spares a leg.
BRIDGED_GAP = (0.25, 4.0)


@dataclass(frozen=True)
class Query:
    """A search's checked arguments. `api.query.checked_query` makes one."""

    like: tuple[Sketch | Series, ...]
    unlike: tuple[Sketch | Series, ...]
    lengths: tuple[Length, Length] | None  # The shortest and the longest, if they were given.
    method: DTW | PIP
    top: int | None
    top_per_series: int | None
    min_score: float
    max_gap: Duration | Length | None
    prefilters: Tests
    rules: tuple[Rule, ...]  # They are parsed once the pattern's number of corners is known.
    surroundings: tuple[Context, ...] = ()  # Of each example, and then of each counter-example.
    rejected: tuple[int, ...] = ()  # The numbers of the counter-examples that a review rejected.
    model: Model | None = None  # Until one is learned, examples are compared by shape alone.
    usual_cut: float | None = None  # That of the recording from which the model was learned.
    earlier: "Query | None" = None  # A learned pattern as it was before it got more examples.
    occurrence_score: float | None = None  # Of a sketch: the cut, which depends on no data.
    quantities: frozenset[Quantity] = frozenset()  # All that its expressions ask for.
    log: bool = False  # Whether the data and the examples were altered to their logarithms.
    ending: Length | None = None  # How near its series' last sample a window must end.
    share: float = 1.0  # Under 1, it seeks only that much of the pattern, cut off by the end.
    is_close_form: bool = False  # Whether its sketch has short margins, which neighbours share.
    delay: Length | None = None  # The longest that a watch may wait after a window's end.
    name: str | None = None
    others: tuple["Query", ...] = ()  # Further patterns, which compete with this one.

    @property
    def every(self) -> tuple["Query", ...]:
        """The query of each pattern."""
        return (replace(self, others=()), *self.others) if self.others else (self,)

    @staticmethod
    def of_all(queries: Sequence["Query"]) -> "Query":
        return replace(queries[0], others=tuple(queries[1:]))

    @property
    def least_score(self) -> float:
        """The lowest `min_score` of any pattern."""
        return min(one.min_score for one in (self, *self.others))

    @property
    def is_pinned(self) -> bool:
        """Whether its windows are found from their ends."""
        return self.ending is not None or self.delay is not None

    @property
    def can_learn(self) -> bool:
        """Whether it has only examples, and more than their shape may count."""
        method = self.method
        is_free = isinstance(method, DTW) and method.normalize == "z" and not method.shape_only
        return is_free and not is_exact(method) and all(isinstance(p, Series) for p in self.like)

    @property
    def measures_clarity(self) -> bool:
        """Whether it has only sketches, so that only the series says how tall a match must be."""
        is_free = self.method.normalize == "z" and not is_exact(self.method)
        return is_free and all(isinstance(pattern, Sketch) for pattern in self.like)

    @property
    def lone_sketch(self) -> Sketch | None:
        """The sketch, if it seeks just one, and by the default method."""
        is_default = isinstance(self.method, DTW) and not is_exact(self.method)
        is_lone = is_default and len(self.like) == 1
        return self.pattern if is_lone and isinstance(self.pattern, Sketch) else None

    @property
    def needs_model(self) -> bool:
        return self.model is None and self.can_learn

    @property
    def pattern(self) -> Sketch | Series:
        """The first pattern, which gives rules their corners."""
        return self.like[0]

    @property
    def has_functions(self) -> bool:
        return any(one.prefilters.functions or any(map(callable, one.rules)) for one in self.every)

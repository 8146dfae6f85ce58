"""What a search asks for, whatever the data."""

from dataclasses import dataclass

from .conditions import Rule, Tests
from .durations import Duration, Length
from .methods import DTW, PIP
from .pattern import Sketch
from .series import Series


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
    max_gap: Duration | None
    prefilters: Tests
    rules: tuple[Rule, ...]  # They are parsed once the pattern's number of corners is known.

    @property
    def pattern(self) -> Sketch | Series:
        """The first pattern, which gives rules their corners."""
        return self.like[0]

    @property
    def has_functions(self) -> bool:
        return bool(self.prefilters.functions) or any(map(callable, self.rules))

"""What a search finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, overload

from .outline import Outline
from .series import Moment, Series

SERIES_TO_DRAW = 3


FIELDS = ("start", "end", "start_row", "end_row", "score", "distance", "rho", "pip_rows", "key")


@dataclass(frozen=True, kw_only=True)
class Match:
    """One place where the pattern occurs. A field that does not apply is None.

    Attributes:
        start, end: The times of its first and last sample.
        start_row, end_row: Their positions in the input as given, from 0.
        score: 1 is a perfect match, and higher is better.
        distance: The DTW distance from which the score comes.
        key: Its group, column or file, in a search of several series.
        known_at: When a `Watcher` could first be sure of it.
        window: Its samples.
    """

    start: Moment | None
    end: Moment | None
    start_row: int
    end_row: int
    score: float
    distance: float | None = None
    rho: float | None = None
    pip_rows: tuple[int, ...] | None = None
    key: str | None = None
    known_at: Moment | None = None
    window: Series = field(compare=False, repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class MatchList(Sequence[Match]):
    """Matches, best first, with what a table or a picture of them needs.

    Attributes:
        series: What was searched: of several, the best match's. Empty if it was never in memory.
        skipped: How many windows were left out, by reason.
        notes: What was assumed, and why nothing was found if nothing was.
        best_series: Of several series, those that hold the first few matches, by key.
        errors: Why each file that was left out could not be searched.
    """

    _matches: tuple[Match, ...]
    series: Series
    outline: Outline
    skipped: Mapping[str, int]
    notes: tuple[str, ...]
    best_series: Mapping[str, Series] = field(default_factory=dict)
    errors: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self._matches)

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Match | Self:
        if isinstance(index, slice):
            return self._with_only(self._matches[index])
        return self._matches[index]

    def _with_only(self, matches: tuple[Match, ...]) -> Self:
        if not matches or matches[0].key is None:
            return replace(self, _matches=matches)
        held = self._series_in_memory()
        keys = list(dict.fromkeys(str(match.key) for match in matches))[:SERIES_TO_DRAW]
        best = {key: held[key] for key in keys if key in held}
        series = best.get(keys[0], matches[0].window.between(0, -1))
        return replace(self, _matches=matches, series=series, best_series=best)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._matches == tuple(other)

    def __hash__(self) -> int:
        return hash(self._matches)

    def _series_in_memory(self) -> Mapping[Any, Series]:
        return self.best_series

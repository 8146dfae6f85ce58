"""What a search finds."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, overload

import numpy as np

from .outline import Outline
from .schema import EXTRAS_GO_BEFORE, ColumnGroup, column_names, measure_columns
from .series import Array, Moment, Series

SERIES_TO_DRAW = 3


# The names of the common columns before and after the extras, and of the measures among them.
FIELDS = tuple(column_names()[: column_names().index(EXTRAS_GO_BEFORE)])
LATER_FIELDS = tuple(column_names()[len(FIELDS) :])
MEASURES = tuple(column.name for column in measure_columns())

Measure: TypeAlias = float | tuple[float, ...]


class Share(float):
    """A part of a whole, from 0 to 1. It is true only if it is the whole."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return self >= 1


WHOLE = Share(1)


class Context(NamedTuple):
    """A match's samples with some on each side, for pictures and for learning."""

    series: Series
    lead: int  # How many come before the match,
    size: int  # and how many are its own.

    @classmethod
    def alone(cls, pattern: Any) -> "Context":
        """An example whose surroundings are not known, or the points of a sketch."""
        series = pattern if isinstance(pattern, Series) else Series(pattern.values)
        return cls(series, 0, len(series))

    @property
    def is_alone(self) -> bool:
        return len(self.series) == self.size

    @property
    def own(self) -> Series:
        return self.series.between(self.lead, self.lead + self.size - 1)


def context_rows(first: Any, last: Any) -> Any:
    """How many samples a window's context has on each side, where the series has them."""
    return (last - first) // 4 + 2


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
        pattern: The name of the pattern that it matches, in a search for `any_of` several.
        is_example: Whether it is one of the examples themselves, and so no find.
        complete: The share of the pattern that has been seen. It is false while that is under 1.
        oddity: Of an anomaly, how it is odd: shape, rougher, smoother, taller, flatter or level.
        channel: Of an anomaly in several channels, the name of the oddest, or else its number.
        description: Of an anomaly, what was seen and what is normal, in words.
        normal: Of an anomaly, the normal stretch that is most like it or its surroundings.
        window: Its samples.
        at, at_row: The time and the row of its main feature, such as a peak or an edge.
        corners: Its samples at the pattern's corners, with their `values`, `times` and `rows`.
        height, min, max, mean: Of its samples. With several channels, one for each.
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
    pattern: str | None = None
    is_example: bool = False
    complete: Share = WHOLE
    oddity: str | None = None
    channel: str | int | None = None
    description: str | None = None
    normal: "Match | None" = field(default=None, repr=False)
    context: Context = field(compare=False, repr=False)
    outline: Outline = field(compare=False, repr=False)

    @cached_property
    def window(self) -> Series:
        return self.context.own

    @property
    def rows(self) -> Array:
        """The row of each sample of its window."""
        own = self.window.rows
        return self.start_row + np.arange(len(self.window)) if own is None else own

    @property
    def at(self) -> Moment | None:
        return self.window.time_at(self.at_sample)

    @property
    def at_row(self) -> int:
        return int(self.rows[self.at_sample])

    @cached_property
    def at_sample(self) -> int:
        """Which sample of its window is at the main feature."""
        if self.normal:
            channel = self.window.channel_number(self.channel)
            return self.outline.furthest_in(self.window, channel)
        return self.outline.feature_of(self.window)

    @property
    def corners(self) -> Series:
        samples = self.corner_samples
        return replace(self.window.take(samples), rows=self.rows[samples])

    @cached_property
    def corner_samples(self) -> Array:
        """Which samples of its window are at the corners. An anomaly has none."""
        if self.oddity:
            return np.arange(0)
        if self.pip_rows:
            samples = np.flatnonzero(np.isin(self.rows, self.pip_rows))
        else:
            samples = self.outline.corners_of(self.window)
        # The last sample of a match that is still forming is only where the data stops.
        return samples if self.complete else samples[:-1]

    @property
    def height(self) -> Measure:
        return self._measures[0]

    @property
    def min(self) -> Measure:
        return self._measures[1]

    @property
    def max(self) -> Measure:
        return self._measures[2]

    @property
    def mean(self) -> Measure:
        return self._measures[3]

    @cached_property
    def _measures(self) -> list[Measure]:
        """In the order of `MEASURES`."""
        samples = self.window.columns[self.window.is_present].astype(float, copy=False)
        least = samples.min(axis=0)
        most = samples.max(axis=0)
        with np.errstate(over="ignore"):  # The sum of values near the largest float overflows.
            mean = samples.mean(axis=0)
            if not np.isfinite(mean).all():
                mean = (samples / len(samples)).sum(axis=0)
            every = [measure.tolist() for measure in (most - least, least, most, mean)]
        return [found[0] if len(found) == 1 else tuple(found) for found in every]


class Memory(NamedTuple):
    """What lay on each side of a learned pattern's cut. Features come one window to a row."""

    occurrences: Array  # The features of some windows that reached the cut.
    others: Array  # The features of some windows that did not.
    best_other_score: float


@dataclass(frozen=True, eq=False)
class Cut:
    """How the cut was chosen, from a sample of the data.

    Attributes:
        by_pattern: The cut of each pattern, by name. A lone pattern's name is None.
        scores, is_kept: The sample's disjoint windows, down to well under the cut.
        runners_up: The best of those that are under it.
        memories: What each learned pattern is to remember of the sample.
    """

    by_pattern: Mapping[str | None, float]
    scores: Array
    is_kept: Array
    runners_up: tuple[Match, ...]
    memories: Mapping[str | None, Memory | None] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class MatchList(Sequence[Match]):
    """Matches, best first, with what a table or a picture of them needs.

    Attributes:
        series: What was searched: of several, the best match's. Empty if it was never in memory.
        skipped: How many windows were left out, by reason.
        notes: What was assumed, and why nothing was found if nothing was.
        best_series: Of several series, those that hold the first few matches, by key.
        errors: Why each file that was left out could not be searched.
        min_score: The lowest score that was wanted, or the cut that was chosen.
        cut: How that was chosen, if it was automatic.
        is_cut_short: Whether the default `top` was reached, so that there may be more matches.
    """

    _matches: tuple[Match, ...]
    series: Series
    skipped: Mapping[str, int]
    notes: tuple[str, ...]
    best_series: Mapping[str, Series] = field(default_factory=dict)
    errors: tuple[str, ...] = ()
    min_score: float | None = None
    cut: Cut | None = None
    is_cut_short: bool = False
    later_fields: ClassVar[ColumnGroup] = ColumnGroup.COMMON
    nouns: ClassVar[tuple[str, str]] = ("match", "matches")

    @property
    def runners_up(self) -> Self:
        """With the automatic cut, the best few windows that fell short of it."""
        return self.with_only(self.cut.runners_up if self.cut else ())

    def __len__(self) -> int:
        return len(self._matches)

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | Array) -> Self: ...
    def __getitem__(self, index: Any) -> Match | Self:
        if isinstance(index, slice):
            return self.with_only(self._matches[index])
        if not np.ndim(index):
            return self._matches[operator.index(index)]
        chosen = np.asarray(index, None if len(index) else int)
        if chosen.ndim > 1 or chosen.dtype.kind not in "biu":
            raise TypeError("choose matches by a slice, a list of positions or a mask of booleans")
        return self.with_only(tuple(self._matches[i] for i in np.arange(len(self))[chosen]))

    def with_only(self, matches: tuple[Match, ...]) -> Self:
        """The same result with other matches, and the series that those lie in."""
        if not matches or matches[0].key is None:
            return replace(self, _matches=matches, is_cut_short=False)
        keys = list(dict.fromkeys(str(match.key) for match in matches))[:SERIES_TO_DRAW]
        best = {key: held for key in keys if (held := self._in_memory(key)) is not None}
        series = best.get(keys[0], matches[0].window.between(0, -1))
        return replace(self, _matches=matches, series=series, best_series=best, is_cut_short=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._matches == tuple(other)

    def __hash__(self) -> int:
        return hash(self._matches)

    def _in_memory(self, key: str) -> Series | None:
        return self.best_series.get(key)

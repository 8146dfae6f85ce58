"""What a search finds: a match, the samples around it, and a ranked list of matches."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, overload

import numpy as np

from .outline import Outline, PatternLine
from .schema import ColumnGroup
from .series import Array, Moment, Series

# A measure is one number, or one for each channel if there are several.
Measure: TypeAlias = float | tuple[float, ...]


class FloatTrueOnlyAtOne(float):
    """The type of `Match.complete`. Beware: unlike any other float, 0.9 of this type is false.

    The manual promises that `if match.complete:` picks out the whole matches, and this type exists
    only to keep that promise. Code inside the package asks `Match.is_forming` instead.
    """

    __slots__ = ()

    def __bool__(self) -> bool:
        return self >= 1


class Context(NamedTuple):
    """A window's samples with a margin on each side, for pictures and for learning.

    Attributes:
        series: The samples of the window and of both margins.
        lead: How many samples come before the window.
        size: How many samples the window has.
    """

    series: Series
    lead: int
    size: int

    @classmethod
    def alone(cls, pattern: Any) -> "Context":
        """Make a context with no margins, of a sketch or of an example from unknown data."""
        series = pattern if isinstance(pattern, Series) else Series(pattern.values)
        return cls(series, 0, len(series))

    @classmethod
    def all_of(cls, patterns: Iterable[Any], known: "tuple[Context, ...]") -> "tuple[Context, ...]":
        """The `known` context of each pattern or, if none is known, each pattern alone."""
        return known or tuple(map(cls.alone, patterns))

    @property
    def is_alone(self) -> bool:
        """Whether there are no margins."""
        return len(self.series) == self.size

    @property
    def window(self) -> Series:
        """The window, without its margins."""
        return self.series.between(self.lead, self.lead + self.size - 1)


def context_margin(first: Any, last: Any) -> Any:
    """Return the size of each margin of a window's context, where the series is long enough.

    `first` and `last` are the window's end samples, as two numbers or as two arrays.
    """
    return (last - first) // 4 + 2


class _Measures(NamedTuple):
    height: Measure
    min: Measure
    max: Measure
    mean: Measure


@dataclass(frozen=True, kw_only=True)
class Match:
    """One place where the pattern occurs. A field that does not apply is None.

    Attributes:
        start, end: The times of the first and the last sample.
        start_row, end_row: The positions of those samples in the input as given, from 0.
        score: How good the match is. 1 is perfect, and higher is better.
        distance: The distance from which the score comes.
        rho: In a search by PIPs, Spearman's rho between the window's PIPs and the pattern.
        pip_rows: In a search by PIPs, the rows of those PIPs, in time order.
        key: In a search of several series, the group, column or file that the match lies in.
        known_at: When a `Watcher` could first be sure of the match.
        pattern: In a search for `any_of` several patterns, the name of the one that matched.
        is_example: Whether the match is one of the examples themselves, and so no find.
        complete: The share of the pattern that has been seen. It counts as true only at 1.
        oddity: How an anomaly is odd: shape, rougher, smoother, taller, flatter or level.
        channel: For an anomaly in several channels, the name of the oddest, or else its number.
        description: For an anomaly, what was seen and what is normal, in words.
        normal: For an anomaly, the normal stretch that is most like it or its surroundings.
        parts: For a sequence, a match for each part that occurred, and for each of its repeats.
            A part's `pattern` is its text, and its samples are those of its own column.
        window: The match's samples, as a `Series`.
        at, at_row: The time and the row of the main feature, such as a peak or an edge.
        corners: The samples at the pattern's corners, with their `values`, `times` and `rows`.
        height, min, max, mean: Measures of the samples. With several channels, each is a tuple.

    Example:
        >>> import shapegrep as sg
        >>> match = sg.search([5, 5, 5, 6, 8, 6, 5, 5], [0, 1, 3, 1, 0], duration=5)[0]
        >>> match.start_row, match.end_row, match.at_row
        (2, 6, 4)
        >>> match.window.values.tolist(), match.height
        ([5.0, 6.0, 8.0, 6.0, 5.0], 3.0)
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
    complete: float = FloatTrueOnlyAtOne(1)
    oddity: str | None = None
    channel: str | int | None = None
    description: str | None = None
    normal: "Match | None" = field(default=None, repr=False)
    parts: "tuple[Match, ...]" = field(default=(), repr=False)
    context: Context = field(compare=False, repr=False)
    outline: Outline = field(compare=False, repr=False)

    @property
    def is_forming(self) -> bool:
        """Whether the series ends before the pattern does."""
        return self.complete < 1

    @cached_property
    def window(self) -> Series:
        """The match's samples."""
        return self.context.window

    @property
    def rows(self) -> Array:
        """The row in the input of each sample of the window."""
        if self.window.rows is None:
            return self.start_row + np.arange(len(self.window))
        return self.window.rows

    @property
    def at(self) -> Moment | None:
        """The time of the main feature, or None if the data has no times."""
        return self.window.time_at(self.at_sample)

    @property
    def at_row(self) -> int:
        """The row of the main feature in the input."""
        return int(self.rows[self.at_sample])

    @cached_property
    def at_sample(self) -> int:
        """The position of the main feature in the window. An anomaly's is where it is oddest."""
        if self.parts:
            return int(self.part_samples[0, 0]) + self.parts[0].at_sample
        if not self.outline.lines or len(self.window) == 1:
            return 0  # A run of samples has no main feature, and what matters is when it starts.
        if self.normal is None:
            return self.outline.feature_of(self.window)
        channel = self.window.channel_number(self.channel)
        return self.outline.furthest_in(self.window, channel)

    @property
    def corners(self) -> Series:
        """The samples at the corners of the pattern, or of the first of several examples."""
        samples = self.corner_samples
        return replace(self.window.take(samples), rows=self.rows[samples])

    @cached_property
    def corner_samples(self) -> Array:
        """The positions of the corners in the window. An anomaly has none."""
        if self.oddity:
            return np.arange(0)
        if self.parts:
            return np.unique(self.part_samples)
        if not self.outline.lines:
            return np.unique([0, len(self.window) - 1])
        return self.without_open_end(self.align_corners(self.outline.lines[0]))

    @cached_property
    def part_samples(self) -> Array:
        """The positions in the window of each part's first and last sample, as (parts, 2)."""
        window = replace(self.window, rows=self.rows)
        firsts = np.array([window.start_of(part.window, part.start_row) for part in self.parts])
        sizes = np.array([len(part.window) for part in self.parts])
        return np.column_stack([firsts, firsts + sizes - 1]).astype(np.int64)

    def align_corners(self, line: PatternLine) -> Array:
        """Return the positions in the window that line up with the corners of one pattern.

        `line` is one of the outline's lines. In a search by PIPs, the corners are the PIPs. This
        is for use inside the package, and `corners` is what users read.
        """
        if self.pip_rows:
            return np.flatnonzero(np.isin(self.rows, self.pip_rows))
        outline = self.outline
        if line is not outline.lines[0]:  # An outline finds the corners of its first line only.
            outline = replace(outline, lines=(line,))
        return outline.corners_of(self.window)

    def without_open_end(self, corners: Array) -> Array:
        """Drop the last corner of a match that is forming, as it is only where the data stops."""
        return corners[:-1] if self.is_forming else corners

    @property
    def height(self) -> Measure:
        """The highest value less the lowest."""
        return self._measures.height

    @property
    def min(self) -> Measure:
        """The lowest value."""
        return self._measures.min

    @property
    def max(self) -> Measure:
        """The highest value."""
        return self._measures.max

    @property
    def mean(self) -> Measure:
        """The mean of the samples that are not missing."""
        return self._measures.mean

    @cached_property
    def _measures(self) -> _Measures:
        samples = self.window.columns[self.window.is_present].astype(float, copy=False)
        lowest = samples.min(axis=0)
        highest = samples.max(axis=0)
        with np.errstate(over="ignore"):
            height = highest - lowest
            mean = samples.mean(axis=0)
            if not np.isfinite(mean).all():  # The sum of values near the largest float overflows.
                mean = (samples / len(samples)).sum(axis=0)
        return _Measures(*map(_as_measure, (height, lowest, highest, mean)))


def _as_measure(by_channel: Array) -> Measure:
    numbers: list[float] = by_channel.tolist()
    return numbers[0] if len(numbers) == 1 else tuple(numbers)


class Memory(NamedTuple):
    """What lay on each side of a learned pattern's cut.

    Attributes:
        occurrences: The features of some windows that reached the cut, one window to a row.
        others: The features of some windows that fell short of the cut, one window to a row.
        best_other_score: The highest score that fell short of the cut.
    """

    occurrences: Array
    others: Array
    best_other_score: float


@dataclass(frozen=True, eq=False)
class Cut:
    """An automatic lowest score, with the sample of the data from which it was chosen.

    Attributes:
        by_pattern: The cut of each pattern, by name. A lone pattern's name is None.
        scores: The scores of the sample's disjoint windows, down to well under the cut.
        is_kept: Whether each of those windows reaches the cut.
        runners_up: The best of the windows that are under the cut.
        memories: What each learned pattern is to remember of the sample, by name.
    """

    by_pattern: Mapping[str | None, float]
    scores: Array
    is_kept: Array
    runners_up: tuple[Match, ...]
    memories: Mapping[str | None, Memory | None] = field(default_factory=dict)


# A result of several series keeps this many of them whole, and its picture draws as many.
SERIES_TO_DRAW = 3


@dataclass(frozen=True, eq=False, repr=False)
class MatchList(Sequence[Match]):
    """Matches, best first, with what a table or a picture of them needs.

    This is the part of `Matches` that the layers under the public interface can make and read.

    Attributes:
        series: The series that was searched, or the best match's if there were several. It is
            empty if it was never in memory.
        skipped: How many windows were left out, by reason.
        notes: What was assumed, and why nothing was found if nothing was.
        best_series: If there were several series, those that hold the first few matches, by key.
        errors: Why each file that was left out could not be searched.
        min_score: The lowest score that was wanted, or the cut that was chosen.
        cut: How the lowest score was chosen, if it was automatic.
        is_cut_short: Whether the default `top` was reached, so that there may be more matches.
        column_groups: The groups of columns that this class of result exports.
        nouns: What one match and several are called, in tables and pictures.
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
    column_groups: ClassVar[ColumnGroup] = ColumnGroup.COMMON
    nouns: ClassVar[tuple[str, str]] = ("match", "matches")

    @property
    def runners_up(self) -> Self:
        """The best few windows that fell short of an automatic cut. Without one there are none."""
        return self.with_only(self.cut.runners_up if self.cut else ())

    def __len__(self) -> int:
        return len(self._matches)

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | Array) -> Self: ...
    def __getitem__(self, index: Any) -> Match | Self:
        """Return one match by its position, or several by a slice, positions or a mask."""
        if isinstance(index, slice):
            return self.with_only(self._matches[index])
        if np.ndim(index) == 0:
            return self._matches[operator.index(index)]

        # NumPy would take an empty list for one of floats.
        chosen = np.asarray(index, None if len(index) else int)
        if chosen.ndim > 1 or chosen.dtype.kind not in "biu":
            raise TypeError("choose matches by a slice, a list of positions or a mask of booleans")
        positions = np.arange(len(self))[chosen]
        return self.with_only(tuple(self._matches[position] for position in positions))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._matches == tuple(other)

    def __hash__(self) -> int:
        return hash(self._matches)

    def with_only(self, matches: tuple[Match, ...]) -> Self:
        """Return the same result with other matches, and with the series that those lie in."""
        if not matches or matches[0].key is None:
            return replace(self, _matches=matches, is_cut_short=False)

        keys = list(dict.fromkeys(str(match.key) for match in matches))
        best_series = {}
        for key in keys[:SERIES_TO_DRAW]:
            series = self._series_in_memory(key)
            if series is not None:
                best_series[key] = series

        empty_series = matches[0].window.between(0, -1)
        return replace(
            self,
            _matches=matches,
            series=best_series.get(keys[0], empty_series),
            best_series=best_series,
            is_cut_short=False,
        )

    def _series_in_memory(self, key: str) -> Series | None:
        return self.best_series.get(key)

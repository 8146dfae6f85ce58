"""Counts the matches in each calendar period, interval of a given length, series or pattern."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeAlias

import numpy as np

from ..model.durations import Length, parse_length
from ..model.match import Match
from ..model.series import Series
from ..support.errors import ShapegrepError, listed, quoted

# Matches can be counted by these calendar periods, each of which is reckoned in that NumPy unit.
PERIODS = {"minute": "m", "hour": "h", "day": "D", "week": "D", "month": "M", "year": "Y"}

# Matches can be counted by these attributes of theirs.
FIELDS = ("key", "pattern")

# Bins with no match are listed only while the whole list has at most this many bins.
_MOST_FILLED_BINS = 100_000

# Weeks start on Monday, and NumPy's day 0 was a Thursday, which is this many days later.
_EPOCH_WEEKDAY = 3


@dataclass(frozen=True)
class _ByField:
    """Groups matches by one of the `FIELDS`."""

    name: str

    def label_of(self, match: Match) -> Any:
        return getattr(match, self.name)


class _ByTime(ABC):
    """Groups matches into consecutive bins of time, which are numbered in order."""

    @abstractmethod
    def bin_at(self, series: Series, sample: int) -> int:
        """The number of the bin that holds a sample."""

    @abstractmethod
    def start_of(self, bin_number: int) -> Any:
        """The start of a bin, which serves as its label."""

    def bin_of(self, match: Match) -> int:
        return self.bin_at(replace(match.window, rows=match.rows), match.at_sample)

    def label_of(self, match: Match) -> Any:
        return self.start_of(self.bin_of(match))


@dataclass(frozen=True)
class _ByPeriod(_ByTime):
    """Groups matches by one of the calendar's `PERIODS`, on the clock of their own time zone."""

    period: str

    @property
    def _dtype(self) -> str:
        return f"datetime64[{PERIODS[self.period]}]"

    def bin_at(self, series: Series, sample: int) -> int:
        if not series.is_dated:
            raise ShapegrepError(
                f"the data has no dates, so it cannot be counted by {self.period}: "
                "give a length, like 10min or 1000rows"
            )
        moment: Any = series.time_at(sample)
        if isinstance(moment, datetime):
            moment = moment.replace(tzinfo=None)
        since_epoch = int(np.datetime64(moment).astype(self._dtype).astype(np.int64))
        if self.period == "week":
            return (since_epoch + _EPOCH_WEEKDAY) // 7
        return since_epoch

    def start_of(self, bin_number: int) -> str:
        since_epoch = 7 * bin_number - _EPOCH_WEEKDAY if self.period == "week" else bin_number
        text = str(np.array(since_epoch, self._dtype)).replace("T", " ")
        return f"{text}:00" if self.period == "hour" else text


@dataclass(frozen=True)
class _ByLength(_ByTime):
    """Groups matches into bins of one `length`, in rows, seconds or the data's own units."""

    length: Length

    def bin_at(self, series: Series, sample: int) -> int:
        if not self.length.is_time("count_by", series):
            return int(series.row_at(sample) // self.length.amount)
        if series.is_dated:
            raise ShapegrepError(f"dates are counted by {listed(PERIODS)}, not by a length")
        moment: Any = series.time_at(sample)
        if series.has_clock:
            seconds = np.timedelta64(moment) / np.timedelta64(1, "s")
            return int(seconds // self.length.amount)
        return int(moment // self.length.in_units_of(series.time_unit).amount)

    def start_of(self, bin_number: int) -> float:
        start = bin_number * self.length.amount
        return int(start) if start.is_integer() else start


Grouping: TypeAlias = _ByField | _ByTime


def parse_grouping(by: object) -> Grouping:
    """The grouping that a user names: a field, a calendar period, or a length like "10min"."""
    if isinstance(by, str) and by in FIELDS:
        return _ByField(by)
    if isinstance(by, str) and by in PERIODS:
        return _ByPeriod(by)
    try:
        return _ByLength(parse_length("", by))
    except ShapegrepError:
        raise ShapegrepError(
            f"matches are counted by {listed([*PERIODS, *FIELDS])} or a length like 10min, "
            f"not by {quoted(by)}"
        ) from None


def counts_of(
    matches: Sequence[Match], by: object, searched: Iterable[Series], names: dict[str, list[Any]]
) -> dict[Any, int]:
    """Count the matches under each label.

    Args:
        matches: The matches to count.
        by: A grouping, as `parse_grouping` takes it, or a list of them.
        searched: The series that were searched, which show where the bins of time start and end.
        names: For each of the `FIELDS`, the values that it can take, as far as they are known.

    Returns:
        The count for each label, in order. With one grouping, labels that have no match count 0.
        With several, each label is a tuple, and only those that occur are listed.
    """
    given = by if isinstance(by, list | tuple) else [by]
    groupings = [parse_grouping(item) for item in given]
    if len(groupings) != 1:
        return _counts_by_several(matches, groupings)
    [grouping] = groupings
    if isinstance(grouping, _ByTime):
        return _counts_by_time(matches, grouping, searched)
    counts = Counter(grouping.label_of(match) for match in matches)
    return {label: counts[label] for label in [*names[grouping.name], *counts]}


def _counts_by_time(
    matches: Sequence[Match], grouping: _ByTime, searched: Iterable[Series]
) -> dict[Any, int]:
    counts = Counter(grouping.bin_of(match) for match in matches)
    known_bins = set(counts)
    for series in searched:
        if len(series):
            known_bins.add(grouping.bin_at(series, 0))
            known_bins.add(grouping.bin_at(series, len(series) - 1))
    bins = sorted(known_bins)
    if bins and bins[-1] - bins[0] < _MOST_FILLED_BINS:
        bins = list(range(bins[0], bins[-1] + 1))
    return {grouping.start_of(number): counts[number] for number in bins}


def _counts_by_several(matches: Sequence[Match], groupings: list[Grouping]) -> dict[Any, int]:
    counts: Counter[tuple[Any, ...]] = Counter()
    for match in matches:
        labels = tuple(grouping.label_of(match) for grouping in groupings)
        counts[labels] += 1
    return {labels: counts[labels] for labels in sorted(counts, key=_sort_key)}


def _sort_key(labels: tuple[Any, ...]) -> list[Any]:
    """The labels with "" for a missing key or pattern, since None cannot be compared with text."""
    return ["" if label is None else label for label in labels]

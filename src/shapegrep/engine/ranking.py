"""Merges what the searches of several series find into one ranking."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeAlias

from ..io.view import as_shown
from ..model.conditions import Tally
from ..model.match import SERIES_TO_DRAW, Match, MatchList
from ..model.query import QuerySet
from ..model.series import Series
from ..support.errors import ShapegrepError, count, quoted
from ..support.pool import Pool
from ..support.progress import Report, quietly

# A search of several series gives at most this many notes, and counts the rest.
_MOST_NOTES = 8

# The order of a match among ties: its file's place if there are several files, its series' place,
# and its first sample.
Order: TypeAlias = tuple[int, ...]
# A search of some series, which reports its progress.
Work: TypeAlias = Callable[[Report], "Ranking"]


class Wanted(NamedTuple):
    """How many matches to keep, in all and of each series, and the least that they must score."""

    top: int | None
    top_per_series: int | None
    min_score: float

    @classmethod
    def of(cls, queries: QuerySet) -> "Wanted":
        return cls(queries.top, queries.top_per_series, queries.min_score)

    @property
    def top_of_lone_series(self) -> int | None:
        """How many matches one series can add to the ranking."""
        return min(filter(None, [self.top, self.top_per_series]), default=None)


@dataclass
class Ranking:
    """The best matches so far. Ties go to the earlier series, and then to the earlier start.

    Attributes:
        top: How many matches are kept, or None for all.
        ranked: Pairs of an `Order` and its match. They are sorted only when that is needed.
        series: By key, the series of the very best matches, for pictures.
        skipped: How many windows could not be scored, by reason.
        tally: What the prefilters and rules did.
        notes: For each note, the keys of the series that it concerns.
        errors: Why each file that was left out could not be searched.
        searched: How many series were searched.
        too_short: How many of those were too short for any window.
        why_nothing: The note to give if there is no match at all.
    """

    top: int | None = None
    ranked: list[tuple[Order, Match]] = field(default_factory=list)
    series: dict[str | None, Series] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)
    tally: Tally = field(default_factory=Tally)
    notes: dict[str, list[str | None]] = field(default_factory=lambda: defaultdict(list))
    errors: dict[str, str] = field(default_factory=dict)
    searched: int = 0
    too_short: int = 0
    why_nothing: str = ""

    @property
    def matches(self) -> tuple[Match, ...]:
        self._keep_the_best()
        return tuple(match for _, match in self.ranked)

    def add(self, order: Order, match: Match, series: Series | None) -> None:
        """Add a match, with its order and, if that is in memory, its series."""
        self.ranked.append((order, match))
        if series is not None:
            self.series[match.key] = series

    def note(self, key: str | None, notes: tuple[str, ...]) -> None:
        for note in notes:
            self.notes[note].append(key)

    def threshold(self, min_score: float) -> float:
        """The lowest score that can still enter. Series never displace each other's matches."""
        if len(self.ranked) != self.top:
            return min_score
        _, worst = self.ranked[-1]
        return max(min_score, worst.score)

    def merge(self, other: "Ranking") -> None:
        self.ranked += other.ranked
        self.series |= other.series
        # With no `top`, sorting serves only to let go of series, so it waits until there are many.
        if self.top is not None or len(self.series) > 10 * SERIES_TO_DRAW:
            self._keep_the_best()
        self.skipped.update(other.skipped)
        for note, keys in other.notes.items():
            self.notes[note] += keys
        self.tally.add(other.tally)
        self.errors |= other.errors
        self.searched += other.searched
        self.too_short += other.too_short
        # "Too short" is the least helpful reason, so that of a series which was scanned wins.
        if other.why_nothing and (not self.why_nothing or other.searched > other.too_short):
            self.why_nothing = other.why_nothing

    def _keep_the_best(self) -> None:
        self.ranked.sort(key=lambda entry: (-entry[1].score, entry[0]))
        self.ranked = self.ranked[: self.top]
        keys = list(dict.fromkeys(match.key for _, match in self.ranked))[:SERIES_TO_DRAW]
        self.series = {key: self.series[key] for key in keys if key in self.series}

    def as_list(self, common_notes: tuple[str, ...], stand_in: Series) -> MatchList:
        """The result. The `stand_in` is shown as its series if no match has one at hand."""
        if self.errors and not self.searched:
            raise self._error_of_all_files()
        matches = self.matches
        # The warning is to point at the user's call, above `search` and `Data.search`.
        skipped = {**self.skipped, **self.tally.conclude(stacklevel=4)}
        skipped.pop("prefilter", None)  # How many windows it saw depends on the pruning.
        notes = [*common_notes, *self._notes_of_series()]
        if matches:
            shown = self._series_of(matches[0], stand_in)
        else:
            shown = stand_in
            notes.append(self.why_nothing)
        best = {key: as_shown(series) for key, series in self.series.items() if key is not None}
        errors = tuple(self.errors.values())
        return MatchList(matches, as_shown(shown), skipped, tuple(notes), best, errors)

    def _error_of_all_files(self) -> ShapegrepError:
        message, *others = self.errors.values()
        if others:
            message += f" ({count(len(others), 'more file')} failed too)"
        return ShapegrepError(message)

    def _series_of(self, match: Match, stand_in: Series) -> Series:
        """A match's series or, if that is not in memory, an empty one of its kind."""
        if match.key in self.series:
            return self.series[match.key]
        return stand_in if match.key is None else match.window.between(0, -1)

    def _notes_of_series(self) -> list[str]:
        """Each note once. It names its series, unless it concerns all of them."""
        notes = []
        for note, keys in self.notes.items():
            if len(keys) == self.searched:
                notes.append(note)
            elif len(keys) == 1:
                notes.append(f"{quoted(keys[0])}: {note}")
            else:
                notes.append(f"{quoted(keys[0])} and {len(keys) - 1:,} more: {note}")
        if len(notes) > _MOST_NOTES and self.searched > 1:
            notes[_MOST_NOTES:] = [f"and {count(len(notes) - _MOST_NOTES, 'more note')}"]
        if 0 < self.too_short < self.searched:
            notes.append(
                f"too short for any window: {self.too_short:,} of {self.searched:,} series"
            )
        return notes


def gather(works: Iterable[Work], total: int, ranking: Ranking, pool: Pool, report: Report) -> None:
    """Run each of a `total` of works on one worker, and merge its result into the ranking."""
    done = 0
    cancelled = threading.Event()

    def stop_if_cancelled(_: float) -> None:
        if cancelled.is_set():
            raise CancelledError

    def show_progress() -> None:
        report(done / total)

    if pool.is_remote:
        calls = (partial(_run_remotely, work) for work in works)
    else:
        calls = (partial(work, stop_if_cancelled) for work in works)
    try:
        with closing(pool.in_order(calls, pool.size - 1, show_progress)) as results:
            for result in results:
                ranking.merge(result)
                done += 1
                show_progress()
    finally:
        cancelled.set()


def _run_remotely(work: Work) -> Ranking:
    """The work's ranking without its whole series, which would be slow to send back."""
    return replace(work(quietly), series={})

"""Merges what the searches of several series find."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..io.view import as_shown
from ..model.conditions import Tally
from ..model.match import SERIES_TO_DRAW, Match, MatchList
from ..model.series import Series
from ..support.errors import ShapegrepError, count, quoted

_MOST_NOTES = 8

Order = tuple[int, ...]  # A series' place: its file's, and its own in that.


@dataclass
class Ranking:
    """The best matches so far. Ties go to the earlier series, and then to the earlier start."""

    top: int | None = None
    ranked: list[tuple[Order, Match]] = field(default_factory=list)
    series: dict[str | None, Series] = field(default_factory=dict)  # Of the very best matches.
    skipped: Counter[str] = field(default_factory=Counter)
    tally: Tally = field(default_factory=Tally)
    notes: dict[str, list[str | None]] = field(default_factory=lambda: defaultdict(list))  # Whose.
    errors: dict[str, str] = field(default_factory=dict)  # By file.
    searched: int = 0
    too_short: int = 0
    why_nothing: str = ""

    @property
    def matches(self) -> tuple[Match, ...]:
        self._tidy()
        return tuple(match for _, match in self.ranked)

    def add(self, place: int, match: Match, series: Series | None) -> None:
        self.ranked.append(((place,), match))
        if series is not None:
            self.series[match.key] = series

    def note(self, key: str | None, notes: tuple[str, ...]) -> None:
        for note in notes:
            self.notes[note].append(key)

    def threshold(self, min_score: float) -> float:
        """The lowest score that can still enter. Series never displace each other's matches."""
        is_full = len(self.ranked) == self.top
        return max(min_score, self.ranked[-1][1].score) if is_full else min_score

    def merge(self, other: "Ranking") -> None:
        self.ranked += other.ranked
        self.series |= other.series
        if self.top is not None or len(self.series) > 10 * SERIES_TO_DRAW:
            self._tidy()
        self.skipped.update(other.skipped)
        for note, keys in other.notes.items():
            self.notes[note] += keys
        self.tally.add(other.tally)
        self.errors |= other.errors
        self.searched += other.searched
        self.too_short += other.too_short
        if other.why_nothing and (not self.why_nothing or other.searched > other.too_short):
            self.why_nothing = other.why_nothing

    def _tidy(self) -> None:
        self.ranked.sort(key=lambda entry: (-entry[1].score, entry[0]))  # Stable within a series.
        self.ranked = self.ranked[: self.top]
        keys = list(dict.fromkeys(match.key for _, match in self.ranked))[:SERIES_TO_DRAW]
        self.series = {key: self.series[key] for key in keys if key in self.series}

    def as_list(self, notes: tuple[str, ...], first: Series) -> MatchList:
        """The result. `notes` concern all series, and `first` stands in if none is at hand."""
        if self.errors and not self.searched:
            error, *others = self.errors.values()
            raise ShapegrepError(
                error + f" ({count(len(others), 'more file')} failed too)" * bool(others)
            )
        matches, skipped = self.matches, {**self.skipped, **self.tally.conclude(stacklevel=3)}
        skipped.pop("prefilter", None)  # How many windows it saw depends on the pruning.
        notes = (*notes, *self._notes(), *([] if matches else [self.why_nothing]))
        if matches:
            fallback = first if matches[0].key is None else matches[0].window.between(0, -1)
            first = self.series.get(matches[0].key, fallback)
        best = {key: as_shown(series) for key, series in self.series.items() if key is not None}
        return MatchList(
            matches, as_shown(first), skipped, notes, best, tuple(self.errors.values())
        )

    def _notes(self) -> list[str]:
        notes = []
        for note, keys in self.notes.items():
            whose = quoted(keys[0]) + f" and {len(keys) - 1:,} more" * (len(keys) > 1)
            notes.append(note if len(keys) == self.searched else f"{whose}: {note}")
        if len(notes) > _MOST_NOTES and self.searched > 1:
            notes[_MOST_NOTES:] = [f"and {count(len(notes) - _MOST_NOTES, 'more note')}"]
        if 0 < self.too_short < self.searched:
            notes.append(
                f"too short for any window: {self.too_short:,} of {self.searched:,} series"
            )
        return notes

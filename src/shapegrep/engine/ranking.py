"""Merges what the searches of several series find."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from ..conditions import Counts
from ..errors import ShapegrepError, count, quoted
from ..matches import SERIES_TO_DRAW, Match, Matches
from ..series import Series
from .plan import Request
from .run import conclude

_MOST_NOTES = 8

Order = tuple[int, ...]  # A series' place: its file's, and its own in that.


@dataclass
class Ranking:
    """The best matches so far. Ties go to the earlier series, and then to the earlier start."""

    top: int | None = None
    ranked: list[tuple[Order, Match]] = field(default_factory=list)
    series: dict[str, Series] = field(default_factory=dict)  # Those of the very best matches.
    skipped: Counter[str] = field(default_factory=Counter)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # With whose.
    errors: list[str] = field(default_factory=list)
    searched: int = 0
    too_short: int = 0
    why_nothing: str = ""
    counts: Counts | None = None  # From another process.

    def add(self, place: int, key: str, match: Match, series: Series | None) -> None:
        self.ranked.append(((place,), replace(match, key=key)))
        if series is not None:
            self.series[key] = series

    def note(self, key: str, notes: tuple[str, ...]) -> None:
        for note in notes:
            self.notes[note].append(key)

    def floor(self, min_score: float) -> float:
        """Series cannot displace each other's matches, so the k-th best so far is a safe bar."""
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
        self.errors += other.errors
        self.searched += other.searched
        self.too_short += other.too_short
        if other.why_nothing and (not self.why_nothing or other.searched > other.too_short):
            self.why_nothing = other.why_nothing

    def _tidy(self) -> None:
        self.ranked.sort(key=lambda entry: (-entry[1].score, entry[0]))  # Stable within a series.
        self.ranked = self.ranked[: self.top]
        keys = list(dict.fromkeys(str(match.key) for _, match in self.ranked))[:SERIES_TO_DRAW]
        self.series = {key: self.series[key] for key in keys if key in self.series}

    def as_matches(self, request: Request, notes: tuple[str, ...], like: Series) -> Matches:
        if self.errors and not self.searched:
            others = f" ({count(len(self.errors) - 1, 'more file')} failed too)"
            raise ShapegrepError(self.errors[0] + others * (len(self.errors) > 1))
        self._tidy()
        skipped = conclude(request.tally, dict(self.skipped))
        matches = tuple(match for _, match in self.ranked)
        notes = (*notes, *self._notes(), *([] if matches else [self.why_nothing]))
        like = matches[0].window if matches else like
        by_time = bool(matches) and request.goes_by_time(like)[0]
        outline = request.outline(by_time)
        best = self.series.get(str(matches[0].key)) if matches else None
        best = like.between(0, -1) if best is None else best
        return Matches(matches, best, outline, skipped, notes, self.series, tuple(self.errors))

    def _notes(self) -> list[str]:
        notes = []
        for note, keys in self.notes.items():
            whose = quoted(keys[0]) + f" and {len(keys) - 1:,} more" * (len(keys) > 1)
            notes.append(note if len(keys) == self.searched else f"{whose}: {note}")
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [f"and {count(len(notes) - _MOST_NOTES, 'more note')}"]
        if 0 < self.too_short < self.searched:
            notes.append(
                f"too short for any window: {self.too_short:,} of {self.searched:,} series"
            )
        return notes

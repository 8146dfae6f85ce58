"""Corrects a search by example, from a person's answers about its windows."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace
from itertools import compress
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

from ..engine.bisection import Observation, count_of_events
from ..engine.cut import RUNNERS_UP, Ranked, count_to_valley, cut_after
from ..io.options import Columns, FileOptions, Reading
from ..model.conditions import Prefilters, Rules
from ..model.durations import Duration, Durations
from ..model.labels import Label
from ..model.learned import Learned
from ..model.match import Cut, Match, MatchList
from ..model.methods import DTW, PIP, is_exact
from ..model.query import Query
from ..model.series import Series
from ..support.errors import ShapegrepError, count, listed, quoted, whole_number
from ..support.pool import Pool
from ..support.progress import reporting
from .answers import Answers, Example, Name, Place, overlap_any
from .examples import examples
from .fitting import Data, with_cuts
from .learn import frozen
from .matches import Matches
from .needs import Needs
from .patterns import is_span
from .query import checked_queries
from .search import for_chance, with_cut_explained

# The ranking holds this many windows for each match, so that the cut has room to fall.
DEPTH_PER_MATCH = 4
# It holds at least this many.
LEAST_DEPTH = 200
# A question waits for a new model once the answers have grown by this share since the last one.
STALE_SHARE = 0.25
# An answer that nobody asked for moves the cut only if its rank is within this ratio of the cut's.
# People pick out the mistakes, and those say nothing of the windows around them.
NEAR_THE_CUT = 1.25


class _Fit(NamedTuple):
    """The models that were fitted to some answers, and how they rank the data."""

    patterns: dict[Name, Learned]
    asked: Query  # Before its models were fitted.
    query: Query
    ranking: MatchList
    failed_files: Collection[str]
    verdicts: int  # How many answers had changed the patterns.


class _Standing(NamedTuple):
    """One pattern's part of the ranking, without the windows that are settled."""

    windows: list[Match]
    ranked: Ranked
    kept: int  # How many of the windows are taken for events.

    def rank_at(self, index: int) -> int:
        """The rank of one of the windows, where the known events come first."""
        return self.ranked.examples + index + 1


class Review:
    """A search by example that improves with each answer.

    Answers are facts. An accepted window stays in the matches, and a rejected one stays out. The
    pattern also learns from them, and the cut moves to where the answers change from yes to no.

    Args:
        data: The recording, in any form that `search` takes. It is held in memory.
        like: The examples, in any form that `learn` takes.
        unlike: Counter-examples, in the same forms.
        top: How many matches to list. By default, all of them.
        min_score: The cut until the first answer. By default it is automatic.

    The other arguments are those of `search`.

    Example:
        review = Review("ecg.csv", ["1331..1499rows"], value="MLII")
        match = review.question()
        review.answer(match, True)
        review.pattern.save("beat.shape")
    """

    def __init__(
        self,
        data: Any,
        like: Any,
        unlike: Any = None,
        *,
        time: Any = None,
        value: Columns = None,
        by: Columns = None,
        each: bool = False,
        only: Columns = None,
        duration: Durations | None = None,
        method: DTW | PIP = DTW(),  # noqa: B008 (immutable)
        top: int | None = None,
        min_score: float | Literal["auto"] | None = None,
        prefilter: Prefilters = None,
        rules: Rules = None,
        max_gap: Duration | None = None,
        since: Any = None,
        until: Any = None,
        log: bool = False,
        workers: int | None = None,
        executor: Any = None,
        progress: bool | Callable[[float], None] | None = None,
        **reading: Unpack[FileOptions],
    ) -> None:
        given = examples(like, unlike)
        needs = Needs.of(given, prefilter, rules)
        options = needs.reading(Reading.of(time, value, reading, by, each))
        view = needs.view(since, until, log)
        pool = Pool.of(workers, executor)
        with ExitStack() as cleanup:
            self._data = Data(data, time, options, view, only, pool, cleanup, in_memory=True)
        self._top = None if top is None else whole_number("top", top, 1)
        self._progress = progress
        self._arguments: dict[str, Any] = {
            "duration": duration,
            "method": method,
            "prefilter": prefilter,
            "rules": rules,
            "max_gap": max_gap,
            "log": view.log,
        }

        patterns = self._data.patterns(given, value, reading, duration)
        asked = checked_queries(patterns, min_score=min_score, **self._arguments)
        if any(isinstance(query.method, PIP) or is_exact(query.method) for query in asked.every):
            raise ShapegrepError(
                "a review needs the default `method`: PIPs and exact mode take one pattern"
            )
        query, cut = self._data.fitted(asked, surveys=True)
        if cut is None:
            raise ShapegrepError("none of the files can be searched for these examples")
        given_cuts = {pattern.name: pattern.min_score for pattern in query.every}
        self._first_cuts = {
            name: cut.by_pattern[name] if score == -np.inf else score
            for name, score in given_cuts.items()
        }
        first_cut = replace(cut, by_pattern=self._first_cuts)
        first_matches, _ = self._search(with_cuts(query, first_cut))
        self._first_counts = Counter(match.pattern for match in first_matches)
        self._answers = Answers.at_first(patterns, first_matches)
        self._verdicts = 0
        self._fit = self._ranked(patterns, asked, query, expected=len(first_matches))
        self._question: Match | None = None
        self._matches: Matches | None = None

    def __repr__(self) -> str:
        accepted = sum(example.is_answer for example in self._answers.examples)
        return f"<Review: {accepted} accepted, {len(self._answers.rejected)} rejected>"

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the patterns, if there are several."""
        return tuple(name for name in self._answers.like if name is not None)

    def question(self) -> Match | None:
        """The window whose answer would tell most, or None if there is none left to ask about.

        It is the one that is as likely to be an event as not. Several patterns take turns.
        """
        if self._question is None:
            if self._verdicts > (1 + STALE_SHARE) * self._fit.verdicts:
                self._refit()
            answers = self._answers
            names = sorted(answers.like, key=lambda name: len(answers.observations(name)))
            self._question = next(filter(None, map(self._nearest_to_the_cut, names)), None)
        return self._question

    def answer(self, window: Match | Label | str, verdict: bool | str | None) -> None:
        """Say whether a window is an event.

        Args:
            window: A match, a label, or a span of the data like "900..1100rows". It need not have
                been asked about, so a missed event can be added.
            verdict: True if it is an event, False if it is none, or None to skip it and take back
                any earlier answer. With several patterns, it may be the name of the right one.

        Raises:
            ShapegrepError: If the answer cannot be taken. The review then stays as it was.
        """
        key, samples = self._samples_of(window)
        place = Place.of_window(key, samples)
        ranked_as, rank = self._rank_of(place)
        if verdict is None:
            answers = self._answers.skipping(place)
        else:
            example = Example(samples, self._data.surroundings(key, samples), place, is_answer=True)
            if isinstance(verdict, bool | np.bool_) and not verdict:
                answers = self._answers.rejecting(example)
                is_as_ranked = False
            else:
                name = self._name_for(verdict, window, ranked_as)
                answers = self._answers.accepting(example, name)
                is_as_ranked = name == ranked_as
            if rank is not None:
                answers = answers.observing(ranked_as, place, Observation(rank, is_as_ranked))
        checked_queries(answers.patterns(), **self._arguments)

        if verdict is not None or answers.settled != self._answers.settled:
            self._verdicts += 1
            self._matches = None
        self._answers = answers
        self._question = None

    @property
    def matches(self) -> Matches:
        """Every occurrence, as things stand."""
        if self._matches is None:
            self._refit()
            self._matches = self._occurrences()
        return self._matches

    @property
    def pattern(self) -> Any:
        """A `Learned` pattern that finds just the `matches`, or `any_of` several such."""
        self._refit()
        cuts = self._cuts()
        # A survey leaves a pattern the cut that it comes with, and only fills its memory.
        queries = [replace(query, usual_cut=cuts[query.name]) for query in self._fit.query.every]
        query, surveyed = self._data.fitted(Query.of_all(queries), surveys=True)
        assert surveyed
        cut = replace(surveyed, by_pattern=cuts)
        prefilter = self._arguments["prefilter"]
        rules = self._arguments["rules"]
        return frozen(self._fit.patterns, with_cuts(query, cut), cut, prefilter, rules)

    def _occurrences(self) -> Matches:
        fit = self._fit
        cuts = self._cuts()
        scores = np.array([match.score for match in fit.ranking])
        is_kept = scores >= [cuts[match.pattern] for match in fit.ranking]
        cut = Cut(cuts, scores, is_kept, tuple(fit.ranking[~is_kept][:RUNNERS_UP]))
        if len(cuts) == 1 and is_kept.any() and not is_kept.all():
            found = replace(fit.ranking[is_kept], min_score=min(cuts.values()))
        else:
            # A window under its own pattern's cut may have hidden one that reaches another's.
            found, _ = self._search(with_cuts(fit.query, cut))
        notes = (*found.notes, *self._notes_on_missing(found))
        found = with_cut_explained(replace(found[: self._top], cut=cut, notes=notes), cut)
        origin = self._data.origin(for_chance(fit.asked, fit.query), fit.failed_files)
        return Matches.of(found, origin)

    def _notes_on_missing(self, found: MatchList) -> list[str]:
        """A note if the search's own options rule out windows that were accepted."""
        accepted = [example.place for example in self._answers.examples if example.is_answer]
        missing = sum(not overlap_any(found, [place]).any() for place in accepted if place)
        if not missing:
            return []
        return [f"`duration`, the range or the rules leave out {count(missing, 'accepted window')}"]

    def _refit(self) -> None:
        """Fit the models to the answers and rank the data again, unless that has been done."""
        if self._fit.verdicts == self._verdicts:
            return
        standings = map(self._standing, self._answers.like)
        expected = sum(standing.rank_at(standing.kept) for standing in standings)
        patterns = self._answers.patterns()
        asked = checked_queries(patterns, **self._arguments)
        query, _ = self._data.fitted(asked, surveys=False)
        self._fit = self._ranked(patterns, asked, query, expected)

    def _ranked(
        self, patterns: dict[Name, Learned], asked: Query, query: Query, expected: int
    ) -> _Fit:
        """Rank the windows whatever their scores, to well past the `expected` number of matches."""
        depth = max(DEPTH_PER_MATCH * expected, LEAST_DEPTH)
        uncut = [replace(pattern, min_score=-np.inf, top=depth) for pattern in query.every]
        ranking, failed_files = self._search(Query.of_all(uncut))
        return _Fit(patterns, asked, query, ranking, failed_files, self._verdicts)

    def _search(self, query: Query) -> tuple[MatchList, Collection[str]]:
        with reporting(self._progress) as report:
            return self._data.search(query, report)

    def _standing(self, name: Name) -> _Standing:
        ranking = self._fit.ranking
        is_open = ~overlap_any(ranking, self._answers.settled)
        windows = [match for match in compress(ranking, is_open) if match.pattern == name]
        scores = np.array([match.score for match in windows])
        # A short ranking holds every window, so nothing lies under it but the lowest scores.
        floor = ranking[-1].score if len(ranking) >= LEAST_DEPTH else 0.0
        ranked = Ranked(scores, floor, len(self._answers.like[name]))
        if observations := self._answers.observations(name):
            kept = count_of_events(ranked, observations)
        elif self._answers.has_verdicts:
            # Nothing has been said about the cut, so the list loses only what was rejected.
            still_found = self._first_counts[name] - ranked.examples - len(self._answers.rejected)
            kept = min(max(count_to_valley(ranked), still_found), len(windows))
        else:
            kept = int(np.count_nonzero(scores >= self._first_cuts[name]))
        return _Standing(windows, ranked, kept)

    def _cuts(self) -> dict[Name, float]:
        if not self._answers.has_verdicts:
            return self._first_cuts
        cuts = {}
        for name in self._answers.like:
            standing = self._standing(name)
            cuts[name] = cut_after(standing.ranked, standing.kept)
        return cuts

    def _nearest_to_the_cut(self, name: Name) -> Match | None:
        """Of a pattern's windows that have not been skipped, the first under the cut or near it."""
        standing = self._standing(name)
        indices = np.flatnonzero(~overlap_any(standing.windows, self._answers.skipped))
        if not len(indices):
            return None
        return standing.windows[int(indices[np.abs(indices - standing.kept).argmin()])]

    def _rank_of(self, place: Place) -> tuple[Name, int | None]:
        """The pattern that ranks a window at a place, and that rank if it bears on the cut."""
        was_asked = self._question is not None and place.overlaps(Place.of_match(self._question))
        for name in self._answers.like:
            standing = self._standing(name)
            indices = np.flatnonzero(overlap_any(standing.windows, [place]))
            if len(indices):
                rank = standing.rank_at(int(indices[0]))
                ratio = rank / (standing.rank_at(standing.kept) - 0.5)
                is_near = 1 / NEAR_THE_CUT <= ratio <= NEAR_THE_CUT
                return name, rank if was_asked or is_near else None
        return None, None

    def _samples_of(self, window: object) -> tuple[str | None, Series]:
        """The key of a window's series, and its samples with their rows."""
        if isinstance(window, Match):
            return window.key, replace(window.window, rows=window.rows)
        if isinstance(window, Label):
            return self._data.labelled([window], self._arguments["duration"])[0]
        if not is_span(window):
            raise ShapegrepError(
                f"an answer is about a match or a span like '900..1100rows', not {quoted(window)}"
            )
        return self._data.keyed_span(str(window))

    def _name_for(self, verdict: object, window: object, ranked_as: Name) -> Name:
        """The pattern that an answer other than False or None gives a window to."""
        if isinstance(verdict, str) and verdict in self.names:
            return verdict
        if not isinstance(verdict, bool | np.bool_):
            names = f", or one of {listed(self.names)}" if self.names else ""
            raise ShapegrepError(f"an answer is True, False or None{names}, not {quoted(verdict)}")
        if not self.names[1:]:
            return next(iter(self._answers.like))
        if isinstance(window, Match) and window.pattern in self.names:
            return window.pattern
        if isinstance(window, Label) and window.kind in self.names:
            return window.kind
        if ranked_as is None:
            raise ShapegrepError(f"say which pattern that is: one of {listed(self.names)}")
        return ranked_as

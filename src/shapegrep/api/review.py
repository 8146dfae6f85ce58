"""Corrects a search by example, from a person's answers about its windows."""

from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace
from itertools import compress
from typing import Annotated, Any, NamedTuple, Unpack

import numpy as np

from ..fit.bisection import Observation, count_of_events
from ..fit.threshold import RUNNERS_UP, Ranked, count_to_valley, cut_after
from ..model.label import Label
from ..model.learned_pattern import Learned
from ..model.match import Cut, Match, MatchList
from ..model.query import QuerySet
from ..model.series import Series
from ..support.errors import ShapegrepError, count, listed, quoted, whole_number
from ..support.options import Option, Section, check_names, takes_options
from ..support.progress import reporting
from .answers import Answers, Example, Name, Place, overlap_any
from .cuts import with_cut_explained, with_cuts
from .data import Access, Searched, open_as_data
from .examples import examples
from .learn import frozen
from .matches import Matches
from .needs import Needs
from .options import ClusterOptions, DataOptions, MatchingOptions, MinScore, score_option
from .patterns import is_span
from .pointers import patterns_in, surroundings_in, windows_of_labels
from .queries import checked_queries, for_chance

# The ranking holds this many windows for each match, so that the cut has room to fall.
DEPTH_PER_MATCH = 4
# The ranking holds at least this many windows.
LEAST_DEPTH = 200
# A question waits for a new model once the examples and the answers have grown by this share.
STALE_SHARE = 0.25
# An answer that nobody asked for moves the cut only if its rank is within this ratio of the cut's.
# People pick out the mistakes, and those say nothing of the windows around them.
NEAR_THE_CUT = 1.25


class ReviewOptions(DataOptions, MatchingOptions, ClusterOptions, total=False):
    """All the options of `Review`."""

    min_score: Annotated[
        MinScore, score_option("The cut until the first answer. By default it is automatic.")
    ]
    top: Annotated[
        int | None,
        Option("How many matches to list. By default, all.", Section.NARROWING, "N", typed_as=int),
    ]


class _Round(NamedTuple):
    """The models that were fitted to some answers, and how they rank the data."""

    patterns: dict[Name, Learned]
    asked: QuerySet  # The queries before their models were fitted.
    fitted: QuerySet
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

    Example:
        >>> import shapegrep as sg
        >>> review = sg.Review("examples/sunspots_monthly.csv", ["1954-04..1964-10"])
        >>> match = review.question()
        >>> review.answer(match, True)
        >>> review
        <Review: 1 accepted, 0 rejected>
        >>> review.pattern.save("cycle.shape")
    """

    @takes_options
    def __init__(
        self, data: Any, like: Any, unlike: Any = None, **options: Unpack[ReviewOptions]
    ) -> None:
        """Search the data for the examples, ready for the first question.

        Args:
            data: The recording, in any form that `search` takes. It is held in memory.
            like: The examples, in any form that `learn` takes.
            unlike: Counter-examples, in the same forms.
            **options: Those of `ReviewOptions`.
        """
        check_names(options, Review.__init__)
        pattern = examples(like, unlike)
        needs = Needs.of(pattern, options.get("prefilter"), options.get("rules"))
        # Any answer may bring an example from anywhere in the data.
        access = Access.of(options, needs._replace(has_examples=True))
        options["log"] = access.view.log
        with ExitStack() as cleanup:
            self._data = open_as_data(data, access, cleanup, in_memory=True)
        top = options.get("top")
        self._top = None if top is None else whole_number("top", top, 1)
        # After the first search, the answers say where the cut is.
        self._options: ReviewOptions = {**options, "min_score": None}

        patterns = patterns_in(self._data, pattern, options.get("duration"))
        asked = checked_queries(patterns, options)
        if not all(query.method.is_averaged_dtw for query in asked):
            raise ShapegrepError(
                "a review needs the default `method`: PIPs and exact mode take one pattern"
            )
        fitted, cut = self._data.with_models_and_cut(asked)
        if cut is None:
            raise ShapegrepError("none of the files can be searched for these examples")
        self._first_cuts = {
            query.name: query.min_score if query.min_score > -np.inf else cut.by_pattern[query.name]
            for query in fitted
        }
        found = self._search(with_cuts(fitted, self._first_cuts))
        self._first_counts = Counter(match.pattern for match in found.matches)
        self._answers = Answers.at_first(patterns, found.matches)
        self._verdicts = 0
        # Each example after a pattern's first has taught it as much as an answer would.
        self._further_examples = min(len(pattern.like) for pattern in patterns.values()) - 1
        self._round = self._opening_round(patterns, asked, fitted, found)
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

        Returns:
            The same match each time, until there is an answer.
        """
        if self._question is None:
            new_verdicts = self._verdicts - self._round.verdicts
            if new_verdicts > STALE_SHARE * (self._further_examples + self._round.verdicts):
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
            surroundings = surroundings_in(self._data, key, samples)
            example = Example(samples, surroundings, place, is_answer=True)
            if isinstance(verdict, bool | np.bool_) and not verdict:
                answers = self._answers.rejecting(example)
                is_as_ranked = False
            else:
                name = self._name_for(verdict, window, ranked_as)
                answers = self._answers.accepting(example, name)
                is_as_ranked = name == ranked_as
            if rank is not None:
                answers = answers.observing(ranked_as, place, Observation(rank, is_as_ranked))
        # This raises if the patterns can no longer be searched for, before anything has changed.
        checked_queries(answers.patterns(), self._options)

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
        # This fit is only for the models' memories. Given as `usual_cut`, each cut stays as it is.
        queries = self._round.fitted.mapped(
            lambda query: replace(query, usual_cut=cuts[query.name])
        )
        queries, surveyed = self._data.with_models_and_cut(queries)
        assert surveyed
        cut = replace(surveyed, by_pattern=cuts)
        return frozen(self._round.patterns, with_cuts(queries, cuts), cut, self._options)

    def _occurrences(self) -> Matches:
        ranking = self._round.ranking
        cuts = self._cuts()
        scores = np.array([match.score for match in ranking])
        is_kept = scores >= [cuts[match.pattern] for match in ranking]
        cut = Cut(cuts, scores, is_kept, tuple(ranking[~is_kept][:RUNNERS_UP]))
        if len(cuts) == 1 and is_kept.any() and not is_kept.all():
            found = replace(ranking[is_kept], min_score=min(cuts.values()))
        else:
            # A window under its own pattern's cut may have hidden one that reaches another's.
            found = self._search(with_cuts(self._round.fitted, cuts)).matches
        notes = (*found.notes, *self._notes_on_missing(found))
        found = with_cut_explained(replace(found[: self._top], notes=notes), cut)
        chance_queries = for_chance(self._round.asked, self._round.fitted)
        return Matches.of(found, self._data.origin(chance_queries, self._round.failed_files))

    def _notes_on_missing(self, found: MatchList) -> list[str]:
        """A note if the search's own options rule out windows that were accepted."""
        accepted = [example.place for example in self._answers.examples if example.is_answer]
        missing = sum(not overlap_any(found, [place]).any() for place in accepted if place)
        if not missing:
            return []
        return [f"`duration`, the range or the rules leave out {count(missing, 'accepted window')}"]

    def _refit(self) -> None:
        """Fit the models to the answers and rank the data again, unless that has been done."""
        if self._round.verdicts == self._verdicts:
            return
        standings = map(self._standing, self._answers.like)
        expected = sum(standing.rank_at(standing.kept) for standing in standings)
        patterns = self._answers.patterns()
        asked = checked_queries(patterns, self._options)
        self._round = self._ranked(patterns, asked, self._data.with_models(asked), expected)

    def _opening_round(
        self, patterns: dict[Name, Learned], asked: QuerySet, fitted: QuerySet, found: Searched
    ) -> _Round:
        """The round before any answer. `found` has the matches at the first cuts."""
        return self._ranked(patterns, asked, fitted, expected=len(found.matches))

    def _ranked(
        self, patterns: dict[Name, Learned], asked: QuerySet, fitted: QuerySet, expected: int
    ) -> _Round:
        """Rank the windows whatever their scores, to well past the `expected` number of matches."""
        depth = max(DEPTH_PER_MATCH * expected, LEAST_DEPTH)
        uncut = replace(fitted.with_fields(min_score=-np.inf), top=depth)
        ranking, failed_files = self._search(uncut)
        return _Round(patterns, asked, fitted, ranking, failed_files, self._verdicts)

    def _search(self, queries: QuerySet) -> Searched:
        with reporting(self._options.get("progress")) as report:
            return self._data.search(queries, report)

    def _standing(self, name: Name) -> _Standing:
        ranking = self._round.ranking
        is_open = ~overlap_any(ranking, self._answers.settled)
        windows = [match for match in compress(ranking, is_open) if match.pattern == name]
        scores = np.array([match.score for match in windows])
        # A short ranking holds every window, so nothing lies under it but the lowest scores.
        floor = ranking[-1].score if len(ranking) >= LEAST_DEPTH else 0.0
        ranked = Ranked(scores, floor, len(self._answers.like[name]))
        observations = self._answers.observations(name)
        if observations:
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
            return windows_of_labels(self._data, [window], self._options.get("duration"))[0]
        if not is_span(window):
            raise ShapegrepError(
                f"an answer is about a match or a span like '900..1100rows', not {quoted(window)}"
            )
        return self._data.span(str(window))

    def _name_for(self, verdict: object, window: object, ranked_as: Name) -> Name:
        """The pattern that an answer other than False or None gives a window to."""
        if isinstance(verdict, str) and verdict in self.names:
            return verdict
        if not isinstance(verdict, bool | np.bool_):
            names = f", or one of {listed(self.names)}" if self.names else ""
            raise ShapegrepError(f"an answer is True, False or None{names}, not {quoted(verdict)}")
        if len(self.names) < 2:
            return next(iter(self._answers.like))
        if isinstance(window, Match) and window.pattern in self.names:
            return window.pattern
        if isinstance(window, Label) and window.kind in self.names:
            return window.kind
        if ranked_as is None:
            raise ShapegrepError(f"say which pattern that is: one of {listed(self.names)}")
        return ranked_as

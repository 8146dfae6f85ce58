"""A review that is given all of its answers at once, by a caller that keeps them itself.

The explorer's page keeps the answers, so that it can undo them and carry on after a restart. Each
answer comes with the rank that its window had when it was asked about. That is all that the cut
needs of the earlier models, so only the last model has to be fitted.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from ..fit.bisection import Observation
from ..model.learned_pattern import Learned
from ..model.match import MatchList
from ..model.query import QuerySet
from ..support.progress import Report
from .answers import Answers, Example, Name, Place
from .data import Searched
from .pointers import surroundings_in
from .review import Review, _Round


class PastAnswer(NamedTuple):
    """What was said about a window.

    Attributes:
        span: The window, as the text of a span.
        is_event: Whether it was accepted.
        name: The pattern that it was given to, if it was accepted.
        ranked_as: The pattern that asked about it, if it has a `rank`.
        rank: Its rank among that pattern's windows, or None if nobody asked about it.
    """

    span: str
    is_event: bool
    name: Name = None
    ranked_as: Name = None
    rank: int | None = None


class ReviewReplay(Review):
    """A review whose result depends on a list of answers alone, and not on earlier lists."""

    def __init__(self, data: Any, like: Any, **options: Any) -> None:
        self._past: tuple[PastAnswer, ...] = ()
        self._fixed_cuts: Mapping[Name, float] = {}
        super().__init__(data, like, **options)
        self._first_answers = self._answers
        self._first_round = self._round

    def after(
        self, past: Sequence[PastAnswer], fixed_cuts: Mapping[Name, float], progress: Report
    ) -> Self:
        """A copy with just those answers, in which some patterns have their cuts set by hand."""
        review = copy.copy(self)
        review._options = {**self._options, "progress": progress}
        review._fixed_cuts = fixed_cuts
        review._matches = None
        review._question = None
        if tuple(past) == self._past:
            return review  # The models still hold, so a cut can be moved without a new fit.

        review._past = tuple(past)
        review._verdicts = len(past)
        review._round = self._first_round
        review._answers = self._first_answers
        for answer in past:
            review._answers = review._with(answer)
        return review

    @property
    def cuts(self) -> dict[Name, float]:
        """The cut of each pattern."""
        self._refit()
        return self._cuts()

    @property
    def ranking(self) -> MatchList:
        """The best windows of all patterns, to well under their cuts."""
        self._refit()
        return self._round.ranking

    def _with(self, answer: PastAnswer) -> Answers:
        key, samples = self._samples_of(answer.span)
        place = Place.of_window(key, samples)
        surroundings = surroundings_in(self._data, key, samples)
        example = Example(samples, surroundings, place, is_answer=True)
        if answer.is_event:
            answers = self._answers.accepting(example, answer.name)
        else:
            answers = self._answers.rejecting(example)
        if answer.rank is None:
            return answers
        is_as_ranked = answer.is_event and answer.name == answer.ranked_as
        return answers.observing(answer.ranked_as, place, Observation(answer.rank, is_as_ranked))

    def _cuts(self) -> dict[Name, float]:
        return {**super()._cuts(), **self._fixed_cuts}

    def _opening_round(
        self, patterns: dict[Name, Learned], asked: QuerySet, fitted: QuerySet, found: Searched
    ) -> _Round:
        # Answers are about to replace this round, so it is not worth ranking under the cuts. No
        # count of answers is -1, so it is fitted again before any use.
        return _Round(patterns, asked, fitted, found.matches, found.failed_files, verdicts=-1)

    def _ranked(
        self, patterns: dict[Name, Learned], asked: QuerySet, fitted: QuerySet, expected: int
    ) -> _Round:
        # The rankings in between are skipped, so the latest questions tell how deep they went.
        latest_ranks = {answer.ranked_as: answer.rank for answer in self._past if answer.rank}
        expected = max(expected, sum(latest_ranks.values()))
        return super()._ranked(patterns, asked, fitted, expected)

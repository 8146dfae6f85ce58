"""The matches of a question, the windows under their cuts, and the pattern that finds just them.

A question is searched for until it has answers. From then on it is a review.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..api.answers import Name
from ..api.learn import learn
from ..api.matches import Matches
from ..api.patterns import by_name
from ..api.queries import checked_score
from ..api.review_replay import ReviewReplay
from ..api.search import search
from ..fit.threshold import LOWEST_CUT
from ..model.learned_pattern import Learned
from ..model.match import Match
from ..model.sequence import SequencePattern
from ..model.series import Array
from ..support.progress import Report, quietly
from .question import MOST_MATCHES, Question, as_one

# At most this many windows under the cuts are shown.
_UNDER_THE_CUT = 200
# The windows that are shown under a cut cost up to this many times as much as one at the cut.
_COST_RATIO = 5
# A cut that is nearly perfect counts as costing this much, so that something lies under it.
_LEAST_COST = 0.02


@dataclass
class Result:
    """What a question found.

    Attributes:
        cuts: The lowest score of each pattern that has one.
        review: The review that found the matches, if the question has answers.
        chance: The p-values of the matches, once the page has asked for them.
    """

    question: Question
    matches: Matches
    cuts: Mapping[Name, float]
    review: ReviewReplay | None = None
    chance: Array | None = None
    _left_out: list[Match] | None = field(default=None, init=False)

    @property
    def is_cut_short(self) -> bool:
        """Whether a limit on their number ended the matches, rather than the cuts."""
        return len(self.matches) == (self.question.top or MOST_MATCHES)

    def left_out(self, progress: Report) -> list[Match]:
        """The best windows that fall short of their patterns' cuts."""
        if self.is_cut_short or not self.cuts:
            return []
        if self._left_out is None:
            under = [
                window
                for window in self._ranking(progress)
                if window.score < self.cuts.get(window.pattern, -math.inf)
            ]
            self._left_out = under[:_UNDER_THE_CUT]
        return self._left_out

    @cached_property
    def final_cuts(self) -> dict[Name, float]:
        """The cuts that give just these matches with no limit on their number."""
        cuts = dict(self.cuts)
        if not self.matches:
            return cuts
        lowest_score = min(match.score for match in self.matches)
        # Rounding down makes sure that the last match is kept.
        lowest_score = math.floor(1e9 * lowest_score) / 1e9
        for name in self.question.slots:
            if self.is_cut_short or name not in cuts:
                cuts[name] = max(cuts.get(name, -math.inf), lowest_score)
        return cuts

    @cached_property
    def pattern(self) -> Any:
        """The frozen pattern that finds just these matches, or `any_of` several such."""
        question = self.question
        if question.can_be_reviewed:
            review = self.review or _new_review(question, quietly)
            return review.after(question.answers, self.final_cuts, quietly).pattern
        patterns = _learned(question)
        for name, slot in question.slots.items():
            if slot.is_saved:  # It was searched as it is, and not learned from this data.
                patterns[name] = _with_cut(slot.pattern, slot.min_score)
            if self.final_cuts.get(name) != slot.known_cut:
                patterns[name] = _with_cut(patterns[name], self.final_cuts.get(name))
        return as_one(patterns)

    def _ranking(self, progress: Report) -> list[Match]:
        """The best windows, down to well under the cuts."""
        if self.review and not self.question.ending:
            return list(self.review.ranking)
        cut = min(self.cuts.values())
        cost_at_cut = max(1 / max(cut, LOWEST_CUT) - 1, _LEAST_COST)
        floor = max(1 / (1 + _COST_RATIO * cost_at_cut), LOWEST_CUT)
        floor = min(floor, cut, *(match.score for match in self.matches.runners_up))
        pattern = self.review.pattern if self.review else _sought(self.question, {})
        top = len(self.matches) + _UNDER_THE_CUT
        return list(_search(self.question, pattern, progress, min_score=floor, top=top))


def result_of(question: Question, progress: Report, earlier: Result | None) -> Result:
    """Answer a question. The review of an `earlier` result is used again if it fits."""
    if not question.answers:
        return _searched(question, progress)
    if earlier and earlier.review and earlier.question.start == question.start:
        review = earlier.review
    else:
        review = _new_review(question, progress)
    review = review.after(question.answers, _cuts_set_by_hand(question), progress)
    if question.ending:
        matches = _search(question, review.pattern, progress)
    else:
        matches = review.matches[: question.top or MOST_MATCHES]
    return Result(question, matches, review.cuts, review)


def _searched(question: Question, progress: Report) -> Result:
    slots = question.slots
    cuts = {name: slot.known_cut for name, slot in slots.items() if slot.known_cut is not None}
    # With a limit on their number, the user gets that many matches, and no cut is chosen.
    needs_cuts = len(cuts) < len(slots) and not question.top
    if needs_cuts and not cuts:
        matches = _search(question, _sought(question, {}), progress, min_score="auto")
        return Result(question, matches, matches.cut.by_pattern if matches.cut else {})

    chosen = {}
    if needs_cuts:
        # A search would choose all of the cuts or none, so the missing ones are chosen first.
        learned = _learned(question)
        chosen = {name: learned[name].cut for name in slots if name not in cuts}
    matches = _search(question, _sought(question, chosen), progress)
    return Result(question, matches, cuts | chosen)


def _cuts_set_by_hand(question: Question) -> dict[Name, float]:
    slots = question.slots.items()
    return {
        name: checked_score(slot.min_score) for name, slot in slots if slot.min_score is not None
    }


def _sought(question: Question, chosen_cuts: Mapping[Name, float]) -> Any:
    """The question's patterns, each with any cut that was chosen for it or set by hand."""
    patterns = {}
    for name, slot in question.slots.items():
        patterns[name] = _with_cut(slot.pattern, chosen_cuts.get(name, slot.min_score))
    return as_one(patterns)


def _with_cut(pattern: Learned | SequencePattern, cut: float | None) -> Learned | SequencePattern:
    return pattern if cut is None else replace(pattern, min_score=cut)


def _search(question: Question, pattern: Any, progress: Report, **changes: Any) -> Matches:
    options = {**question.options, "top": question.top or MOST_MATCHES, **changes}
    return search(question.data, pattern, ending=question.ending, progress=progress, **options)


def _learned(question: Question) -> dict[Name, Any]:
    return dict(by_name(learn(question.data, _sought(question, {}), **question.options)))


def _new_review(question: Question, progress: Report) -> ReviewReplay:
    patterns = {name: slot.pattern for name, slot in question.slots.items()}
    return ReviewReplay(question.data, as_one(patterns), progress=progress, **question.options)

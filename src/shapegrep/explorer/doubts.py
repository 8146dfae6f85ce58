"""The windows that are most worth an answer: as in a review, those that lie next to the cut."""

from collections.abc import Sequence
from itertools import islice

from ..api.answers import Name
from ..model.learned_pattern import Learned
from ..model.match import Match
from .cards import cards_of, span_of
from .fields import Fields, ends_in, field_of
from .results import Result

# The page is told how this many of the last windows that are kept stand.
_KEPT_NEAR_THE_CUT = 200


def doubts_of(
    result: Result, name: Name, left_out: Sequence[Match], skipped: list[Fields], count: int
) -> Fields:
    """One pattern's open windows on both sides of its cut, and cards for the `count` nearest.

    Each window says how it would be `asked` about, and the page sends that back with the answer.
    The cards are in the order of their scores, and `turn` is that in which a review would ask.
    """
    question = result.question
    selection = question.selection
    slot = question.slots[name]
    ranks = {id(match): index + 1 for index, match in enumerate(result.matches)}
    kept = [match for match in result.matches if match.pattern == name and not match.is_example]
    under = [match for match in left_out if match.pattern == name and not match.is_example]
    windows = kept + under

    def is_skipped(match: Match) -> bool:
        place = selection.place_of(match.key, match.window, match.start_row)
        return any(_overlap(place, other) for other in skipped)

    # The cut lies between the last window that is kept and the first that is not.
    by_nearness = sorted(range(len(windows)), key=lambda index: abs(index - len(kept) + 0.25))
    unskipped = (index for index in by_nearness if not is_skipped(windows[index]))
    in_turn = list(islice(unskipped, count))

    known_events = _count_of_examples(result, name)
    scope = question.scope_of(slot)

    def standing(index: int) -> Fields:
        asked = {"of": slot.number, "rank": known_events + index + 1, "scope": scope}
        # The end of a list that a limit has cut short says nothing of where the events end.
        is_evidence = not (result.is_cut_short or question.ending)
        return {"rank": ranks.get(id(windows[index])), "asked": asked if is_evidence else None}

    shown = sorted(in_turn)
    cards = cards_of(selection, [windows[i] for i in shown], [None] * len(shown), question.numbers)
    for card, index in zip(cards, shown, strict=True):
        card |= standing(index) | {"turn": in_turn.index(index)}
    near = range(max(len(kept) - _KEPT_NEAR_THE_CUT, 0), len(windows))
    spans = [span_of(selection, windows[i], question.numbers) | standing(i) for i in near]
    return {"windows": spans, "cards": cards}


def _count_of_examples(result: Result, name: Name) -> int:
    """How many windows a review counts before its first open one."""
    pattern = result.question.slots[name].pattern
    accepted = sum(answer.is_event and answer.name == name for answer in result.question.answers)
    return accepted + (len(pattern.like) if isinstance(pattern, Learned) else 0)


def _overlap(place: Fields, other: Fields) -> bool:
    """Whether two places share more than the edge at which neighbours may touch."""
    start, stop = ends_in(other)
    is_same_series = place["key"] == field_of(other, "key", str)
    return bool(is_same_series and place["start"] < stop and start < place["stop"])

"""A file of labels on the page: where they lie, which were missed, and which matches are false."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

from ..io.label_tables import LabelTable
from ..io.label_windows import samples_at, windows_at
from ..model.label import Label, key_among
from ..support.errors import ShapegrepError
from .cards import cards_of, window_card
from .fields import Fields
from .question import MOST_MATCHES
from .results import Result
from .selection import Selection

# This many missed labels get a card, and as many false matches.
_MOST_CARDS = 48
# The commonest kinds of label are offered as patterns, up to this many.
_MOST_KINDS = 12
# A pattern that is made from a kind of label starts with this many of them.
_EXAMPLES_OF_A_KIND = 5


class PlacedLabels:
    """The labels that lie in the data.

    Attributes:
        labels: Those labels, each with the page's key for its series.
        outside: How many others the file has.
    """

    def __init__(self, table: LabelTable, selection: Selection) -> None:
        self._selection = selection
        data = selection.data
        keys = [key or None for key in data.columns[selection.columns[0]]]
        # A column that looks like the labels' kinds may only say which series they lie in.
        has_kinds = table.kind_column not in [column.casefold() for column in data.by]
        self.labels = []
        for label in table.labels:
            key = key_among(label.key_by(data.by), keys)
            placed = replace(label, key=key, kind=label.kind if has_kinds else None)
            if key in keys and self._place_of(placed):
                self.labels.append(placed)
        self.outside = len(table.labels) - len(self.labels)
        if not self.labels:
            raise ShapegrepError("none of those labels lies in this data")

    def overview(self) -> Fields:
        """Where the labels lie, and a card for each kind, which starts a pattern of that kind."""
        counts = Counter(label.kind for label in self.labels)
        return {
            "count": len(self.labels),
            "outside": self.outside,
            "kinds": sorted(kind for kind in counts if kind),
            "spans": self._places_of(self.labels),
            "cards": [self._card_of_kind(kind) for kind, _ in counts.most_common(_MOST_KINDS)],
        }

    def evaluation(self, result: Result, kind: str | None) -> Fields:
        """How a result agrees with the labels, with cards for its mistakes of both sorts."""
        question = result.question
        matches = result.matches
        if kind is None and None in question.slots:
            # A lone pattern has no name in its search, but the page's name may still be a kind.
            name = question.slots[None].name
            kind = name if any(label.kind == name for label in self.labels) else None
        evaluation = matches.evaluate(self.labels, kind)

        ranks = {id(match): index + 1 for index, match in enumerate(matches)}
        false_ranks = [ranks[id(match)] for match in evaluation.false]
        false_cards = cards_of(
            self._selection,
            evaluation.false[:_MOST_CARDS],
            false_ranks[:_MOST_CARDS],
            question.numbers,
        )
        # A missed moment is given the length of the matches, so that it can join them.
        rows = [len(match.window) for match in matches]
        duration = f"{median_low(rows)}rows" if rows else None
        return {
            "summary": repr(evaluation),
            "kinds": evaluation.kinds,
            "missed": self._places_of(evaluation.missed),
            "missed_cards": self._cards_of(evaluation.missed[:_MOST_CARDS], duration),
            "false": false_ranks,
            "false_cards": false_cards,
        }

    def _place_of(self, label: Label) -> Fields | None:
        key = label.key or ""
        chart = self._selection.data.chart(self._selection.columns[0], key)
        first, stop = samples_at(label, chart.series)
        if stop <= first:
            return None
        ends = {"start": chart.places[first], "stop": chart.places[stop - 1]}
        return {"key": key, **ends, "kind": label.kind}

    def _places_of(self, labels: Sequence[Label]) -> list[Fields | None]:
        return [self._place_of(label) for label in labels[:MOST_MATCHES]]

    def _cards_of(self, labels: Sequence[Label], duration: str | None) -> list[Fields]:
        """A card for each label, with those of one kind together."""
        selection = self._selection
        cards = []
        for kind in dict.fromkeys(label.kind for label in labels):
            of_kind = [label for label in labels if label.kind == kind]
            keys = [label.key or "" for label in of_kind]
            wholes = [selection.data.series(selection.columns, key) for key in keys]
            for label, window in zip(of_kind, windows_at(of_kind, wholes, duration), strict=True):
                cards.append(window_card(selection, label.key, window) | {"kind": kind})
        return cards

    def _card_of_kind(self, kind: str | None) -> Fields:
        labels = [label for label in self.labels if label.kind == kind]
        count = min(len(labels), _EXAMPLES_OF_A_KIND)
        # Each example is from the middle of an equal share, as an end may cut off the outer ones.
        spread = [labels[int((share + 0.5) * len(labels) / count)] for share in range(count)]
        cards = self._cards_of(spread, None)
        like = [{end: card[end] for end in ("key", "start", "stop")} for card in cards]
        return cards[0] | {"count": len(labels), "like": like}

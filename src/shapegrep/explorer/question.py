"""What the page asks for, as the arguments of a search."""

import json
import zlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ..api.answers import Name
from ..api.needs import Needs
from ..api.patterns import about
from ..api.review_replay import PastAnswer
from ..model.methods import DTW, PIP
from ..model.pattern import MAX_EXAMPLES, AnyOf
from ..model.series import Groups, Series
from ..support.errors import ShapegrepError, one_of, quoted, whole_number
from .dataset import Dataset
from .fields import field_of, text_in, typed_number
from .opened_files import OpenedFiles
from .selection import Selection
from .slots import Catalogue, Slot, SlotReader

# These limits keep the page quick, and its requests small.
MOST_MATCHES = 20_000
MOST_PATTERNS = 6
# "Ending now" means this near the end.
ENDING = "5rows"

METHODS: dict[str, DTW | PIP] = {"dtw": DTW(), "shape": DTW(shape_only=True), "pip": PIP()}


class Question:
    """A checked search request.

    Attributes:
        slots: The page's patterns, by their names in the search. A lone pattern has no name there.
        answers: The windows that were accepted or rejected, oldest first.
        method: The page's name for the method.
        top: The most matches that the user wants, if there is a limit.
        ending: How near the end a match must end, if it must.
        start: A text that is the same for all questions that one review can serve.
    """

    def __init__(
        self, fields: Any, data: Dataset, catalogue: Catalogue, files: OpenedFiles
    ) -> None:
        self.selection = Selection(fields, data)
        self.catalogue = catalogue
        patterns = field_of(fields, "patterns", list)
        self.slots = _slots_of(patterns, SlotReader(self.selection, catalogue, files))

        self.method: str = fields.get("method", "dtw")
        one_of("method", self.method, METHODS)
        top = typed_number(fields, "top", int)
        self.top = None if top is None else whole_number("top", top, 1)
        if self.top and self.top > MOST_MATCHES:
            raise ShapegrepError(f"`top` is limited to {MOST_MATCHES:,} here")
        self.ending = ENDING if fields.get("ending") else None

        answers = field_of(fields, "answers", list, [])
        if len(answers) > MOST_PATTERNS * MAX_EXAMPLES:
            raise ShapegrepError("there are too many answers: remove some")
        self.answers = [self._answer(given) for given in answers]
        if self.answers and self.has_sequences:
            raise ShapegrepError(
                "a sequence cannot learn from answers: remove the sequence, or the answers"
            )
        without_cuts = [{**pattern, "min_score": None} for pattern in patterns]
        self.start = json.dumps([self.selection.columns, repr(self.options), without_cuts])

    @property
    def has_sequences(self) -> bool:
        return any(slot.is_sequence for slot in self.slots.values())

    @property
    def can_be_reviewed(self) -> bool:
        return self.method != "pip" and not self.has_sequences

    @cached_property
    def data(self) -> Series | Groups:
        """The data for a search, with any other columns that the patterns name."""
        patterns = {name: slot.pattern for name, slot in self.slots.items()}
        return self.selection.searched(Needs.of(as_one(patterns)).columns)

    @property
    def options(self) -> dict[str, Any]:
        """The options that a search, a review and `learn` all take."""
        selection = self.selection
        return {
            "since": selection.since or None,
            "until": selection.until or None,
            "log": selection.log,
            "only": selection.only,
            "method": METHODS[self.method],
        }

    @property
    def numbers(self) -> dict[Name, int]:
        """The page's number for each pattern."""
        return {name: slot.number for name, slot in self.slots.items()}

    def name_of(self, number: int) -> Name:
        """The name in the search of the pattern that the page knows by a number."""
        for name, slot in self.slots.items():
            if slot.number == number:
                return name
        raise ShapegrepError("that pattern is empty")

    def scope_of(self, slot: Slot) -> int:
        """A checksum of all that limits a pattern's windows.

        The 30th window of a whole recording may be an event, and the 30th of one hour not. So a
        rank says where the events end only within the scope in which it was asked about.
        """
        selection = self.selection
        limits = [selection.since, selection.until, selection.only, slot.duration, slot.rules]
        return zlib.crc32(json.dumps(limits).encode())

    def _answer(self, given: Any) -> PastAnswer:
        """An answer's verdict is "no", or the number of the pattern that it accepts a window as."""
        span = self.selection.stretch(given).text
        assert span
        answer = PastAnswer(span, is_event=False)
        if given.get("verdict") != "no":
            name = self.name_of(field_of(given, "verdict", int))
            answer = PastAnswer(span, is_event=True, name=name)

        asked = field_of(given, "asked", dict, {})
        for name, slot in self.slots.items():
            if asked.get("of") == slot.number and asked.get("scope") == self.scope_of(slot):
                rank = whole_number("rank", asked.get("rank"), 1)
                return answer._replace(ranked_as=name, rank=min(rank, 2 * MOST_MATCHES))
        return answer


def as_one(patterns: Mapping[Name, Any]) -> Any:
    """A lone pattern as it is, or several as alternatives."""
    if None in patterns:
        return patterns[None]
    return AnyOf({str(name): pattern for name, pattern in patterns.items()})


def _slots_of(patterns: list[Any], reader: SlotReader) -> dict[Name, Slot]:
    if not 1 <= len(patterns) <= MOST_PATTERNS:
        raise ShapegrepError(f"the explorer takes from 1 to {MOST_PATTERNS} patterns")
    slots: dict[Name, Slot] = {}
    for position, fields in enumerate(patterns):
        number = field_of(fields, "number", int, position)
        shown_name = text_in(fields, "name") or f"pattern-{number + 1}"
        name = shown_name if len(patterns) > 1 else None
        if name in slots:
            raise ShapegrepError(f"two patterns are named {quoted(name)}: name them apart")
        with about(name):
            slots[name] = reader.slot(fields, number, shown_name)
    return slots

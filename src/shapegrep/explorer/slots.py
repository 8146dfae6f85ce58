"""One of the page's patterns, with its own name, lengths, rules and cut.

Nothing from the page is passed on as a pattern's text, since that could name a file.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..api.patterns import is_span
from ..api.queries import first_given
from ..io.catalogues import catalogue as built_in_patterns
from ..kernels.cost.clarity import OCCURRENCE_SCORE
from ..model.durations import parse_durations
from ..model.learned_pattern import Learned
from ..model.pattern import MAX_EXAMPLES, Sketch, sketch_from_text
from ..model.sequence import SequencePattern
from ..model.sequence_parser import is_sequence_text, sequence_from_text
from ..support.errors import ShapegrepError, one_of, quoted
from .fields import field_of, number_in, text_in, typed_number
from .lengths import duration_in
from .opened_files import OpenedFiles
from .selection import Example, Selection

# These limits keep the page quick, and its requests small.
MOST_POINTS = 200
MOST_RULES = 20


@dataclass(frozen=True)
class Catalogue:
    """The named patterns that the page offers, and which of them are from the user's own file."""

    patterns: Mapping[str, Sketch | SequencePattern]
    own_file: str | None = None
    own_names: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Slot:
    """A pattern as the page gives it.

    Attributes:
        number: The number by which the page knows it, and which gives it its colour.
        name: Its name on the page, and in the results of several patterns.
        examples: What it started from. A sequence or a saved pattern stands alone.
        duration, rules: What its fields hold.
        min_score: The cut that was set by hand, which holds whatever the answers say.
        own_score: The cut that it came with from a name or a motif, which holds until an answer.
    """

    number: int
    name: str
    examples: list[Example]
    duration: str | None
    rules: list[str]
    min_score: float | None
    own_score: float | None

    @property
    def pattern(self) -> Learned | SequencePattern:
        """The pattern with its lengths and its rules, but without the cut that was set by hand."""
        members: list[Any] = [example.pattern for example in self.examples]
        is_whole = isinstance(members[0], Learned | SequencePattern)
        pattern: Learned | SequencePattern = members[0] if is_whole else Learned(tuple(members))
        duration = parse_durations(self.duration) if self.duration else pattern.duration
        return replace(
            pattern,
            duration=duration,
            rules=(*pattern.rules, *self.rules),
            min_score=first_given(self.own_score, pattern.min_score),
        )

    @property
    def is_sequence(self) -> bool:
        return isinstance(self.examples[0].pattern, SequencePattern)

    @property
    def is_saved(self) -> bool:
        """Whether it came from a file, and so has been learned already."""
        return self.examples[0].is_saved

    @property
    def known_cut(self) -> float | None:
        """The cut that was set by hand, or else the pattern's own. None if it has to be chosen."""
        pattern_cut = getattr(self.examples[0].pattern, "min_score", None)
        usual_cut = OCCURRENCE_SCORE if self.is_sequence else None
        cut: float | None = first_given(self.min_score, self.own_score, pattern_cut, usual_cut)
        return cut


class SlotReader:
    """Checks the page's patterns, and finds what their members stand for."""

    def __init__(self, selection: Selection, catalogue: Catalogue, files: OpenedFiles) -> None:
        self._selection = selection
        self._catalogue = catalogue
        self._files = files

    def slot(self, fields: Any, number: int, name: str) -> Slot:
        like = field_of(fields, "like", list)
        if not like:
            raise ShapegrepError("`like` needs at least one example")
        if len(like) > MAX_EXAMPLES:
            raise ShapegrepError(f"a pattern takes at most {MAX_EXAMPLES} examples: remove some")
        examples = [self._example(given) for given in like]
        are_whole = [isinstance(given.pattern, Learned | SequencePattern) for given in examples]
        if any(are_whole) and len(examples) > 1:
            raise ShapegrepError("a sequence or a saved pattern cannot be one of several examples")
        lines = text_in(fields, "rules").splitlines()
        rules = [line.strip() for line in lines if line.strip()]
        if len(rules) > MOST_RULES:
            raise ShapegrepError(f"`rules` is limited to {MOST_RULES} here")
        return Slot(
            number=number,
            name=name,
            examples=examples,
            duration=duration_in(fields, self._selection.chart),
            rules=rules,
            min_score=typed_number(fields, "min_score", float),
            own_score=typed_number(fields, "own_score", float),
        )

    def _example(self, given: Any) -> Example:
        """The page gives a sequence, a saved pattern, a name, a sketch or a stretch of the data."""
        kinds = given.keys() if isinstance(given, dict) else ()
        if "sequence" in kinds:
            return self._sequence(text_in(given, "sequence"))
        if "file" in kinds:
            return self._saved(given)
        if "name" not in kinds and "points" not in kinds:
            return self._selection.stretch(given)
        if len(self._selection.columns) > 1:
            raise ShapegrepError(
                "a sketch has one line, and several columns are shown: "
                "drag across an example, or show one column"
            )
        if "name" in kinds:
            one_of("name", given["name"], self._catalogue.patterns)
            return Example(self._catalogue.patterns[given["name"]], given["name"])
        return _drawn(field_of(given, "points", list))

    def _saved(self, given: Any) -> Example:
        saved = self._files.patterns(text_in(given, "file"))
        name = field_of(given, "member", str, "")
        if name not in saved:
            raise ShapegrepError(f"that file has no pattern {quoted(name)}")
        if saved[name].log and not self._selection.log:
            raise ShapegrepError("that pattern was learned from logarithms: tick `log`")
        return Example(saved[name], None, is_saved=True)

    def _sequence(self, text: str) -> Example:
        users_patterns = {
            name: self._catalogue.patterns[name] for name in self._catalogue.own_names
        }
        if isinstance(users_patterns.get(text), SequencePattern):
            return Example(users_patterns[text], text)
        users_sketches = {
            name: shape for name, shape in users_patterns.items() if isinstance(shape, Sketch)
        }
        built_in: Any = built_in_patterns()
        sequence = sequence_from_text(text, users_sketches, built_in)
        for shape in sequence.shapes.values():
            if isinstance(shape, str) and not is_span(shape):
                raise ShapegrepError(
                    f"in the sequence, {quoted(shape)} is no name, sketch, span or condition: "
                    "the explorer opens no file by its path"
                )
        has_users_names = any(part.what in users_patterns for part in sequence.parts)
        can_be_typed = is_sequence_text(text, built_in) and not has_users_names
        return Example(sequence, text if can_be_typed else None)


def _drawn(given_points: list[Any]) -> Example:
    points = [(number_in(point, "x"), number_in(point, "y")) for point in given_points]
    if not 2 <= len(points) <= MOST_POINTS:
        raise ShapegrepError(f"a sketch has 2 to {MOST_POINTS} points")
    if len({y for _, y in points}) == 1:
        raise ShapegrepError("a level line has no shape to find: give it a rise or a fall")
    text = ",".join(f"{y:.4g}@{x:.4g}" for x, y in points)
    return Example(sketch_from_text(text), text)

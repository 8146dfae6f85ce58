"""What the page asks for, as the arguments of a search.

Nothing from the page is passed on as a pattern's text, since that could name a file.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..api.learn import LearnOptions, learn
from ..api.matches import Matches
from ..api.search import search
from ..fit.threshold import LOWEST_CUT
from ..model.durations import parse_length
from ..model.learned_pattern import Learned
from ..model.methods import DTW, PIP
from ..model.pattern import (
    MAX_EXAMPLES,
    Examples,
    Sketch,
    any_of,
    checked_examples,
    sketch_from_text,
)
from ..support.errors import ShapegrepError, one_of, whole_number
from ..support.options import subset_of
from ..support.progress import Report
from .dataset import Dataset
from .fields import field_of, number_in, pattern_name, text_in, typed_number
from .selection import Example, Selection

# These limits keep the page quick, and its requests small.
MOST_MATCHES = 20_000
MOST_PATTERNS = 6
MOST_POINTS = 200
MOST_RULES = 20
# "Ending now" means this near the end.
ENDING = "5rows"
# At most this many windows under the cut are shown.
_UNDER_THE_CUT = 200
# The windows that are shown under the cut cost up to this many times as much as one at the cut.
_COST_RATIO = 5
# If only the longest duration is given in rows, the shortest is this many.
_FEWEST_ROWS = 4

METHODS: dict[str, DTW | PIP] = {"dtw": DTW(), "shape": DTW(shape_only=True), "pip": PIP()}


@dataclass(frozen=True)
class Catalogue:
    """The named patterns that the page offers, and which of them are from the user's own file."""

    patterns: Mapping[str, Sketch]
    own_file: str | None = None
    own_names: frozenset[str] = frozenset()


class Question:
    """A checked search request.

    Attributes:
        slots: The examples in each of the page's slots for a pattern. A slot may be empty.
        patterns: The slots that are not empty, by the names of their patterns.
        unlike: The counter-examples, which all patterns share.
        method: The page's name for the method.
        options: The options of `search` that the page has set, apart from `top` and `method`.
    """

    def __init__(self, fields: Any, data: Dataset, catalogue: Catalogue) -> None:
        self.selection = Selection(fields, data)
        self.catalogue = catalogue

        slots = [field_of(fields, "like", list, []), *field_of(fields, "others", list, [])]
        unlike = field_of(fields, "unlike", list, [])
        if len(slots) > MOST_PATTERNS or not all(isinstance(slot, list) for slot in slots):
            raise ShapegrepError(f"the explorer takes at most {MOST_PATTERNS} patterns")
        if sum(map(len, slots)) + len(unlike) > MAX_EXAMPLES:
            raise ShapegrepError(f"the explorer takes at most {MAX_EXAMPLES} examples: remove some")
        self.slots = [[self._example(given) for given in slot] for slot in slots]
        self.unlike = [self._example(given) for given in unlike]
        self.patterns = {
            pattern_name(number): slot for number, slot in enumerate(self.slots) if slot
        }
        if not self.patterns:
            raise ShapegrepError("`like` needs at least one example")

        self.method: str = fields.get("method", "dtw")
        one_of("method", self.method, METHODS)
        top = typed_number(fields, "top", int)
        min_score = typed_number(fields, "min_score", float)
        _check_limit("top", top or 0, MOST_MATCHES)
        _check_limit("rules", len(self.selection.rules), MOST_RULES)
        if min_score is None and top is None and not self._has_own_scores():
            min_score = "auto"
        self.options = self._options(fields, min_score)
        self.top = None if top is None else whole_number("top", top, 1)

    def answer(self, progress: Report, **changes: Any) -> Matches:
        """Search, with any `changes` to the options."""
        named = {name: self._examples(slot) for name, slot in self.patterns.items()}
        pattern = any_of(**named) if len(named) > 1 else next(iter(named.values()))
        options = {**self._all_options(), "progress": progress, **changes}
        return search(self.selection.searched, pattern, **options)

    def left_out(self, kept: Matches, progress: Report) -> Matches:
        """The best windows that fall short of an answer's cut."""
        cut = kept.min_score
        if cut is None or len(kept) == (self.top or MOST_MATCHES):
            return kept[:0]
        # A cut that is nearly perfect counts as costing a little, so that something lies under it.
        cost_at_cut = max(1 / max(cut, LOWEST_CUT) - 1, 0.02)
        floor = max(1 / (1 + _COST_RATIO * cost_at_cut), LOWEST_CUT)
        floor = min(floor, cut, *(match.score for match in kept.runners_up))
        deeper = self.answer(progress, min_score=floor, top=len(kept) + _UNDER_THE_CUT)
        taken = {(match.key, match.start_row) for match in kept}
        return deeper[[(match.key, match.start_row) not in taken for match in deeper]]

    def learned(self, number: int, kept: Matches) -> Learned:
        """The pattern of one slot, frozen with all its settings and the cut of an answer."""
        name = pattern_name(number)
        if name not in self.patterns:
            raise ShapegrepError("that pattern is empty")
        options = subset_of({**self._all_options(), "min_score": None}, LearnOptions)
        examples = self._examples(self.patterns[name])
        pattern: Learned = learn(self.selection.searched, examples, **options)
        cut = kept.cut.by_pattern.get(name, kept.min_score) if kept.cut else kept.min_score
        if cut is None or cut == -math.inf:
            return pattern
        return replace(pattern, min_score=cut, cut=cut)

    def _options(self, fields: Any, min_score: float | str | None) -> dict[str, Any]:
        selection = self.selection
        options = {
            "duration": self._duration(text_in(fields, "shortest"), text_in(fields, "longest")),
            "min_score": min_score,
            "rules": selection.rules or None,
            "since": selection.since or None,
            "until": selection.until or None,
            "log": selection.log or None,
            "ending": ENDING if fields.get("ending") else None,
        }
        return {name: value for name, value in options.items() if value is not None}

    def _all_options(self) -> dict[str, Any]:
        return {
            **self.options,
            "only": self.selection.only,
            "method": METHODS[self.method],
            "top": self.top or MOST_MATCHES,
        }

    def _has_own_scores(self) -> bool:
        """Whether each pattern starts with a sketch that has a lowest score, as names do."""
        firsts = [slot[0].pattern for slot in self.patterns.values()]
        return all(isinstance(first, Sketch) and first.min_score for first in firsts)

    def _examples(self, slot: list[Example]) -> Examples:
        like = [example.pattern for example in slot]
        unlike = [example.pattern for example in self.unlike]
        return checked_examples(like, unlike)

    def _example(self, given: Any) -> Example:
        """The page gives a name, the points of a sketch, or a stretch of the data."""
        if not isinstance(given, dict) or not given.keys() & {"name", "points"}:
            return self.selection.stretch(given)
        if len(self.selection.columns) > 1:
            raise ShapegrepError(
                "a sketch has one line, and several columns are shown: "
                "drag across an example, or show one column"
            )
        if "name" in given:
            one_of("name", given["name"], self.catalogue.patterns)
            return Example(self.catalogue.patterns[given["name"]], given["name"])
        return _drawn(field_of(given, "points", list))

    def _duration(self, shortest: str, longest: str) -> str | None:
        """The text of a duration, from its two fields. An end that is left empty is open."""
        if not longest:
            return f"{shortest}.." if shortest else None
        high = parse_length("duration", longest)
        if shortest:
            low = parse_length("duration", shortest)
            if low.kind == high.kind and low.amount > high.amount:
                raise ShapegrepError(f"`duration` is wrong, as {shortest} is longer than {longest}")
        else:
            # A range needs a start, so it gets a very short one in the same unit.
            number, unit = re.findall(r"([\d.]*)\s*(.*)", longest, re.DOTALL)[0]
            is_counted = high.kind in ("rows", "steps") or self.selection.series.times is None
            least = min(_FEWEST_ROWS, high.amount) if is_counted else float(number or 1) / 100
            shortest = f"{least:g}{unit}"
        return longest if shortest == longest else f"{shortest}..{longest}"


def _drawn(given_points: list[Any]) -> Example:
    points = [(number_in(point, "x"), number_in(point, "y")) for point in given_points]
    if not 2 <= len(points) <= MOST_POINTS:
        raise ShapegrepError(f"a sketch has 2 to {MOST_POINTS} points")
    if len({y for _, y in points}) == 1:
        raise ShapegrepError("a level line has no shape to find: give it a rise or a fall")
    text = ",".join(f"{y:.4g}@{x:.4g}" for x, y in points)
    return Example(sketch_from_text(text), text)


def _check_limit(name: str, size: int, most: int) -> None:
    if size > most:
        raise ShapegrepError(f"`{name}` is limited to {most:,} here")

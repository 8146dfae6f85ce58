"""What the page asks for, as the arguments of a search.

Nothing from the page is passed on as a pattern's text, since that could name a file.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..api.learn import learn
from ..api.matches import Matches
from ..api.search import search
from ..engine.cut import LOWEST_CUT
from ..model.durations import parse_length
from ..model.learned import Learned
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
from ..support.progress import Report
from .dataset import Dataset
from .fields import field_of, number_in, text_in, typed_number
from .source import Member, Source

MOST_MATCHES, MOST_PATTERNS, MOST_POINTS, MOST_RULES = 20_000, 6, 200, 20
ENDING = "5rows"
_UNDER_THE_CUT, _COST_RATIO = 200, 5  # So many windows are shown, down to so many times its cost.
_FEWEST_ROWS = 4
METHODS: dict[str, DTW | PIP] = {"dtw": DTW(), "shape": DTW(shape_only=True), "pip": PIP()}


@dataclass(frozen=True)
class Catalogue:
    patterns: Mapping[str, Sketch]
    own_file: str | None = None
    own_names: frozenset[str] = frozenset()


class Question:
    def __init__(self, fields: Any, data: Dataset, catalogue: Catalogue) -> None:
        self.source, self.catalogue = Source(fields, data), catalogue
        sides = [field_of(fields, "like", list, []), *field_of(fields, "others", list, [])]
        unlike = field_of(fields, "unlike", list, [])
        if len(sides) > MOST_PATTERNS or not all(isinstance(side, list) for side in sides):
            raise ShapegrepError(f"the explorer takes at most {MOST_PATTERNS} patterns")
        if sum(map(len, [*sides, unlike])) > MAX_EXAMPLES:
            raise ShapegrepError(f"the explorer takes at most {MAX_EXAMPLES} examples: remove some")
        self.sides = [[self._member(one) for one in side] for side in sides]
        self.unlike = [self._member(one) for one in unlike]
        self.patterns = {f"pattern-{n}": side for n, side in enumerate(self.sides, 1) if side}
        if not self.patterns:
            raise ShapegrepError("`like` needs at least one example")
        one_of("method", method := fields.get("method", "dtw"), METHODS)
        self.method: str = method

        rules = self.source.rules
        top, least = typed_number(fields, "top", int), typed_number(fields, "min_score", float)
        for name, size, most in (
            ("top", top or 0, MOST_MATCHES),
            ("rules", len(rules), MOST_RULES),
        ):
            if size > most:
                raise ShapegrepError(f"`{name}` is limited to {most:,} here")
        has_own = all(
            getattr(side[0].pattern, "min_score", None) for side in self.patterns.values()
        )
        options = {
            "duration": self._duration(text_in(fields, "shortest"), text_in(fields, "longest")),
            "min_score": "auto" if least is None and top is None and not has_own else least,
            "rules": rules or None,
            **self.source.options,
            "ending": ENDING if fields.get("ending") else None,
        }
        self.options: dict[str, Any] = {k: v for k, v in options.items() if v is not None}
        self.top = None if top is None else whole_number("top", top, 1)

    def _member(self, given: Any) -> Member:
        if not isinstance(given, dict) or not given.keys() & {"name", "points"}:
            return self.source.stretch(given)
        if self.source.columns[1:]:
            raise ShapegrepError(
                "a sketch has one line, and several columns are shown: "
                "drag across an example, or show one column"
            )
        if "name" in given:
            one_of("name", given["name"], self.catalogue.patterns)
            return Member(self.catalogue.patterns[given["name"]], given["name"])
        points = [(number_in(p, "x"), number_in(p, "y")) for p in field_of(given, "points", list)]
        if not 2 <= len(points) <= MOST_POINTS:
            raise ShapegrepError(f"a sketch has 2 to {MOST_POINTS} points")
        if len({y for _, y in points}) == 1:
            raise ShapegrepError("a level line has no shape to find: give it a rise or a fall")
        text = ",".join(f"{y:.4g}@{x:.4g}" for x, y in points)
        return Member(sketch_from_text(text), text)

    def _duration(self, shortest: str, longest: str) -> str | None:
        """An end that is left empty is open."""
        if not longest:
            return f"{shortest}.." if shortest else None
        length = parse_length("duration", longest)
        if not shortest:
            found = re.match(r"[\d.]*", longest)
            assert found
            unit, is_counted = longest[found.end() :].strip(), length.kind in ("rows", "steps")
            is_counted |= self.source.series.times is None
            least = min(_FEWEST_ROWS, length.amount) if is_counted else float(found[0] or 1) / 100
            shortest = f"{least:g}{unit}"
        elif (
            low := parse_length("duration", shortest)
        ).kind == length.kind and low.amount > length.amount:
            raise ShapegrepError(f"`duration` is wrong, as {shortest} is longer than {longest}")
        return longest if shortest == longest else f"{shortest}..{longest}"

    def _examples(self, side: list[Member]) -> Examples:
        return checked_examples(
            *([member.pattern for member in own] for own in (side, self.unlike))
        )

    def answer(self, progress: Report, **changes: Any) -> Matches:
        named = {name: self._examples(side) for name, side in self.patterns.items()}
        pattern = any_of(**named) if len(named) > 1 else next(iter(named.values()))
        options = {**self.options, "top": self.top or MOST_MATCHES, "progress": progress, **changes}
        source = self.source
        return search(
            source.searched, pattern, only=source.only, method=METHODS[self.method], **options
        )

    def left_out(self, kept: Matches, progress: Report) -> Matches:
        """The best windows that fall short of an answer's cut."""
        if (cut := kept.min_score) is None or len(kept) == (self.top or MOST_MATCHES):
            return kept[:0]
        cost = max(1 / max(cut, LOWEST_CUT) - 1, 0.02)
        known = [cut, *(match.score for match in kept.runners_up)]
        floor = min(max(1 / (1 + _COST_RATIO * cost), LOWEST_CUT), *known)
        deeper = self.answer(progress, min_score=floor, top=len(kept) + _UNDER_THE_CUT)
        taken = {(match.key, match.start_row) for match in kept}
        return deeper[[(match.key, match.start_row) not in taken for match in deeper]]

    def learned(self, number: int, kept: Matches) -> Learned:
        """One of its patterns, frozen with all its settings and the cut of an answer."""
        if not (side := self.patterns.get(name := f"pattern-{number + 1}")):
            raise ShapegrepError("that pattern is empty")
        cut = kept.cut.by_pattern.get(name, kept.min_score) if kept.cut else kept.min_score
        options = {k: v for k, v in self.options.items() if k not in ("ending", "min_score")}
        source, method = self.source, METHODS[self.method]
        pattern: Learned = learn(
            source.searched, self._examples(side), only=source.only, method=method, **options
        )
        return (
            pattern if cut is None or cut == -math.inf else replace(pattern, min_score=cut, cut=cut)
        )

"""What the page asks for, as the arguments of a search and as text that repeats it.

Nothing from the page is passed on as a pattern's text, since that could name a file.
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..api.matches import Matches
from ..api.search import search
from ..model.methods import DTW, PIP
from ..model.pattern import Sketch, examples, sketch_from_text
from ..model.series import Series
from ..support.errors import ShapegrepError, one_of, quoted, whole_number
from ..support.progress import Report
from .dataset import Dataset

MOST_MATCHES, MOST_EXAMPLES, MOST_POINTS, MOST_RULES = 200, 20, 200, 20


class _Method(NamedTuple):
    value: DTW | PIP
    options: list[str]
    code: str | None


_METHODS = {
    "dtw": _Method(DTW(), [], None),
    "shape": _Method(DTW(shape_only=True), ["--shape-only"], "sg.DTW(shape_only=True)"),
    "pip": _Method(PIP(), ["--method", "pip"], "sg.PIP()"),
}


class Member(NamedTuple):
    pattern: Sketch | Series
    text: str


@dataclass(frozen=True)
class Catalogue:
    patterns: Mapping[str, Sketch]
    own_file: str | None = None
    own_names: frozenset[str] = frozenset()


def field_of(fields: Any, name: str, kind: Any, default: Any = None) -> Any:
    given = fields.get(name) if isinstance(fields, dict) else None
    if not isinstance(given := default if given is None else given, kind) or given is True:
        raise ShapegrepError(f"`{name}` cannot be {quoted(given)}")
    return given


def number_in(fields: Any, name: str) -> float:
    number = field_of(fields, name, int | float)
    if not abs(number) < 1e300:
        raise ShapegrepError(f"`{name}` must be a finite number")
    return float(number)


def _typed_number(fields: Any, name: str, kind: type[float] | type[int]) -> Any:
    text = field_of(fields, name, str, "").strip()
    try:
        return kind(text) if text else None
    except ValueError:
        what = "a whole number" if kind is int else "a number"
        raise ShapegrepError(f"`{name}` must be {what}, not {quoted(text)}") from None


class Question:
    def __init__(self, fields: Any, data: Dataset, catalogue: Catalogue) -> None:
        self.data, self.catalogue = data, catalogue
        self.column, key = fields.get("column"), fields.get("key")
        self.view = data.view(self.column, key)
        is_nameless = not self.view.series.names and not data.by and len(data.columns) > 1
        self.is_one_of_each = is_nameless  # An array's columns cannot be chosen by `value`.
        self.only = (
            self.column
            if is_nameless
            else key
            if data.by and not fields.get("everywhere")
            else None
        )

        like, unlike = (field_of(fields, side, list, []) for side in ("like", "unlike"))
        if len(like + unlike) > MOST_EXAMPLES:
            raise ShapegrepError(
                f"the explorer takes at most {MOST_EXAMPLES} examples: remove some"
            )
        self.like, self.unlike = ([self._member(one) for one in side] for side in (like, unlike))
        one_of("method", name := fields.get("method", "dtw"), _METHODS)
        self.method = _METHODS[name]

        ends = [field_of(fields, end, str, "").strip() for end in ("shortest", "longest")]
        rules = [line.strip() for line in field_of(fields, "rules", str, "").splitlines()]
        top = _typed_number(fields, "top", int)
        options = {
            "duration": "..".join(dict.fromkeys(filter(None, ends))) or None,
            "top": top if top is None else whole_number("top", top, 1),
            "min_score": _typed_number(fields, "min_score", float),
            "rules": list(filter(None, rules)) or None,
        }
        self.options: dict[str, Any] = {k: v for k, v in options.items() if v is not None}
        for name, size, most in (
            ("top", top or 0, MOST_MATCHES),
            ("rules", len(rules), MOST_RULES),
        ):
            if size > most:
                raise ShapegrepError(f"`{name}` is limited to {most} here")

    def _member(self, given: Any) -> Member:
        if isinstance(given, dict) and "name" in given:
            one_of("name", given["name"], self.catalogue.patterns)
            return Member(self.catalogue.patterns[given["name"]], given["name"])
        if isinstance(given, dict) and "points" in given:
            points = [
                (number_in(p, "x"), number_in(p, "y")) for p in field_of(given, "points", list)
            ]
            if not 2 <= len(points) <= MOST_POINTS:
                raise ShapegrepError(f"a sketch has 2 to {MOST_POINTS} points")
            text = ",".join(f"{y:.4g}@{x:.4g}" for x, y in points)
            return Member(sketch_from_text(text), text)
        key = field_of(given, "key", str)
        part, text = self.data.view(self.column, key).span(
            *(number_in(given, end) for end in ("start", "stop"))
        )
        whose = self.column if self.is_one_of_each else key
        return Member(part, f"{whose}:{text}" if whose else text)

    def answer(self, progress: Report) -> Matches:
        pattern = examples(*([m.pattern for m in side] for side in (self.like, self.unlike)))
        options: dict[str, Any] = {"method": self.method.value, "progress": progress}
        if not self.data.by and not self.is_one_of_each:
            return search(self.view.series, pattern, **options, **self.options)
        groups = self.data.groups(self.column)
        return search(groups, pattern, only=self.only, **options, **self.options)

    def _data_options(self) -> dict[str, Any]:
        data = self.data
        value = self.column if data.needs_value and not self.is_one_of_each else None
        options = {"time": data.time, "value": value, "by": data.by or None, "only": self.only}
        options |= {"each": self.is_one_of_each or None, **data.reading}
        return {name: given for name, given in options.items() if given is not None}

    def command(self) -> str:
        first, file = self.like[0].text, self.data.file
        words = ["shapegrep", "search", *(_option("like", first) if first[0] == "-" else [first])]
        words.append(f"./{file}" if file.startswith("-") and file != "-" else file)
        options = {"like": [m.text for m in self.like[1:]], "unlike": [m.text for m in self.unlike]}
        if any(member.text in self.catalogue.own_names for member in self.like + self.unlike):
            options["catalogue"] = [str(self.catalogue.own_file)]
        for name, given in (options | self._data_options() | self.options).items():
            for one in given if isinstance(given, list) else [given]:
                words += _option("rule" if name == "rules" else name, one)
        return shlex.join(words + self.method.options)

    def code(self) -> str:
        def written(member: Member) -> str:
            is_own = member.text in self.catalogue.own_names
            return (
                f"sg.catalogue({self.catalogue.own_file!r})[{member.text!r}]"
                if is_own
                else repr(member.text)
            )

        like, unlike = (", ".join(map(written, side)) for side in (self.like, self.unlike))
        pattern = f"sg.examples([{like}]{f', unlike=[{unlike}]' if unlike else ''})"
        arguments = [repr(self.data.file), pattern if unlike or self.like[1:] else like]
        arguments += [f"{k}={v!r}" for k, v in (self._data_options() | self.options).items()]
        arguments += [f"method={self.method.code}"] if self.method.code else []
        lines = "".join(f"    {argument},\n" for argument in arguments)
        return f"import shapegrep as sg\n\nmatches = sg.search(\n{lines})\n"


def _option(name: str, given: Any) -> list[str]:
    flag = f"--{name.replace('_', '-')}"
    if isinstance(given, bool):
        return [flag if given else "--month-first"]
    return [f"{flag}={given}"] if str(given).startswith("-") else [flag, str(given)]

"""Named patterns: the built-in catalogue, and users' own files in the same format."""

import json
import math
import os
import re
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..model.conditions import as_list, parse_rules
from ..model.durations import parse_durations
from ..model.pattern import Sketch, sketch
from ..support.errors import ShapegrepError, listed, number_within, quoted, suggestion

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1 << 20
NAME = re.compile(r"[^\W\d_][\w-]*")
_BUILT_IN = Path(__file__).with_name("catalogue.toml")
_KEYS = ("description", "points", "spacing", "duration", "min_score", "rules")


def catalogue(path: str | os.PathLike[str] | None = None) -> dict[str, Sketch]:
    """The built-in patterns by name or, given a `path`, those of that file."""
    return dict(_built_in()) if path is None else _read(Path(path).expanduser())


@cache
def _built_in() -> dict[str, Sketch]:
    return _read(_BUILT_IN)


@cache
def built_in_rules() -> frozenset[str]:
    """The rules of the built-in patterns, which hold at any level and scale."""
    return frozenset(rule for pattern in _built_in().values() for rule in pattern.rules)


def _read(source: Path) -> dict[str, Sketch]:
    name = f"the catalogue {quoted(os.fspath(source))}"
    try:
        with source.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ValueError("it is over 1 MB")
        document = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise ShapegrepError(f"cannot read {name}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ShapegrepError(f"cannot read {name} as UTF-8 TOML: {error}") from None

    version, entries = document.pop("version", None), document.pop("patterns", None)
    if type(version) is int and version > FORMAT_VERSION:
        raise ShapegrepError(f"{name} has version {version}, from a later shapegrep: upgrade")
    if version != FORMAT_VERSION or not isinstance(entries, dict) or document:
        raise ShapegrepError(
            f"{name} must hold just 'version = {FORMAT_VERSION}' and then [patterns.NAME] tables"
        )
    patterns = {}
    for key, entry in entries.items():
        try:
            patterns[key] = _pattern(key, entry)
        except ShapegrepError as error:
            cause = (
                str(error)
                .replace("`intervals`", "spacing")
                .replace("`rules`", "the rule")
                .replace("`", "")
            )
            raise ShapegrepError(f"in {name}, pattern {quoted(key)}: {cause}") from None
    return patterns


def as_toml(name: str, pattern: Sketch) -> str:
    """A catalogue file of one pattern."""
    entry = {
        "description": pattern.description or None,
        "points": pattern.values.tolist(),
        "spacing": None
        if pattern.spacing is None
        else [float(f"{s:.12g}") for s in pattern.spacing],
        "duration": pattern.duration,
        "min_score": pattern.min_score,
        "rules": list(pattern.rules) or None,
    }
    entry = {key: value for key, value in entry.items() if value is not None}
    _pattern(name, entry)
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entry.items())
    heading = f"version = {FORMAT_VERSION}\n\n[patterns.{name if name.isascii() else repr(name)}]\n"
    return heading + "".join(lines)


def _pattern(name: str, entry: Any) -> Sketch:
    if not NAME.fullmatch(name):
        raise ShapegrepError("a `name` starts with a letter, and holds letters, digits, - and _")
    for key in entry if isinstance(entry, dict) else ():
        if key not in _KEYS:
            raise ShapegrepError(
                f"unknown key {quoted(key)}{suggestion(key, _KEYS)}: the keys are {listed(_KEYS)}"
            )
    if not isinstance(entry, dict) or "points" not in entry:
        raise ShapegrepError("it needs a line like 'points = [0, 1, 0]'")
    drawn, rules = sketch(entry["points"], entry.get("spacing")), as_list(entry.get("rules"))
    parse_rules(rules, len(drawn.values))
    least, duration = entry.get("min_score"), entry.get("duration")
    if duration is not None:
        duration = "..".join(map(str, as_list(duration)))
        parse_durations(duration)
    return replace(
        drawn,
        intervals=None,
        spacing=drawn.intervals,
        rules=tuple(rules),
        duration=duration,
        min_score=least if least is None else number_within("min_score", least, -math.inf, 1),
        description=str(entry.get("description", "")),
    )

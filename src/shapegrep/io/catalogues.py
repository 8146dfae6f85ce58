"""Reads and writes named patterns: the built-in catalogue, and users' files in the same format."""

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

# A catalogue file states this version of its format.
FORMAT_VERSION = 1
# A larger file is refused, and is not read to its end.
MAX_FILE_BYTES = 1 << 20
# A pattern's name starts with a letter, and holds letters, digits, - and _.
NAME = re.compile(r"[^\W\d_][\w-]*")
# A pattern's table may have these keys.
_KEYS = ("description", "points", "spacing", "duration", "min_score", "rules")


def catalogue(path: str | os.PathLike[str] | None = None) -> dict[str, Sketch]:
    """List the built-in patterns, or those of a catalogue file.

    Args:
        path: A TOML file of your own patterns. Leave it out for the built-in ones.

    Returns:
        A new dictionary of the patterns by name. Each can be given to `search`.

    Raises:
        ShapegrepError: If the file cannot be read, or one of its patterns is not valid.

    Example:
        >>> import shapegrep as sg
        >>> patterns = sg.catalogue()
        >>> "double-top" in patterns
        True
        >>> isinstance(patterns["double-top"], sg.Sketch)
        True
    """
    if path is None:
        return dict(_built_in())
    return _read(Path(path).expanduser())


@cache
def _built_in() -> dict[str, Sketch]:
    return _read(Path(__file__).with_name("catalogue.toml"))


@cache
def built_in_rules() -> frozenset[str]:
    """The rules of the built-in patterns, which hold at any level and scale."""
    return frozenset(rule for pattern in _built_in().values() for rule in pattern.rules)


def _read(path: Path) -> dict[str, Sketch]:
    source = f"the catalogue {quoted(os.fspath(path))}"
    document = _load_toml(path, source)
    patterns = {}
    for name, entry in _pattern_tables(document, source).items():
        try:
            patterns[name] = _as_sketch(name, entry)
        except ShapegrepError as error:
            cause = _in_catalogue_terms(str(error))
            raise ShapegrepError(f"in {source}, pattern {quoted(name)}: {cause}") from None
    return patterns


def _load_toml(path: Path, source: str) -> dict[str, Any]:
    """The file's contents. `source` is what errors call it."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ValueError("it is over 1 MB")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise ShapegrepError(f"cannot read {source}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ShapegrepError(f"cannot read {source} as UTF-8 TOML: {error}") from None


def _pattern_tables(document: dict[str, Any], source: str) -> dict[str, Any]:
    """Each pattern's table by its name, if the document has the right version and form."""
    version = document.get("version")
    tables = document.get("patterns")
    if type(version) is int and version > FORMAT_VERSION:
        raise ShapegrepError(f"{source} has version {version}, from a later shapegrep: upgrade")
    unknown_keys = document.keys() - {"version", "patterns"}
    if version != FORMAT_VERSION or not isinstance(tables, dict) or unknown_keys:
        raise ShapegrepError(
            f"{source} must hold just 'version = {FORMAT_VERSION}' and then [patterns.NAME] tables"
        )
    return tables


def _in_catalogue_terms(message: str) -> str:
    """A message about the arguments of `sketch` or `search`, reworded for the keys of a file."""
    message = message.replace("`intervals`", "spacing")
    message = message.replace("`rules`", "the rule")
    return message.replace("`", "")


def _as_sketch(name: str, entry: Any) -> Sketch:
    """The pattern that a table of a catalogue describes. Raises if any part of it is not valid."""
    _check_name_and_keys(name, entry)
    shape = sketch(entry["points"], entry.get("spacing"))

    # The rules and the duration stay as text, and are parsed here only to check them.
    rules = as_list(entry.get("rules"))
    parse_rules(rules, len(shape.values))
    duration = entry.get("duration")
    if duration is not None:
        duration = "..".join(map(str, as_list(duration)))
        parse_durations(duration)

    min_score = entry.get("min_score")
    if min_score is not None:
        min_score = number_within("min_score", min_score, -math.inf, 1)
    # The spacing gives only proportions, whereas a sketch's intervals would give its length too.
    return replace(
        shape,
        intervals=None,
        spacing=shape.intervals,
        rules=tuple(rules),
        duration=duration,
        min_score=min_score,
        description=str(entry.get("description", "")),
    )


def _check_name_and_keys(name: str, entry: Any) -> None:
    if not NAME.fullmatch(name):
        raise ShapegrepError("a `name` starts with a letter, and holds letters, digits, - and _")
    keys = list(entry) if isinstance(entry, dict) else []
    for key in keys:
        if key not in _KEYS:
            raise ShapegrepError(
                f"unknown key {quoted(key)}{suggestion(key, _KEYS)}: the keys are {listed(_KEYS)}"
            )
    if "points" not in keys:
        raise ShapegrepError("it needs a line like 'points = [0, 1, 0]'")


def as_toml(name: str, pattern: Sketch) -> str:
    """The text of a catalogue file that holds one pattern."""
    entry = _as_entry(pattern)
    _as_sketch(name, entry)  # This raises if the file could not be read back.
    table_name = name if name.isascii() else repr(name)  # TOML's bare keys are ASCII.
    lines = [f"version = {FORMAT_VERSION}", "", f"[patterns.{table_name}]"]
    # JSON writes text, numbers and lists as TOML does.
    lines += [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items()]
    return "\n".join(lines) + "\n"


def _as_entry(pattern: Sketch) -> dict[str, Any]:
    """A pattern as a table of a catalogue, without the keys that it has no use for."""
    entry: dict[str, Any] = {}
    if pattern.description:
        entry["description"] = pattern.description
    entry["points"] = pattern.values.tolist()
    if pattern.spacing is not None:
        # Twelve digits leave out the rounding error of the proportions.
        entry["spacing"] = [float(f"{step:.12g}") for step in pattern.spacing]
    if pattern.duration is not None:
        entry["duration"] = pattern.duration
    if pattern.min_score is not None:
        entry["min_score"] = pattern.min_score
    if pattern.rules:
        entry["rules"] = list(pattern.rules)
    return entry

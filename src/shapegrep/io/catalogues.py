"""Reads and writes named patterns: the built-in catalogue, and users' files in the same format."""

import json
import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, overload

from ..model.conditions import as_list, parse_rules
from ..model.durations import parse_durations
from ..model.pattern import Sketch, sketch
from ..model.sequence import SequencePattern
from ..model.sequence_parser import sequence_from_text
from ..support.errors import ShapegrepError, listed, number_within, quoted, suggestion

# A catalogue file states this version of its format.
FORMAT_VERSION = 1
# A larger file is refused, and is not read to its end.
MAX_FILE_BYTES = 1 << 20
# A pattern's name starts with a letter, and holds letters, digits, - and _.
NAME = re.compile(r"[^\W\d_][\w-]*")
# A pattern's table may have these keys.
_KEYS = ("description", "points", "sequence", "spacing", "duration", "min_score", "rules")


@overload
def catalogue(path: None = None) -> dict[str, Sketch]: ...
@overload
def catalogue(path: str | os.PathLike[str]) -> dict[str, Sketch | SequencePattern]: ...
def catalogue(path: str | os.PathLike[str] | None = None) -> dict[str, Any]:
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
    tables = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text("utf-8"))
    return {name: _as_sketch(name, entry) for name, entry in tables["patterns"].items()}


@cache
def built_in_rules() -> frozenset[str]:
    """The rules of the built-in patterns, which hold at any level and scale."""
    return frozenset(rule for pattern in _built_in().values() for rule in pattern.rules)


def sketches_among(patterns: Mapping[str, Sketch | SequencePattern]) -> dict[str, Sketch]:
    """The patterns of a catalogue that have one shape, and so can be drawn."""
    return {name: pattern for name, pattern in patterns.items() if isinstance(pattern, Sketch)}


def _read(path: Path) -> dict[str, Sketch | SequencePattern]:
    source = f"the catalogue {quoted(os.fspath(path))}"
    tables = _pattern_tables(_load_toml(path, source), source)

    # The sketches are read first, since a sequence may name any of them.
    sketches = {}
    for name, entry in tables.items():
        if not _is_sequence(entry):
            with _blaming(source, name):
                sketches[name] = _as_sketch(name, entry)

    patterns: dict[str, Sketch | SequencePattern] = {}
    for name, entry in tables.items():
        with _blaming(source, name):
            if name in sketches:
                patterns[name] = sketches[name]
            else:
                patterns[name] = _as_sequence(name, entry, sketches)
    return patterns


@contextmanager
def _blaming(source: str, name: str) -> Iterator[None]:
    """Make errors say which pattern of which file they concern."""
    try:
        yield
    except ShapegrepError as error:
        cause = _in_catalogue_terms(str(error))
        raise ShapegrepError(f"in {source}, pattern {quoted(name)}: {cause}") from None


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


def _is_sequence(entry: Any) -> bool:
    return isinstance(entry, dict) and "sequence" in entry


def _as_sketch(name: str, entry: Any) -> Sketch:
    """The sketch that a table of a catalogue describes. Raises if any part of it is not valid."""
    _check_name_and_keys(name, entry)
    if "points" not in entry:
        raise ShapegrepError("it needs a line like 'points = [0, 1, 0]'")
    shape = sketch(entry["points"], entry.get("spacing"))

    # The rules and the duration stay as text, and are parsed here only to check them.
    rules = as_list(entry.get("rules"))
    parse_rules(rules, len(shape.values))
    duration = _duration_text(entry)
    if duration is not None:
        parse_durations(duration)

    # The spacing gives only proportions, whereas a sketch's intervals would give its length too.
    return replace(
        shape,
        intervals=None,
        spacing=shape.intervals,
        rules=tuple(rules),
        duration=duration,
        min_score=_min_score(entry),
        description=str(entry.get("description", "")),
    )


def _as_sequence(name: str, entry: Any, own_sketches: Mapping[str, Sketch]) -> SequencePattern:
    """The sequence that a table of a catalogue describes. Raises if any part is not valid."""
    _check_name_and_keys(name, entry)
    if "points" in entry or "spacing" in entry:
        raise ShapegrepError("a sequence has no points and no spacing: give a sketch its own table")
    if not isinstance(entry["sequence"], str):
        raise ShapegrepError("a sequence is text, like 'rise then flat then fall'")
    sequence = sequence_from_text(entry["sequence"], own_sketches, _built_in())
    for shape in sequence.shapes.values():
        if not isinstance(shape, Sketch):
            raise ShapegrepError(
                f"{quoted(shape)} is not a name or a sketch: learn such a sequence, and save it"
            )

    rules = as_list(entry.get("rules"))
    parse_rules(rules, sequence.corner_count, has_parts=True)
    duration = _duration_text(entry)
    return replace(
        sequence,
        rules=tuple(rules),
        duration=None if duration is None else parse_durations(duration),
        min_score=_min_score(entry),
        description=str(entry.get("description", "")),
    )


def _duration_text(entry: dict[str, Any]) -> str | None:
    duration = entry.get("duration")
    return None if duration is None else "..".join(map(str, as_list(duration)))


def _min_score(entry: dict[str, Any]) -> float | None:
    min_score = entry.get("min_score")
    return None if min_score is None else number_within("min_score", min_score, -math.inf, 1)


def _check_name_and_keys(name: str, entry: Any) -> None:
    if not NAME.fullmatch(name):
        raise ShapegrepError("a `name` starts with a letter, and holds letters, digits, - and _")
    if not isinstance(entry, dict):
        raise ShapegrepError("it needs a table, with a line like 'points = [0, 1, 0]'")
    for key in entry:
        if key not in _KEYS:
            raise ShapegrepError(
                f"unknown key {quoted(key)}{suggestion(key, _KEYS)}: the keys are {listed(_KEYS)}"
            )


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

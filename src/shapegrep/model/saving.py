"""Saved patterns: plain JSON, with a version. `docs/learning.md` describes the format.

A file holds its examples' samples as well as its model. A release that describes windows by other
features raises `FEATURES_VERSION`, and fits the model of an older file again from those samples.
"""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from ..support.errors import (
    ShapegrepError,
    listed,
    number_within,
    one_of,
    quoted,
    suggestion,
    whole_number,
)
from ..support.temporary import write_atomically
from .durations import Length
from .learned import Learned, Model
from .match import Context, Memory
from .methods import DTW, PIP
from .pattern import MAX_EXAMPLES, MAX_PATTERNS, AnyOf, Sketch, sketch
from .series import Array, Series, rises

FORMAT, FORMAT_VERSION, FEATURES_VERSION = "shapegrep pattern", 2, 1
MAX_FILE_BYTES = 1 << 28
SUFFIX = ".shape"
_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"format"\s*:\s*"%s"' % FORMAT.encode())
_METHODS: dict[str, type[DTW | PIP]] = {"dtw": DTW, "pip": PIP}
_IN_DOUBLE = ("levels", "level_spreads", "sizes", "held_out")

_PATTERN_KEYS = (
    *("method", "duration", "max_gap", "prefilter", "rules"),
    *("min_score", "cut", "log", "like", "unlike", "rejected", "model"),
)
_SKETCH_KEYS = (
    *("points", "intervals", "spacing", "rules", "min_score", "duration", "description"),
    "is_in_seconds",
)
_EXAMPLE_KEYS = ("first", "last", "names", "time_type", "time_unit", "times", "values")

Fields = dict[str, Any]

# A model of version 1 lacks these keys, and scores as it always did with these values.
_ADDED_IN_VERSION_2: Fields = {"rejected": [], "strays": [], "memory": None}


def is_saved(path: object) -> bool:
    """Whether it names a file that is, or is named like, a saved pattern."""
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(os.path.expanduser(path)):
        return False
    try:
        with Path(path).expanduser().open("rb") as file:
            return os.fspath(path).endswith(SUFFIX) or bool(_START.match(file.read(100)))
    except OSError:
        return False  # The reader of tables says why.


def check_destination(path: str | os.PathLike[str]) -> Path:
    """Where a pattern would be saved. It may replace only another pattern."""
    target, name = Path(path).expanduser().resolve(), quoted(os.fspath(path))
    if not target.parent.is_dir():
        raise ShapegrepError(f"cannot write {name}: there is no such folder")
    if target.exists() and not _may_be_replaced(target):
        raise ShapegrepError(f"{name} exists, and is not a saved pattern: choose another name")
    return target


def _may_be_replaced(file: Path) -> bool:
    """Whether it is empty or holds a pattern. Its name proves nothing."""
    if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
        return False
    try:
        content = file.read_bytes()
        return not content or bool(_START.match(content)) or json.loads(content)["format"] == FORMAT
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def as_json(pattern: Learned | AnyOf) -> bytes:
    document: Fields = {"format": FORMAT, "version": FORMAT_VERSION}
    if isinstance(pattern, AnyOf):
        document["patterns"] = {name: _fields(member) for name, member in pattern.patterns.items()}
    else:
        document |= _fields(pattern)
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, allow_nan=False)}"
        for key, value in document.items()
    )
    content = ("{" + ",\n ".join(lines) + "}\n").encode()
    if len(content) > MAX_FILE_BYTES:
        raise ShapegrepError("a saved pattern is limited to 256 MB: give shorter examples")
    return content


def save(pattern: Learned | AnyOf, path: str | os.PathLike[str]) -> None:
    """Write the pattern. An earlier file of that name stays whole unless this succeeds."""
    content = as_json(pattern)
    try:
        write_atomically(check_destination(path), content)
    except OSError as error:
        raise ShapegrepError(f"cannot write {quoted(os.fspath(path))}: {error.strerror}") from None


def load_pattern(path: str | os.PathLike[str]) -> Learned | AnyOf:
    """A pattern that was saved, or `any_of` several. Nothing in the file is run."""
    name = f"the pattern {quoted(os.fspath(path))}"
    try:
        source = Path(path).expanduser()
        if source.stat().st_size > MAX_FILE_BYTES:
            raise ShapegrepError("it is over 256 MB")
        document = json.loads(source.read_bytes(), object_pairs_hook=_without_repeats)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ShapegrepError("it was not saved by shapegrep")
        if whole_number("version", document["version"], 1) > FORMAT_VERSION:
            raise ShapegrepError(
                f"it has version {quoted(document['version'])}, from a later shapegrep: upgrade"
            )
        del document["format"], document["version"]
        return _several(document) if "patterns" in document else _pattern(document)
    except OSError as error:
        cause = str(error.strerror)
    except ShapegrepError as error:
        cause = str(error).replace("`", "")
    except KeyError as error:
        cause = f"it is damaged, and lacks {error}"
    except (
        ValueError,
        TypeError,
        AttributeError,
        IndexError,
        OverflowError,
        RecursionError,
    ) as error:
        cause = f"it is damaged ({error})"
    raise ShapegrepError(f"cannot read {name}: {cause}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Fields:
    """JSON would keep the last of two equal keys in silence."""
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise ShapegrepError(f"it has the key {quoted(key)} twice: remove one")
    return dict(pairs)


def _check_keys(entry: Fields, known: Collection[str]) -> None:
    for key in entry.keys() - set(known):
        raise ShapegrepError(
            f"it has an unknown key {quoted(key)}{suggestion(key, known)}: "
            f"the keys there are {listed(known)}"
        )


def _keys_of(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def _texts(entry: Fields, key: str) -> tuple[str, ...]:
    """A list of texts. As in a catalogue, a single one needs no brackets."""
    texts = [entry[key]] if isinstance(entry[key], str) else entry[key]
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise ShapegrepError(f"{key} must be a list of texts, not {quoted(texts)}")
    return tuple(texts)


def _flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise ShapegrepError(f"{key} must be true or false, not {quoted(value)}")
    return value


def _fields(pattern: Learned) -> Fields:
    if not isinstance(pattern, Learned):
        raise ShapegrepError("only learned patterns can be saved together: `learn` them first")
    if not all(isinstance(test, str) for test in pattern.prefilter + pattern.rules):
        raise ShapegrepError("a function cannot be saved: write its rule as an expression")
    members = pattern.like + pattern.unlike
    places = pattern.surroundings or [Context.alone(one) for one in members]
    entries = [
        _sketch_fields(one) if isinstance(one, Sketch) else _example_fields(place)
        for one, place in zip(members, places, strict=True)
    ]
    model = pattern.model and {"features": FEATURES_VERSION} | _plain(vars(pattern.model))
    return {
        "method": {"name": type(pattern.method).__name__.lower(), **asdict(pattern.method)},
        "duration": pattern.duration and [_length_fields(one) for one in pattern.duration],
        "max_gap": pattern.max_gap and _length_fields(pattern.max_gap),
        "prefilter": pattern.prefilter,
        "rules": pattern.rules,
        "min_score": pattern.min_score,
        "cut": pattern.cut,
        "log": pattern.log,
        "like": entries[: len(pattern.like)],
        "unlike": entries[len(pattern.like) :],
        "rejected": pattern.rejected,
        "model": model,
    }


def _plain(entry: Fields) -> Fields:
    """A model's fields, with its arrays as lists."""
    plain = dict(entry)
    for name, value in entry.items():
        if isinstance(value, np.ndarray):
            plain[name] = _listed(value)
        elif isinstance(value, Memory):
            plain[name] = _plain(value._asdict())
    return plain


def _several(document: Fields) -> AnyOf:
    _check_keys(document, ["patterns"])
    if not 1 <= len(document["patterns"]) <= MAX_PATTERNS:
        raise ShapegrepError(f"it must hold from 1 to {MAX_PATTERNS} patterns")
    return AnyOf({name: _pattern(entry) for name, entry in document["patterns"].items()})


def _pattern(document: Fields) -> Learned:
    _check_keys(document, _PATTERN_KEYS)
    entries, count = [*document["like"], *document["unlike"]], len(document["like"])
    if not 1 <= count <= len(entries) <= MAX_EXAMPLES:
        raise ShapegrepError(f"it must hold from 1 to {MAX_EXAMPLES} examples")
    read = [_sketch(entry) if "points" in entry else _example(entry) for entry in entries]
    members = tuple(one if isinstance(one, Sketch) else one.own for one in read)
    gap = document["max_gap"]
    return Learned(
        members[:count],
        members[count:],
        tuple(one if isinstance(one, Context) else Context.alone(one) for one in read),
        _model(document["model"], count, members[0].values[0].size),
        _lengths(document["duration"]),
        _method(document["method"]),
        _texts(document, "prefilter"),
        _texts(document, "rules"),
        None if gap is None else _length(gap),
        _score("min_score", document["min_score"]),
        _score("cut", document["cut"]),
        _flag("log", document.get("log", False)),
        _numbers_under(len(entries) - count, "rejected", document.get("rejected", [])),
    )


def _numbers_under(limit: int, key: str, numbers: Any) -> tuple[int, ...]:
    """Positions in a list that has `limit` entries, each at most once."""
    positions = tuple(sorted({whole_number(key, number, 0) for number in numbers}))
    if positions and positions[-1] >= limit:
        raise ValueError(f"{key} names an example that is not there")
    return positions


def _method(entry: Fields) -> DTW | PIP:
    settings = dict(entry)
    name = settings.pop("name")
    one_of("method", name, _METHODS)
    _check_keys(settings, _keys_of(_METHODS[name]))
    return _METHODS[name](**settings)


def _lengths(entries: list[Fields] | None) -> tuple[Length, Length] | None:
    if entries is None:
        return None
    shortest, longest = entries
    return _length(shortest), _length(longest)


def _listed(values: Array) -> Any:
    """Numbers that JSON can hold, with no more digits than they have. Missing ones are None."""
    shortest = values.astype(str).astype(float) if values.dtype == np.float32 else values
    return np.where(np.isfinite(values), shortest.astype(object), np.array(None)).tolist()


def _score(name: str, score: Any) -> float | None:
    return None if score is None else number_within(name, score, -math.inf, 1)


def _length_fields(length: Length) -> Fields:
    return asdict(length) | ({"amount": None} if math.isinf(length.amount) else {})


def _length(entry: Fields) -> Length:
    _check_keys(entry, _keys_of(Length))
    amount = math.inf if entry["amount"] is None else entry["amount"]
    if entry["kind"] not in ("clock", "rows", "steps", "bare") or not amount > 0:
        raise ValueError("a length is unknown")
    return Length(float(amount), entry["kind"], number_within("slack", entry["slack"], 0, amount))


def _sketch_fields(drawn: Sketch) -> Fields:
    own = {"points": drawn.values} | {k: v for k, v in vars(drawn).items() if k != "values"}
    return {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in own.items()}


def _sketch(entry: Fields) -> Sketch:
    _check_keys(entry, _SKETCH_KEYS)
    intervals, spacing = (
        sketch(entry["points"], entry[k]).intervals for k in ("intervals", "spacing")
    )
    return Sketch(
        sketch(entry["points"]).values,
        intervals,
        spacing,
        _texts(entry, "rules"),
        _score("min_score", entry["min_score"]),
        entry["duration"] and str(entry["duration"]),
        str(entry["description"]),
        _flag("is_in_seconds", entry["is_in_seconds"]),
    )


def _example_fields(place: Context) -> Fields:
    series, times = place.series, place.series.times
    ticks = None if times is None else times.view(np.int64) if series.has_clock else times
    return {
        "first": int(place.lead),
        "last": int(place.lead + place.size - 1),
        "names": series.names,
        "time_type": None if times is None else times.dtype.name,
        "time_unit": series.time_unit,
        "times": None if ticks is None else ticks.tolist(),
        "values": _listed(series.values.astype(float)),
    }


def _example(entry: Fields) -> Context:
    _check_keys(entry, _EXAMPLE_KEYS)
    values, times, first, last = (
        np.array(entry["values"], float),
        None,
        entry["first"],
        entry["last"],
    )
    if entry["times"] is not None:
        kind = np.dtype(entry["time_type"])
        times = np.array(entry["times"], np.int64 if kind.kind in "Mm" else kind).view(kind)
        if kind.kind not in "Mmiuf" or times.shape != values.shape[:1] or not rises(times):
            raise ValueError("an example's times do not fit its values")
    if values.ndim not in (1, 2) or not values.size or not 0 <= first < last < len(values):
        raise ValueError("an example does not lie in its values")
    unit = entry["time_unit"] and number_within("time_unit", entry["time_unit"], 0, 1e18)
    series = Series(values, times, names=_texts(entry, "names"), time_unit=unit)
    return Context(series, int(first), int(last - first + 1))


def _model(entry: Fields | None, examples: int, channels: int) -> Model | None:
    """The model, once its arrays are known to fit each other, since kernels check no bounds."""
    if entry is None or entry["features"] != FEATURES_VERSION:
        return None
    _check_keys(entry, ["features", *_keys_of(Model)])
    entry = _ADDED_IN_VERSION_2 | entry
    bands = {32: 3, 64: 4, 128: 5}[entry["bins"]]
    size = channels * (41 + 18 * bands)
    strays = _numbers_under(examples, "strays", entry["strays"])
    if len(strays) >= examples:
        raise ValueError("the model leaves out every example")

    def array(name: str, *shape: int, least: float = -math.inf) -> Array:
        return _array(name, entry[name], shape, least)

    return Model(
        bins=int(entry["bins"]),
        levels=array("levels", channels),
        level_spreads=array("level_spreads", channels, least=0),
        sizes=array("sizes", channels, least=0),
        energies=array("energies", channels, bands, least=0),
        is_sized=_flag("is_sized", entry["is_sized"]),
        direction=array("direction", size),
        offset=number_within("offset", entry["offset"], -1e30, 1e30),
        weights=array("weights", size, least=0),
        like=array("like", examples - len(strays), size),
        unlike=array("unlike", len(entry["unlike"]), size),
        rejected=array("rejected", len(entry["rejected"]), size),
        held_out=array("held_out", len(entry["held_out"])),
        has_background=_flag("has_background", entry["has_background"]),
        strays=strays,
        memory=None if entry["memory"] is None else _memory(entry["memory"], size),
        caps=None if entry["caps"] is None else array("caps", size, least=0),
        tolerance=number_within("tolerance", entry["tolerance"], 1e-9, 1e9),
    )


def _memory(entry: Fields, size: int) -> Memory:
    _check_keys(entry, Memory._fields)
    occurrences = entry["occurrences"]
    return Memory(
        occurrences=_array("occurrences", occurrences, (max(len(occurrences), 1), size)),
        others=_array("others", entry["others"], (len(entry["others"]), size)),
        best_other_score=number_within("best_other_score", entry["best_other_score"], 0, 1),
    )


def _array(name: str, values: Any, shape: tuple[int, ...], least: float = -math.inf) -> Array:
    """One of a model's arrays, which must have that shape and hold no value under the `least`."""
    with np.errstate(over="ignore"):
        array = np.array(values, float if name in _IN_DOUBLE else np.float32).reshape(shape)
    if not (np.isfinite(array) & (array >= least)).all():
        raise ValueError(f"the model's {name} are out of range")
    return array

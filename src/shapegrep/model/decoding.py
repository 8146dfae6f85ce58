"""Declares the schema of a saved pattern's JSON, and turns that JSON back into a pattern.

Each `Entry` is one kind of object in the file. Its fields are the keys, and its `decode` checks
that they fit each other and builds the value. `encoding.py` writes the same keys.

Every list is a `ListOf`, which fails fast: Pydantic would otherwise collect an error for each item.
This module loads Pydantic, so it is imported only when a pattern is loaded.
"""

import math
from dataclasses import fields, replace
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from pydantic import BeforeValidator, Field, TypeAdapter

from ..support.errors import ShapegrepError, listed, number_within, quoted
from .durations import Length, LengthKind
from .encoding import Savable
from .learned_pattern import FEATURES_VERSION, Learned, Model
from .match import Context, Memory
from .methods import DTW, PIP
from .pattern import MAX_EXAMPLES, MAX_PATTERNS, AnyOf, Sketch, sketch
from .sequence import MAX_PARTS, SequencePattern
from .sequence_parser import sequence_from_text
from .series import Array, Series, rises
from .validation import Entry, FieldError, must_be, read_with, refuse_unknown_keys


def decode(document: dict[str, Any]) -> Savable:
    """The pattern that a file holds, given all of its keys but the format and the version."""
    if "patterns" in document:
        return AnyOfEntry.checked(document).decode()
    return _entry_type(document).checked(document).decode()


# Plain values

Item = TypeVar("Item")
ListOf: TypeAlias = Annotated[list[Item], Field(fail_fast=True)]


def _in_brackets(value: Any) -> Any:
    """Put a lone text in a list since, as in a catalogue, it needs no brackets."""
    return [value] if isinstance(value, str) else value


def _at_most(limit: int, noun: str) -> BeforeValidator:
    """An annotation that refuses too many members before it reads any, unlike `max_length`."""

    def validate(members: Any) -> Any:
        if isinstance(members, list | dict) and len(members) > limit:
            raise ShapegrepError(f"it must hold from 1 to {limit} {noun}")
        return members

    return BeforeValidator(validate)


Texts: TypeAlias = Annotated[ListOf[str], must_be("a list of texts"), BeforeValidator(_in_brackets)]
Score: TypeAlias = Annotated[float, Field(le=1), must_be("a number up to 1")]
Index: TypeAlias = Annotated[int, Field(ge=0), must_be("a whole number, 0 or more")]
Vector: TypeAlias = ListOf[float]
Matrix: TypeAlias = ListOf[Vector]


def _example_numbers(key: str, numbers: list[int], examples: int) -> tuple[int, ...]:
    """Positions in a list whose length is `examples`, in order and without repeats."""
    if any(number >= examples for number in numbers):
        raise ShapegrepError(f"{key} names an example that is not there")
    return tuple(sorted(set(numbers)))


# Settings


class LengthEntry(Entry):
    """A length of time. An amount of null is infinite."""

    amount: Annotated[float, Field(gt=0), must_be("a number above 0")] | None
    kind: Annotated[LengthKind, must_be("one of 'clock', 'rows', 'steps', 'bare'")]
    slack: float

    def decode(self) -> Length:
        amount = math.inf if self.amount is None else self.amount
        return Length(amount, self.kind, number_within("slack", self.slack, 0, amount))


def _read_length(entry: Any) -> Length:
    return LengthEntry.model_validate(entry).decode()


SavedLength: TypeAlias = Annotated[Length, read_with(_read_length)]


def _check_is_pair(lengths: Any) -> Any:
    if isinstance(lengths, list) and len(lengths) != 2:
        raise FieldError("must hold two lengths: the shortest and the longest")
    return lengths


# A file names its method by one of these words.
_METHODS: dict[str, type[DTW | PIP]] = {"dtw": DTW, "pip": PIP}


def _read_method(entry: Any) -> DTW | PIP:
    """A method from its name and settings. It has no `Entry`, as a method checks its settings."""
    if not isinstance(entry, dict):
        raise FieldError(f"must be an object with keys, not {quoted(entry)}")
    if "name" not in entry:
        raise FieldError("is damaged, and lacks 'name'")
    settings = dict(entry)
    name = settings.pop("name")
    if not isinstance(name, str) or name not in _METHODS:
        raise FieldError(f"must be one of {listed(_METHODS)}, not {quoted(name)}")
    method = _METHODS[name]
    refuse_unknown_keys(settings, [field.name for field in fields(method)])
    try:
        return method(**settings)
    except OverflowError:
        raise FieldError("has a number that is too large") from None


# Sketches and examples

_ONE_CHANNEL = TypeAdapter(ListOf[float | None])
_SEVERAL_CHANNELS = TypeAdapter(ListOf[ListOf[float | None]])


def _read_samples(samples: Any) -> Array:
    """An array of (samples,) or (samples, channels), with NaN for null."""
    has_rows = isinstance(samples, list) and bool(samples) and isinstance(samples[0], list)
    layout = _SEVERAL_CHANNELS if has_rows else _ONE_CHANNEL
    numbers = layout.validate_python(samples, strict=True)
    try:
        return np.array(numbers, float)
    except ValueError:
        raise FieldError("has rows that differ in length") from None


Samples: TypeAlias = Annotated[Array, read_with(_read_samples)]
TimeUnit: TypeAlias = Annotated[float, Field(ge=0, le=1e18), must_be("a number from 0 to 1e+18")]
# A sketch is saved with whatever it was given, so its duration may have been written as a number.
AnyAsText: TypeAlias = Annotated[str, BeforeValidator(str)]
Steps: TypeAlias = Annotated[ListOf[float | str], must_be("a list of lengths")]
# Whole numbers stay whole, since a float would round a count of nanoseconds.
Ticks: TypeAlias = Annotated[ListOf[int] | ListOf[float], must_be("a list of numbers")]


class SketchEntry(Entry):
    """A sketch. Its keys are the attributes of `Sketch`, with `points` for its `values`."""

    points: Samples
    intervals: Steps | None
    spacing: Steps | None
    rules: Texts
    min_score: Score | None
    duration: AnyAsText | None
    description: AnyAsText
    is_in_seconds: bool

    def decode(self) -> Sketch:
        return Sketch(
            values=sketch(self.points).values,
            intervals=self._steps("intervals", self.intervals),
            spacing=self._steps("spacing", self.spacing),
            rules=tuple(self.rules),
            min_score=self.min_score,
            duration=self.duration,
            description=self.description,
            is_in_seconds=self.is_in_seconds,
        )

    def _steps(self, key: str, steps: Steps | None) -> Array | None:
        """The intervals or the spacing, both of which `sketch` checks as intervals."""
        try:
            return sketch(self.points, steps).intervals
        except ShapegrepError as error:
            raise ShapegrepError(str(error).replace("`intervals`", key)) from None


class ExampleEntry(Entry):
    """A stretch of a recording, in which the example runs from sample `first` to `last`."""

    first: int
    last: int
    names: Texts
    time_type: str | None
    time_unit: TimeUnit | None
    times: Ticks | None
    values: Samples

    def decode(self) -> Context:
        if not self.values.size or not 0 <= self.first < self.last < len(self.values):
            raise ShapegrepError("first and last must lie in order within the values")
        times = None if self.times is None else self._decode_times()
        series = Series(self.values, times, names=tuple(self.names), time_unit=self.time_unit)
        return Context(series, self.first, self.last - self.first + 1)

    def _decode_times(self) -> Array:
        dtype = self._time_dtype()
        tick_type = np.int64 if dtype.kind in "Mm" else dtype
        try:
            with np.errstate(over="ignore"):
                times = np.array(self.times, tick_type).view(dtype)
        except (OverflowError, ValueError):
            raise ShapegrepError(f"times must fit the time_type {quoted(self.time_type)}") from None
        if len(times) != len(self.values) or not rises(times):
            raise ShapegrepError("times must rise, and be as many as the values")
        return times

    def _time_dtype(self) -> np.dtype[Any]:
        error = ShapegrepError(f"time_type must be a type of time, not {quoted(self.time_type)}")
        try:
            dtype = np.dtype(self.time_type)
        except (TypeError, ValueError, SyntaxError):
            raise error from None
        if dtype.kind not in "Mmiuf":
            raise error
        return dtype


def _read_member(entry: Any) -> Sketch | Context:
    """One of the `like` or `unlike` of a pattern: a sketch, or an example in its context."""
    if isinstance(entry, dict) and "points" in entry:
        return SketchEntry.model_validate(entry).decode()
    return ExampleEntry.model_validate(entry).decode()


Member: TypeAlias = Annotated[Sketch | Context, read_with(_read_member)]
Members: TypeAlias = Annotated[ListOf[Member], _at_most(MAX_EXAMPLES, "examples")]


# The learned model

# This table gives the octaves of a window by its number of bins. It and `_feature_count` restate,
# for the present `FEATURES_VERSION`, the layout in `scoring/learned_model/features.py`, which is in
# a higher layer and so cannot be imported.
_OCTAVES = {32: 3, 64: 4, 128: 5}


def _feature_count(channels: int, octaves: int) -> int:
    return channels * (41 + 18 * octaves)


def _model_array(
    key: str,
    numbers: Vector | Matrix,
    shape: tuple[int, ...],
    dtype: DTypeLike = np.float32,
    least: float = -math.inf,
) -> Array:
    """One of a model's arrays. Its shape is checked here because the kernels check no bounds."""
    try:
        with np.errstate(over="ignore"):
            array = np.array(numbers, dtype).reshape(shape)
    except ValueError:
        size = " by ".join(map(str, shape))
        raise ShapegrepError(f"model.{key} must hold {size} number(s)") from None
    if not (np.isfinite(array) & (array >= least)).all():
        raise ShapegrepError(f"model.{key} has a number that is out of range")
    return array


class MemoryEntry(Entry):
    """The windows that a model remembers. Its keys are the attributes of `Memory`."""

    occurrences: Matrix
    others: Matrix
    best_other_score: Annotated[float, Field(ge=0, le=1), must_be("a number from 0 to 1")]

    def decode(self, features: int) -> Memory:
        rows = max(len(self.occurrences), 1)  # A memory needs at least one occurrence.
        return Memory(
            occurrences=_model_array("memory.occurrences", self.occurrences, (rows, features)),
            others=_model_array("memory.others", self.others, (len(self.others), features)),
            best_other_score=self.best_other_score,
        )


class ModelEntry(Entry):
    """A learned model. Its keys are the version of its `features`, and the attributes of `Model`.

    A file of version 1 lacks the keys that have defaults. The defaults leave its scores unchanged.
    """

    features: int
    bins: Annotated[Literal[32, 64, 128], must_be("32, 64 or 128")]
    levels: Vector
    level_spreads: Vector
    sizes: Vector
    energies: Matrix
    is_sized: bool
    direction: Vector
    offset: Annotated[float, Field(ge=-1e30, le=1e30), must_be("a number from -1e+30 to 1e+30")]
    weights: Vector
    like: Matrix
    unlike: Matrix
    rejected: Matrix = Field(default_factory=list)
    held_out: Vector
    has_background: bool
    strays: ListOf[Index] = Field(default_factory=list)
    memory: MemoryEntry | None = None
    caps: Vector | None
    tolerance: Annotated[float, Field(ge=1e-9, le=1e9), must_be("a number from 1e-09 to 1e+09")]

    def decode(self, examples: int, channels: int) -> Model:
        """The model, given how many `examples` its pattern has and how many `channels` each has."""
        octaves = _OCTAVES[self.bins]
        features = _feature_count(channels, octaves)
        strays = _example_numbers("model.strays", self.strays, examples)
        if len(strays) == examples:
            raise ShapegrepError("model.strays leaves out every example")
        caps = None
        if self.caps is not None:
            caps = _model_array("caps", self.caps, (features,), least=0)
        return Model(
            bins=self.bins,
            levels=_model_array("levels", self.levels, (channels,), float),
            level_spreads=_model_array(
                "level_spreads", self.level_spreads, (channels,), float, least=0
            ),
            sizes=_model_array("sizes", self.sizes, (channels,), float, least=0),
            energies=_model_array("energies", self.energies, (channels, octaves), least=0),
            is_sized=self.is_sized,
            direction=_model_array("direction", self.direction, (features,)),
            offset=self.offset,
            weights=_model_array("weights", self.weights, (features,), least=0),
            like=_model_array("like", self.like, (examples - len(strays), features)),
            unlike=_model_array("unlike", self.unlike, (len(self.unlike), features)),
            rejected=_model_array("rejected", self.rejected, (len(self.rejected), features)),
            held_out=_model_array("held_out", self.held_out, (len(self.held_out),), float),
            has_background=self.has_background,
            strays=strays,
            memory=None if self.memory is None else self.memory.decode(features),
            caps=caps,
            tolerance=self.tolerance,
        )


def _unless_features_differ(model: Any) -> Any:
    """Drop, unread, a model of other features. A search fits one again from the examples."""
    if isinstance(model, dict) and model.get("features", FEATURES_VERSION) != FEATURES_VERSION:
        return None
    return model


# Whole patterns


class SettingsEntry(Entry):
    """The settings that a pattern and a sequence both have. A file of version 1 may lack `log`."""

    duration: Annotated[ListOf[SavedLength], BeforeValidator(_check_is_pair)] | None
    max_gap: SavedLength | None
    prefilter: Texts
    rules: Texts
    min_score: Score | None
    log: bool = False

    def settings(self) -> dict[str, Any]:
        """The attributes of the same names, in a `Learned` or a `SequencePattern`."""
        return {
            "duration": None if self.duration is None else tuple(self.duration),
            "max_gap": self.max_gap,
            "prefilter": tuple(self.prefilter),
            "rules": tuple(self.rules),
            "min_score": self.min_score,
            "log": self.log,
        }


class PatternEntry(SettingsEntry):
    """One pattern. A file of version 1 may lack the keys that have defaults."""

    method: Annotated[DTW | PIP, read_with(_read_method)]
    cut: Score | None
    like: Members
    unlike: Members
    rejected: ListOf[Index] = Field(default_factory=list)
    model: Annotated[ModelEntry | None, BeforeValidator(_unless_features_differ)]

    def decode(self) -> Learned:
        members = self.like + self.unlike
        if not self.like or len(members) > MAX_EXAMPLES:
            raise ShapegrepError(
                f"it must hold from 1 to {MAX_EXAMPLES} examples in like and unlike, "
                "with at least one in like"
            )
        like = tuple(_without_context(member) for member in self.like)
        model = None
        if self.model is not None:
            model = self.model.decode(examples=len(like), channels=like[0].values[0].size)
        return Learned(
            like=like,
            unlike=tuple(_without_context(member) for member in self.unlike),
            surroundings=tuple(_in_context(member) for member in members),
            model=model,
            method=self.method,
            cut=self.cut,
            rejected=_example_numbers("rejected", self.rejected, len(self.unlike)),
            **self.settings(),
        )


def _without_context(member: Sketch | Context) -> Sketch | Series:
    return member if isinstance(member, Sketch) else member.window


def _in_context(member: Sketch | Context) -> Context:
    return Context.alone(member) if isinstance(member, Sketch) else member


def _read_pattern(entry: Any) -> Learned:
    return PatternEntry.model_validate(entry).decode()


class ShapeEntry(Entry):
    """A part of a sequence that is a shape: its words in the sequence's text, and its pattern."""

    what: str
    pattern: Annotated[Learned, read_with(_read_pattern)]


class SequenceEntry(SettingsEntry):
    """A sequence. It holds the pattern of each of its shapes, and so needs no other file."""

    sequence: str
    description: str
    shapes: Annotated[ListOf[ShapeEntry], _at_most(MAX_PARTS, "shapes")]

    def decode(self) -> SequencePattern:
        words = [shape.what for shape in self.shapes]
        parsed = sequence_from_text(self.sequence, dict.fromkeys(words), built_in={})
        needed = [parsed.parts[index].what for index in parsed.shapes]
        if needed != words:
            raise ShapegrepError(
                f"shapes must have an entry for each of the sequence's shapes, in order: "
                f"{listed(needed) or 'none'}"
            )
        patterns = [shape.pattern for shape in self.shapes]
        return replace(
            parsed,
            shapes=dict(zip(parsed.shapes, patterns, strict=True)),
            description=self.description,
            **self.settings(),
        )


def _entry_type(entry: Any) -> type[PatternEntry | SequenceEntry]:
    return SequenceEntry if isinstance(entry, dict) and "sequence" in entry else PatternEntry


def _read_alternative(entry: Any) -> Learned | SequencePattern:
    return _entry_type(entry).model_validate(entry).decode()


class AnyOfEntry(Entry):
    """Several patterns, each under its name."""

    patterns: Annotated[
        dict[str, Annotated[Learned | SequencePattern, read_with(_read_alternative)]],
        _at_most(MAX_PATTERNS, "patterns"),
    ]

    def decode(self) -> AnyOf:
        if not self.patterns:
            raise ShapegrepError(f"it must hold from 1 to {MAX_PATTERNS} patterns")
        return AnyOf(self.patterns)

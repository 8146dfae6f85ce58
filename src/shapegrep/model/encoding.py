"""Turns a pattern into the JSON values of its file. `decoding.py` reads them back.

The keys and their order are the file format, so they are spelled out here: renaming an attribute
must not change what is written.
"""

import math
from dataclasses import asdict
from typing import Any, TypeAlias

import numpy as np

from ..support.errors import ShapegrepError, quoted
from .durations import Length
from .learned_pattern import FEATURES_VERSION, Learned, Model
from .match import Context, Memory
from .pattern import AnyOf, Sketch
from .sequence import SequencePattern
from .series import Array

JsonObject: TypeAlias = dict[str, Any]
# A file holds a pattern of one of these kinds.
Savable: TypeAlias = Learned | SequencePattern | AnyOf


def encode(pattern: Savable) -> JsonObject:
    """All of a pattern's file but its format and version."""
    if isinstance(pattern, AnyOf):
        members = {name: _encode_member(member) for name, member in pattern.patterns.items()}
        return {"patterns": members}
    return _encode_member(pattern)


def _encode_member(pattern: object) -> JsonObject:
    if isinstance(pattern, SequencePattern):
        return _encode_sequence(pattern)
    if not isinstance(pattern, Learned):
        raise ShapegrepError("only learned patterns can be saved together: `learn` them first")
    return _encode_learned(pattern)


def _encode_settings(pattern: Learned | SequencePattern) -> JsonObject:
    if not all(isinstance(test, str) for test in pattern.prefilter + pattern.rules):
        raise ShapegrepError("a function cannot be saved: write its rule as an expression")
    duration = None
    if pattern.duration is not None:
        duration = [_encode_length(length) for length in pattern.duration]
    return {
        "duration": duration,
        "max_gap": None if pattern.max_gap is None else _encode_length(pattern.max_gap),
        "prefilter": pattern.prefilter,
        "rules": pattern.rules,
        "min_score": pattern.min_score,
    }


def _encode_sequence(sequence: SequencePattern) -> JsonObject:
    shapes = []
    for index, shape in sequence.shapes.items():
        what = sequence.parts[index].what
        if isinstance(shape, Sketch):
            shape = Learned((shape,))
        if not isinstance(shape, Learned):
            raise ShapegrepError(
                f"the part {quoted(what)} is an example that has not been learned: "
                "`learn` the sequence from its recording, and save that"
            )
        shapes.append({"what": what, "pattern": _encode_learned(shape)})
    return {
        "sequence": sequence.text,
        "description": sequence.description,
        **_encode_settings(sequence),
        "log": sequence.log,
        "shapes": shapes,
    }


def _encode_learned(pattern: Learned) -> JsonObject:
    members = pattern.like + pattern.unlike
    contexts = Context.all_of(members, pattern.surroundings)
    entries = [
        _encode_sketch(member) if isinstance(member, Sketch) else _encode_example(context)
        for member, context in zip(members, contexts, strict=True)
    ]
    return {
        "method": {"name": type(pattern.method).__name__.lower(), **asdict(pattern.method)},
        **_encode_settings(pattern),
        "cut": pattern.cut,
        "log": pattern.log,
        "like": entries[: len(pattern.like)],
        "unlike": entries[len(pattern.like) :],
        "rejected": pattern.rejected,
        "model": None if pattern.model is None else _encode_model(pattern.model),
    }


def _encode_length(length: Length) -> JsonObject:
    return {
        "amount": None if math.isinf(length.amount) else length.amount,  # JSON has no infinity.
        "kind": length.kind,
        "slack": length.slack,
    }


def _encode_sketch(sketch: Sketch) -> JsonObject:
    return {
        "points": sketch.values.tolist(),
        "intervals": _as_list(sketch.intervals),
        "spacing": _as_list(sketch.spacing),
        "rules": sketch.rules,
        "min_score": sketch.min_score,
        "duration": sketch.duration,
        "description": sketch.description,
        "is_in_seconds": sketch.is_in_seconds,
    }


def _encode_example(context: Context) -> JsonObject:
    series = context.series
    time_type = None
    ticks = None
    if series.times is not None:
        time_type = series.times.dtype.name
        ticks = series.times.view(np.int64) if series.has_clock else series.times
    return {
        "first": int(context.lead),
        "last": int(context.lead + context.size - 1),
        "names": series.names,
        "time_type": time_type,
        "time_unit": series.time_unit,
        "times": _as_list(ticks),
        "values": _encode_numbers(series.values.astype(float)),
    }


def _encode_model(model: Model) -> JsonObject:
    return {
        "features": FEATURES_VERSION,
        "bins": model.bins,
        "levels": _encode_numbers(model.levels),
        "level_spreads": _encode_numbers(model.level_spreads),
        "sizes": _encode_numbers(model.sizes),
        "energies": _encode_numbers(model.energies),
        "is_sized": model.is_sized,
        "direction": _encode_numbers(model.direction),
        "offset": model.offset,
        "weights": _encode_numbers(model.weights),
        "like": _encode_numbers(model.like),
        "unlike": _encode_numbers(model.unlike),
        "rejected": _encode_numbers(model.rejected),
        "held_out": _encode_numbers(model.held_out),
        "has_background": model.has_background,
        "strays": model.strays,
        "memory": None if model.memory is None else _encode_memory(model.memory),
        "caps": None if model.caps is None else _encode_numbers(model.caps),
        "tolerance": model.tolerance,
    }


def _encode_memory(memory: Memory) -> JsonObject:
    return {
        "occurrences": _encode_numbers(memory.occurrences),
        "others": _encode_numbers(memory.others),
        "best_other_score": memory.best_other_score,
    }


def _encode_numbers(values: Array) -> Any:
    """An array as nested lists, with None for each missing number."""
    numbers = values
    if values.dtype == np.float32:
        # By way of text, a float32 gets no more digits than it needs to be read back exactly.
        numbers = values.astype(str).astype(float)
    return np.where(np.isfinite(values), numbers.astype(object), np.array(None)).tolist()


def _as_list(values: Array | None) -> Any:
    return None if values is None else np.asarray(values).tolist()

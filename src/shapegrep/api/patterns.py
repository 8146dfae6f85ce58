"""Turns whatever a user gives as a pattern into sketches and examples.

There are three levels: `as_alternatives` takes any pattern, `as_examples` one of the alternatives
in that, and `as_pattern` one of the sketches or examples in that.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ..io.catalogues import NAME, catalogue
from ..io.forks import uses_polars
from ..io.inputs import as_series, has_columns
from ..io.options import Columns, FileOptions, Reading, names_in
from ..io.times.spans import span_of
from ..io.times.timing import timed
from ..model.label import Label
from ..model.learned_pattern import Learned
from ..model.match import Context, Match
from ..model.pattern import (
    SKETCH_TEXT,
    AnyOf,
    Examples,
    Sketch,
    any_of,
    check_channels,
    checked_examples,
    sketch_from_text,
)
from ..model.saving import is_saved, load_pattern
from ..model.sequence import SequencePattern
from ..model.sequence_parser import is_sequence_text
from ..model.series import Series
from ..support.errors import ShapegrepError, listed, quoted, suggestion
from .sequence_patterns import sequence

# A pattern may have this many samples. A longer one is most likely the data, given by mistake.
MAX_PATTERN_SAMPLES = 10_000_000

# A span has two dots in its last part, unlike a path such as "../a.csv", or is like "last 60rows".
_SPAN = re.compile(r"\.\.[^/\\]*$|(^|:)\s*last\s+\d")
# These options describe the data's own file, and so do not apply to the file of an example.
_OPTIONS_OF_THE_DATA = (
    "sheet",
    "time_format",
    "encoding",
    "rate",
    "step",
    "across",
    "hold",
    "keep",
)

# Gives the samples of the data that the text of a span names.
Spans = Callable[[str], Series]
# A sketch or an example, with its surroundings.
_Placed = tuple[Sketch | Series, Context]


@contextmanager
def about(name: str | None) -> Iterator[None]:
    """Make errors say which of several patterns they concern."""
    try:
        yield
    except ShapegrepError as error:
        if name is None or quoted(name) in str(error):
            raise
        raise ShapegrepError(f"in pattern {quoted(name)}, {error}") from None


def as_alternatives(
    pattern: Any,
    data: Series | None,
    spans: Spans | None = None,
    value: Columns = None,
    **options: Unpack[FileOptions],
) -> dict[str | None, Learned]:
    """Each of several patterns by name, or a lone one under None, converted by `as_examples`."""
    alternatives = {}
    for name, member in by_name(pattern).items():
        with about(name):
            alternatives[name] = as_examples(member, data, spans, value, **options)
    return alternatives


def by_name(pattern: Any) -> Mapping[Any, Any]:
    """Each of several patterns by name, or a lone one under None, all of them `loaded`."""
    pattern = loaded(pattern)
    return pattern.patterns if isinstance(pattern, AnyOf) else {None: pattern}


def loaded(pattern: Any) -> Any:
    """The pattern with its saved files read and its sequences parsed. The rest is left alone.

    That holds for each of several alternatives, and for the only one of some `Examples`.
    """
    if isinstance(pattern, AnyOf):
        members = {}
        for name, member in pattern.patterns.items():
            with about(name):
                members[name] = loaded(member)
        return replace(pattern, patterns=any_of(**members).patterns)  # A file may hold several.
    is_lone_example = type(pattern) is Examples and len(pattern.like) == 1 and not pattern.unlike
    given = pattern.like[0] if is_lone_example else pattern
    if is_saved(given):
        return load_pattern(given)
    if is_sequence_text(given, catalogue()):
        return sequence(given)
    return given if isinstance(given, SequencePattern) else pattern


def has_sequences(pattern: Any) -> bool:
    """Whether a pattern is a sequence, or has one among its alternatives."""
    return any(isinstance(member, SequencePattern) for member in by_name(pattern).values())


def as_examples(
    pattern: Any,
    data: Series | None,
    spans: Spans | None = None,
    value: Columns = None,
    **options: Unpack[FileOptions],
) -> Learned:
    """The pattern as examples and counter-examples, each converted by `as_pattern`.

    A learned pattern among others gives them its examples, and the first one its settings too.
    """

    def converted(member: Any) -> Learned:
        member = loaded(member)
        if isinstance(member, AnyOf):
            raise ShapegrepError(
                f"a file of several patterns, {listed(member.patterns)}, cannot serve as an example"
            )
        if isinstance(member, Learned):
            learned = member
        else:
            learned = Learned((as_pattern(member, data, spans, value, **options),))
        if data is not None:
            check_channels(learned.like[0], data)
        surroundings = Context.all_of(learned.like + learned.unlike, learned.surroundings)
        return replace(learned, surroundings=surroundings)

    given = pattern if type(pattern) is Examples else Examples((pattern,))
    wanted = [converted(member) for member in given.like]
    unwanted = [converted(member) for member in given.unlike]
    return _joined(wanted, unwanted)


def _joined(wanted: list[Learned], unwanted: list[Learned]) -> Learned:
    """One pattern from several. The examples of the `unwanted` become counter-examples."""
    like: list[_Placed] = []
    unlike: list[_Placed] = []
    for pattern in wanted:
        like += _placed(pattern)[: len(pattern.like)]
        unlike += _placed(pattern)[len(pattern.like) :]
    for pattern in unwanted:
        unlike += _placed(pattern)[: len(pattern.like)]
    members, surroundings = zip(*like, *unlike, strict=True)
    if len({member.values[0].size for member in members if len(member.values)}) > 1:
        raise ShapegrepError("the examples differ in their number of channels: give all the same")
    if len(wanted) + len(unwanted) == 1:
        return wanted[0]

    checked = checked_examples(members[: len(like)], members[len(like) :])
    # A learned pattern is kept as `earlier`, so that more examples lose nothing that it found.
    # Counter-examples are meant to lose some matches, so with any of those it is not kept.
    learned = [pattern for pattern in wanted if pattern.model and pattern.cut is not None]
    return replace(
        wanted[0],
        like=checked.like,
        unlike=checked.unlike,
        surroundings=surroundings,
        model=None,
        cut=None,
        rejected=_rejected_among(wanted),
        earlier=learned[0] if learned and not unwanted else None,
    )


def _placed(pattern: Learned) -> list[_Placed]:
    """A pattern's examples and then its counter-examples, each with its surroundings."""
    return list(zip(pattern.like + pattern.unlike, pattern.surroundings, strict=True))


def _rejected_among(patterns: Sequence[Learned]) -> tuple[int, ...]:
    """The numbers of the rejected windows, once the patterns' counter-examples are joined."""
    numbers: list[int] = []
    before = 0
    for pattern in patterns:
        numbers += (before + number for number in pattern.rejected)
        before += len(pattern.unlike)
    return tuple(numbers)


def is_span(pattern: object) -> bool:
    return isinstance(pattern, str) and bool(_SPAN.search(pattern)) and not os.path.exists(pattern)


def as_pattern(
    pattern: Any,
    data: Series | None,
    spans: Spans | None = None,
    value: Columns = None,
    **options: Unpack[FileOptions],
) -> Sketch | Series:
    """A sketch or an example, from a name, a text, a span, a file or an array.

    `data` says which columns of a table to take, and is what a span points into by default.
    """
    pattern = loaded(pattern)
    if isinstance(pattern, Learned) and len(pattern.like + pattern.unlike) == 1:
        pattern = pattern.like[0]
    if isinstance(pattern, Examples | AnyOf):
        raise ShapegrepError("this takes one pattern: several examples go with a search")
    if isinstance(pattern, SequencePattern):
        raise ShapegrepError(
            "this takes a shape or examples: a sequence goes with a search or a watch, "
            "alone or in `any_of`"
        )
    if isinstance(pattern, Label):
        raise ShapegrepError("labels point into a recording: `learn` the pattern from that first")

    if isinstance(pattern, Match):
        pattern = pattern.window
    elif isinstance(pattern, str) and SKETCH_TEXT.fullmatch(pattern):
        pattern = sketch_from_text(pattern)
    elif isinstance(pattern, str) and NAME.fullmatch(pattern) and pattern in catalogue():
        pattern = catalogue()[pattern]
    elif isinstance(pattern, str) and pattern != "-" and not os.path.exists(pattern):
        pattern = _span(pattern, data, spans)
    elif has_columns(pattern):
        names = names_in(value) if data is None else data.names
        time = None if data is None else data.time_name
        pattern = _example_in_table(pattern, names, time, options)
    elif not isinstance(pattern, Sketch):
        pattern = as_series(pattern, role="the pattern")

    assert isinstance(pattern, Sketch | Series)
    if data is not None:
        check_channels(pattern, data)
    if len(pattern.values) > MAX_PATTERN_SAMPLES:
        raise ShapegrepError(f"the pattern is limited to {MAX_PATTERN_SAMPLES:,} samples")
    return pattern


def _span(text: str, data: Series | None, spans: Spans | None) -> Series:
    """The samples that a text names, which can by now be nothing but a span."""
    if not is_span(text):
        raise ShapegrepError(
            f"the pattern {quoted(text)} is not a name from the catalogue"
            f"{suggestion(text, catalogue())}, a sketch (0,4,2,6,2,4,0), "
            "a span of the data (2008-01-01..2009-01-01) or an existing file"
        )
    if spans is not None:
        return spans(text)
    if data is None:
        raise ShapegrepError("a stream has no span to point at: learn it from a recording")
    return span_of(text, data)


@uses_polars
def _example_in_table(
    source: Any, names: Sequence[str], time: str | None, options: FileOptions
) -> Series:
    """An example from a file or a table, read with the data's columns and options if they fit."""
    from ..io.formats.files import contents
    from ..io.tables.cells import TIME

    shared: Any = {
        name: given for name, given in options.items() if name not in _OPTIONS_OF_THE_DATA
    }
    try:
        with contents(source, Reading()) as table:
            if isinstance(table, np.ndarray):
                return as_series(table, role="it")
            if not any(column.kind == TIME for column in table.columns):
                shared.pop("timezone", None)
            value = list(names) if names and all(map(table.find, names)) else None
            if len(table.columns) < 2 or not table.find(time or ""):
                time = None
            try:
                series = as_series(table, time, value, **shared)
            except ShapegrepError:
                # The example may have been cut out of the data's file, with the same kind of times.
                if not options.get("time_format"):
                    raise
                series = as_series(table, time, value, time_format=options["time_format"], **shared)
            is_held = bool(options.get("hold")) and series.times is not None
            return timed(series, Reading(hold=is_held))
    except ShapegrepError as error:
        raise ShapegrepError(f"in the pattern, {error}") from None

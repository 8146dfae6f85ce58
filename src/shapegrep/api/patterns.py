"""Whatever a user gives as a pattern, as a sketch or an example."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np

from ..io.catalogues import NAME, catalogue
from ..io.forks import uses_polars
from ..io.inputs import as_series, has_columns
from ..io.options import Columns, FileOptions, Reading, names_in
from ..io.times.spans import span_of
from ..io.times.timing import timed
from ..model.labels import Label
from ..model.learned import Learned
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
from ..model.series import Series
from ..support.errors import ShapegrepError, listed, quoted, suggestion

MAX_PATTERN_SAMPLES = 10_000_000

_SPAN = re.compile(r"\.\.[^/\\]*$|(^|:)\s*last\s+\d")
_THE_DATAS_OWN = ("sheet", "time_format", "encoding", "rate", "step", "across", "hold", "keep")

Spans = Callable[[str], Series]


@contextmanager
def about(name: str | None) -> Iterator[None]:
    """Makes errors say which of several patterns they concern."""
    try:
        yield
    except ShapegrepError as error:
        if name is None or quoted(name) in str(error):
            raise
        raise ShapegrepError(f"in pattern {quoted(name)}, {error}") from None


def as_alternatives(pattern: Any, *arguments: Any, **options: Any) -> dict[str | None, Learned]:
    """Each of several patterns by name, or a lone one under None, converted by `as_examples`."""
    alternatives = {}
    for name, member in by_name(pattern).items():
        with about(name):
            alternatives[name] = as_examples(member, *arguments, **options)
    return alternatives


def by_name(pattern: Any) -> Mapping[Any, Any]:
    """Each of several patterns by name, or a lone one under None. Saved patterns are loaded."""
    if not isinstance(pattern, AnyOf):
        pattern = _loaded(pattern)
        return pattern.patterns if isinstance(pattern, AnyOf) else {None: pattern}
    members = {}
    for name, member in pattern.patterns.items():
        with about(name):
            members[name] = _loaded(member)
    return any_of(**members).patterns  # A file may have held several.


def _loaded(pattern: Any) -> Any:
    """The pattern that a file holds, also where that file is the only example. Others stay."""
    if type(pattern) is Examples and not pattern.like[1:] + pattern.unlike:
        return _loaded(pattern.like[0]) if is_saved(pattern.like[0]) else pattern
    return load_pattern(pattern) if is_saved(pattern) else pattern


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
        if isinstance(member := _loaded(member), AnyOf):
            raise ShapegrepError(
                f"a file of several patterns, {listed(member.patterns)}, cannot serve as an example"
            )
        if isinstance(member, Learned):
            one = member
        else:
            one = Learned((as_pattern(member, data, spans, value, **options),))
        if data is not None:
            check_channels(one.like[0], data)
        alone = tuple(map(Context.alone, one.like + one.unlike))
        return replace(one, surroundings=one.surroundings or alone)

    given = pattern if type(pattern) is Examples else Examples((pattern,))
    wanted, unwanted = ([converted(one) for one in side] for side in (given.like, given.unlike))
    like = [pair for one in wanted for pair in _placed(one)[: len(one.like)]]
    unlike = [pair for one in wanted for pair in _placed(one)[len(one.like) :]]
    unlike += [pair for one in unwanted for pair in _placed(one)[: len(one.like)]]
    members, places = zip(*like, *unlike, strict=True)
    if len({member.values[0].size for member in members if len(member.values)}) > 1:
        raise ShapegrepError("the examples differ in their number of channels: give all the same")
    if len(wanted) + len(unwanted) == 1:
        return wanted[0]
    both = checked_examples(members[: len(like)], members[len(like) :])
    # Further examples must lose nothing that a learned pattern found, but counter-examples may.
    learned = [member for member in wanted if member.model and member.cut is not None]
    earlier = learned[0] if learned and not unwanted else None
    return replace(
        wanted[0],
        like=both.like,
        unlike=both.unlike,
        surroundings=places,
        model=None,
        cut=None,
        rejected=_rejected_among(wanted),
        earlier=earlier,
    )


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


def _placed(pattern: Learned) -> list[tuple[Sketch | Series, Context]]:
    return list(zip(pattern.like + pattern.unlike, pattern.surroundings, strict=True))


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
    pattern = _loaded(pattern)
    if isinstance(pattern, Learned) and len(pattern.like + pattern.unlike) == 1:
        pattern = pattern.like[0]
    if isinstance(pattern, Examples | AnyOf):
        raise ShapegrepError("this takes one pattern: several examples go with a search")
    if isinstance(pattern, Match):
        pattern = pattern.window
    elif isinstance(pattern, Label):
        raise ShapegrepError("labels point into a recording: `learn` the pattern from that first")
    elif isinstance(pattern, str) and SKETCH_TEXT.fullmatch(pattern):
        pattern = sketch_from_text(pattern)
    elif isinstance(pattern, str) and NAME.fullmatch(pattern) and pattern in (named := catalogue()):
        pattern = named[pattern]
    elif isinstance(pattern, str) and pattern != "-" and not os.path.exists(pattern):
        if not is_span(pattern):
            raise ShapegrepError(
                f"the pattern {quoted(pattern)} is not a name from the catalogue"
                f"{suggestion(pattern, catalogue())}, a sketch (0,4,2,6,2,4,0), "
                "a span of the data (2008-01-01..2009-01-01) or an existing file"
            )
        if spans is None and data is None:
            raise ShapegrepError("a stream has no span to point at: learn it from a recording")
        pattern = spans(pattern) if spans else span_of(pattern, cast(Series, data))
    elif has_columns(pattern):
        names = names_in(value) if data is None else data.names
        pattern = _example(pattern, names, None if data is None else data.time_name, options)
    elif not isinstance(pattern, Sketch):
        pattern = as_series(pattern, role="the pattern")

    assert isinstance(pattern, Sketch | Series)
    if data is not None:
        check_channels(pattern, data)
    if len(pattern.values) > MAX_PATTERN_SAMPLES:
        raise ShapegrepError(f"the pattern is limited to {MAX_PATTERN_SAMPLES:,} samples")
    return pattern


@uses_polars
def _example(pattern: Any, names: Sequence[str], time: str | None, options: FileOptions) -> Series:
    """An example from a file or a table, read with the data's options where they apply."""
    from ..io.formats.files import contents
    from ..io.tables.cells import TIME

    shared: Any = {name: given for name, given in options.items() if name not in _THE_DATAS_OWN}
    try:
        with contents(pattern, Reading()) as table:
            if isinstance(table, np.ndarray):
                return as_series(table, role="it")
            if not any(column.kind == TIME for column in table.columns):
                shared.pop("timezone", None)
            value = list(names) if names and all(map(table.find, names)) else None
            time = time if len(table.columns) > 1 and table.find(time or "") else None
            try:
                series = as_series(table, time, value, **shared)
            except ShapegrepError:
                if not options.get("time_format"):
                    raise
                series = as_series(table, time, value, time_format=options["time_format"], **shared)
            is_held = bool(options.get("hold")) and series.times is not None
            return timed(series, Reading(hold=is_held))
    except ShapegrepError as error:
        raise ShapegrepError(f"in the pattern, {error}") from None

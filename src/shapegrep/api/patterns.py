"""Whatever a user gives as a pattern, as a sketch or an example."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any, Unpack, cast

import numpy as np

from ..io.catalogues import NAME, catalogue
from ..io.forks import uses_polars
from ..io.inputs import as_series, has_columns
from ..io.options import Columns, FileOptions, Reading, names_in
from ..io.times.spans import span_of
from ..io.times.timing import timed
from ..model.match import Match
from ..model.pattern import SKETCH_TEXT, Examples, Sketch, check_channels, sketch_from_text
from ..model.series import Series
from ..support.errors import ShapegrepError, quoted, suggestion

MAX_PATTERN_SAMPLES = 10_000_000

_SPAN = re.compile(r"\.\.[^/\\]*$")
_THE_DATAS_OWN = ("sheet", "time_format", "encoding", "rate", "step", "across", "hold")

Spans = Callable[[str], Series]


def as_examples(
    pattern: Any,
    data: Series | None,
    spans: Spans | None = None,
    value: Columns = None,
    **options: Unpack[FileOptions],
) -> Examples:
    """The pattern as examples and counter-examples, each converted by `as_pattern`."""
    given = pattern if isinstance(pattern, Examples) else Examples((pattern,))
    like, unlike = (
        tuple(as_pattern(member, data, spans, value, **options) for member in side)
        for side in (given.like, given.unlike)
    )
    if len({member.values[0].size for member in like + unlike if len(member.values)}) > 1:
        raise ShapegrepError("the examples differ in their number of channels: give all the same")
    return Examples(like, unlike)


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
    if isinstance(pattern, Examples):
        raise ShapegrepError("this takes one pattern: several examples go with a search")
    if isinstance(pattern, Match):
        pattern = pattern.window
    elif isinstance(pattern, str) and SKETCH_TEXT.fullmatch(pattern):
        pattern = sketch_from_text(pattern)
    elif isinstance(pattern, str) and NAME.fullmatch(pattern) and pattern in (named := catalogue()):
        pattern = named[pattern]
    elif isinstance(pattern, str) and pattern != "-" and not os.path.exists(pattern):
        if not _SPAN.search(pattern):
            raise ShapegrepError(
                f"the pattern {quoted(pattern)} is not a name from the catalogue"
                f"{suggestion(pattern, catalogue())}, a sketch (0,4,2,6,2,4,0), "
                "a span of the data (2008-01-01..2009-01-01) or an existing file"
            )
        if spans is None and data is None:
            raise ShapegrepError("a stream has no span to point at: save the example in a file")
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

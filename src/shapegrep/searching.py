"""The public search."""

from collections.abc import Callable
from typing import Any, Unpack

from .conditions import Prefilters, Rules
from .durations import Duration, Durations
from .io import Columns, FileOptions, as_series
from .io.patterns import as_pattern
from .matches import Matches
from .methods import DTW, PIP
from .progress import reporting


def search(
    data: Any,
    pattern: Any,
    *,
    time: Any = None,
    value: Columns = None,
    duration: Durations | None = None,
    method: DTW | PIP = DTW(),  # noqa: B008 (immutable)
    top: int | None = 10,
    min_score: float | None = None,
    prefilter: Prefilters = None,
    rules: Rules = None,
    max_gap: Duration | None = None,
    workers: int | None = None,
    progress: bool | Callable[[float], None] | None = None,
    **reading: Unpack[FileOptions],
) -> Matches:
    """Find where `pattern` occurs in `data`: best first, and never overlapping.

    Args:
        data: An array, list, `Series`, pandas, Polars or Arrow series or table, or a path.
        pattern: A `sketch`; an example, in any form that `data` may take; or text: a catalogue
            name, a sketch ("0,4,2,6,2,4,0") or a span of the data ("2008-01-01..2009-01-01").
        time: The time column's name, or the times themselves.
        value: The column to search, or a list for several channels.
        duration: One length or (shortest, longest), each like "90d" or "60rows", a timedelta, or
            a number in the time axis' units. By default an example is sought near its own
            length, and a plain sketch at every length.
        method: How windows are compared with the pattern.
        top: How many matches to keep. None keeps all that reach `min_score`.
        min_score: The lowest score to keep; 1 is a perfect match.
        prefilter: What a window must pass: an expression like "var > 2", a function of the
            window, or a list of them.
        rules: The same, but they also see its score and PIPs: `function(window, pips)`.
        max_gap: The longest gap between samples that a window may hold. By default, a fifth of
            the window.
        workers: How many threads to use. By default, one for each core.
        progress: Whether a long search shows a bar (by default, on a terminal), or a function
            to call with the share that is done.
        reading: What a file cannot settle itself, as in `read`.

    Raises:
        ShapegrepError: For any bad input.
    """
    from .engine.plan import Request  # Loads Numba.
    from .engine.run import run

    series = as_series(data, time, value, **reading)
    plan = Request.of(
        as_pattern(pattern, series, **reading),
        duration=duration,
        method=method,
        top=top,
        min_score=min_score,
        prefilter=prefilter,
        rules=rules,
        max_gap=max_gap,
        workers=workers,
    ).plan(series)
    with reporting(progress) as report:
        return run(plan, report)

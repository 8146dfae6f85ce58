"""`shapegrep watch`."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np
from typer import Argument, Exit, Option

from ..api.matches import Matches
from ..api.patterns import as_alternatives
from ..api.watch import Watcher
from ..io.options import FileOptions, Reading
from ..model.methods import DTW, PIP
from ..model.pattern import any_of
from ..support.errors import ShapegrepError, count
from . import options
from .methods import chosen_method, score_or_auto
from .output import NOTHING_FOUND, Format, report_live, tell

EXAMPLES = """\b
Example:
  tail -n +1 -f data.csv | shapegrep watch double-top --duration 10min..1h --min-score 0.9

When the input ends, exits with 0 if there were matches and 1 if not; with 2 on an error."""

_LINES = {
    "unread": "with no readable value",
    "no time": "with no readable time",
    "late": "out of time order",
    "far ahead": "with a time far ahead of the rest",
}


@options.reads_files
@options.gathering("method", chosen_method)
def watch(
    pattern: Annotated[
        str | None,
        Argument(metavar="PATTERN", help="A name, a sketch, a saved pattern or an example file."),
    ] = None,
    alternatives: options.Alternatives = None,
    like: options.Like = None,
    unlike: options.Unlike = None,
    duration: Annotated[
        str | None, Option(metavar="LENGTH", help="One length or a range: 90d, 40..160rows.")
    ] = None,
    min_score: Annotated[
        str | None,
        Option(metavar="SCORE", help="The lowest score to report. A learned pattern has its own."),
    ] = None,
    time: options.Time = None,
    value: options.Values = None,
    prefilter: options.Prefilter = None,
    rule: options.Rule = None,
    max_gap: options.MaxGap = None,
    own_catalogue: options.Catalogue = None,
    form: options.Form = Format.TABLE,
    *,
    method: DTW | PIP,
    reading: FileOptions,
) -> None:
    """Report each match in the lines of standard input, as soon as it is certain."""
    from ..io.feed import Feed, arriving_lines
    from ..io.formats.files import reported

    columns = Reading(time, value or None, **reading)
    if columns.across:
        raise ShapegrepError("a watch takes a sample from each line: leave out `across`")
    like = [*filter(None, [pattern]), *(like or [])]
    given = options.pattern_of(like, unlike, alternatives, "-", own_catalogue)
    read = as_alternatives(given, None, value=value, **reading)
    shape = read.get(None) or any_of(**{str(name): one for name, one in read.items()})
    watcher = Watcher(
        shape,
        duration=duration,
        min_score=score_or_auto(min_score),
        method=method,
        prefilter=prefilter,
        rules=rule,
        max_gap=max_gap,
        rate=columns.rate,
        step=columns.step,
        hold=columns.hold,
    )
    with reported("-"):
        feed = Feed(arriving_lines(sys.stdin.fileno(), columns.encoding), columns)
    for note in feed.head.notes:
        tell(note)
    unread, told = 0, set[str]()

    def skipped_lines() -> dict[str, int]:
        counts = {**watcher.skipped_samples, "unread": unread}
        return {why: counts[reason] for reason, why in _LINES.items() if counts.get(reason)}

    def settled() -> Iterator[Matches]:
        nonlocal unread
        for number, (values, times) in enumerate(feed):
            timed = True if times is None else np.isfinite(times)
            unread += int(np.sum(timed & ~np.isfinite(values).all(axis=1)))
            restarts = watcher.restarts
            if len(values) > 1 or not number:  # The first push shows the zone and the names.
                yield watcher.push(replace(feed.head, values=values, times=times))
            else:
                yield watcher.push(values.squeeze().tolist(), None if times is None else times[0])
            if watcher.restarts > restarts:
                tell("the clock was set back, so the watch goes on from its new time")
            for why in skipped_lines().keys() - told:
                tell(f"skipping lines {why}")
                told.add(why)
        yield watcher.close()

    try:
        found = report_live(settled(), form)
    finally:
        for why, lines in skipped_lines().items():
            tell(f"skipped {count(lines, 'line')} {why}")
    if not found:
        raise Exit(NOTHING_FOUND)

"""`shapegrep watch`."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from typer import Argument, Exit, Option

from ..api.anomalies import Anomalies
from ..api.matches import Matches
from ..api.needs import Needs
from ..api.patterns import as_alternatives
from ..api.watch import ANOMALY, Watcher, is_anomaly
from ..io.options import FileOptions, Reading
from ..model.methods import DTW, PIP
from ..model.pattern import any_of
from ..model.series import Series
from ..support.errors import ShapegrepError, count
from . import options
from .methods import chosen_method, score_or_auto
from .output import NOTHING_FOUND, Format, report_live, tell

EXAMPLES = """\b
Examples:
  tail -n +1 -f data.csv | shapegrep watch double-top --duration 10min..1h --min-score 0.9
  tail -n +1 -f plant.csv | shapegrep watch step-down --duration 30min..2h --delay 0 --by sensor
  tail -n +1 -f metrics.csv | shapegrep watch anomaly

When the input ends, exits with 0 if there were matches and 1 if not; with 2 on an error."""

_LINES = {
    "unread": "with no readable value",
    "no time": "with no readable time",
    "no key": "with nothing in the `by` column",
    "late": "out of time order",
    "far ahead": "with a time far ahead of the rest",
}


@options.reads_files
@options.gathering("method", chosen_method)
def watch(
    pattern: Annotated[
        str | None,
        Argument(metavar="PATTERN", help="A name, a sketch, a file, or the word anomaly."),
    ] = None,
    alternatives: options.Alternatives = None,
    like: options.Like = None,
    unlike: options.Unlike = None,
    duration: Annotated[
        str | None, Option(metavar="LENGTH", help="One length or a range: 90d, 40..160rows.")
    ] = None,
    min_score: options.LowestScore = None,
    delay: Annotated[
        str | None,
        Option(
            metavar="LENGTH",
            help="The longest wait after a match's end; 0 reports it at once. By default, until "
            "nothing can displace it.",
        ),
    ] = None,
    time: options.Time = None,
    value: options.Values = None,
    by: options.By = None,
    each: options.Each = False,
    prefilter: options.Prefilter = None,
    rule: options.Rule = None,
    max_gap: options.MaxGap = None,
    log: options.Log = False,
    own_catalogue: options.Catalogue = None,
    form: options.Form = Format.TABLE,
    *,
    method: DTW | PIP,
    reading: FileOptions,
) -> None:
    """Report each match in the lines of standard input, as they arrive."""
    from ..io.feed import Feed
    from ..io.formats.files import reported
    from ..io.lines import arriving_lines

    columns = Reading(time, value or None, by=by or None, each=each, **reading)
    if columns.across:
        raise ShapegrepError("a watch takes a sample from each line: leave out `across`")
    like = [*filter(None, [pattern]), *(like or [])]
    given = options.pattern_of(like, unlike, alternatives, "-", own_catalogue)
    shape: Any = ANOMALY
    if not options.asks_for_anomalies(given):
        read = as_alternatives(given, None, value=None if each else value, **reading)
        shape = read.get(None) or any_of(**{str(name): member for name, member in read.items()})
    watcher = Watcher(
        shape,
        duration=duration,
        min_score=score_or_auto(min_score),
        delay=None if delay == "auto" else delay,
        method=method,
        prefilter=prefilter,
        rules=rule,
        max_gap=max_gap,
        log=log,
        rate=columns.rate,
        step=columns.step,
        hold=columns.hold,
    )
    if delay is None and not is_anomaly(shape):
        tell(
            f"a match is reported about {watcher.delay} after its end; `delay` 0 reports it at once"
        )
    columns = Needs.of(shape, prefilter, rule).reading(columns)
    with reported("-"):
        feed = Feed(arriving_lines(sys.stdin.fileno(), columns.encoding), columns)
    for note in feed.head.notes:
        tell(note)
    unusable, told = Counter[str](), set[str]()

    def skipped_lines() -> dict[str, int]:
        counts = {**watcher.skipped_samples, **unusable}
        return {why: counts[reason] for reason, why in _LINES.items() if counts.get(reason)}

    def settled() -> Iterator[Matches]:
        for number, (values, times, keys) in enumerate(feed):
            own = values[:, : values.shape[1] - len(columns.kept)]
            is_read = np.isfinite(own) & ((own > 0) | (not log))
            timed = True if times is None else np.isfinite(times)
            unusable["unread"] += int(np.sum(timed & ~(is_read.any(1) if each else is_read.all(1))))
            unusable["no key"] += keys.count(None) if keys else 0
            restarts = watcher.restarts
            # The first push shows the zone and the names.
            if len(values) > 1 or not number or columns.is_grouped or columns.kept:
                block = replace(feed.head, values=values, times=times).parted(columns.kept)
                yield from _pushed(watcher, block, keys, each)
            else:
                yield watcher.push(values.squeeze().tolist(), None if times is None else times[0])
            if watcher.restarts > restarts:
                tell("the clock was set back, so the watch goes on from its new time")
            for why in skipped_lines().keys() - told:
                tell(f"skipping lines {why}")
                told.add(why)
        yield watcher.close()

    kind = Anomalies if is_anomaly(shape) else Matches
    try:
        found = report_live(settled(), form, kind.later_fields)
    finally:
        for why, lines in skipped_lines().items():
            tell(f"skipped {count(lines, 'line')} {why}")
    if not found:
        raise Exit(NOTHING_FOUND)


def _pushed(
    watcher: Watcher, block: Series, keys: list[str | None] | None, each: bool
) -> Iterator[Matches]:
    if not each:
        yield watcher.push(block, key=keys)
        return
    if keys:
        raise ShapegrepError("a watch takes `by` or `each`, but not both")
    for place, values in enumerate(block.columns.T):
        name = block.names[place] if block.names else f"column_{place + 1}"
        yield watcher.push(replace(block, values=values, names=()), key=name)

"""`shapegrep watch`."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from typer import Argument, Exit

from ..api.anomalies import Anomalies
from ..api.matches import Matches
from ..api.needs import Needs
from ..api.patterns import as_alternatives, has_sequences
from ..api.watch import Watcher, WatchOptions
from ..api.watch_queries import ANOMALY, is_anomaly
from ..io.options import FileOptions, Reading, TableOptions
from ..model.pattern import any_of
from ..model.series import Array, Series
from ..support.errors import ShapegrepError, count
from ..support.options import declared_in, subset_of
from .groups import gathering, with_options
from .options import Form
from .output import NOTHING_FOUND, Format, report_live, tell
from .words import Sought, asks_for_anomalies

if TYPE_CHECKING:
    from ..io.feed import Feed


# For each reason to skip a line, these words follow "skipping lines".
_SKIPPED_LINES = {
    "unread": "with no readable value",
    "no time": "with no readable time",
    "no key": "with nothing in the `by` column",
    "late": "out of time order",
    "far ahead": "with a time far ahead of the rest",
}


@with_options("options", declared_in(TableOptions) | declared_in(WatchOptions))
@gathering("sought", Sought.of)
def watch(
    pattern: Annotated[
        str | None,
        Argument(metavar="PATTERN", help="A name, a sketch, a file, or the word anomaly."),
    ] = None,
    form: Form = Format.TABLE,
    *,
    sought: Sought,
    options: dict[str, Any],
) -> None:
    """Report each match in the lines of standard input, as they arrive."""
    from ..io.feed import Feed
    from ..io.formats.files import reported
    from ..io.lines import arriving_lines

    reading = Reading.of_table(subset_of(options, TableOptions))
    if reading.across:
        raise ShapegrepError("a watch takes a sample from each line: leave out `across`")
    reading.refuse_sql()
    shape = _shape(sought.with_first_example(pattern) if pattern else sought, options)
    watcher = Watcher(shape, **subset_of(options, WatchOptions))
    if "delay" not in options and watcher.delay.amount:
        tell(
            f"a match is reported about {watcher.delay} after its end; `delay` 0 reports it at once"
        )

    reading = Needs.of(shape, options.get("prefilter"), options.get("rules")).reading(reading)
    with reported("-"):
        feed = Feed(arriving_lines(sys.stdin.fileno(), reading.encoding), reading)
    for note in feed.head.notes:
        tell(note)
    relay = _Relay(feed, reading, watcher, log=options.get("log", False))
    result_type = Anomalies if is_anomaly(shape) else Matches
    try:
        found = report_live(relay.results(), form, result_type.column_groups)
    finally:
        for reason, lines in relay.skipped_lines().items():
            tell(f"skipped {count(lines, 'line')} {reason}")
    if not found:
        raise Exit(NOTHING_FOUND)


def _shape(sought: Sought, options: dict[str, Any]) -> Any:
    """The pattern, with any files of examples read as the stream's own lines will be."""
    pattern = sought.pattern(data_is_piped=True)
    if asks_for_anomalies(pattern):
        return ANOMALY
    if has_sequences(pattern):
        return pattern
    value = None if options.get("each") else options.get("value")
    by_name = as_alternatives(pattern, None, value=value, **subset_of(options, FileOptions))
    if None in by_name:
        return by_name[None]
    return any_of(**{str(name): member for name, member in by_name.items()})


class _Relay:
    """Pushes the samples of a feed to a watcher, and says when lines are skipped."""

    def __init__(self, feed: "Feed", reading: Reading, watcher: Watcher, log: bool) -> None:
        self._feed = feed
        self._reading = reading
        self._watcher = watcher
        self._log = log
        self._unusable = Counter[str]()  # Lines that the watcher does not count itself, by reason.
        self._told_reasons: set[str] = set()

    def results(self) -> Iterator[Matches]:
        """The result of each push, and then of the end of the input."""
        for number, (values, times, keys) in enumerate(self._feed):
            self._count_unusable(values, times, keys)
            restarts = self._watcher.restarts
            yield from self._push(values, times, keys, is_first=number == 0)
            if self._watcher.restarts > restarts:
                tell("the clock was set back, so the watch goes on from its new time")
            for reason in self.skipped_lines():
                if reason not in self._told_reasons:
                    tell(f"skipping lines {reason}")
                    self._told_reasons.add(reason)
        yield self._watcher.close()

    def skipped_lines(self) -> dict[str, int]:
        """How many lines have been skipped, by the words that say why."""
        counts = {**self._watcher.skipped_samples, **self._unusable}
        return {words: counts[key] for key, words in _SKIPPED_LINES.items() if counts.get(key)}

    def _count_unusable(
        self, values: Array, times: Array | None, keys: list[str | None] | None
    ) -> None:
        channels = values[:, : values.shape[1] - len(self._reading.kept)]
        is_read = np.isfinite(channels)
        if self._log:
            is_read &= channels > 0
        is_unread = ~(is_read.any(axis=1) if self._reading.each else is_read.all(axis=1))
        if times is not None:
            is_unread &= np.isfinite(times)  # The watcher counts a line that has no time.
        self._unusable["unread"] += int(is_unread.sum())
        if keys:
            self._unusable["no key"] += keys.count(None)

    def _push(
        self, values: Array, times: Array | None, keys: list[str | None] | None, is_first: bool
    ) -> Iterator[Matches]:
        reading = self._reading
        # Plain numbers are far quicker to push, but the first push must show the zone and names.
        if len(values) <= 1 and not (is_first or reading.is_grouped or reading.kept):
            yield self._watcher.push(values.squeeze().tolist(), None if times is None else times[0])
            return
        block = replace(self._feed.head, values=values, times=times).split_extra_columns(
            reading.kept
        )
        if not reading.each:
            yield self._watcher.push(block, key=keys)
        elif keys:
            raise ShapegrepError("a watch takes `by` or `each`, but not both")
        else:
            yield from self._push_each_column(block)

    def _push_each_column(self, block: Series) -> Iterator[Matches]:
        for place, values in enumerate(block.columns.T):
            name = block.names[place] if block.names else f"column_{place + 1}"
            yield self._watcher.push(replace(block, values=values, names=()), key=name)

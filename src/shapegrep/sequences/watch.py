"""Watches a stream for sequences.

The events are those that a search would find, except that each shape comes from a prompt watch of
its own. Chains are linked again whenever that may give a new one. Of those that overlap, the first
to be known is the alert.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..live.watches import ChannelsOfFirstSample, LiveSearch, PatternWatch
from ..model.conditions import Tally
from ..model.durations import Length
from ..model.match import Match
from ..model.series import Array, Series, joined_series
from ..sources.axis import Axis
from ..sources.stream_buffer import History, LiveSource
from ..support.pool import Pool
from .chains import Chains, Linker, Moment
from .columns import in_column
from .events import NO_EVENTS, joined_events
from .finders import Finder, Finders
from .plan import (
    Kind,
    SequencePlan,
    SequenceQuery,
    ShapeQuery,
    goes_by_time,
    length_in_steps,
    shapes_of,
)
from .results import MatchMaker
from .scoring import checked
from .shapes import shape_events

# A watch remembers this many steps besides the lengths that its sequence gives, which bounds its
# memory where a part may have any length.
MEMORY_STEPS = 1 << 16
# Samples wait to be joined to those that are held until there are this many pushes of them.
_MOST_LOOSE_BLOCKS = 1024
# A push of more rows than this is joined at once, since the copy then costs little beside it.
_MOST_LOOSE_ROWS = 1024


class SequenceWatch(ChannelsOfFirstSample):
    """The `Watch` for some sequences that compete. That protocol documents its methods.

    With a `delay`, a last part that has no longest length ends as soon as it is long enough.
    """

    def __init__(self, queries: Sequence[SequenceQuery], delay: Length | None) -> None:
        self.queries = queries
        self.delay = delay
        self.log = queries[0].log
        self.shape_watches = {shape: PatternWatch(shape.queries) for shape in shapes_of(queries)}

    def check_times(self, first: Series) -> None:
        if self.delay and self.delay.amount:
            self.delay.is_time("delay", first)
        for query in self.queries:
            query.check(first)
        for shape, watch in self.shape_watches.items():
            column = in_column(first, shape.column, log=False)
            watch.check_channels(column, None)
            watch.check_times(column)

    def goes_by_time(self, first: Series) -> bool:
        return goes_by_time(self.queries, first)

    def start(self, first: Series, axis: Axis, pool: Pool) -> LiveSearch:
        return SequenceStream(self, first, axis, pool)

    def wait(self) -> Length:
        return self.delay or Length(0, "rows")


class _ShapeStream:
    """The events of one shape in a stream.

    Attributes:
        matches: By the `index` of each event that is still held, its match.
        found_count: How many events it has found in all.
    """

    def __init__(self, shape: ShapeQuery, watch: PatternWatch, start: Series, axis: Axis) -> None:
        self.events = NO_EVENTS
        self.matches: dict[int, Match] = {}
        self._column = shape.column
        self._log = watch.log
        self._sketch = shape.sketch_with_rests
        self.found_count = 0
        start = in_column(start, shape.column, watch.log)
        # A shape may count rows, though the rest of its sequence goes by time.
        self._counts_rows = axis.is_clock and not watch.goes_by_time(start)
        self.search = watch.start(start, Axis(axis.size) if self._counts_rows else axis, Pool(1))

    def add(self, more: Series, positions: Array, samples_before: int) -> list[Match]:
        """Search more samples. Each match's `known_at` is a position on the sequence's axis."""
        along = positions
        if self._counts_rows:
            along = samples_before + np.arange(len(more), dtype=float)
        return self.search.add(in_column(more, self._column, self._log), along, positions)

    def keep(self, matches: list[Match], source: LiveSource) -> None:
        """Make events of some matches, whose samples the source holds."""
        firsts = [
            source.first + source.head.start_of(match.window, match.start_row) for match in matches
        ]
        events = shape_events(matches, firsts, self._sketch)
        events["start"] = source.positions[events["first"] - source.first]
        events["end"] = source.positions[events["last"] - source.first]
        events["known"] = [match.known_at for match in matches]
        events["index"] += self.found_count
        self.matches.update(enumerate(matches, self.found_count))
        self.found_count += len(matches)
        self.events = joined_events([self.events, events])

    def forget_before(self, position: float) -> None:
        is_old = self.events["end"] < position
        for index in self.events["index"][is_old].tolist():
            del self.matches[index]
        self.events = self.events[~is_old]


class _Alert(NamedTuple):
    """A chain that has become known. Alerts are given in the order of their first three fields."""

    sample: int  # The sample at which it became known.
    negated_score: float
    first: int
    last: int
    plan_index: int
    chain_index: int


class SequenceStream:
    """The `LiveSearch` of one series for some sequences. That protocol documents its members."""

    idle_steps = 0.0

    def __init__(self, watch: SequenceWatch, first: Series, axis: Axis, pool: Pool) -> None:
        self.skipped = Counter[str]()
        self.tally = Tally()
        self._log = watch.log
        self._plans = [SequencePlan.of(query, first, axis) for query in watch.queries]
        self._finders = Finders(self._plans, is_stream=True)
        self._histories = {finder: History() for finder in self._finders if finder.needs_fit}
        self._shapes = {
            shape: _ShapeStream(shape, shape_watch, first, axis)
            for shape, shape_watch in watch.shape_watches.items()
        }
        shape_matches = {shape: stream.matches for shape, stream in self._shapes.items()}
        self._makers = [MatchMaker(plan, None, shape_matches) for plan in self._plans]
        wait = length_in_steps(watch.delay, first, axis) if watch.delay else 0.0
        self._moment = Moment(
            now=-math.inf,
            is_over=False,
            has_hindsight=False,
            is_prompt=watch.delay is not None,
            wait=wait,
            memory=MEMORY_STEPS + wait + max(plan.stated_length for plan in self._plans),
        )
        self._source = LiveSource(first, axis)
        self._loose: list[tuple[Series, Array, Array]] = []
        self._sample_count = 0
        self._linked_count = 0  # How many events had been found when chains were last linked.
        self._last_alerted = -1  # The last sample of the latest alert.

    def add(self, more: Series, positions: Array, known: Array) -> list[Match]:
        matches = []
        for first in range(0, len(more), MEMORY_STEPS):
            stop = first + MEMORY_STEPS
            block = more.between(first, stop - 1, copy=True)
            matches += self._add(block, positions[first:stop].copy(), known[first:stop].copy())
        return matches

    def catch_up(self) -> list[Match]:
        return []

    def close(self) -> list[Match]:
        if not self._sample_count:
            return []
        for shape in self._shapes.values():
            self._keep(shape, shape.search.close())
            self.tally.add(shape.search.tally)
        for finder in self._finders:
            finder.close()
        self._moment = self._moment._replace(is_over=True)
        return self._alerts(since=None)

    def _add(self, block: Series, positions: Array, known: Array) -> list[Match]:
        self._loose.append((block, positions, known))
        for shape in self._shapes.values():
            self._keep(shape, shape.add(block, positions, self._sample_count))
        for finder in self._finders:
            self._feed(finder, block, positions)
        self._sample_count += len(block)
        since = self._moment.now
        self._moment = self._moment._replace(now=float(positions[-1]))
        matches = self._alerts(since) if self._may_have_news() else []
        if len(self._loose) > _MOST_LOOSE_BLOCKS or len(block) > _MOST_LOOSE_ROWS:
            self._join_loose_blocks()
        if not self._loose:
            self._forget()
        return matches

    def _keep(self, shape: _ShapeStream, matches: list[Match]) -> None:
        if matches:
            self._join_loose_blocks()
            shape.keep(matches, self._source)

    def _feed(self, finder: Finder, block: Series, positions: Array) -> None:
        """Feed a finder, and fit it again wherever that falls due."""
        history = self._histories.get(finder)
        first = 0
        while first < len(block):
            stop = first + history.room if history else len(block)
            piece = block.between(first, stop - 1)
            finder.feed(piece, positions[first:stop], self._sample_count + first)
            if history:
                past = history.add(in_column(piece, finder.column, self._log).columns)
                if past is not None:
                    finder.fit(past, is_stream=True)
            first = stop

    def _may_have_news(self) -> bool:
        """Whether there is a new event, or any event for which a time may have run out."""
        holders: list[_ShapeStream | Finder] = [*self._shapes.values(), *self._finders]
        under_way = sum(len(finder.under_way) for finder in self._finders)
        # A run is counted once while it is under way and twice when it is over, as each is news.
        found_count = 2 * sum(holder.found_count for holder in holders) + under_way
        if found_count != self._linked_count:
            self._linked_count = found_count
            return True
        has_events = under_way > 0 or any(len(holder.events) for holder in holders)
        return has_events and any(map(_waits_for_time, self._plans))

    def _alerts(self, since: float | None) -> list[Match]:
        """The alerts among the chains that became known after a position, or else at the end."""
        linked = [self._chains_known_since(plan, since) for plan in self._plans]
        if not any(map(len, linked)):
            return []
        self._join_loose_blocks()
        source = self._source
        held = source.held()
        passed = [
            checked(maker, chains, held, source.first, self.tally)
            for maker, chains in zip(self._makers, linked, strict=True)
        ]
        matches = []
        for alert in self._disjoint_alerts(passed):
            chain = passed[alert.plan_index].take(np.array([alert.chain_index]))
            [match] = self._makers[alert.plan_index].matches(held, chain, source.first)
            known_at = replace(source.head, times=source.known).time_at(alert.sample)
            matches.append(replace(match, known_at=known_at))
        return matches

    def _chains_known_since(self, plan: SequencePlan, since: float | None) -> Chains:
        shape_tables = {shape: stream.events for shape, stream in self._shapes.items()}
        chains = Linker(plan, self._finders, shape_tables, self._moment).chains()
        if since is not None:
            return chains.take(chains.known > since)
        # Those that were given before overlap their own alerts, and are not given again.
        chains.known[:] = self._moment.now
        return chains

    def _disjoint_alerts(self, chains_of_plans: list[Chains]) -> list[_Alert]:
        """The chains in the order that they became known, without any that overlap an earlier."""
        alerts = []
        for plan_index, chains in enumerate(chains_of_plans):
            samples = self._source.positions.searchsorted(chains.known)
            scores = chains.scores
            columns = np.array([samples, chains.firsts, chains.lasts]).T.tolist()
            for index, (sample, first, last) in enumerate(columns):
                alerts.append(_Alert(sample, -scores[index], first, last, plan_index, index))

        disjoint = []
        for alert in sorted(alerts):
            # Two cycles may share the trough between them.
            if alert.first >= self._last_alerted and alert.last > self._last_alerted:
                self._last_alerted = alert.last
                disjoint.append(alert)
        return disjoint

    def _join_loose_blocks(self) -> None:
        """Join the latest blocks to the held samples. That copies them all, so it is put off."""
        if self._loose:
            blocks, positions, known = zip(*self._loose, strict=True)
            self._source.append(
                joined_series(*blocks), np.concatenate(positions), np.concatenate(known)
            )
            self._loose.clear()

    def _forget(self) -> None:
        oldest = self._moment.now - self._moment.memory
        first_needed = self._sample_count
        for holder in (*self._shapes.values(), *self._finders):
            holder.forget_before(oldest)
            first_needed = min(first_needed, int(holder.events["first"].min(initial=first_needed)))
        for finder in self._finders:
            first_needed = min([first_needed, *finder.under_way["first"].tolist()])
        self._source.forget(oldest, first_needed)


def _waits_for_time(plan: SequencePlan) -> bool:
    """Whether a chain may become known with no new event, just because time has passed."""
    return plan.rules_look_ahead or any(
        stage.part.is_absent or stage.part.counts or stage.kind is Kind.FLAT_AFTER
        for stage in plan.stages
    )

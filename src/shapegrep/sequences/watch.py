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

from ..live.watches import LiveSearch, PatternWatch
from ..model.conditions import Tally
from ..model.durations import Length
from ..model.match import Match
from ..model.series import Array, Series, joined_series
from ..sources.axis import Axis
from ..sources.stream_buffer import History, LiveSource
from ..support.errors import ShapegrepError, count
from ..support.pool import Pool
from .chains import Linker, Moment
from .columns import in_column
from .events import NO_EVENTS, joined_events
from .finders import Finder, Finders
from .plan import Kind, SequencePlan, SequenceQuery, goes_by_time, length_in_steps
from .results import MatchMaker
from .scoring import checked
from .shapes import shape_events, sketch_with_rests

# A watch remembers this many steps besides the lengths that its sequence gives, which bounds its
# memory where a part may have any length.
MEMORY_STEPS = 1 << 16
# Samples wait to be joined to those that are held until there are this many pushes of them.
_MOST_LOOSE_BLOCKS = 1024


class SequenceWatch:
    """The `Watch` for some sequences that compete. That protocol documents its methods.

    With a `delay`, a last part that has no longest length ends as soon as it is long enough.
    """

    def __init__(self, queries: Sequence[SequenceQuery], delay: Length | None) -> None:
        self.queries = queries
        self.delay = delay
        self.log = queries[0].log
        self.shape_watches = {
            id(shape): PatternWatch(shape) for query in queries for shape in query.shapes.values()
        }

    def channels(self, first: Series | None) -> tuple[int | None, tuple[str, ...]]:
        return (None, ()) if first is None else (first.columns.shape[1], first.names)

    def check_channels(self, block: Series, first: Series | None) -> None:
        if first is not None and block.columns.shape[1] != first.columns.shape[1]:
            raise ShapegrepError(
                f"this push has {count(block.columns.shape[1], 'channel')}, and the first had "
                f"{first.columns.shape[1]}: give the same in each, as (samples, channels)"
            )

    def check_times(self, first: Series) -> None:
        if self.delay and self.delay.amount:
            self.delay.is_time("delay", first)
        for query in self.queries:
            query.check(first)
            for index, shape in query.shapes.items():
                column = in_column(first, query.parts[index].column, log=False)
                self.shape_watches[id(shape)].check_channels(column, None)
                self.shape_watches[id(shape)].check_times(column)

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
    """

    def __init__(
        self, watch: PatternWatch, column: str | None, is_plain: bool, first: Series, axis: Axis
    ) -> None:
        self.events = NO_EVENTS
        self.matches: dict[int, Match] = {}
        self._column = column
        self._log = watch.log
        self._sketch = None if is_plain else sketch_with_rests(watch.queries)
        self._count = 0
        first = in_column(first, column, watch.log)
        # A shape may count rows, though the rest of its sequence goes by time.
        self._counts_rows = axis.is_clock and not watch.goes_by_time(first)
        self.search = watch.start(first, Axis(axis.size) if self._counts_rows else axis, Pool(1))

    def add(self, more: Series, positions: Array, first: int) -> list[Match]:
        """Search more samples. Each match's `known_at` is a position on the sequence's axis."""
        along = np.arange(first, first + len(more), dtype=float) if self._counts_rows else positions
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
        events["index"] += self._count
        self.matches.update(enumerate(matches, self._count))
        self._count += len(matches)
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
        self._finders = Finders(self._plans)
        self._histories = {finder: History() for finder in self._finders if finder.needs_fit}
        self._shapes: dict[int, _ShapeStream] = {}
        for query in watch.queries:
            for index, shape in query.shapes.items():
                if id(shape) not in self._shapes:
                    column = query.parts[index].column
                    self._shapes[id(shape)] = _ShapeStream(
                        watch.shape_watches[id(shape)], column, query.is_plain, first, axis
                    )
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
        self._event_count = 0  # How many events there were when chains were last linked.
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
        if len(self._loose) > _MOST_LOOSE_BLOCKS or len(block) > _MOST_LOOSE_BLOCKS:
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
        tables = [shape.events for shape in self._shapes.values()]
        tables += [table for finder in self._finders for table in (finder.events, finder.under_way)]
        event_count = sum(map(len, tables))
        has_new_events = event_count != self._event_count
        self._event_count = event_count
        return has_new_events or (event_count > 0 and any(map(_waits_for_time, self._plans)))

    def _alerts(self, since: float | None) -> list[Match]:
        """The alerts among the chains that became known after a position, or else at the end."""
        chains_of_plans = []
        for plan in self._plans:
            shapes = {index: self._shapes[id(shape)] for index, shape in plan.query.shapes.items()}
            events = {index: shape.events for index, shape in shapes.items()}
            chains = Linker(plan, self._finders, events, self._moment).chains()
            if since is None:
                # Those that were given before overlap their own alerts, and are not given again.
                chains.known[:] = self._moment.now
            else:
                chains = chains.take(chains.known > since)
            chains_of_plans.append(chains)
        if not any(map(len, chains_of_plans)):
            return []

        self._join_loose_blocks()
        source = self._source
        held = source.held()
        alerts = []
        for plan_index, plan in enumerate(self._plans):
            chains = checked(plan, chains_of_plans[plan_index], held, source.first, self.tally)
            chains_of_plans[plan_index] = chains
            samples = source.positions.searchsorted(chains.known)
            columns = np.array([samples, chains.firsts, chains.lasts]).T.tolist()
            for index, (sample, first, last) in enumerate(columns):
                alerts.append(_Alert(sample, -chains.scores[index], first, last, plan_index, index))

        matches = []
        for alert in sorted(alerts):
            # Two cycles may share the trough between them.
            if alert.first < self._last_alerted or alert.last <= self._last_alerted:
                continue
            self._last_alerted = alert.last
            plan = self._plans[alert.plan_index]
            shapes_matches = {
                index: self._shapes[id(shape)].matches for index, shape in plan.query.shapes.items()
            }
            chain = chains_of_plans[alert.plan_index].take(np.array([alert.chain_index]))
            [match] = MatchMaker(plan, None, shapes_matches).matches(held, chain, source.first)
            known_at = replace(source.head, times=source.known).time_at(alert.sample)
            matches.append(replace(match, known_at=known_at))
        return matches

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
            self._event_count -= len(holder.events)
            holder.forget_before(oldest)
            self._event_count += len(holder.events)
            first_needed = min(first_needed, int(holder.events["first"].min(initial=first_needed)))
        for finder in self._finders:
            first_needed = min([first_needed, *finder.under_way["first"].tolist()])
        self._source.forget(oldest, first_needed)


def _waits_for_time(plan: SequencePlan) -> bool:
    """Whether a chain may become known with no new event, just because time has passed."""
    return any(
        step.part.is_absent or step.part.counts or step.kind is Kind.FLAT_AFTER
        for step in plan.steps
    )

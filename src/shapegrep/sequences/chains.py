"""Links events into chains, with one event for each stage of a sequence that must occur.

Each event of the first stage starts a chain, and each later stage adds the first of its events that
may follow. So no search goes back, and chains multiply only where a flat stretch is tried with two
ends. Events are tried in
the order in which they became known, so a stream never changes a link that it has made.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..kernels.events import Successors, Wishes, find_successors
from ..model.series import Array
from ..support.rounding import JITTER
from .events import UNKNOWN_SAMPLE, joined_events, lengths_of
from .finders import Finders
from .plan import Kind, SequencePlan, ShapeQuery, Stage

# Two moves are comparable if the lesser has this share of the other's height. Only comparable
# moves follow each other, and only they end a flat stretch: anything less is a wobble.
COMPARABLE_SHARE = 0.25
# A flat stretch that leads to a move is also tried up to the first move of this share. It may have
# a brief bump on the way, and its score then decides whether it is still flat.
BUMP_SHARE = 0.6
# Unless it is given a length, a flat stretch lasts this share of the moves on both sides of it.
# The cap of a sine wave is shorter than that.
LEAST_FLAT_SHARE = 0.6


class Moment(NamedTuple):
    """What is known when events are linked. Positions and waits are in steps.

    Attributes:
        now: The position of the latest sample.
        is_over: Whether that is the series' last.
        has_hindsight: Whether this is a search. Every event then counts as known from its start,
            and its `known` is set to that.
        is_prompt: Whether a last stage that is open-ended ends as soon as it is long enough.
        wait: How much longer than its limit a stream waits for an event to be recognised.
        memory: How far back from its end a stream can still see the start of a flat stretch.
    """

    now: float
    is_over: bool = True
    has_hindsight: bool = True
    is_prompt: bool = False
    wait: float = 0.0
    memory: float = math.inf


@dataclass
class Chains:
    """Some chains of one sequence.

    Attributes:
        links: By stage, the table that has each chain's event. An absence has none.
        known: The position at which each chain became known.
        repeats: By stage, the events of which a link with a count stands for some.
    """

    links: dict[int, Array]
    known: Array
    repeats: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def joined(cls, batches: Sequence["Chains"]) -> "Chains":
        """All the chains of some batches, which are of one sequence and at least one."""
        stages = batches[0].links
        links = {
            stage: joined_events([batch.links[stage] for batch in batches]) for stage in stages
        }
        return cls(links, np.concatenate([batch.known for batch in batches]), batches[0].repeats)

    def __len__(self) -> int:
        return len(self.known)

    @property
    def heads(self) -> Array:
        """Each chain's first event."""
        return self.links[min(self.links)]

    @property
    def tails(self) -> Array:
        """Each chain's last event."""
        return self.links[max(self.links)]

    @property
    def firsts(self) -> Array:
        return np.asarray(np.min([events["first"] for events in self.links.values()], axis=0))

    @property
    def lasts(self) -> Array:
        """Each chain's last sample. An event may outlast the next, if that is in another column."""
        return np.asarray(np.max([events["last"] for events in self.links.values()], axis=0))

    @property
    def scores(self) -> Array:
        """Each chain is as good as its worst event."""
        return np.asarray(np.min([events["score"] for events in self.links.values()], axis=0))

    def take(self, chosen: Array) -> "Chains":
        """A copy of some of the chains, which are chosen by a mask or by their indices."""
        indices = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        links = {stage: events.take(indices) for stage, events in self.links.items()}
        return Chains(links, self.known[indices], self.repeats)

    def with_link(self, stage: int, events: Array) -> "Chains":
        known = np.maximum(self.known, events["known"])
        return Chains({**self.links, stage: events}, known, self.repeats)


class _Absence(NamedTuple):
    """For each of some chains, the time in which an event must not occur. All are positions.

    Attributes:
        known: When the chain is known, if nothing has occurred by then.
        least_heights: How tall an event must be to count.
        counts_ongoing: Whether an event counts that started earlier, and is still going on.
    """

    starts: Array
    stops: Array
    known: Array
    least_heights: Array
    counts_ongoing: bool


class Linker:
    """Makes the chains of one sequence from the events that have been found so far."""

    def __init__(
        self,
        plan: SequencePlan,
        finders: Finders,
        shapes: Mapping[ShapeQuery, Array],
        moment: Moment,
    ) -> None:
        """`shapes` has the events of each shape."""
        self._stages = plan.stages
        self._present = plan.present
        self._gap = plan.gap
        self._finders = finders
        self._shapes = {index: shapes[shape] for index, shape in plan.query.shapes.items()}
        self._rules_look_ahead = plan.rules_look_ahead
        self._moment = moment
        self._repeats: dict[int, Array] = {}

    def chains(self) -> Chains:
        first, *later = self._present
        starts_flat = self._stages[first].kind is Kind.FLAT_BEFORE
        anchor = later.pop(0) if starts_flat else first
        events = self.events_of(anchor)
        chains = Chains({anchor: events}, events["known"], self._repeats)
        for index in later:
            if self._stages[index].kind is Kind.FLAT_AFTER:
                chains = self._with_flat_after(chains, index)
            else:
                chains = self._with_successor(chains, index)
        if starts_flat:
            chains = self._with_flat_before(chains, first)
        for index, stage in enumerate(self._stages):
            if stage.part.is_absent:
                chains = self._without(chains, index)
        if self._rules_look_ahead and not self._moment.has_hindsight:
            chains = self._known_after_own_length(chains)
        return chains.take(chains.known <= self._moment.now)

    def _known_after_own_length(self, chains: Chains) -> Chains:
        """The chains, each of which waits for the stretch after it that its rules will look at."""
        ends = np.max([events["end"] + events["slack"] for events in chains.links.values()], axis=0)
        lengths = ends - chains.heads["start"]
        known = np.maximum(chains.known, self._at_the_latest(ends + lengths))
        return replace(chains, known=known)

    # The events of one stage

    def events_of(self, index: int) -> Array:
        """The events of a stage that have its lengths, in the order in which they are tried."""
        stage = self._stages[index]
        if stage.kind is Kind.SHAPE:
            events = self._shapes[index]
        elif stage.kind is Kind.MOVE:
            moves = self._finders.of(stage).events
            events = moves.compress(moves["height"] * stage.sign > 0)
        else:
            events = self._runs_of(index)
        lengths = lengths_of(events)
        shortest = stage.shortest
        if stage.kind is Kind.MOVE and not (stage.part.is_absent or stage.part.counts):
            # Its ends may yet move out to meet its neighbours, and its length is checked then.
            lengths_may_grow_by = 2 * events["slack"]
            shortest = shortest - lengths_may_grow_by
        events = self._in_order(events.compress((lengths >= shortest) & (lengths <= stage.longest)))
        return self._repeated(events, index) if stage.part.counts else events

    def _runs_of(self, index: int) -> Array:
        """A stage's runs. One that is still under way counts where nothing later can undo it."""
        stage = self._stages[index]
        finder = self._finders.of(stage)
        ends_early = self._ends_early(index) and not stage.part.counts
        is_sure_early = stage.part.is_absent and stage.is_open_ended
        if not (ends_early or is_sure_early):
            return finder.events
        runs = joined_events([finder.events, finder.under_way])
        runs["known"] = runs["long_enough_at"]
        if ends_early:
            runs["last"] = runs["long_enough_sample"]
            runs["end"] = runs["long_enough_at"]
        return runs

    def _ends_early(self, index: int) -> bool:
        """Whether a stage's event ends as soon as it is long enough, so that an alert is prompt."""
        is_last = index == len(self._stages) - 1 and index == self._present[-1]
        return self._moment.is_prompt and is_last and self._stages[index].is_open_ended

    def _in_order(self, events: Array) -> Array:
        """A copy of some events, in the order that they became known, and then tallest first."""
        known = events["start"] if self._moment.has_hindsight else events["known"]
        order = np.lexsort((-np.abs(events["height"]), known))
        events = events.take(order)
        events["known"] = known[order]
        return events

    def _repeated(self, events: Array, index: int) -> Array:
        """One event for each whole train of repeats that has a stage's count."""
        stage = self._stages[index]
        assert stage.part.counts
        fewest, most = stage.part.counts
        # A move at a finer scale may lie within another, and is no further repeat.
        earlier_ends = np.maximum.accumulate(np.append(-math.inf, events["end"]))[:-1]
        events = events.compress(events["start"] >= earlier_ends)
        self._repeats[index] = events
        if not len(events):
            return events

        heads, over_at = self._heads_of_trains(events, stage)
        counts = np.diff(heads, append=len(events))
        has_count = (fewest <= counts) & (counts <= most)
        heads = heads[has_count]
        counts = counts[has_count]
        if self._ends_early(index):
            counts = np.minimum(counts, fewest)
        tails = heads + counts - 1

        trains = events.take(heads)
        trains["last"] = events["last"][tails]
        trains["end"] = events["end"][tails]
        trains["index"] = heads
        trains["count"] = counts
        if len(heads):
            # Each even entry of the result spans one train, and each odd one what lies between.
            bounds = np.column_stack([heads, tails + 1]).ravel()
            trains["score"] = np.minimum.reduceat(np.append(events["score"], 1), bounds)[::2]
        if self._ends_early(index):
            trains["known"] = events["known"][tails]
        elif not self._moment.has_hindsight:
            trains["known"] = self._at_the_latest(over_at[tails])
        return trains

    def _heads_of_trains(self, events: Array, stage: Stage) -> tuple[Array, Array]:
        """Which repeats start a train, and when a train that ends in each is known to be over."""
        waits = 2 * events["slack"] if stage.within is None else stage.within
        # A repeat that starts in time is recognised only once it has ended. It is given twice the
        # length of the one before it to do so.
        over_at = events["end"] + waits + 2 * lengths_of(events) + self._moment.wait
        over_at = np.maximum(over_at, events["known"])
        is_in_time = events["start"][1:] <= (events["end"] + waits)[:-1]
        follows = is_in_time & (events["known"][1:] <= over_at[:-1])
        return np.flatnonzero(np.append(True, ~follows)), over_at

    def _at_the_latest(self, positions: Array) -> Array:
        """When something is known that waits for some positions, or else for the series to end."""
        return np.minimum(positions, self._moment.now) if self._moment.is_over else positions

    # Links

    def _with_successor(self, chains: Chains, index: int) -> Chains:
        stage = self._stages[index]
        earlier_stage = self._stages[max(chains.links)]
        earlier = chains.tails
        events = self.events_of(index)
        least_heights = _least_heights(earlier, earlier_stage, stage)
        may_overlap = _are_independent(earlier_stage, stage) and stage.within is None
        if may_overlap:
            # A value crosses a limit during a move, so the next event is the one that goes on.
            found = _first_to_outlast(events, earlier, least_heights)
        else:
            least_starts = _earliest_starts(earlier, earlier_stage, stage)
            found = _first_to_start(events, least_starts, least_heights)
        chains = chains.take(found >= 0)
        earlier = chains.tails
        later = events.take(found[found >= 0])

        waits = later["start"] - earlier["end"]
        if stage.within is not None:
            follows = waits <= stage.within
        elif earlier_stage.kind is Kind.FLAT_AFTER and stage.kind is Kind.MOVE:
            follows = waits <= 0  # It must be the very move that ended the flat stretch.
        else:
            are_touching = later["first"] <= earlier["last"] + 1
            follows = are_touching | (waits <= earlier["slack"] + later["slack"])
        if may_overlap:
            follows &= later["start"] > earlier["start"]
        if _are_compared(earlier_stage, stage):
            # One move may undo all the stairs of a staircase.
            heights = np.maximum(np.abs(earlier["height"]), np.abs(self._net_move(chains, stage)))
            follows &= heights >= COMPARABLE_SHARE * np.abs(later["height"])
        return chains.with_link(index, later).take(follows)

    def _net_move(self, chains: Chains, stage: Stage) -> Array:
        """The sum of each chain's rises and falls so far, in the column of a stage."""
        total = np.zeros(len(chains))
        for index, events in chains.links.items():
            if self._stages[index].kind is Kind.MOVE and self._stages[index].column == stage.column:
                total += events["height"]
        return total

    def _with_flat_after(self, chains: Chains, index: int) -> Chains:
        """Add the stretch from each chain's end to the next comparable move, and past any bumps."""
        strict, has_length = self._with_flat_until(chains, index, COMPARABLE_SHARE)
        batches = [strict.take(has_length)]
        later = [self._stages[present] for present in self._present if present > index]
        if later and later[0].kind is Kind.MOVE:
            lenient, has_length = self._with_flat_until(chains, index, BUMP_SHARE)
            is_longer = lenient.tails["end"] > strict.tails["end"]
            batches.append(lenient.take(has_length & is_longer))
        return Chains.joined(batches)

    def _with_flat_until(self, chains: Chains, index: int, share: float) -> tuple[Chains, Array]:
        """Add the stretch up to the next move of a share, and say where its length fits."""
        stage = self._stages[index]
        earlier = chains.tails
        earlier_stage = self._stages[max(chains.links)]
        moves = self._in_order(self._finders.of(stage).events)
        # The moves of a shape's own edges must not be taken for the next.
        least_starts = earlier["end"]
        if earlier_stage.kind is Kind.MOVE:
            least_starts = _earliest_starts(earlier, earlier_stage, stage)
        found = _first_to_start(moves, least_starts, share * np.abs(earlier["height"]))

        # A flat stretch keeps its neighbour's height, by which it is scored and compared.
        flats = earlier.copy()
        flats["first"] = earlier["last"]
        flats["start"] = earlier["end"]
        flats["score"] = 1
        flats["count"] = 1
        flats["slack"] = 1
        # With no such move so far, it lasts to the end of the series.
        flats["last"] = UNKNOWN_SAMPLE
        flats["end"] = self._moment.now
        flats["known"] = self._moment.now if self._moment.is_over else math.inf
        ending_moves = moves.take(found[found >= 0])
        flats["last"][found >= 0] = ending_moves["first"]
        flats["end"][found >= 0] = ending_moves["start"]
        flats["known"][found >= 0] = ending_moves["known"]

        shortest = _shortest_flats(stage, earlier, found, moves)
        if self._ends_early(index):
            long_enough_at = flats["start"] + _shortest_flats(stage, earlier)
            # It ends early unless a move that ended it was already known by then.
            is_early = flats["known"] > np.maximum(long_enough_at, chains.known)
            flats["last"][is_early] = UNKNOWN_SAMPLE
            flats["end"][is_early] = long_enough_at[is_early] + JITTER
            flats["known"][is_early] = long_enough_at[is_early]
            shortest = np.where(is_early, 0, shortest)
        lengths = lengths_of(flats)
        has_length = (lengths >= shortest) & (lengths <= stage.longest)
        return chains.with_link(index, flats), has_length

    def _with_flat_before(self, chains: Chains, index: int) -> Chains:
        """Add the stretch back from each chain's start to the last comparable move before it."""
        stage = self._stages[index]
        later = chains.heads
        moves = self._finders.of(stage).events
        moves = moves.take(np.argsort(-moves["end"], kind="stable"))
        # Backwards in time, a move starts where it ends.
        backwards = -moves["end"]
        known = moves["start"] if self._moment.has_hindsight else moves["known"]
        wishes = Wishes(
            from_index=backwards.searchsorted(-later["start"]),
            least_starts=-later["start"],
            least_heights=COMPARABLE_SHARE * np.abs(later["height"]),
            known_by=chains.known,
        )
        found = _successors(backwards, np.abs(moves["height"]), known, wishes)

        flats = later.copy()
        flats["last"] = later["first"]
        flats["end"] = later["start"]
        flats["score"] = 1
        flats["count"] = 1
        # With no such move, it has lasted since the start of the series.
        flats["first"] = UNKNOWN_SAMPLE
        flats["start"] = np.maximum(later["start"] - self._moment.memory, 0)
        is_seen = found >= 0
        is_seen[is_seen] = moves["end"][found[is_seen]] >= flats["start"][is_seen]
        flats["first"][is_seen] = moves["last"][found[is_seen]]
        flats["start"][is_seen] = moves["end"][found[is_seen]]
        lengths = lengths_of(flats)
        shortest = _shortest_flats(stage, later, found, moves)
        has_length = (lengths >= shortest) & (lengths <= stage.longest)
        return chains.with_link(index, flats).take(has_length)

    # Absences

    def _without(self, chains: Chains, index: int) -> Chains:
        """The chains that lack a stage's event in the time that the stage gives."""
        absence = self._absence(chains, index)
        is_absent = self._is_covered(absence, index) & ~self._occurs_in(absence, index)
        return replace(chains, known=self._at_the_latest(absence.known)).take(is_absent)

    def _absence(self, chains: Chains, index: int) -> _Absence:
        stage = self._stages[index]
        before = [present for present in self._present if present < index]
        after = [present for present in self._present if present > index]
        neighbour = before[-1] if before else after[0]
        beside = chains.links[neighbour]
        least_heights = _least_heights(beside, self._stages[neighbour], stage)
        known = chains.known
        if not before:
            assert stage.within is not None
            starts = beside["start"] - stage.within
            stops = beside["start"] - JITTER
            return _Absence(starts, stops, known, least_heights, counts_ongoing=True)

        if stage.within is None:
            stops = chains.links[after[0]]["start"] - JITTER
        else:
            stops = beside["end"] + stage.within
            known = np.maximum(known, stops - 2 * JITTER + self._moment.wait)
        if stage.is_run:
            # A run that ends with its neighbour may be that very neighbour, and so does not count.
            return _Absence(
                beside["end"] + JITTER, stops, known, least_heights, counts_ongoing=True
            )
        starts = _earliest_starts(beside, self._stages[neighbour], stage)
        return _Absence(starts, stops, known, least_heights, counts_ongoing=False)

    def _occurs_in(self, absence: _Absence, index: int) -> Array:
        """Whether an event of a stage falls in each chain's absence."""
        events = self.events_of(index)
        if absence.counts_ongoing:
            events = events.take(np.argsort(events["end"], kind="stable"))
            found = _first_to_end(events, absence.starts, absence.least_heights)
        else:
            found = _first_to_start(events, absence.starts, absence.least_heights)
        has_event = found >= 0
        first_events = events.take(found[has_event])
        is_in_time = first_events["start"] <= absence.stops[has_event]
        if not self._moment.has_hindsight:
            is_in_time &= first_events["known"] <= np.ceil(absence.known[has_event])
        occurs = np.zeros(len(found), bool)
        occurs[has_event] = is_in_time
        return occurs

    def _is_covered(self, absence: _Absence, index: int) -> Array:
        """Whether the data covers each absence. Nothing is known to be absent from an outage."""
        starts = absence.starts
        stops = absence.stops
        is_covered = (starts >= -2 * JITTER) & (stops <= self._moment.now + 2 * JITTER)
        gap_share, gap_floor = self._gap
        longest_gaps = gap_share * (stops - starts) + gap_floor
        outages = self._finders.outages_of(self._stages[index])
        found = _first_to_end(outages, starts + longest_gaps, longest_gaps)
        has_outage = found >= 0
        latest_starts = (stops - longest_gaps)[has_outage]
        is_covered[has_outage] &= outages["start"][found[has_outage]] > latest_starts
        return np.asarray(is_covered)


def _are_compared(earlier: Stage, later: Stage) -> bool:
    """Whether a stage is a move that must be comparable with the event of the stage before it."""
    return later.kind is Kind.MOVE and earlier.column == later.column and not earlier.is_run


def _are_independent(earlier: Stage, later: Stage) -> bool:
    """Whether the events of two stages can go on at the same time."""
    return earlier.column != later.column or earlier.is_run or later.is_run


def _least_heights(earlier: Array, earlier_stage: Stage, stage: Stage) -> Array:
    share = COMPARABLE_SHARE if _are_compared(earlier_stage, stage) else 0.0
    return np.asarray(share * np.abs(earlier["height"]))


def _earliest_starts(earlier: Array, earlier_stage: Stage, stage: Stage) -> Array:
    """Where the successor of each of some events may start, at the earliest."""
    after_start = earlier["start"] + JITTER
    if _are_independent(earlier_stage, stage) and stage.within is not None:
        # An effect may set in while its cause is still going on.
        return np.asarray(after_start)
    return np.asarray(np.maximum(after_start, earlier["end"] - earlier["slack"]))


def _shortest_flats(
    stage: Stage, beside: Array, found: Array | None = None, moves: Array | None = None
) -> Array:
    """How long each flat stretch must be, given its event and any move `found` on its far side."""
    if stage.part.lengths:
        return np.full(len(beside), max(stage.shortest, JITTER))
    lengths = lengths_of(beside)
    if found is not None and moves is not None:
        lengths[found >= 0] = np.minimum(lengths[found >= 0], lengths_of(moves)[found[found >= 0]])
    # Three samples are the fewest that can show a level.
    return np.asarray(np.maximum(LEAST_FLAT_SHARE * lengths, 2))


def _first_to_start(events: Array, least_starts: Array, least_heights: Array) -> Array:
    """For each wish, the index of the first event that starts late enough and is tall enough."""
    # No event is known before it starts, so those that were known earlier need not be tried.
    from_index = events["known"].searchsorted(least_starts)
    wishes = Wishes(from_index, least_starts, least_heights, np.full(len(from_index), math.inf))
    return _successors(events["start"], np.abs(events["height"]), events["known"], wishes)


def _first_to_outlast(events: Array, earlier: Array, least_heights: Array) -> Array:
    """The same for the first that ends after each of some earlier events."""
    from_index = events["known"].searchsorted(earlier["start"] + JITTER)
    least_ends = earlier["end"] + JITTER
    wishes = Wishes(from_index, least_ends, least_heights, np.full(len(from_index), math.inf))
    return _successors(events["end"], np.abs(events["height"]), events["known"], wishes)


def _first_to_end(events: Array, least_ends: Array, least_heights: Array) -> Array:
    """The same for the first that ends late enough, among events in order of end."""
    from_index = events["end"].searchsorted(least_ends)
    wishes = Wishes(from_index, least_ends, least_heights, np.full(len(from_index), math.inf))
    return _successors(events["end"], np.abs(events["height"]), events["known"], wishes)


def _successors(starts: Array, heights: Array, knowns: Array, wishes: Wishes) -> Array:
    # The kernel is compiled for arrays of their own, and these are fields of records.
    events = Successors(
        starts.copy(), heights.copy(), knowns.copy(), np.empty(len(starts), np.int64)
    )
    found = np.empty(len(wishes.from_index), np.int64)
    find_successors(events, Wishes._make(map(np.copy, wishes)), found)
    return found

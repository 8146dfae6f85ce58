"""A worker's part of a scan: the candidate windows of some chunks, for every pattern."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..kernels.records import NoiseFloors
from ..kernels.window_limits import SKIP_REASONS, count_skipped
from ..matchers.choice import matcher_for
from ..matchers.matcher import Matcher, Threshold
from ..model.conditions import Tally
from ..model.series import Array
from ..model.windows import NO_CANDIDATES, clear_of, joined, ranked, shifted
from ..scoring.plan import Plan
from ..scoring.trains import with_half_margins
from ..sources.blocks import NO_FLOORS, Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.noise_floor import fit_noise_floors
from ..sources.source import MemorySource, Source
from ..support.pool import Pool
from .contenders import passing_contenders
from .coverage import Coverage
from .filters import Filters
from .screening import ends_in, has_one_winner, pinned_groups, strictest_limits
from .tracks import Tracks


class Candidates(NamedTuple):
    """What a worker returns for some chunks."""

    tables: list[Array]  # The candidates of each chunk, numbered as in the whole source.
    skipped: Counter[str]  # How many windows could not be scored, by reason.
    tally: Tally  # What the prefilters and rules did.
    coverage: Coverage  # Which samples some window could reach.


@dataclass(frozen=True)
class Scanner:
    """A matcher and filters for each pattern. It serves any source whose axis fits the plans."""

    matchers: tuple[Matcher, ...]
    filters: tuple[Filters, ...]
    noise_floors: NoiseFloors = NO_FLOORS

    @classmethod
    def of(cls, *plans: Plan) -> "Scanner":
        return cls(tuple(map(matcher_for, plans)), tuple(map(Filters.of, plans)))

    @cached_property
    def plans(self) -> list[Plan]:
        return [matcher.plan for matcher in self.matchers]

    @cached_property
    def groups(self) -> list[LengthGroup]:
        """The length groups of every pattern whose windows may end anywhere."""
        return [
            self._with_context_for_rules(replace(group, pattern=index))
            for index, matcher in enumerate(self.matchers)
            if not matcher.plan.query.is_pinned
            for group in matcher.groups
        ]

    @cached_property
    def pinned_groups(self) -> list[LengthGroup]:
        """The length groups of the patterns whose windows must end at given samples."""
        return [self._with_context_for_rules(group) for group in pinned_groups(self.plans)]

    def _with_context_for_rules(self, group: LengthGroup) -> LengthGroup:
        """The group with one more length of context, if a test asks what follows a window."""
        patterns = group.pinned or (group.pattern,)
        if any(self.filters[pattern].looks_ahead for pattern in patterns):
            return replace(group, context=group.context + 1)
        return group

    @property
    def can_pack(self) -> bool:
        """Whether one block may hold several series."""
        return all(matcher.can_pack for matcher in self.matchers)

    @property
    def needs_noise_floors(self) -> bool:
        return any(plan.query.measures_clarity for plan in self.plans)

    def fitted(
        self, source: Source, is_stream: bool = False, pool: Pool | None = None
    ) -> "Scanner":
        """The scanner with the noise floors of a source or a stream, if it needs them."""
        if not self.needs_noise_floors:
            return self
        return replace(self, noise_floors=fit_noise_floors(source, is_stream, pool))

    def horizon(self, group: LengthGroup) -> float:
        """How far samples matter past the place where a window of the group is first tried."""
        longest = float(group.lengths[-1])
        matcher = self.matchers[group.pattern]
        filters = self.filters[group.pattern]
        lead = matcher.lead(longest)
        for_room = filters.whole_shape.look_ahead(longest) if filters.whole_shape else 0.0
        horizon = max(matcher.horizon(longest), longest + lead + for_room)
        if filters.looks_ahead:
            horizon += longest + 2 * lead  # The stretch after a window that has grown at both ends.
        return horizon

    def candidates(
        self,
        chunks: list[Chunk],
        read: Callable[[], MemorySource],
        threshold: Threshold,
        barred: Sequence[Array] | None = None,
        is_offline: bool = False,
    ) -> Candidates:
        """A worker's task: the windows of some chunks that pass the filters.

        Args:
            chunks: Where to look.
            read: Gives the samples that the chunks need. It is called on the worker.
            threshold: The lowest score that is wanted, which may rise meanwhile.
            barred: For each pattern, a table of stretches that its windows may not overlap.
            is_offline: Whether the candidates are for a search of recorded data. It notes which
                samples some window can reach, and needs no candidate that can never be selected.
        """
        source = read()
        if not source.axis.size:
            return Candidates([NO_CANDIDATES] * len(chunks), Counter(), Tally(), Coverage())
        barred = barred or [NO_CANDIDATES] * len(self.matchers)
        task = _Task(self, source, threshold, barred, is_offline)
        tables = [task.candidates_of(chunk) for chunk in chunks]
        counts = zip(SKIP_REASONS, task.skipped.tolist(), strict=True)
        skipped = Counter({reason: count for reason, count in counts if count})
        return Candidates(tables, skipped, task.tally, task.coverage)


@dataclass
class _Task:
    """The state of one call of `Scanner.candidates`."""

    scanner: Scanner
    source: MemorySource
    threshold: Threshold
    barred: Sequence[Array]
    is_offline: bool
    tally: Tally = field(default_factory=Tally)
    coverage: Coverage = field(default_factory=Coverage)
    skipped: Array = field(default_factory=lambda: np.zeros(len(SKIP_REASONS), np.int64))

    def candidates_of(self, chunk: Chunk) -> Array:
        if chunk.group.pinned:
            return self._with_pinned_ends(chunk)
        return self._with_free_ends(chunk)

    def _with_free_ends(self, chunk: Chunk) -> Array:
        """The candidates of a chunk of one pattern, whose windows may end anywhere."""
        pattern = chunk.group.pattern
        matcher = self.scanner.matchers[pattern]
        plan = matcher.plan
        noise_floors = self.scanner.noise_floors if plan.query.measures_clarity else NO_FLOORS
        block = self.source.block(chunk, plan.limits, noise_floors)
        tracks = Tracks.of_block(self.source, block, plan.query.log)
        threshold = self.threshold.of(plan)
        table = NO_CANDIDATES
        if len(block) > 1:
            filters = self.scanner.filters[pattern]
            sieve = filters.sieve(tracks, block, self.tally, threshold.cancelled)
            table = matcher.candidates(chunk, block, threshold, sieve)
        table = self._passing(pattern, table, block, tracks, threshold)
        if len(block):
            self._count_left_out(chunk, block, matcher)
        return table

    def _count_left_out(self, chunk: Chunk, block: Block, matcher: Matcher) -> None:
        """Count the windows that cannot be scored, and note the samples that none reaches."""
        plan = matcher.plan
        skips_flat = plan.method.normalize != "none"
        count_skipped(
            block.stretch,
            plan.limits,
            chunk.group.lengths,
            float(chunk.start),
            float(chunk.stop),
            block.extents,
            skips_flat,
            self.skipped,
        )
        if self.is_offline:
            is_shortest = chunk.group.lengths[0] == matcher.groups[0].lengths[0]
            self.coverage.survey(chunk, block, plan.limits, is_shortest, self.source.axis.first)

    def _with_pinned_ends(self, chunk: Chunk) -> Array:
        """The candidates of a chunk of ends, which several patterns share."""
        assert chunk.ends is not None
        first_sample = self.source.axis.first
        plans = [self.scanner.plans[pattern] for pattern in chunk.group.pinned]
        block = self.source.block(chunk, strictest_limits(plans), self.scanner.noise_floors)
        ends = ends_in(block, chunk.ends - first_sample, plans)
        if ends is None:
            return NO_CANDIDATES
        tracks = Tracks.of_block(self.source, block, plans[0].query.log)
        # Where a series can have only one match, its best so far is a threshold for the rest.
        has_single_winner = has_one_winner(ends, plans)
        any_single_winner = has_single_winner.any()

        tables = []
        for pattern, plan in zip(chunk.group.pinned, plans, strict=True):
            threshold = self.threshold.of(plan)
            scored = block if plan.query.measures_clarity else block.without_noise_floors()
            table = self.scanner.matchers[pattern].ending_at(ends, scored, threshold)
            if any_single_winner:
                parts = block.parts(block.samples(table["last"]))
                table = table.compress(table["score"] >= ends.scores_to_beat[parts])
            table = self._passing(pattern, table, block, tracks, threshold)
            tables.append(table)
            if any_single_winner:
                parts = block.parts(block.samples(table["last"] - first_sample))
                best = ends.scores_to_beat.copy()
                scores = np.where(has_single_winner[parts], table["score"], -np.inf)
                np.maximum.at(best, parts, scores)
                ends = ends.with_scores_to_beat(best)
            if threshold.cancelled[0]:
                break
        if plans[0].query.is_forming:
            return _best_at_each_end(joined(tables))
        return joined(tables)

    def _passing(
        self, pattern: int, table: Array, block: Block, tracks: Tracks, threshold: Threshold
    ) -> Array:
        """Those of one pattern's windows that count, numbered as in the whole source."""
        first_sample = self.source.axis.first
        plan = self.scanner.plans[pattern]
        filters = self.scanner.filters[pattern]
        barred = shifted(self.barred[pattern], -first_sample)
        table = table.compress(table["score"] >= threshold.score)
        passing = partial(
            filters.passing, tracks, block, tally=self.tally, cancelled=threshold.cancelled
        )
        if plan.query.is_close_form:
            # The window is tested with the whole rest on each side, but keeps only half of each.
            table = clear_of(with_half_margins(block, plan.limits, passing(table)), barred)
            table = table.compress(table["score"] >= threshold.score)
        elif self.is_offline and filters.has_tests and not plan.limits.is_pinned:
            table = passing_contenders(clear_of(table, barred), passing)
        else:
            table = passing(clear_of(table, barred))
        table["pattern"] = pattern
        return shifted(table, first_sample)


def _best_at_each_end(table: Array) -> Array:
    table = ranked(table)
    _, best = np.unique(table["last"], return_index=True)
    return table.take(best)

"""Searches a sample of the data, and noise like it, to choose each pattern's cut.

A sketch's score already measures it against the noise, so its cut is fixed. Its sample is searched
only to show what lies on each side of that cut.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..engine.results import matches_in
from ..engine.scan import scan
from ..engine.scanner import Scanner
from ..model.conditions import Tests, quantities_in
from ..model.match import Cut, Match, Memory
from ..model.query import Query, QuerySet
from ..model.series import Array, Series
from ..model.windows import joined, ranked, shifted
from ..scoring.learned_model.background import background_of
from ..scoring.plan import Plan
from ..sources.noise import noise_like
from ..sources.sample import Sample
from ..support.pool import Pool
from .recognition import count_recognised, remembered
from .sampler import Sampler, usual_length
from .threshold import (
    LOWEST_CUT,
    RUNNERS_UP,
    Ranked,
    count_beyond_noise,
    count_to_valley,
    cut_after,
    examples_agree,
)

# This is the cut of examples when the data is too short to hold a single window.
CUT_WITH_NO_DATA = 0.9
# Of a shape's windows in noise, this many are listed at first. It changes only the speed.
_FIRST_DEPTH = 64
# A round of listing noise goes this many times as deep as the round before it.
_DEEPER = 8
# A sketch's runners-up are sought down to this far under its cut.
_SHOWN_UNDER_THE_CUT = 0.1
# A window that scores more than this is a copy of an example, but for rounding.
_COPY_SCORE = 1 - 1e-9


class _Listing(NamedTuple):
    """One pattern's windows in the sample."""

    plan: Plan
    table: Array  # The windows, best first.
    copies: int  # How many at its head are the examples themselves.
    floor: float  # Nothing is known of the windows under this score.
    beyond_noise: int  # How many of the others may be kept before noise would give too many.

    @property
    def ranked(self) -> Ranked:
        return Ranked(self.table["score"][self.copies :], self.floor, len(self.plan.like))

    def count_from(self, cut: float) -> int:
        """How many windows reach a cut, the examples among them."""
        return int(np.count_nonzero(self.table["score"] >= cut))


class Survey:
    """Chooses the cuts of queries whose models are fitted."""

    def __init__(self, queries: QuerySet, sampler: Sampler, pool: Pool) -> None:
        self._queries = queries.mapped(_with_plain_tests)
        self._sampler = sampler
        self._pool = pool
        self._length = max(
            usual_length(Plan.of(query, sampler.head, sampler.longest_axis))
            for query in self._queries
        )
        self._sample = sampler.sample(self._length)

    def cut(self, earlier: Mapping[str | None, Query]) -> Cut:
        """The cuts, with the windows on both sides of them.

        By name, `earlier` has the query of a learned pattern before it was given more examples.
        The pattern then keeps at least as many windows as that query does.
        """
        cuts = {query.name: _cut_without_data(query) for query in self._queries}
        plans = [self._plan(query) for query in self._queries]
        plans = [plan for plan in plans if not plan.is_too_short]
        if not plans:
            return Cut(cuts, np.empty(0), np.empty(0, bool), ())

        scanner = Scanner.of(*plans)
        memories = {}
        if all(plan.query.measures_clarity for plan in plans):
            table = self._scan(scanner, self._sample, min(cuts.values()) - _SHOWN_UNDER_THE_CUT)
        else:
            table, listings = self._beside_noise(scanner)
            for listing in listings:
                query = listing.plan.query
                if query.occurrence_score is None:
                    fewest = self._count_found(earlier[query.name]) if query.earlier else 0
                    cuts[query.name] = self._cut_of(listing, fewest)
                    memories[query.name] = self._memory_of(listing, cuts[query.name])

        cut_of_each_plan = np.array([cuts[plan.query.name] for plan in plans])
        is_kept = table["score"] >= cut_of_each_plan[table["pattern"]]
        left_out = table[~is_kept][:RUNNERS_UP]
        runners_up = [self._as_match(left_out[[rank]], scanner) for rank in range(len(left_out))]
        return Cut(cuts, table["score"], is_kept, tuple(runners_up), memories)

    def _plan(self, query: Query) -> Plan:
        return Plan.of(query, self._sampler.head, self._sample.source.axis)

    def _cut_of(self, listing: _Listing, fewest: int = 0) -> float:
        """The cut of a pattern that is not a sketch. It keeps at least the `fewest` windows."""
        usual_cut = listing.plan.query.usual_cut
        if usual_cut is not None:
            return usual_cut if listing.copies else self._carried_cut(listing, usual_cut)
        found_earlier = min(fewest, len(listing.table)) - listing.copies
        standing_apart = min(count_to_valley(listing.ranked), listing.beyond_noise)
        return cut_after(listing.ranked, max(standing_apart, found_earlier))

    def _carried_cut(self, listing: _Listing, usual_cut: float) -> float:
        """The cut of a learned pattern in data that it was not learned from."""
        model = listing.plan.query.model
        if model is None or model.memory is None:
            return usual_cut
        background = background_of(self._sample, listing.plan, model.bins)
        if background is None:
            return usual_cut
        # The examples are not in this data, so they count neither as matches nor as certainty.
        to_valley = count_to_valley(listing.ranked._replace(examples=1))
        standing_apart = listing.table[: min(to_valley, listing.beyond_noise)]
        recognised = count_recognised(model, background, standing_apart)
        if recognised > listing.count_from(usual_cut):
            return cut_after(listing.ranked, recognised)
        return usual_cut

    def _count_found(self, query: Query) -> int:
        """How many windows of the sample a learned pattern finds when it is sought alone."""
        plan = self._plan(_with_plain_tests(query))
        if plan.is_too_short:
            return 0
        _, [listing] = self._beside_noise(Scanner.of(plan))
        return listing.count_from(self._cut_of(listing))

    def _memory_of(self, listing: _Listing, cut: float) -> Memory | None:
        """What a pattern is to remember of the sample. One that has a memory keeps it."""
        model = listing.plan.query.model
        if model is None:
            return None
        if model.memory is not None:
            return model.memory
        background = background_of(self._sample, listing.plan, model.bins)
        if background is None:
            return None
        return remembered(model, background, listing.table, listing.count_from(cut))

    def _beside_noise(self, scanner: Scanner) -> tuple[Array, list[_Listing]]:
        """The sample's windows, and each pattern's share of them, compared with those of noise."""
        is_learned = all(plan.query.model for plan in scanner.plans)
        noise = noise_like(self._sample, self._length, keeps_levels=is_learned)
        # Poor windows of a shape are slow to list, so go no deeper than noise makes worth while.
        depth = None if is_learned else _FIRST_DEPTH
        while True:
            noise_table = self._scan(scanner, noise, LOWEST_CUT, depth)
            floor = float(noise_table["score"][-1]) if len(noise_table) == depth else LOWEST_CUT
            table = self._scan(scanner, self._sample, floor)
            listings = []
            for index, plan in enumerate(scanner.plans):
                windows = table[table["pattern"] == index]
                noise_scores = noise_table["score"][noise_table["pattern"] == index]
                listings.append(_listing(plan, windows, floor, noise, noise_scores))
            listed = sum(len(listing.ranked.scores) for listing in listings)
            has_met_noise = sum(listing.beyond_noise for listing in listings) < max(listed, 1)
            if depth is None or floor == LOWEST_CUT or has_met_noise:
                return table, listings
            depth *= _DEEPER

    def _scan(
        self, scanner: Scanner, sample: Sample, min_score: float, top: int | None = None
    ) -> Array:
        """The best disjoint windows of a sample, numbered as in its pieces laid end to end."""
        pieces = [sample.source] if scanner.can_pack else sample.pieces
        tables = []
        for first, piece in zip(sample.source.bounds, pieces, strict=False):
            selected = scan(scanner.fitted(piece), piece, top, min_score, self._pool)
            tables.append(shifted(selected.table, first))
        return ranked(joined(tables))[:top]

    def _as_match(self, table: Array, scanner: Scanner) -> Match:
        """The match in the data for a table of one window of the sample."""
        sample = self._sample
        piece = int(sample.source.members_at(table["first"])[0])
        key, source = self._sampler.members[sample.owners[piece]]
        table = shifted(table, int(sample.firsts[piece] - sample.source.bounds[piece]))
        [(_, match)] = matches_in(source, table, scanner.matchers, [key])
        return match


def _cut_without_data(query: Query) -> float:
    choices = (query.occurrence_score, query.usual_cut, CUT_WITH_NO_DATA)
    return next(cut for cut in choices if cut is not None)


def _listing(
    plan: Plan, windows: Array, floor: float, noise: Sample, noise_scores: Array
) -> _Listing:
    examples = sum(isinstance(pattern, Series) for pattern in plan.query.like)
    copies = int(np.count_nonzero(windows["score"][:examples] > _COPY_SCORE))
    scores = windows["score"][copies:]
    model = plan.query.model
    noise_lengths = noise.source.axis.size / (usual_length(plan) + 1)
    # A learned pattern's examples may agree, but they say nothing of data that lacks them.
    if model and copies and examples_agree(model.held_out, noise_scores, noise_lengths):
        beyond_noise = len(scores)
    else:
        beyond_noise = count_beyond_noise(scores, noise_scores, noise.share)
    return _Listing(plan, windows, copies, floor, beyond_noise)


def _with_plain_tests(query: Query) -> Query:
    """The query with no lowest score, and just the tests that noise can take: those of values."""
    prefilters = tuple(test for test in query.prefilters.expressions if _is_plain(test.text))
    rules = tuple(filter(_is_plain, query.rules))
    return replace(query, rules=rules, prefilters=Tests(prefilters), min_score=-math.inf)


def _is_plain(test: object) -> bool:
    """Whether a test is an expression that names no other column and needs no times."""
    if not isinstance(test, str):
        return False
    return not any(quantity.column or quantity.needs_times for quantity in quantities_in([test]))

"""Searches a sample of the data, and noise like it, to choose each pattern's cut.

A sketch's score already measures it against the noise, so its cut is fixed. Its sample is searched
only to show what lies on each side of that cut.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..model.conditions import Tests, quantities_in
from ..model.match import Cut, Match, Memory
from ..model.query import Query
from ..model.series import Array, Series
from ..model.windows import joined, ranked, shifted
from ..scoring.background import background_of
from ..scoring.plan import Plan
from ..sources.noise import noise_like
from ..sources.opening import Member
from ..sources.sample import Sample, sample_of
from ..support.pool import Pool
from .cut import (
    LOWEST_CUT,
    RUNNERS_UP,
    Ranked,
    count_beyond_noise,
    count_to_valley,
    cut_after,
    examples_agree,
)
from .memory import count_recognised, remembered
from .preparing import laid_out, usual_length
from .results import matches_in
from .scan import Scanner

CUT_WITH_NO_DATA = 0.9

_FIRST_DEPTH = 64  # Of a shape's windows in noise, this many are listed at first.
_DEEPER = 8  # Each further round lists this many times as many.
_SHOWN_UNDER_THE_CUT = 0.1  # How far below a sketch's cut its runners-up are sought.
_COPY_SCORE = 1 - 1e-9


class _Listing(NamedTuple):
    """One pattern's windows in the sample."""

    plan: Plan
    table: Array  # Best first.
    copies: int  # How many at its head are the examples themselves.
    floor: float  # Nothing is known of the windows under this score.
    beyond_noise: int  # How many of the others may be kept before noise would give too many.

    @property
    def ranked(self) -> Ranked:
        return Ranked(self.table["score"][self.copies :], self.floor, len(self.plan.like))

    def count_from(self, cut: float) -> int:
        """How many windows reach a cut, the examples among them."""
        return int(np.count_nonzero(self.table["score"] >= cut))


def survey(query: Query, members: Sequence[Member], pool: Pool) -> Cut:
    """Choose the cuts of a query whose models are fitted. Only plain tests play a part."""
    members = laid_out(query, members)
    sources = [source for _, source in members]
    queries = [_plain(pattern) for pattern in query.every]
    head = sources[0].head
    longest_axis = max((source.axis for source in sources), key=lambda axis: axis.size)
    length = max(usual_length(Plan.of(pattern, head, longest_axis)) for pattern in queries)
    sample = sample_of(sources, length)

    cuts = {pattern.name: _cut_without_data(pattern) for pattern in queries}
    plans = [Plan.of(pattern, head, sample.source.axis) for pattern in queries]
    plans = [plan for plan in plans if not plan.is_too_short]
    if not plans:
        return Cut(cuts, np.empty(0), np.empty(0, bool), ())

    scanner = Scanner.of(*plans)
    memories = {}
    if all(plan.measures_clarity for plan in plans):
        table = _scan(scanner, sample, None, min(cuts.values()) - _SHOWN_UNDER_THE_CUT, pool)
    else:
        table, listings = _beside_noise(scanner, sample, length, pool)
        for listing in listings:
            pattern = listing.plan.query
            if pattern.occurrence_score is None:
                fewest = _count_found_earlier(pattern, head, sample, length, pool)
                cuts[pattern.name] = _cut_of(listing, sample, fewest)
                memories[pattern.name] = _memory_of(listing, sample, cuts[pattern.name])

    cut_of_each_plan = np.array([cuts[plan.query.name] for plan in plans])
    is_kept = table["score"] >= cut_of_each_plan[table["pattern"]]
    left_out = table[~is_kept][:RUNNERS_UP, None]
    runners_up = tuple(_as_match(row, sample, members, scanner) for row in left_out)
    return Cut(cuts, table["score"], is_kept, runners_up, memories)


def _cut_without_data(query: Query) -> float:
    choices = (query.occurrence_score, query.usual_cut, CUT_WITH_NO_DATA)
    return next(cut for cut in choices if cut is not None)


def _cut_of(listing: _Listing, sample: Sample, fewest: int = 0) -> float:
    """The cut of a pattern that is not a sketch. It keeps at least the `fewest` windows."""
    query = listing.plan.query
    if query.usual_cut is not None:
        return query.usual_cut if listing.copies else _carried_cut(listing, sample, query.usual_cut)
    found_earlier = min(fewest, len(listing.table)) - listing.copies
    standing_apart = min(count_to_valley(listing.ranked), listing.beyond_noise)
    return cut_after(listing.ranked, max(standing_apart, found_earlier))


def _carried_cut(listing: _Listing, sample: Sample, usual_cut: float) -> float:
    """The cut of a learned pattern in data that it was not learned from."""
    model = listing.plan.query.model
    assert model
    if model.memory is not None and (background := background_of(sample, listing.plan, model.bins)):
        # The examples are not in this data, so they count neither as matches nor as certainty.
        to_valley = count_to_valley(listing.ranked._replace(examples=1))
        standing_apart = listing.table[: min(to_valley, listing.beyond_noise)]
        recognised = count_recognised(model, background, standing_apart)
        if recognised > listing.count_from(usual_cut):
            return cut_after(listing.ranked, recognised)
    return usual_cut


def _count_found_earlier(
    query: Query, head: Series, sample: Sample, length: float, pool: Pool
) -> int:
    """How many windows a learned pattern found before it was given further examples."""
    if query.earlier is None:
        return 0
    plan = Plan.of(_plain(query.earlier), head, sample.source.axis)
    if plan.is_too_short:
        return 0
    _, [listing] = _beside_noise(Scanner.of(plan), sample, length, pool)
    return listing.count_from(_cut_of(listing, sample))


def _memory_of(listing: _Listing, sample: Sample, cut: float) -> Memory | None:
    """What a pattern is to remember of the sample. One that has a memory keeps it."""
    model = listing.plan.query.model
    if model is None or model.memory is not None:
        return model.memory if model else None
    background = background_of(sample, listing.plan, model.bins)
    if background is None:
        return None
    return remembered(model, background, listing.table, listing.count_from(cut))


def _beside_noise(
    scanner: Scanner, sample: Sample, length: float, pool: Pool
) -> tuple[Array, list[_Listing]]:
    """The sample's windows, and each pattern's share of them, compared with those of noise."""
    plans = [matcher.plan for matcher in scanner.matchers]
    is_learned = all(plan.query.model for plan in plans)
    noise = noise_like(sample, length, keeps_levels=is_learned)
    # Poor windows of a shape are slow to list, so go no deeper than noise makes worth while.
    depth = None if is_learned else _FIRST_DEPTH
    while True:
        noise_table = _scan(scanner, noise, depth, LOWEST_CUT, pool)
        floor = float(noise_table["score"][-1]) if len(noise_table) == depth else LOWEST_CUT
        table = _scan(scanner, sample, None, floor, pool)
        listings = []
        for index, plan in enumerate(plans):
            windows = table[table["pattern"] == index]
            noise_scores = noise_table["score"][noise_table["pattern"] == index]
            listings.append(_listing(plan, windows, floor, noise, noise_scores))
        listed = sum(len(listing.ranked.scores) for listing in listings)
        has_met_noise = sum(listing.beyond_noise for listing in listings) < max(listed, 1)
        if not depth or floor == LOWEST_CUT or has_met_noise:
            return table, listings
        depth *= _DEEPER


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


def _plain(query: Query) -> Query:
    """The query with just the tests that noise can take, which has only values."""

    def is_plain(test: object) -> bool:
        if not isinstance(test, str):
            return False
        return not any(quantity.column or quantity.unit for quantity in quantities_in([test]))

    prefilters = tuple(test for test in query.prefilters.expressions if is_plain(test.text))
    rules = tuple(filter(is_plain, query.rules))
    return replace(query, rules=rules, prefilters=Tests(prefilters), min_score=-math.inf)


def _scan(scanner: Scanner, sample: Sample, top: int | None, least: float, pool: Pool) -> Array:
    """The best disjoint windows of a sample, numbered as in its pieces laid end to end."""
    can_pack = all(matcher.can_pack for matcher in scanner.matchers)
    pieces = [sample.source] if can_pack else sample.pieces
    tables = []
    for first, piece in zip(sample.source.bounds, pieces, strict=False):
        table = scanner.fitted(piece).scan(piece, top, least, pool).table
        tables.append(shifted(table, first))
    return ranked(joined(tables))[:top]


def _as_match(row: Array, sample: Sample, members: Sequence[Member], scanner: Scanner) -> Match:
    """The match in the data for a table of one window of the sample."""
    piece = int(sample.source.members_at(row["first"])[0])
    key, source = members[sample.owners[piece]]
    row = shifted(row, int(sample.firsts[piece] - sample.source.bounds[piece]))
    return matches_in(source, row, scanner.matchers, [key])[0][1]

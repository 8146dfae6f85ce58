"""Searches a sample of the data, and noise like it, to choose each pattern's cut.

A sketch's score already measures it against the noise, so its cut is fixed. Its sample is searched
only to show what lies on each side of that cut.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .. import constants as K
from ..model.conditions import Tests, quantities_in
from ..model.match import Cut, Match
from ..model.query import Query
from ..model.series import Array, Series
from ..model.windows import joined, ranked, shifted
from ..scoring.plan import Plan
from ..sources.noise import noise_like
from ..sources.opening import Member
from ..sources.sample import Sample, sample_of
from ..support.pool import Pool
from .cut import Hints, automatic_cut, beyond_noise
from .preparing import laid_out, usual_length
from .results import matches_in
from .scan import Scanner

_FIRST_DEPTH, _DEEPER = 64, 8
_SHOWN_UNDER_THE_CUT = 0.1  # How far below a sketch's cut its runners-up are sought.


def survey(query: Query, members: Sequence[Member], pool: Pool) -> Cut:
    """Choose the cuts of a query whose models are fitted. Only plain tests play a part."""
    members, every = laid_out(query, members), [_plain(one) for one in query.every]
    head, axis = members[0][1].head, max(members, key=lambda one: one[1].axis.size)[1].axis
    length = max(usual_length(Plan.of(one, head, axis)) for one in every)
    sample = sample_of([source for _, source in members], length)
    plans = [Plan.of(one, head, sample.source.axis) for one in every]
    cuts = {pattern.name: _cut_without_data(pattern) for pattern in every}
    if not (usable := [plan for plan in plans if not plan.is_too_short]):
        return Cut(cuts, np.empty(0), np.empty(0, bool), ())
    scanner = Scanner.of(*usable)
    if all(plan.measures_clarity for plan in usable):
        floor = min(cuts.values()) - _SHOWN_UNDER_THE_CUT
        table = _scan(scanner, sample, None, floor, pool)
    else:
        table, chosen = _compared_with_noise(scanner, sample, length, pool)
        cuts |= chosen
    is_kept = (
        table["score"] >= np.array([cuts[plan.query.name] for plan in usable])[table["pattern"]]
    )
    under = table[~is_kept][: K.RUNNERS_UP, None]
    runners_up = tuple(_as_match(row, sample, members, scanner) for row in under)
    return Cut(cuts, table["score"], is_kept, runners_up)


def _cut_without_data(query: Query) -> float:
    return K.CUT_WITH_NO_DATA if query.occurrence_score is None else query.occurrence_score


def _compared_with_noise(
    scanner: Scanner, sample: Sample, length: float, pool: Pool
) -> tuple[Array, dict[str | None, float]]:
    """The sample's windows, and the cut of each pattern that is not a sketch."""
    queries = [matcher.plan.query for matcher in scanner.matchers]
    is_learned = all(query.model for query in queries)
    noise = noise_like(sample, length, keeps_levels=is_learned)
    # Poor windows of a shape are slow to list, so go no deeper than noise makes worth while.
    depth = None if is_learned else _FIRST_DEPTH
    while True:
        theirs = _scan(scanner, noise, depth, K.LOWEST_CUT, pool)
        floor = float(theirs["score"][-1]) if len(theirs) == depth else K.LOWEST_CUT
        table = _scan(scanner, sample, None, floor, pool)
        scores = [_finds(query, table, index) for index, query in enumerate(queries)]
        kept = [
            beyond_noise(finds, theirs["score"][theirs["pattern"] == index], 1 / noise.share)
            for index, finds in enumerate(scores)
        ]
        if not depth or floor == K.LOWEST_CUT or sum(kept) < max(sum(map(len, scores)), 1):
            break
        depth *= _DEEPER
    cuts = {}
    for index, (query, finds, most) in enumerate(zip(queries, scores, kept, strict=True)):
        if query.occurrence_score is None:
            is_home = len(finds) < len(table[table["pattern"] == index])
            cuts[query.name] = automatic_cut(finds, most, floor, _hints(query, is_home))
    return table, cuts


def _hints(query: Query, is_home: bool) -> Hints:
    """What the examples say of the cut. The sample `is_home` if it holds some of them."""
    examples = sum(isinstance(one, Series) for one in query.like)
    if query.usual_cut is not None and not is_home:
        return Hints(examples, usual=query.usual_cut)
    is_home = is_home or not all(place.is_alone for place in query.surroundings)
    return Hints(examples, tuple(query.model.held_out) if query.model and is_home else ())


def _plain(query: Query) -> Query:
    """The query with just the tests that noise can take, which has only values."""

    def is_plain(test: object) -> bool:
        asked = quantities_in([test])
        return isinstance(test, str) and not any(one.column or one.unit for one in asked)

    prefilters = Tests(tuple(one for one in query.prefilters.expressions if is_plain(one.text)))
    rules = tuple(filter(is_plain, query.rules))
    return replace(query, rules=rules, prefilters=prefilters, min_score=-math.inf)


def _scan(scanner: Scanner, sample: Sample, top: int | None, least: float, pool: Pool) -> Array:
    source, tables = sample.source, []
    can_pack = all(matcher.can_pack for matcher in scanner.matchers)
    for first, piece in zip(source.bounds, [source] if can_pack else sample.pieces, strict=False):
        tables.append(shifted(scanner.fitted(piece).scan(piece, top, least, pool).table, first))
    return ranked(joined(tables))[:top]


def _finds(query: Query, table: Array, pattern: int) -> Array:
    """One pattern's scores, less those of the examples themselves."""
    scores = table["score"][table["pattern"] == pattern]
    examples = sum(isinstance(one, Series) for one in query.like)
    return np.asarray(scores[np.count_nonzero(scores[:examples] > 1 - 1e-9) :])


def _as_match(row: Array, sample: Sample, members: Sequence[Member], scanner: Scanner) -> Match:
    """The match in the data for a table of one window of the sample."""
    piece = int(sample.source.members_at(row["first"])[0])
    key, source = members[sample.owners[piece]]
    row = shifted(row, int(sample.firsts[piece] - sample.source.bounds[piece]))
    return matches_in(source, row, scanner.matchers, [key])[0][1]

"""Checks chains against their samples: it places the turns between moves, and scores the phases."""

from itertools import pairwise

import numpy as np

from ..kernels.events import find_turns, measure_phases
from ..model.arrays import read_only
from ..model.conditions import Tally
from ..model.series import Array
from ..sources.source import Source
from ..support.rounding import JITTER
from .chains import Chains
from .columns import values_in
from .events import UNKNOWN_SAMPLE, lengths_of
from .finders import as_samples
from .pieces import Piece, pieces_of
from .plan import Kind, SequencePlan, Stage
from .results import MatchMaker
from .rules import passes_tests

# A phase loses this times the square of its misfit. The variance of a straight move is a twelfth of
# its height's square, so its score is then a correlation with the line, as that of a sketch is.
MISFIT_WEIGHT = 6.0


def checked(maker: MatchMaker, chains: Chains, source: Source, first: int, tally: Tally) -> Chains:
    """The chains that have their phases, lengths and tests, with their final ends and scores.

    The source starts at the sample that has the number `first`.
    """
    plan = maker.plan
    _find_unknown_samples(chains, source, first)
    chains = chains.take(chains.firsts >= first)
    has_phases = any(_is_phase(plan.stages[index]) for index in plan.present)
    tests = plan.query.tests
    if has_phases or tests:
        kept = [chains.take(np.arange(0))]
        # Rules may look as far before and after a match as it is long.
        for piece in pieces_of(source, chains, first, margin=1 if tests else 0):
            held = chains.take(piece.indices)
            if has_phases:
                held = held.take(_score_phases(plan, held, piece))
            if tests and len(held):
                held = held.take(passes_tests(maker, held, piece, tally))
            kept.append(held)
        chains = Chains.joined(kept)
    ends = np.max([events["end"] for events in chains.links.values()], axis=0)
    lengths = ends - chains.heads["start"]
    chains = chains.take((plan.shortest <= lengths) & (lengths <= plan.longest))
    return _tightest(chains) if _has_waits(plan) else chains


def _find_unknown_samples(chains: Chains, source: Source, first: int) -> None:
    """Fill in the samples of those ends of flat stretches that are so far only positions."""
    for events in chains.links.values():
        for sample_field, position_field in (("first", "start"), ("last", "end")):
            is_unknown = events[sample_field] == UNKNOWN_SAMPLE
            positions, inverse = np.unique(events[position_field][is_unknown], return_inverse=True)
            samples = [source.axis.samples_before(position - JITTER) for position in positions]
            samples_held = np.minimum(np.array(samples, np.int64), source.axis.size - 1)
            events[sample_field][is_unknown] = first + samples_held[inverse]


def _has_waits(plan: SequencePlan) -> bool:
    return any(plan.stages[index].within is not None for index in plan.present[1:])


def _tightest(chains: Chains) -> Chains:
    """Of the chains that end in the same event, just the one that starts last."""
    tails = chains.tails
    order = np.lexsort((-chains.heads["start"], tails["last"], tails["first"]))
    is_new = (np.diff(tails["first"][order], prepend=-1) != 0) | (
        np.diff(tails["last"][order], prepend=-1) != 0
    )
    return chains.take(order[is_new])


def _score_phases(plan: SequencePlan, chains: Chains, piece: Piece) -> Array:
    """Score the chains in place, and say which of them have every phase that they should."""
    positions = piece.source.axis.positions(slice(None))
    values = {}
    for index in plan.present:
        stage = plan.stages[index]
        if _is_phase(stage) and stage.column not in values:
            values[stage.column] = read_only(values_in(piece.series, stage.column, plan.query.log))

    for earlier, later in pairwise(plan.present):
        if _meet_at_a_turn(plan.stages[earlier], plan.stages[later]):
            sign = plan.stages[earlier].sign
            column_values = values[plan.stages[earlier].column]
            turns = _turns(chains.links[earlier], chains.links[later], sign, column_values, piece)
            chains.links[earlier]["last"] = turns
            chains.links[earlier]["end"] = positions[turns - piece.first]
            chains.links[later]["first"] = turns
            chains.links[later]["start"] = positions[turns - piece.first]

    is_whole = np.ones(len(chains), bool)
    gap_share, gap_floor = plan.gap
    for index in plan.present:
        stage = plan.stages[index]
        if not _is_phase(stage):
            continue
        phases = chains.links[index]
        misfits, longest_gaps = np.empty((2, len(phases)))
        samples = as_samples(values[stage.column], positions, piece.first)
        measure_phases(samples, phases, stage.is_flat_beside, misfits, longest_gaps)
        phases["score"] -= MISFIT_WEIGHT * misfits**2
        lengths = lengths_of(phases)
        is_whole &= phases["score"] >= plan.query.min_score
        is_whole &= (stage.shortest <= lengths) & (lengths <= stage.longest)
        is_whole &= longest_gaps <= gap_share * lengths + gap_floor
    return is_whole


def _is_phase(stage: Stage) -> bool:
    return (stage.kind is Kind.MOVE or stage.is_flat_beside) and not stage.part.counts


def _meet_at_a_turn(earlier: Stage, later: Stage) -> bool:
    """Whether two stages are a rise and a fall, in either order, with nothing between them."""
    are_moves = all(stage.kind is Kind.MOVE and _is_phase(stage) for stage in (earlier, later))
    are_adjacent = earlier.column == later.column and later.within is None
    return are_moves and are_adjacent and earlier.sign != later.sign


def _turns(earlier: Array, later: Array, sign: int, values: Array, piece: Piece) -> Array:
    """The peak or the trough between each move and the next."""
    firsts = np.minimum(earlier["last"], later["first"]) - piece.first
    lasts = np.maximum(earlier["last"], later["first"]) - piece.first
    turns = np.empty(len(firsts), np.int64)
    find_turns(values, float(sign), firsts, lasts, turns)
    return turns + piece.first

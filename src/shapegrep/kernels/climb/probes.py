"""The default search's climb: from probes on a lattice to windows that end on samples."""

import numpy as np

from ..jit import inlined, kernel
from ..lanes import DOUBLE_LANES
from ..line import part_of, position_of, sample_at_or_before
from ..records import Array, Limits, Stretch, Workspace
from .areas import TERMS, add_up_areas
from .costs import score_tries
from .moves import REACH_SHARE
from .records import (
    COHORT,
    DONE,
    MAX_ROUNDS,
    MOST_PER_PROBE,
    NO_AREAS,
    SPREADS,
    STANDS,
    TRIES_INSETS,
    TRIES_VARIANTS,
    UNPLACED,
    VARIES,
    ClimbCost,
    Cohort,
    Probes,
)
from .tries import list_tries

# Of a climb, in a window's bins.
FIRST_STEP = 1.3
# In score. Every window tried that costs no more is a candidate.
GOOD_COST = 0.15

_NO_RING = -(1 << 30)


@inlined
def _nearest_sample(stretch: Stretch, position: float) -> int:
    before = sample_at_or_before(stretch, position)
    if before + 1 < stretch.stop and (
        position_of(stretch, before + 1) - position < position - position_of(stretch, before)
    ):
        return before + 1
    return before


@inlined
def _are_twins(probes: Probes, one: int, other: int) -> bool:
    """Whether two climbs start from one probe, as those of neighbouring pinned ends do."""
    is_alike = probes.lengths[one] == probes.lengths[other]
    return bool(
        is_alike
        and probes.starts[one] == probes.starts[other]
        and probes.parts[one] == probes.parts[other]
    )


@inlined
def _admit(stretch: Stretch, is_pinned: bool, probes: Probes, head: int, cohort: Cohort) -> int:
    """Start the climbs from probe `head` on, as far as their areas fit. Returns the next probe."""
    areas, stop = cohort.areas, min(head + COHORT, probes.starts.size)
    used, room = 0, areas.shape[1] // TERMS
    for probe in range(head, stop):
        part, climber = part_of(stretch, probes.parts[probe]), cohort.climbers[probe % COHORT]
        start, length = probes.starts[probe], probes.lengths[probe]
        if probes.firsts[probe] == UNPLACED:
            probes.firsts[probe] = _nearest_sample(part, start)
            probes.lasts[probe] = _nearest_sample(part, start + length)
        climber.cost, climber.step, climber.areas = np.inf, 1, NO_AREAS
        reach = REACH_SHARE * length + 1
        if is_pinned and probe > head and _are_twins(probes, probe - 1, probe):
            twin = cohort.climbers[(probe - 1) % COHORT]
            climber.low, climber.areas, climber.pivot = twin.low, twin.areas, twin.pivot
            continue
        if probes.efforts[probe] == STANDS and not is_pinned:
            continue
        if reach > length / 2:  # It may leave the pivot behind.
            continue
        low = sample_at_or_before(part, start - reach - 1)
        high = sample_at_or_before(part, start + length + (reach / 2 if is_pinned else reach) + 1)
        if max(length, high - low) >= room:  # Such windows are added up from whole blocks.
            continue
        if used + high - low >= room:
            return probe
        climber.low, climber.areas = low, used
        climber.pivot = sample_at_or_before(part, start + length / 2)
        for channel in range(areas.shape[0]):
            add_up_areas(part, channel, low, climber.pivot, high, areas[channel, TERMS * used :])
        used += high - low + 1
    return stop


@inlined
def _next_step(step: int, effort: int, has_moved: bool, is_good: bool) -> int:
    if has_moved:
        return max(step, 1)
    if step > 1:
        return (step + 1) // 3
    if step == 1 and effort >= SPREADS:
        return TRIES_INSETS
    return TRIES_VARIANTS if step == TRIES_INSETS and effort == VARIES and is_good else DONE


@kernel
def climb_probes(
    stretch: Stretch,
    limits: Limits,
    cost_of: ClimbCost,
    work: Workspace,
    probes: Probes,
    head: int,
    max_cost: float,
    cohort: Cohort,
    out: Array,
) -> tuple[int, int]:
    """Write the candidates of the probes from `head` on, until `out` is nearly full.

    After its first window, a probe that climbs tries the eight whose ends are a step away. It moves
    to the best, or cuts the step to a third if none is better. One that spreads then tries its
    insets, and climbs on if one is better. One that varies, if it stops on a good window, tries
    that one's variants, of which those count that are no better. Its window is left in `probes`.

    The candidates are the windows that it stood on, its insets, and any good one that it tried,
    between the probe's gate and `max_cost`. Returns the next probe and how many were written.
    """
    bins, tries = cost_of.template.points.shape[0] + 2 * cost_of.trim, cohort.tries
    always_good, found = 2 * cost_of.template.points.size * GOOD_COST, 0
    good = min(always_good, max_cost)
    while head < probes.starts.size and not work.cancelled[0]:
        if found + COHORT * MOST_PER_PROBE > out.size:
            return head, found
        stop = _admit(stretch, limits.is_pinned, probes, head, cohort)
        for turn in range(1 + MAX_ROUNDS):
            size = list_tries(stretch, limits, probes, head, stop, turn == 0, always_good, cohort)
            for at in range(0, size, DOUBLE_LANES):
                some = tries[at : min(at + DOUBLE_LANES, size)]
                score_tries(stretch, limits.ample_samples, cost_of, work, probes, cohort, some)
            index, is_over = 0, True
            for probe in range(head, stop):
                climber, best = cohort.climbers[probe % COHORT], -1
                gate = probes.min_costs[probe] if cost_of.applies_gate else 0.0
                if climber.step == TRIES_VARIANTS:  # So the threshold can spare them.
                    gate = climber.cost
                while index < size and tries[index].probe == probe:
                    cost = tries[index].cost
                    if gate <= cost < climber.cost:
                        best, climber.cost = index, cost
                    out[found] = tries[index]
                    found += gate <= cost <= (max_cost if climber.step == TRIES_INSETS else good)
                    index += 1
                if best >= 0:
                    probes.firsts[probe], probes.lasts[probe] = tries[best].first, tries[best].last
                    out[found] = tries[best]
                    found += climber.step > 0 and good < climber.cost <= max_cost
                effort, is_good = probes.efforts[probe], climber.cost <= good
                step = _next_step(climber.step, effort, best >= 0, is_good)
                if not turn:
                    step = int(
                        FIRST_STEP * (probes.lasts[probe] - probes.firsts[probe]) / bins + 0.5
                    )
                    step = DONE if effort == STANDS else max(step, 1)
                if not turn or step != climber.step:
                    climber.step, climber.ring_first = step, _NO_RING
                is_over &= step == DONE
            if is_over:
                break
        for probe in range(head, stop):
            probes.costs[probe] = cohort.climbers[probe % COHORT].cost
        head = stop
    return probes.starts.size, found

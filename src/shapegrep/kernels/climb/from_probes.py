"""The default search's hill climb, from probes on a lattice to windows that end on samples.

A climb goes through these stages, as far as its probe's effort allows:

    STANDS    It tries the window that is nearest to its probe.
    CLIMBS    It tries the eight windows whose ends are a step away, and moves to the best. If
              none is better, it cuts the step to a third, down to one sample.
    SPREADS   It tries its window's insets, and climbs on if one is better.
    VARIES    If it has stopped on a good window, it tries that window's variants.

One climb tries too few windows at a time to fill a vector. So a *cohort* of climbs goes in step:
each round lists the tries of them all, scores those 16 at a time, and then moves every climb.
"""

from typing import NamedTuple

import numpy as np

from ..jit import inlined, kernel
from ..lanes import DOUBLE_LANES
from ..positions import nearest_sample, part_of, sample_at_or_before
from ..records import Array, Limits, Stretch, Workspace
from .areas import TERMS, add_up_areas
from .moves import climb_reach
from .state import (
    COHORT,
    DONE,
    MAX_ROUNDS,
    MOST_PER_PROBE,
    NO_AREAS,
    SPREADS,
    STANDS,
    TRIES_INSETS,
    TRIES_START,
    TRIES_VARIANTS,
    UNPLACED,
    VARIES,
    ClimbCost,
    Cohort,
    Probes,
)
from .tries import list_tries
from .try_costs import score_tries

# A climb's first step is this many of its window's bins.
FIRST_STEP = 1.3
# A window is good if it loses at most this much score. Each good window that is tried is a
# candidate.
GOOD_COST = 0.15

# A climber that has tried no ring at its present step has this sample, which is near no window.
_NO_RING = -(1 << 30)


class _CandidateRule(NamedTuple):
    """Which of the windows that are tried become candidates.

    Attributes:
        applies_gate: Whether a window must cost at least what its probe's gate allows.
        good_cost: Any window counts if it costs at most this, which is within `max_cost`.
        max_cost: An inset, or a window that a climb moves to, counts if it costs at most this.
    """

    applies_gate: bool
    good_cost: float
    max_cost: float


@inlined
def _repeats_previous(probes: Probes, probe: int) -> bool:
    """Whether a probe is the same as the one before it, as for neighbouring pinned ends."""
    return bool(
        probes.lengths[probe - 1] == probes.lengths[probe]
        and probes.starts[probe - 1] == probes.starts[probe]
        and probes.parts[probe - 1] == probes.parts[probe]
    )


@inlined
def _start_cohort(
    stretch: Stretch, is_pinned: bool, probes: Probes, head: int, cohort: Cohort
) -> int:
    """Start the climbs from the probe `head` on, as far as their running areas fit.

    Returns:
        The first probe that is left for the next cohort.
    """
    areas = cohort.areas
    room = areas.shape[1] // TERMS
    used = 0
    stop = min(head + COHORT, probes.starts.size)
    for probe in range(head, stop):
        part = part_of(stretch, probes.parts[probe])
        start = probes.starts[probe]
        length = probes.lengths[probe]
        if probes.firsts[probe] == UNPLACED:
            probes.firsts[probe] = nearest_sample(part, start)
            probes.lasts[probe] = nearest_sample(part, start + length)
        climber = cohort.climbers[probe % COHORT]
        climber.cost = np.inf
        climber.step = TRIES_START
        climber.areas_start = NO_AREAS

        if is_pinned and probe > head and _repeats_previous(probes, probe):
            previous = cohort.climbers[(probe - 1) % COHORT]
            climber.first_summed = previous.first_summed
            climber.areas_start = previous.areas_start
            climber.pivot = previous.pivot
            continue
        # Running areas do not pay for a single window.
        if probes.efforts[probe] == STANDS and not is_pinned:
            continue
        # A very short window could move so far that it leaves its pivot behind.
        reach = climb_reach(length)
        if reach > length / 2:
            continue
        forward_reach = reach / 2 if is_pinned else reach
        low = sample_at_or_before(part, start - reach - 1)
        high = sample_at_or_before(part, start + length + forward_reach + 1)
        # A window that could never fit is averaged from whole blocks instead.
        if max(length, high - low) >= room:
            continue
        if used + high - low >= room:
            return probe

        climber.first_summed = low
        climber.areas_start = used
        climber.pivot = sample_at_or_before(part, start + length / 2)
        for channel in range(areas.shape[0]):
            add_up_areas(part, channel, low, climber.pivot, high, areas[channel, TERMS * used :])
        used += high - low + 1
    return stop


@inlined
def _move_climbers(
    probes: Probes, members: range, climbers: Array, tries: Array, rule: _CandidateRule, out: Array
) -> int:
    """Move each climber to the best of its scored `tries`, if that is better than where it stands.

    Returns:
        How many of the tries were written to `out` as candidates.
    """
    written = 0
    index = 0
    for probe in members:
        climber = climbers[probe % COHORT]
        min_cost = probes.min_costs[probe] if rule.applies_gate else 0.0
        if climber.step == TRIES_VARIANTS:
            # Only variants that are no better than their window count. A threshold that rules
            # the window out can then spare them without changing the answer.
            min_cost = climber.cost
        max_cost = rule.max_cost if climber.step == TRIES_INSETS else rule.good_cost

        best = -1
        while index < tries.size and tries[index].probe == probe:
            cost = tries[index].cost
            if min_cost <= cost < climber.cost:
                best = index
                climber.cost = cost
            # Every try is copied, and the next overwrites it unless it is a candidate.
            out[written] = tries[index]
            written += min_cost <= cost <= max_cost
            index += 1

        climber.has_moved = best >= 0
        if climber.has_moved:
            probes.firsts[probe] = tries[best].first
            probes.lasts[probe] = tries[best].last
            # The window that a climb moves to is a candidate even if it is not good.
            out[written] = tries[best]
            written += max_cost < climber.cost <= rule.max_cost
    return written


@inlined
def _first_step(probes: Probes, probe: int, bins: int) -> int:
    """The step of a climb's first ring, in samples, or DONE if the probe does not climb."""
    if probes.efforts[probe] == STANDS:
        return DONE
    step = FIRST_STEP * (probes.lasts[probe] - probes.firsts[probe]) / bins
    return max(int(step + 0.5), 1)


@inlined
def _next_step(step: int, effort: int, has_moved: bool, is_good: bool) -> int:
    """The step, or the stage, that follows a round of a climb other than its first."""
    if has_moved:
        return max(step, 1)
    if step > 1:
        return (step + 1) // 3
    if step == 1 and effort >= SPREADS:
        return TRIES_INSETS
    if step == TRIES_INSETS and effort == VARIES and is_good:
        return TRIES_VARIANTS
    return DONE


@inlined
def _choose_steps(
    probes: Probes, members: range, climbers: Array, bins: int, good_cost: float
) -> bool:
    """Set each climber's step for the next round, and return whether all of them are done."""
    are_done = True
    for probe in members:
        climber = climbers[probe % COHORT]
        if climber.step == TRIES_START:
            step = _first_step(probes, probe, bins)
        else:
            is_good = climber.cost <= good_cost
            step = _next_step(climber.step, probes.efforts[probe], climber.has_moved, is_good)
        if step != climber.step:
            climber.step = step
            climber.ring_first = _NO_RING
        are_done &= step == DONE
    return are_done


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
    """Climb from the probe `head` and those after it, until `out` is nearly full.

    A climb's candidates are the windows that it stands on, its insets, and any good window that it
    tries, as far as they cost between its probe's gate and `max_cost`. They are written to `out` as
    `TRIED` records. The window on which a climb stops, and its cost, are left in `probes`.

    Returns:
        The first probe that is not done, and how many candidates were written.
    """
    bins = cost_of.template.points.shape[0] + 2 * cost_of.trim
    good_cost = 2 * cost_of.template.points.size * GOOD_COST
    rule = _CandidateRule(cost_of.applies_gate, min(good_cost, max_cost), max_cost)
    written = 0
    while head < probes.starts.size and not work.cancelled[0]:
        if written + COHORT * MOST_PER_PROBE > out.size:
            return head, written
        stop = _start_cohort(stretch, limits.is_pinned, probes, head, cohort)
        members = range(head, stop)
        for _ in range(1 + MAX_ROUNDS):
            count = list_tries(stretch, limits, probes, members, good_cost, cohort)
            tries = cohort.tries[:count]
            for at in range(0, count, DOUBLE_LANES):
                vector = tries[at : at + DOUBLE_LANES]
                score_tries(stretch, limits.ample_samples, cost_of, work, probes, cohort, vector)
            written += _move_climbers(probes, members, cohort.climbers, tries, rule, out[written:])
            are_done = _choose_steps(probes, members, cohort.climbers, bins, rule.good_cost)
            if are_done:
                break
        for probe in members:
            probes.costs[probe] = cohort.climbers[probe % COHORT].cost
        head = stop
    return probes.starts.size, written

"""The costs of the windows that a cohort of climbs tries, a vector at a time."""

import numpy as np

from ..cost.clarity import noise_charge, noise_floor
from ..cost.noise import noise_factor
from ..cost.score import score_lanes
from ..jit import inlined
from ..lanes import DOUBLE_LANES, load, minimum, multiply, splat, store
from ..line import average_line, part_of, position_of
from ..records import Array, Stretch, Workspace
from .areas import average_lanes, locate_edges
from .records import COHORT, NO_AREAS, ClimbCost, Cohort, Probes


@inlined
def _average(
    stretch: Stretch, trim: int, count: int, work: Workspace, cohort: Cohort, tries: Array
) -> None:
    """Fill `work.windows` for those of the windows that have running areas."""
    channels, lanes, places = stretch.values.shape[0], work.row, work.remaining
    starts, widths, steps = lanes, lanes[DOUBLE_LANES:], lanes[2 * DOUBLE_LANES :]
    for vector in range(3):
        store(lanes, vector * DOUBLE_LANES, splat(lanes, 0.0))
    for lane, tried in enumerate(tries):
        climber, first, last = cohort.climbers[tried.probe % COHORT], tried.first, tried.last
        if climber.areas != NO_AREAS:
            starts[lane], steps[lane] = climber.areas + first - climber.low, last - first
            widths[lane] = position_of(stretch, last) - position_of(stretch, first)
            widths[lane] /= count + 2 * trim
            for channel in range(channels):
                work.gains[channel * DOUBLE_LANES + lane] = stretch.values[channel, climber.pivot]
    for edge in range(count + 1):
        place = multiply(load(widths, 0), splat(places, edge + trim))
        store(places, edge * DOUBLE_LANES, minimum(place, load(steps, 0)))
    for lane in range(tries.size if stretch.positions.size else 0):
        if widths[lane]:
            own = stretch.positions[tries[lane].first : tries[lane].last + 1]
            locate_edges(own, widths[lane], trim, count, places[lane:])
    if not trim:  # Rounding must not leave out a part of the last step.
        store(places, count * DOUBLE_LANES, load(steps, 0))
    for channel in range(channels):
        at, stride = channel * DOUBLE_LANES, channels * DOUBLE_LANES
        windows = load(starts, 0), load(widths, 0), load(work.gains, at)
        average_lanes(cohort.areas[channel], windows, places, count, work.windows[at:], stride)


@inlined
def score_tries(
    stretch: Stretch,
    ample: int,
    cost_of: ClimbCost,
    work: Workspace,
    probes: Probes,
    cohort: Cohort,
    tries: Array,
) -> None:
    """Fill in the costs of some windows.

    With a noise floor they are charged by their clarity, and otherwise for roughness and for few
    samples. A trimmed window only guides a climb, so neither clarity nor roughness is measured.
    """
    (count, channels), trim = cost_of.template.points.shape, cost_of.trim
    stride, is_charged = channels * DOUBLE_LANES, stretch.noise_floors.size > 0 and not trim
    _average(stretch, trim, count, work, cohort, tries)
    for lane, tried in enumerate(tries):
        first, last, own = tried.first, tried.last, work.windows[lane:]
        for channel in range(channels * (cohort.climbers[tried.probe % COHORT].areas == NO_AREAS)):
            part, out = part_of(stretch, probes.parts[tried.probe]), own[channel * DOUBLE_LANES :]
            start = position_of(part, first)
            width = (position_of(part, last) - start) / (count + 2 * trim)
            average_line(part, channel, start, width, trim, count, out, stride)
        tried.cost = 1.0 if is_charged else max(1.0, ample / (last - first + 1))
        if not (trim or is_charged):
            tried.cost *= noise_factor(stretch, first, last, own, count, DOUBLE_LANES, stride)
    score_lanes(cost_of.template, cost_of.scaling, work, tries.size)
    for lane, tried in enumerate(tries):
        tried.cost *= work.row[lane]
        if is_charged:
            length = position_of(stretch, tried.last) - position_of(stretch, tried.first)
            part_number = probes.parts[tried.probe]
            squared = 0.0
            for channel in range(channels):
                floor = noise_floor(stretch.noise_floors, part_number, channel, length)
                gain = work.gains[channel * DOUBLE_LANES + lane]
                squared += 1 / (channels * (gain * floor) ** 2) if gain else 0.0
            charge = noise_charge(squared, tried.last - tried.first + 1.0, length, np.float64)
            tried.cost += 2 * count * channels * charge

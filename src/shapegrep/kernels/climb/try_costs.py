"""Scores the windows that a cohort of climbs tries, a vector of 16 at a time.

Most windows read their bins from their climb's running areas, all lanes at once. The rest are
averaged from their samples, one by one.
"""

from ..cost.charged_window import Points, Window, window_between
from ..cost.charges import cost_addend, cost_factor, few_samples_factor, with_charges
from ..cost.clarity import squared_clarity_of_lane
from ..cost.score import score_lanes
from ..jit import inlined
from ..lanes import DOUBLE_LANES, load, minimum, multiply, splat, store
from ..line import average_line
from ..positions import length_between, part_of, position_of
from ..records import Array, Floats, Stretch, Workspace
from .areas import average_lanes, locate_edges
from .state import COHORT, NO_AREAS, ClimbCost, Cohort, Probes


@inlined
def _average_from_areas(
    stretch: Stretch, trim: int, count: int, work: Workspace, cohort: Cohort, tries: Array
) -> None:
    """Fill `work.windows` with `count` bins of each of the `tries` that has running areas.

    The lanes of the other tries get meaningless values.
    """
    channels = stretch.values.shape[0]
    # DTW has not begun, so its scratch space is free to hold these.
    starts = work.row
    widths = work.row[DOUBLE_LANES:]
    step_counts = work.row[2 * DOUBLE_LANES :]
    levels = work.gains
    edges = work.remaining

    for vector in range(3):
        store(work.row, vector * DOUBLE_LANES, splat(work.row, 0.0))
    for lane, tried in enumerate(tries):
        climber = cohort.climbers[tried.probe % COHORT]
        first = tried.first
        last = tried.last
        if climber.areas_start != NO_AREAS:
            starts[lane] = climber.areas_start + first - climber.first_summed
            step_counts[lane] = last - first
            widths[lane] = length_between(stretch, first, last) / (count + 2 * trim)
            for channel in range(channels):
                levels[channel * DOUBLE_LANES + lane] = stretch.values[channel, climber.pivot]

    # The edges are first placed as if the samples were evenly spaced.
    for edge in range(count + 1):
        place = multiply(load(widths, 0), splat(edges, edge + trim))
        store(edges, edge * DOUBLE_LANES, minimum(place, load(step_counts, 0)))
    if stretch.positions.size:
        for lane in range(tries.size):
            if widths[lane]:
                positions = stretch.positions[tries[lane].first : tries[lane].last + 1]
                locate_edges(positions, widths[lane], trim, count, edges[lane:])
    if not trim:
        # Rounding must not leave out a part of the last step.
        store(edges, count * DOUBLE_LANES, load(step_counts, 0))

    stride = channels * DOUBLE_LANES
    for channel in range(channels):
        at = channel * DOUBLE_LANES
        windows = (load(starts, 0), load(widths, 0), load(levels, at))
        average_lanes(cohort.areas[channel], windows, edges, count, work.windows[at:], stride)


@inlined
def _average_from_samples(
    stretch: Stretch, window: Window, trim: int, count: int, out: Floats
) -> None:
    """Write `count` bins of one window to the lane of `Workspace.windows` where `out` starts."""
    channels = stretch.values.shape[0]
    stride = channels * DOUBLE_LANES
    part = part_of(stretch, window.part)
    start = position_of(part, window.first)
    width = (position_of(part, window.last) - start) / (count + 2 * trim)
    for channel in range(channels):
        average_line(
            part, channel, start, width, trim, count, out[channel * DOUBLE_LANES :], stride
        )


@inlined
def score_tries(
    stretch: Stretch,
    ample_samples: int,
    cost_of: ClimbCost,
    work: Workspace,
    probes: Probes,
    cohort: Cohort,
    tries: Array,
) -> None:
    """Fill in the full cost of each of the `tries`, which must fit in one vector.

    A trimmed window only guides a climb, so it is charged for few samples and for nothing else.
    """
    count, channels = cost_of.template.points.shape
    trim = cost_of.trim
    _average_from_areas(stretch, trim, count, work, cohort, tries)

    # The factors need the bins before they are normalised, and wait in the `cost` of each try.
    for lane, tried in enumerate(tries):
        window = window_between(stretch, probes.parts[tried.probe], tried.first, tried.last)
        bins = work.windows[lane:]
        if cohort.climbers[tried.probe % COHORT].areas_start == NO_AREAS:
            _average_from_samples(stretch, window, trim, count, bins)
        if trim:
            tried.cost = few_samples_factor(window, ample_samples)
        else:
            points = Points(bins, count, DOUBLE_LANES, channels * DOUBLE_LANES, are_bins=True)
            tried.cost = cost_factor(stretch, window, points, ample_samples)

    score_lanes(cost_of.template, cost_of.scaling, work, tries.size)

    for lane, tried in enumerate(tries):
        factor = tried.cost
        addend = 0.0
        if not trim:
            window = window_between(stretch, probes.parts[tried.probe], tried.first, tried.last)
            squared_clarity = squared_clarity_of_lane(stretch, window, work.gains, lane)
            addend = cost_addend(stretch, window, squared_clarity, 2 * count * channels)
        tried.cost = with_charges(work.row[lane], factor, addend)

"""Scores every probe of a lattice in float32, 32 neighbours at a time, and lists the cheapest.

A *probe* is a run of consecutive bins, as many as the template has points. It costs

    charge for clarity + max(DTW cost, RIGID_SHARE * rigid cost)

where the *rigid* cost is that without warping. The rigid cost needs only three sums over a probe's
bins, and it rules out most probes. The rest are packed into lanes for DTW.

The series comes averaged into *cells*, 2 to 4 to a bin. A bin is a moving average of the cells,
read off between two of them. Probes are scored in *tiles* that fit in the cache. Neighbouring
probes start one bin apart, so the same bin of 32 of them is one plain load.

Only the rises from bin to bin go into float32, in a unit that is a power of two, and each probe
adds up its own. So its cost has the same bits wherever a tile or a chunk begins, and neither an
offset, a spike nearby nor an extreme unit harms it.
"""

import math
from typing import NamedTuple

import numpy as np

from .cost.clarity import clarity_charge, has_floors, noise_floor
from .cost.warp import warp_lanes
from .jit import helper, inlined, kernel
from .lanes import (
    SINGLE_LANES,
    Lanes,
    add,
    at_most,
    divide,
    load,
    load_one,
    lowest_lane,
    maximum,
    multiply,
    multiply_add,
    negated,
    splat,
    square_root,
    store,
    subtract,
)
from .masks import first_lanes, without_lowest_lane
from .records import (
    AS_IS,
    Z_NORMALIZE,
    Array,
    Floats,
    Integers,
    NoiseFloors,
    Scaling,
    Template,
    Workspace,
)

# A probe costs at least this share of what it would without warping, so most need no DTW.
RIGID_SHARE = 0.3

# A tile has at most this many probes.
TILE_PROBES = 1024
# The width of a bin, in cells, is a fixed-point number with this many bits after the point.
WIDTH_BITS = 12
# A bin is at most this many cells wide.
MOST_CELLS = 4
# A listed probe has the index of its run, the number of its first bin, and its two costs.
PROBE = np.dtype([("run", "i8"), ("bin", "i8"), ("cost", "f4"), ("rigid_cost", "f4")])

# A tile shrinks while float32 cannot hold its rises, down to one probe and its two neighbours.
_FEWEST_PROBES = 3
# Rises within this ratio of their unit can be added up and squared in float32.
_RISE_RANGE = 2.0**45
_FRACTION_MASK = (1 << WIDTH_BITS) - 1


class Lattice(NamedTuple):
    """Runs of neighbouring probes of one length. All but `cells` have one element for each run.

    Attributes:
        cells: The averages that bins are made from, as (channels, cells).
        origins: The index in `cells` at which the run would reach position 0.
        widths: The width of a bin in cells, with `WIDTH_BITS` bits after the point.
        spacings: The width of a bin in usual steps. Bin k starts at the position `k * spacing`.
        first_bins: The first bin of the run's first probe.
        counts: How many probes the run has.
        parts: The part of the stretch that the run lies in.
        lengths: The length of the windows that the run's probes stand for.
    """

    cells: Floats
    origins: Integers
    widths: Integers
    spacings: Floats
    first_bins: Integers
    counts: Integers
    parts: Integers
    lengths: Floats


class Bounds(NamedTuple):
    """Which probes to list, of those that cost less than the one before and no more than the next.

    Attributes:
        most: No probe that costs more than this is listed.
        copy: A probe whose rigid cost is at most this looks like a copy of the pattern. It is
            listed even if a neighbour is cheaper.
    """

    most: float
    copy: float


class ProbeTile(NamedTuple):
    """Scratch space for a tile of probes. A normalised bin is `shift + gain * rises before it`.

    Attributes:
        smooth: The moving average of one channel's cells, in float64.
        bins: One channel's bins, in float64.
        units: The unit of each channel's rises, in float64.
        floors: The noise floor of each channel at the run's length, in float64.
        rises: The rise from each bin to the next, as (channels, bins).
        gains: The gain of each probe, as (channels, probes).
        shifts: The shift of each probe, as (channels, probes).
        variances: The variance of each probe's bins, in its unit, as (channels, probes).
        costs: The cost of probe i is at `1 + i`, so that the first probe has a neighbour too.
        rigid_costs: The cost of each probe without warping or charges.
        waiting: The probes that need DTW.
    """

    smooth: Floats
    bins: Floats
    units: Floats
    floors: Floats
    rises: Floats
    gains: Floats
    shifts: Floats
    variances: Floats
    costs: Floats
    rigid_costs: Floats
    waiting: Integers


@inlined
def _fill_bins(
    cells: Floats, origin: int, width: int, first_bin: int, count: int, tile: ProbeTile
) -> None:
    """Fill `tile.bins` with `count` bins of one channel's cells, from `first_bin` on."""
    smooth = tile.smooth
    bins = tile.bins
    to_cells = 0.5**WIDTH_BITS
    # A bin's edge is a fixed-point number of cells, so that it gathers no rounding error.
    edge = first_bin * width
    cells = cells[origin + (edge >> WIDTH_BITS) :]
    edge &= _FRACTION_MASK

    # A bin holds two cells wholly, and as much of the next two as its width reaches.
    weight = 1 / (width * to_cells)
    third_weight = min(1 - 2 * weight, weight)
    fourth_weight = max(1 - 3 * weight, 0.0)
    last_cell = (edge + (count - 1) * width) >> WIDTH_BITS
    for i in range(last_cell + 2):
        front = weight * cells[i] + weight * cells[i + 1]
        back = third_weight * cells[i + 2] + fourth_weight * cells[i + 3]
        smooth[i] = front + back

    for i in range(count):
        cell = np.uintp(edge >> WIDTH_BITS)
        fraction = (edge & _FRACTION_MASK) * to_cells
        bins[i] = smooth[cell] + fraction * (smooth[cell + np.uintp(1)] - smooth[cell])
        edge += width


@inlined
def _fill_rises(bins: Floats, count: int, channel: int, units: Floats, rises: Floats) -> bool:
    """Fill `rises` between the first `count` bins, and return whether float32 holds them all.

    The channel's unit from the last tile nearly always serves. If not, it is chosen anew.
    """
    for _ in range(2):
        gain = 1 / units[channel]
        fits = True
        for i in range(count - 1):
            rise = bins[i + 1] - bins[i]
            rises[i] = rise * gain
            size = abs(rise * gain)
            fits &= (size < _RISE_RANGE) & ((size > 1 / _RISE_RANGE) | (rise == 0))
        if fits:
            return True
        # The new unit puts the largest rise near the top of the range.
        largest = 1e-280
        for i in range(count - 1):
            largest = max(largest, abs(bins[i + 1] - bins[i]))
        _, exponent = math.frexp(largest)
        units[channel] = math.ldexp(4 / _RISE_RANGE, exponent)
    return False


@helper
def _load_tile(
    lattice: Lattice, run: int, probes: range, points: int, scaling: Scaling, tile: ProbeTile
) -> bool:
    """Fill the rises for some probes of a run, and return whether float32 holds them all.

    The `probes` are given by their first bins. If they are compared as they are, their shifts are
    filled too.
    """
    size = probes.stop - probes.start
    bins = size + points - 1
    fits = True
    for channel in range(tile.units.size):
        cells = lattice.cells[channel]
        _fill_bins(cells, lattice.origins[run], lattice.widths[run], probes.start, bins, tile)
        fits &= _fill_rises(tile.bins, bins, channel, tile.units, tile.rises[channel])
        if scaling.mode == AS_IS:
            shifts = tile.shifts[channel]
            level = scaling.level[channel]
            for i in range(size):
                shifts[i] = (tile.bins[i] - level) * scaling.gains[channel]
    return fits


@inlined
def _sum_heights(
    rises: Floats, first_probe: int, template: Template, channel: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Three sums over the bins of a vector of probes, as heights above their first bins.

    They are the sums of the heights, of their squares, and of their products with the template.
    """
    points, channels = template.points.shape
    height = splat(rises, 0.0)
    total = splat(rises, 0.0)
    squares = splat(rises, 0.0)
    products = splat(rises, 0.0)
    for i in range(1, points):
        height = add(height, load(rises, first_probe + i - 1))
        total = add(total, height)
        squares = multiply_add(height, height, squares)
        products = multiply_add(height, load_one(template.points, i * channels + channel), products)
    return total, squares, products


@inlined
def _fit_rigidly(
    size: int, channel: int, template: Template, scaling: Scaling, tile: ProbeTile
) -> None:
    """Fill one channel's gains, shifts and variances, and add its part to the rigid costs.

    For a normalised probe x and the template t, each of n points, that part is

        sum (x - t)^2  =  n (var x + (mean x - mean t)^2)  -  2 n cov(x, t)  +  n var t
    """
    points = template.points.shape[0]
    rises = tile.rises[channel]
    template_mean = 0.0
    template_squares = 0.0
    for point in template.points[:, channel]:
        template_mean += point / points
        template_squares += point * point
    template_term = splat(rises, template_squares - points * template_mean**2)

    zero = splat(rises, 0.0)
    per_point = splat(rises, 1 / points)
    fixed_gain = splat(rises, min(scaling.gains[channel] * tile.units[channel], 1e37))
    for first in range(0, size, SINGLE_LANES):
        total, squares, products = _sum_heights(rises, first, template, channel)
        mean = multiply(total, per_point)
        variance = maximum(subtract(multiply(squares, per_point), multiply(mean, mean)), zero)

        gain = fixed_gain
        if scaling.mode == Z_NORMALIZE:
            # A flat channel is all zeros, so any finite gain will do for it.
            gain = divide(splat(rises, 1.0), square_root(maximum(variance, splat(rises, 1e-37))))
        if scaling.mode == AS_IS:
            shift = load(tile.shifts[channel], first)
        else:
            shift = negated(multiply(mean, gain))

        mean_error = subtract(multiply_add(mean, gain, shift), splat(rises, template_mean))
        per_bin = multiply_add(multiply(variance, gain), gain, multiply(mean_error, mean_error))
        probe_term = multiply(per_bin, splat(rises, points))
        centred_products = subtract(products, multiply(total, splat(rises, template_mean)))
        cross_term = multiply(centred_products, gain)
        cost = add(subtract(probe_term, add(cross_term, cross_term)), template_term)

        store(tile.rigid_costs, first, add(maximum(cost, zero), load(tile.rigid_costs, first)))
        store(tile.gains[channel], first, gain)
        store(tile.shifts[channel], first, shift)
        store(tile.variances[channel], first, variance)


@inlined
def _fill_charges(
    size: int, length: float, cost_per_score: int, is_charged: bool, mode: int, tile: ProbeTile
) -> None:
    """Set each probe's cost to its charge for clarity, or to 0 unless `is_charged`.

    A flat probe costs infinity, unless it is compared as it is.
    """
    channels = tile.units.size
    zero = np.float32(0)
    costs = tile.costs[1:]

    # The costs first hold each probe's squared clarity, which is 0 only if the probe is flat.
    for i in range(size):
        costs[i] = zero
    for channel in range(channels):
        ratio = (tile.units[channel] / tile.floors[channel]) ** 2 / channels if is_charged else 1.0
        gain = np.float32(min(ratio, 1e37))
        variances = tile.variances[channel]
        for i in range(size):
            least = min(variances[i], np.float32(1e-30))
            costs[i] += max(variances[i] * gain, least)

    flat_cost = np.float32(0 if mode == AS_IS else np.inf)
    weight = np.float32(cost_per_score if is_charged else 0)
    for i in range(size):
        charge = clarity_charge(costs[i], np.float32(length + 1), np.float32(length), np.float32)
        costs[i] = weight * charge if costs[i] > zero else flat_cost


@inlined
def _pack_probes(probes: Integers, points: int, tile: ProbeTile, work: Workspace) -> None:
    """Fill `work.windows` with the normalised bins of some probes, one in each lane."""
    channels = tile.units.size
    stride = channels * SINGLE_LANES
    for channel in range(channels):
        rises = tile.rises[channel]
        windows = work.windows[channel * SINGLE_LANES :]
        # Each lane gets its first point and then its rises. `work.row` is free to hold the gains.
        for lane, probe in enumerate(probes):
            work.row[lane] = tile.gains[channel, probe]
            windows[lane] = tile.shifts[channel, probe]
        for i in range(1, points):
            at = i * stride
            for lane, probe in enumerate(probes):
                windows[np.uintp(at + lane)] = rises[np.uintp(probe + i - 1)]
        # All lanes then add up their rises at once.
        gain = load(work.row, 0)
        point = load(windows, 0)
        for at in range(stride, points * stride, stride):
            point = multiply_add(load(windows, at), gain, point)
            store(windows, at, point)


@inlined
def _add_shape_costs(
    size: int, template: Template, tile: ProbeTile, work: Workspace, max_cost: float
) -> None:
    """Add the cost of each probe's shape. One that surely costs over `max_cost` gets no DTW."""
    costs = tile.costs[1:]
    rigid_costs = tile.rigid_costs
    # Without warping, the rigid cost is the whole cost.
    rigid_share = np.float32(RIGID_SHARE if template.band else 1)
    for i in range(size):
        costs[i] += rigid_costs[i] * rigid_share
    if not template.band:
        return

    waiting = 0
    for first in range(0, size, SINGLE_LANES):
        hopeful = at_most(load(costs, first), splat(costs, max_cost))
        hopeful &= first_lanes(size - first)
        while hopeful:
            tile.waiting[waiting] = first + lowest_lane(hopeful)
            waiting += 1
            hopeful = without_lowest_lane(hopeful)

    for done in range(0, waiting, SINGLE_LANES):
        probes = tile.waiting[done : min(done + SINGLE_LANES, waiting)]
        _pack_probes(probes, template.points.shape[0], tile, work)
        store(work.row, 0, warp_lanes(template, work, 0))
        for lane, probe in enumerate(probes):
            costs[probe] += max(work.row[lane] - rigid_costs[probe] * rigid_share, np.float32(0))


@inlined
def _list_minima(
    tile: ProbeTile, among: range, run: int, first_bin: int, bounds: Bounds, out: Array
) -> int:
    """Write the probes that `bounds` asks for, `among` some of the tile's, and return how many."""
    costs = tile.costs
    written = 0
    for first in range(among.start, among.stop, SINGLE_LANES):
        previous_cost = load(costs, first)
        cost = load(costs, first + 1)
        next_cost = load(costs, first + 2)
        minima = at_most(cost, next_cost) & ~at_most(previous_cost, cost)
        copies = at_most(load(tile.rigid_costs, first), splat(costs, bounds.copy))
        cheap = at_most(cost, splat(costs, bounds.most))
        listed = (minima | copies) & cheap & first_lanes(among.stop - first)
        while listed:
            probe = first + lowest_lane(listed)
            record = out[written]
            record.run = run
            record.bin = first_bin + probe
            record.cost = costs[probe + 1]
            record.rigid_cost = tile.rigid_costs[probe]
            written += 1
            listed = without_lowest_lane(listed)
    return written


@kernel
def score_probes(
    lattice: Lattice,
    floors: NoiseFloors,
    template: Template,
    scaling: Scaling,
    tile: ProbeTile,
    work: Workspace,
    bounds: Bounds,
    out: Array,
) -> int:
    """Write a `PROBE` to `out` for each probe that `bounds` asks for, and return how many."""
    points, channels = template.points.shape
    is_charged = has_floors(floors)
    written = 0
    for run in range(lattice.counts.size):
        length = lattice.lengths[run]
        if is_charged:
            for channel in range(channels):
                tile.floors[channel] = noise_floor(floors, lattice.parts[run], channel, length)

        start = lattice.first_bins[run]
        stop = start + lattice.counts[run]
        done = start
        size = TILE_PROBES
        while done < stop and not work.cancelled[0]:
            # Tiles overlap, so that each probe is judged in a tile that has both its neighbours.
            first = max(done - 1, start)
            size = min(size, stop - first)
            fits = _load_tile(lattice, run, range(first, first + size), points, scaling, tile)
            if not fits and size > _FEWEST_PROBES:
                size = max(size // 2, _FEWEST_PROBES)
                continue

            for i in range(size):
                tile.rigid_costs[i] = 0.0
            for channel in range(channels):
                _fit_rigidly(size, channel, template, scaling, tile)
            _fill_charges(size, length, 2 * points * channels, is_charged, scaling.mode, tile)
            _add_shape_costs(size, template, tile, work, bounds.most)

            # The first and the last probe of a run have no neighbour to beat on one side.
            tile.costs[0] = np.inf
            tile.costs[size + 1] = np.inf
            is_last_tile = first + size >= stop
            judged = range(done - first, size if is_last_tile else size - 1)
            written += _list_minima(tile, judged, run, first, bounds, out[written:])
            done = first + judged.stop
            size = min(2 * size, TILE_PROBES)
    return written

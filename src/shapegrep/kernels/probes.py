"""The costs of all probes, in float32, 32 neighbours at a time.

The series comes averaged into *cells*, 2 to 4 to a bin. A bin is a moving average of the cells,
read off between two of them. Only the rises from bin to bin go into float32, in a unit that is a
power of two, and each probe adds up its own. So its cost has the same bits wherever a tile or a
chunk begins, and neither an offset, a spike nearby nor an extreme unit harms it.
"""

import math
from typing import NamedTuple

import numpy as np

from .cost.clarity import noise_charge, noise_floor
from .cost.warp import warp_lanes
from .jit import helper, inlined, kernel
from .lanes import (
    SINGLE_LANES,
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
from .records import (
    AS_IS,
    Z_NORMALIZE,
    Array,
    Floats,
    Integers,
    Scaling,
    Stretch,
    Template,
    Workspace,
)

# A probe costs at least this share of what it would without warping, so most need no DTW.
RIGID_SHARE = 0.3

TILE_PROBES = 1024
WIDTH_BITS = 12
MOST_CELLS = 4  # In a bin.
PROBE = np.dtype([("run", "i8"), ("bin", "i8"), ("cost", "f4"), ("rigid_cost", "f4")])
_FEWEST_PROBES = (
    3  # A tile shrinks while float32 cannot hold its rises, down to one and its neighbours.
)
_RANGE = 2.0**45  # Rises within this ratio of their unit can be added up and squared.


class Lattice(NamedTuple):
    """Runs of probes, each of one length. Bin k of a run starts at position `k * spacing`."""

    cells: Floats  # (channels, cells)
    origins: Integers  # Where in `cells` position 0 would be.
    widths: Integers  # Of a bin, in cells, with `WIDTH_BITS` bits after the point.
    spacings: Floats
    first_bins: Integers  # The first that the run's first probe compares.
    counts: Integers
    parts: Integers
    lengths: Floats


class Bounds(NamedTuple):
    """Which probes to list: those that cost less than the one before and no more than the next."""

    most: float  # None that costs more is listed.
    copy: float  # Any other is listed too, if it costs up to this without warping or a charge.


class Bench(NamedTuple):
    """Scratch space for a tile of probes."""

    smooth: Floats  # float64: the moving average of the cells
    bins: Floats  # float64
    units: Floats  # float64 [channel]
    rises: Floats  # (channels, bins)
    gains: Floats  # (channels, probes). A normalised bin is its shift,
    shifts: Floats  # plus its gain times the rises before it.
    variances: Floats
    costs: Floats  # [1 + probe]
    rigid_costs: Floats  # [probe]
    waiting: Integers  # The probes that need DTW.


@helper
def _fill_rises(
    cells: Floats, origin: int, width: int, first: int, size: int, channel: int, bench: Bench
) -> bool:
    """Fill a channel's first `size` bins and their rises. Returns whether float32 holds all."""
    smooth, bins, rises = bench.smooth, bench.bins, bench.rises[channel]
    edge, cell = first * width, 0.5**WIDTH_BITS
    cells, edge = cells[origin + (edge >> WIDTH_BITS) :], edge & ((1 << WIDTH_BITS) - 1)
    share = 1 / (width * cell)
    third, fourth = min(1 - 2 * share, share), max(1 - 3 * share, 0.0)
    for i in range(((edge + (size - 1) * width) >> WIDTH_BITS) + 2):
        smooth[i] = (
            share * cells[i] + share * cells[i + 1] + (third * cells[i + 2] + fourth * cells[i + 3])
        )
    for i in range(size):
        at, beyond = np.uintp(edge >> WIDTH_BITS), (edge & ((1 << WIDTH_BITS) - 1)) * cell
        bins[i] = smooth[at] + beyond * (smooth[at + np.uintp(1)] - smooth[at])
        edge += width
    for _ in range(2):  # The last tile's unit nearly always serves.
        gain, fits = 1 / bench.units[channel], True
        for i in range(size - 1):
            rise = bins[i + 1] - bins[i]
            rises[i] = rise * gain
            fits &= (abs(rise * gain) < _RANGE) & ((abs(rise * gain) > 1 / _RANGE) | (rise == 0))
        if fits:
            return True
        most = 1e-280
        for i in range(size - 1):
            most = max(most, abs(bins[i + 1] - bins[i]))
        bench.units[channel] = math.ldexp(4 / _RANGE, math.frexp(most)[1])
    return False


@inlined
def _fit_rigidly(
    size: int, channel: int, template: Template, scaling: Scaling, bench: Bench
) -> None:
    """Fill a channel's gains and shifts, and add its part to the variances and the rigid costs."""
    (count, channels), mode, rises = template.points.shape, scaling.mode, bench.rises[channel]
    points, own_mean, own_squares = template.points[:, channel], 0.0, 0.0
    for point in points:
        own_mean, own_squares = own_mean + point / count, own_squares + point * point
    zero, share, many = splat(rises, 0.0), splat(rises, 1 / count), splat(rises, count)
    plain = splat(rises, min(scaling.gains[channel] * bench.units[channel], 1e37))
    for block in range(0, size, SINGLE_LANES):
        height = total = squares = product = zero
        for i in range(1, count):
            height = add(height, load(rises, block + i - 1))
            total, squares = add(total, height), multiply_add(height, height, squares)
            product = multiply_add(
                height, load_one(template.points, i * channels + channel), product
            )
        mean = multiply(total, share)
        variance, gain = (
            maximum(subtract(multiply(squares, share), multiply(mean, mean)), zero),
            plain,
        )
        if mode == Z_NORMALIZE:  # A flat channel is all zeros, whatever its gain.
            gain = divide(splat(rises, 1.0), square_root(maximum(variance, splat(rises, 1e-37))))
        shift = negated(multiply(mean, gain))
        shift = load(bench.shifts[channel], block) if mode == AS_IS else shift
        # The sum of (point - template)^2, parted into that of their deviations and of their means.
        apart = subtract(multiply_add(mean, gain, shift), splat(rises, own_mean))
        product = multiply(subtract(product, multiply(total, splat(rises, own_mean))), gain)
        cost = multiply(multiply_add(multiply(variance, gain), gain, multiply(apart, apart)), many)
        cost = add(
            subtract(cost, add(product, product)), splat(rises, own_squares - count * own_mean**2)
        )
        store(bench.rigid_costs, block, add(maximum(cost, zero), load(bench.rigid_costs, block)))
        store(bench.gains[channel], block, gain)
        store(bench.shifts[channel], block, shift)
        store(bench.variances[channel], block, variance)


@inlined
def _charge(
    size: int, length: float, weight: float, can_be_flat: bool, floors: Floats, bench: Bench
) -> None:
    """Fill the costs with the charges for noise, given any noise `floors`, and for flatness."""
    channels = bench.units.size
    zero = np.float32(0)
    costs = bench.costs[1:]
    for i in range(size):
        costs[i] = zero
    for channel in range(channels):
        ratio = (bench.units[channel] / floors[channel]) ** 2 / channels if floors.size else 1.0
        gain = np.float32(min(ratio, 1e37))
        variances = bench.variances[channel]
        for i in range(size):
            costs[i] += max(variances[i] * gain, min(variances[i], np.float32(1e-30)))  # 0 if flat.
    flat_cost = np.float32(0 if can_be_flat else np.inf)
    charge_weight = np.float32(weight if floors.size else 0)
    for i in range(size):
        charge = noise_charge(costs[i], np.float32(length + 1), np.float32(length), np.float32)
        costs[i] = charge_weight * charge if costs[i] > zero else flat_cost


@inlined
def _warp(
    size: int,
    template: Template,
    bench: Bench,
    work: Workspace,
    max_cost: float,
) -> None:
    """Add the cost of each probe's shape to its charges. Only the hopeful are packed into lanes."""
    (count, channels), costs, waiting = template.points.shape, bench.costs[1:], bench.waiting
    rigid, share = bench.rigid_costs, np.float32(RIGID_SHARE if template.band else 1)
    for i in range(size):
        costs[i] += rigid[i] * share
    if not template.band:  # Without warping, the rigid cost is the whole cost.
        return
    packed = 0
    for block in range(0, size, SINGLE_LANES):
        alive = at_most(load(costs, block), splat(costs, max_cost))
        alive &= (1 << min(size - block, SINGLE_LANES)) - 1
        while alive:
            waiting[packed] = block + lowest_lane(alive)
            alive &= alive - 1
            packed += 1
    for done in range(0, packed, SINGLE_LANES):
        some = waiting[done : min(done + SINGLE_LANES, packed)]
        for channel in range(channels):
            rises, own = bench.rises[channel], work.windows[channel * SINGLE_LANES :]
            for lane, probe in enumerate(some):
                work.row[lane] = bench.gains[channel, probe]
                own[lane] = bench.shifts[channel, probe]
            for i in range(1, count):
                at = i * channels * SINGLE_LANES
                for lane, probe in enumerate(some):
                    own[np.uintp(at + lane)] = rises[np.uintp(probe + i - 1)]
            gain, point = load(work.row, 0), load(own, 0)
            for at in range(
                channels * SINGLE_LANES, count * channels * SINGLE_LANES, channels * SINGLE_LANES
            ):
                point = multiply_add(load(own, at), gain, point)
                store(own, at, point)
        store(work.row, 0, warp_lanes(template, work, 0))
        for lane, probe in enumerate(some):
            costs[probe] += max(work.row[lane] - rigid[probe] * share, np.float32(0))


@inlined
def _list_least(
    bench: Bench,
    low: int,
    high: int,
    run: int,
    first_bin: int,
    bounds: Bounds,
    out: Array,
) -> int:
    """Write those of the tile's probes from `low` up to `high` that `score_probes` lists."""
    costs, found = bench.costs, 0
    for block in range(low, high, SINGLE_LANES):
        own, real = load(costs, block + 1), (1 << min(high - block, SINGLE_LANES)) - 1
        listed = at_most(own, load(costs, block + 2)) & ~at_most(load(costs, block), own)
        listed |= at_most(load(bench.rigid_costs, block), splat(costs, bounds.copy))
        listed &= real & at_most(own, splat(costs, bounds.most))
        while listed:
            at, probe = block + lowest_lane(listed), out[found]
            probe.run, probe.bin = run, first_bin + at
            probe.cost, probe.rigid_cost = costs[at + 1], bench.rigid_costs[at]
            listed &= listed - 1
            found += 1
    return found


@kernel
def score_probes(
    stretch: Stretch,
    lattice: Lattice,
    template: Template,
    scaling: Scaling,
    bench: Bench,
    floors: Floats,
    work: Workspace,
    bounds: Bounds,
    out: Array,
) -> int:
    """List the probes that `bounds` asks for, and return how many.

    `floors` is scratch space, or empty.
    """
    (count, channels), found = template.points.shape, 0
    for run in range(lattice.counts.size):
        start, stop = lattice.first_bins[run], lattice.first_bins[run] + lattice.counts[run]
        part, length, size, done = lattice.parts[run], lattice.lengths[run], TILE_PROBES, start
        for channel in range(floors.size):
            floors[channel] = noise_floor(stretch.noise_floors, part, channel, length)
        while done < stop and not work.cancelled[0]:
            first = max(done - 1, start)  # Tiles overlap, so that each probe has its neighbours.
            size, fits = min(size, stop - first), True
            for channel in range(channels):
                origin, width = lattice.origins[run], lattice.widths[run]
                fits &= _fill_rises(
                    lattice.cells[channel], origin, width, first, size + count - 1, channel, bench
                )
                levels, level = bench.shifts[channel], scaling.level[channel]
                for i in range(size if scaling.mode == AS_IS else 0):
                    levels[i] = (bench.bins[i] - level) * scaling.gains[channel]
            if not fits and size > _FEWEST_PROBES:
                size = max(size // 2, _FEWEST_PROBES)
                continue
            for i in range(size):
                bench.rigid_costs[i] = 0.0
            for channel in range(channels):
                _fit_rigidly(size, channel, template, scaling, bench)
            _charge(size, length, 2 * count * channels, scaling.mode == AS_IS, floors, bench)
            _warp(size, template, bench, work, bounds.most)
            bench.costs[0] = bench.costs[size + 1] = np.inf
            high = size - (first + size < stop)
            found += _list_least(bench, done - first, high, run, first, bounds, out[found:])
            done, size = first + high, min(2 * size, TILE_PROBES)
    return found

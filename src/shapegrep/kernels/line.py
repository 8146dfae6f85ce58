"""The line through a stretch's samples: where they are, and its values and averages."""

from typing import NamedTuple

import numpy as np

from .jit import helper, inlined, kernel
from .records import Floats, Integers, Stretch


@inlined
def position_of(stretch: Stretch, sample: int) -> float:
    return float(stretch.positions[sample] if stretch.positions.size else stretch.origin + sample)


@inlined
def sample_at_or_before(stretch: Stretch, position: float) -> int:
    """The last sample at or before `position`; the first sample if there is none."""
    low, high = stretch.start, stretch.stop - 1
    if not stretch.positions.size:
        return int(min(max(position - stretch.origin, float(low)), float(high)))
    while low < high:
        middle = (low + high + 1) >> 1
        if stretch.positions[middle] <= position:
            low = middle
        else:
            high = middle - 1
    return low


@helper
def count_below(ascending: Integers, value: int) -> int:
    low, size = 0, ascending.size
    while size:  # With no branch to guess wrong.
        half = (size + 1) >> 1
        low += half * (ascending[np.uintp(low + half - 1)] < value)
        size -= half
    return low


@inlined
def part_of(stretch: Stretch, part: int) -> Stretch:
    values, positions, origin, gaps, block_starts, block_areas, bounds, moves, start, _ = stretch
    first, stop = bounds[part], bounds[part + 1]
    origin += start - first
    return Stretch(
        values, positions, origin, gaps, block_starts, block_areas, bounds, moves, first, stop
    )


@inlined
def part_around(stretch: Stretch, sample: int) -> Stretch:
    return part_of(stretch, count_below(stretch.bounds, sample + 1) - 1)


@inlined
def _rise_to(stretch: Stretch, values: Floats, sample: int, run: float) -> float:
    """How far the line has risen, `run` after a sample and before the next."""
    rise = (values[sample + 1] - values[sample]) * run
    if stretch.positions.size and run != 0.0:
        gap = stretch.positions[sample + 1] - stretch.positions[sample]
        return float(rise / gap if gap > 0.0 else 0.0)
    return float(rise)


@helper
def _average_even(
    values: Floats, shift: float, width: float, first_bin: int, bins: int, out: Floats, stride: int
) -> None:
    """The same bits as `average_line`, when sample i is `shift + i` from the anchor.

    Unsigned indices spare Numba's test for negative ones, which costs as much as the sums.
    """
    one, final = np.uintp(1), shift + (values.size - 2.5)
    edge = float(first_bin)
    left = edge * width
    sample = np.uintp(min(max(np.ceil(left - shift) - 1, 0.0), values.size - 2.0))
    here = shift + sample
    rise = (values[sample + one] - values[sample]) * (left - here)
    half_share = 0.5 / width
    for done in range(bins):
        edge += 1.0
        right = edge * width
        level, area, reach = values[sample], 0.0, min(right - 1.0, final)
        if here < reach:
            sample, here = sample + one, here + 1.0
            height = values[sample] - level
            area = (here - left) * (rise + height)
            while here < reach:
                sample, here = sample + one, here + 1.0
                before, height = height, values[sample] - level
                area += before + height
            left, rise = here, height
        end_rise = (values[sample + one] - values[sample]) * (right - here)
        area += (right - left) * (rise + (values[sample] - level + end_rise))
        out[np.uintp(done * stride)] = level + area * half_share
        left, rise = right, end_rise


@helper
def average_line(
    stretch: Stretch,
    channel: int,
    anchor: float,
    width: float,
    first_bin: int,
    bins: int,
    out: Floats,
    stride: int,
) -> None:
    """The line's mean over `bins` bins; bin k starts at `anchor + k * width`.

    Each mean is summed afresh from the sample before its bin, with no running total. A spike
    therefore harms only its own bin, a flat stretch stays exactly flat, and the result does not
    depend on where a chunk begins.
    """
    values, starts = stretch.values[channel], stretch.block_starts
    if not stretch.positions.size and not starts.size:
        own, shift = values[stretch.start : stretch.stop], stretch.origin + stretch.start - anchor
        _average_even(own, shift, width, first_bin, bins, out, stride)
        return
    last = stretch.stop - 2
    left = first_bin * width
    sample = min(sample_at_or_before(stretch, anchor + left), last)
    while sample > stretch.start and position_of(stretch, sample) - anchor >= left:
        sample -= 1
    rise = _rise_to(stretch, values, sample, left - (position_of(stretch, sample) - anchor))
    half_share = 0.5 / width
    for done in range(bins):
        right = (first_bin + done + 1) * width
        level, area = values[sample], 0.0
        block = count_below(starts, sample + 1) if starts.size else 0
        while sample < last and position_of(stretch, sample + 1) - anchor < right:
            sample += 1
            here, height = position_of(stretch, sample) - anchor, values[sample] - level
            area += (here - left) * (rise + height)
            while block + 1 < starts.size and starts[block] == sample:
                block += 1
                there = position_of(stretch, starts[block]) - anchor
                if there < right and starts[block] <= last:
                    area += stretch.block_areas[channel, block - 1] + 2 * height * (there - here)
                    sample = starts[block]
                    here, height = there, values[sample] - level
            left, rise = here, height
        end_rise = _rise_to(
            stretch, values, sample, right - (position_of(stretch, sample) - anchor)
        )
        area += (right - left) * (rise + (values[sample] - level + end_rise))
        out[done * stride] = level + area * half_share
        left, rise = right, end_rise


@helper
def sample_line(
    stretch: Stretch, channel: int, first: int, last: int, count: int, out: Floats, stride: int
) -> None:
    """The line at `count` evenly spaced points, from one sample to another."""
    values = stretch.values[channel]
    anchor = position_of(stretch, first)
    spacing = (position_of(stretch, last) - anchor) / (count - 1)
    sample = first
    for i in range(count - 1):
        while sample + 1 < last and position_of(stretch, sample + 1) - anchor <= i * spacing:
            sample += 1
        run = i * spacing - (position_of(stretch, sample) - anchor)
        out[i * stride] = values[sample] + _rise_to(stretch, values, sample, run)
    out[(count - 1) * stride] = values[last]


@kernel
def sum_blocks(stretch: Stretch) -> None:
    """Fill `stretch.block_areas`."""
    starts = stretch.block_starts
    for channel in range(stretch.values.shape[0]):
        values = stretch.values[channel]
        for block in range(starts.size - 1):
            level, area = values[starts[block]], 0.0
            for sample in range(starts[block], starts[block + 1]):
                run = position_of(stretch, sample + 1) - position_of(stretch, sample)
                area += run * ((values[sample] - level) + (values[sample + 1] - level))
            stretch.block_areas[channel, block] = area


class Runs(NamedTuple):
    """Runs of bins. Bin k of a run starts at `anchor + k * width`."""

    parts: Integers
    anchors: Floats
    widths: Floats
    first_bins: Integers
    sizes: Integers
    lows: Floats  # The line is known from this position
    highs: Floats  # to this.


@kernel
def average_mirrored(stretch: Stretch, runs: Runs, out: Floats) -> None:
    """Lay the runs end to end in `out` (channels, bins), mirrored where the line is not known."""
    for channel in range(out.shape[0]):
        done = 0
        for run in range(runs.sizes.size):
            anchor, width, size = runs.anchors[run], runs.widths[run], runs.sizes[run]
            first, target = runs.first_bins[run], out[channel, done:]
            low = int(max(np.ceil((runs.lows[run] - anchor) / width - 1e-6) - first, 0.0))
            high = int(min(np.floor((runs.highs[run] - anchor) / width + 1e-6) - first, size))
            part = part_of(stretch, runs.parts[run])
            average_line(part, channel, anchor, width, first + low, high - low, target[low:], 1)
            for at in range(low):
                target[at] = target[min(2 * low - 1 - at, high - 1)]
            for at in range(high, size):
                target[at] = target[max(2 * high - 1 - at, low)]
            done += size

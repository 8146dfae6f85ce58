"""Averages and resamples the *line*, which joins a stretch's samples with straight segments.

The mean of a bin is the area under the line, by the trapezoid rule, over the bin's width. So a bin
may be narrower than a step, and the samples need not be evenly spaced. Areas are kept doubled,
which leaves one halving for each bin instead of one for each trapezoid.

Each bin is summed afresh, in heights above the sample before it, with no running total. A spike
therefore harms only its own bin, a flat stretch stays exactly flat, and the result does not depend
on where a chunk begins.
"""

from typing import NamedTuple

import numpy as np

from .jit import helper, inlined, kernel
from .positions import count_below, length_between, part_of, position_of, sample_at_or_before
from .records import Floats, Integers, Stretch


class Runs(NamedTuple):
    """Runs of equal bins, with one element for each run.

    Attributes:
        parts: The part of the stretch that the run lies in.
        anchors: The position at which bin 0 starts. Bin k starts at `anchor + k * width`.
        widths: The width of a bin.
        first_bins: The number of the run's first bin.
        sizes: How many bins the run has.
        lows: The first position at which the line is known.
        highs: The last position at which the line is known.
    """

    parts: Integers
    anchors: Floats
    widths: Floats
    first_bins: Integers
    sizes: Integers
    lows: Floats
    highs: Floats


@inlined
def _rise_after(stretch: Stretch, values: Floats, sample: int, run: float) -> float:
    """How far the line has risen at the distance `run` after a sample, and before the next."""
    rise = (values[sample + 1] - values[sample]) * run
    if stretch.positions.size and run != 0.0:
        step = stretch.positions[sample + 1] - stretch.positions[sample]
        return float(rise / step if step > 0.0 else 0.0)
    return float(rise)


@helper
def _average_even(
    values: Floats, shift: float, width: float, first_bin: int, bins: int, out: Floats, stride: int
) -> None:
    """A faster `average_line` with the same bits, for sample i at `shift + i` from the anchor.

    Its indices are unsigned, since Numba's test for negative ones costs as much as the sums.
    """
    step = np.uintp(1)
    # The loop below must stop on the last sample but one, from which the last segment starts.
    final_reach = shift + (values.size - 2.5)
    edge = float(first_bin)
    left = edge * width
    sample = np.uintp(min(max(np.ceil(left - shift) - 1, 0.0), values.size - 2.0))
    position = shift + sample
    left_height = (values[sample + step] - values[sample]) * (left - position)
    area_to_mean = 0.5 / width
    for i in range(bins):
        edge += 1.0
        right = edge * width
        level = values[sample]
        area = 0.0
        reach = min(right - 1.0, final_reach)
        if position < reach:
            # The first trapezoid runs from the bin's edge to a sample, and the rest are 1 wide.
            sample += step
            position += 1.0
            height = values[sample] - level
            area = (position - left) * (left_height + height)
            while position < reach:
                sample += step
                position += 1.0
                previous_height = height
                height = values[sample] - level
                area += previous_height + height
            left = position
            left_height = height
        last_rise = (values[sample + step] - values[sample]) * (right - position)
        area += (right - left) * (left_height + (values[sample] - level + last_rise))
        out[np.uintp(i * stride)] = level + area * area_to_mean
        left = right
        left_height = last_rise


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
    """Write the line's means over so many `bins` to `out`, `stride` elements apart.

    Bin k starts at the position `anchor + k * width`, and the first to be written is `first_bin`.
    """
    values = stretch.values[channel]
    block_starts = stretch.block_starts
    if not stretch.positions.size and not block_starts.size:
        part_values = values[stretch.start : stretch.stop]
        shift = stretch.origin + stretch.start - anchor
        _average_even(part_values, shift, width, first_bin, bins, out, stride)
        return

    # Positions are measured from the anchor. The next trapezoid starts at `left`, where the line
    # is `left_height` above the bin's level, and `sample` starts the segment that it lies on.
    last_segment = stretch.stop - 2
    left = first_bin * width
    sample = min(sample_at_or_before(stretch, anchor + left), last_segment)
    while sample > stretch.start and position_of(stretch, sample) - anchor >= left:
        sample -= 1
    run = left - (position_of(stretch, sample) - anchor)
    left_height = _rise_after(stretch, values, sample, run)
    area_to_mean = 0.5 / width
    for i in range(bins):
        right = (first_bin + i + 1) * width
        level = values[sample]
        area = 0.0
        block = count_below(block_starts, sample + 1) if block_starts.size else 0
        while sample < last_segment and position_of(stretch, sample + 1) - anchor < right:
            sample += 1
            position = position_of(stretch, sample) - anchor
            height = values[sample] - level
            area += (position - left) * (left_height + height)
            # A block that starts here and ends within the bin is added whole.
            while block + 1 < block_starts.size and block_starts[block] == sample:
                block += 1
                block_end = position_of(stretch, block_starts[block]) - anchor
                if block_end < right and block_starts[block] <= last_segment:
                    area_below_block = 2 * height * (block_end - position)
                    area += stretch.block_areas[channel, block - 1] + area_below_block
                    sample = block_starts[block]
                    position = block_end
                    height = values[sample] - level
            left = position
            left_height = height
        run = right - (position_of(stretch, sample) - anchor)
        last_rise = _rise_after(stretch, values, sample, run)
        area += (right - left) * (left_height + (values[sample] - level + last_rise))
        out[i * stride] = level + area * area_to_mean
        left = right
        left_height = last_rise


@helper
def sample_line(
    stretch: Stretch, channel: int, first: int, last: int, count: int, out: Floats, stride: int
) -> None:
    """Write the line at `count` evenly spaced points from one sample to another, `stride` apart."""
    values = stretch.values[channel]
    anchor = position_of(stretch, first)
    spacing = (position_of(stretch, last) - anchor) / (count - 1)
    sample = first
    for i in range(count - 1):
        while sample + 1 < last and position_of(stretch, sample + 1) - anchor <= i * spacing:
            sample += 1
        run = i * spacing - (position_of(stretch, sample) - anchor)
        out[i * stride] = values[sample] + _rise_after(stretch, values, sample, run)
    out[(count - 1) * stride] = values[last]


@kernel
def sum_blocks(stretch: Stretch) -> None:
    """Fill `stretch.block_areas`."""
    starts = stretch.block_starts
    for channel in range(stretch.values.shape[0]):
        values = stretch.values[channel]
        for block in range(starts.size - 1):
            level = values[starts[block]]
            area = 0.0
            for sample in range(starts[block], starts[block + 1]):
                step = length_between(stretch, sample, sample + 1)
                area += step * ((values[sample] - level) + (values[sample + 1] - level))
            stretch.block_areas[channel, block] = area


@kernel
def average_mirrored(stretch: Stretch, runs: Runs, out: Floats) -> None:
    """Lay the bins of the runs end to end in `out` (channels, bins).

    Where the line is not known, a run holds the mirror image of its known bins.
    """
    for channel in range(out.shape[0]):
        written = 0
        for run in range(runs.sizes.size):
            anchor = runs.anchors[run]
            width = runs.widths[run]
            size = runs.sizes[run]
            first_bin = runs.first_bins[run]
            bins = out[channel, written:]

            # The run's bins from `low` up to `high` are known, give or take a rounding error.
            first_known = np.ceil((runs.lows[run] - anchor) / width - 1e-6)
            stop_known = np.floor((runs.highs[run] - anchor) / width + 1e-6)
            low = int(max(first_known - first_bin, 0.0))
            high = int(min(stop_known - first_bin, size))
            part = part_of(stretch, runs.parts[run])
            average_line(part, channel, anchor, width, first_bin + low, high - low, bins[low:], 1)

            for i in range(low):
                bins[i] = bins[min(2 * low - 1 - i, high - 1)]
            for i in range(high, size):
                bins[i] = bins[max(2 * high - 1 - i, low)]
            written += size

"""The records that describe one window to the charges on its cost."""

from typing import NamedTuple

from ..jit import inlined
from ..positions import length_between
from ..records import Floats, Stretch


class Window(NamedTuple):
    """Where a window lies in a stretch.

    Attributes:
        part: The index of the part that holds it.
        first: Its first sample.
        last: Its last sample.
        samples: How many samples it has.
        length: The distance from its first sample to its last, in usual steps.
    """

    part: int
    first: int
    last: int
    samples: int
    length: float


class Points(NamedTuple):
    """The points by which a window is compared with a pattern, before they are normalised.

    Attributes:
        values: Point i of a channel is at `channel * channel_stride + i * point_stride`.
        per_channel: How many points each channel has.
        channel_stride: The distance in `values` from one channel to the next.
        point_stride: The distance in `values` from one point to the next.
        are_bins: Whether the points are the means of bins, and not the samples themselves.
    """

    values: Floats
    per_channel: int
    channel_stride: int
    point_stride: int
    are_bins: bool


@inlined
def window_between(stretch: Stretch, part: int, first: int, last: int) -> Window:
    return Window(part, first, last, last - first + 1, length_between(stretch, first, last))

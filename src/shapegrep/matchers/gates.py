"""Why a poor probe can be dropped without changing the answer.

A *probe* stands for the windows near one start and one length. It has fewer bins than they do, and
lacks its two outer bins, so that a cliff just outside a match cannot spoil the nearest probe.

A probe is a *coarse gate*. It lets through only the windows that are not far better than itself:

    probe's cost <= tolerance + gain * window's cost

That is part of what makes a window a candidate, whatever the threshold. So if a probe costs too
much to let through any window that reaches the threshold, nothing behind it need be scored.

The tolerance allows for the lattice, whose probes are never quite where a match is. It is set by
what the nearest probe of a perfect copy of the pattern can cost.
"""

from typing import NamedTuple

import numpy as np

from ..model.arrays import read_only
from ..model.series import Array
from ..scoring.dtw import DtwScorer, dtw_template, never_cancelled
from ..scoring.shape import Shape

# A probe has this share of a window's bins.
PROBE_SHARE = 5 / 8
# A probe has at least this many bins, unless the window itself has fewer.
FEWEST_PROBE_BINS = 16
# Every tolerance gains this much for each bin, for the sake of patterns that no shift changes.
LEAST_TOLERANCE = 1e-4

# A copy's tolerance is this times its worst cost, to allow for the shifts that were not tried.
COPY_MARGIN = 1.2
# These are the worst that a lattice can do to a copy. Its nearest probe may be up to half a scale
# too long or too short, and up to half a bin early or late.
_STRETCHES, _SHIFTS = np.mgrid[-0.5:0.5:3j, -0.5:0.5:5j].reshape(2, -1)
# A copy may lie any share of the way from one probe, or one scale, to the next. These are tried.
_PHASES = np.linspace(0, 1, 8, endpoint=False)


class Gate(NamedTuple):
    """The rule by which a probe's cost bounds the costs of the windows behind it.

    Attributes:
        tolerance: What a probe may cost and still let every window through.
        gain: How many times as much as a window its probe may cost beyond that.
        unit: The cost of a probe that equals a cost of 1 for a window.
        slack: A further tolerance, in the units of a window's cost.
    """

    tolerance: float
    gain: float
    unit: float = 1.0
    slack: float = 0.0

    def max_probe_cost(self, max_cost: float) -> float:
        """The most that a probe can cost and let `max_cost` through, with room for rounding."""
        return (self.tolerance + self.unit * (self.slack + self.gain * max_cost)) * (1 + 1e-6)

    def min_costs(self, probe_costs: Array) -> Array:
        """The least cost that each probe lets through, which is negative within the tolerance."""
        return np.asarray(((probe_costs - self.tolerance) / self.unit - self.slack) / self.gain)


def probe_bins(points: int) -> int:
    """How many bins a probe has, with its two outer ones, if a window has so many."""
    return max(round(points * PROBE_SHARE), min(points, FEWEST_PROBE_BINS))


class ProbeTemplate:
    """A pattern at the resolution of its probes.

    Attributes:
        bins: How many bins of a probe fill a window's length.
        dtw: The scorer for a probe's inner bins, which are all but the outer two.
    """

    def __init__(self, shape: Shape, window_dtw: DtwScorer) -> None:
        """`window_dtw` is the scorer for whole windows, whose band and penalty the probes share."""
        self._shape = shape
        self.bins = probe_bins(window_dtw.points)
        inner_bins = shape.averaged(self.bins)[:, 1:-1]
        band = round(window_dtw.template.band * self.bins / window_dtw.points)
        template = dtw_template(inner_bins, window_dtw.scaling, band, window_dtw.template.penalty)
        self.dtw = DtwScorer(template, window_dtw.scaling)

    def tolerance(self, dtw: DtwScorer, share: float, ratio: float, pivot: float = 0.5) -> float:
        """A share of what the nearest probe of a perfect copy costs, where the lattice fits worst.

        Args:
            dtw: The probes' scorer, with or without warping.
            share: How much of that worst cost is tolerated.
            ratio: The ratio between neighbouring lengths of the grid.
            pivot: The share of the pattern's length that stays in place as a probe is stretched.
        """
        worst_cost = self._costs_on_a_copy(dtw, ratio**_STRETCHES, _SHIFTS, pivot).max()
        return _with_margins(worst_cost, share, dtw)

    def tolerance_of_the_best(self, dtw: DtwScorer, share: float, ratio: float) -> float:
        """A tolerance that the cheapest of the four probes around any copy is within.

        It can be far less than `tolerance`, which is for the nearest probe. If an example ends in
        a cliff, the nearest probe may run over it, but the next shorter one does not.
        """
        # A copy lies between two scales, and between two probes of each. The two rows hold the
        # offsets of the neighbour on each side, at every phase.
        offsets = np.stack([_PHASES, _PHASES - 1])
        scales, shifts = np.meshgrid(offsets, offsets, indexing="ij")
        costs = self._costs_on_a_copy(dtw, ratio ** scales.ravel(), shifts.ravel(), pivot=0.5)

        # The axes are the side and the phase of the scale, and then those of the shift.
        costs = costs.reshape(*offsets.shape, *offsets.shape)
        best_of_two_shifts = costs.min(axis=2)
        worst_at_each_scale = best_of_two_shifts.max(axis=2)
        worst_between_scales = worst_at_each_scale.min(axis=0).max()
        # Copies of the pattern's own length are also sought among the probes of that scale alone.
        worst_at_own_length = worst_at_each_scale[0, 0]
        return _with_margins(max(worst_between_scales, worst_at_own_length), share, dtw)

    def _costs_on_a_copy(
        self, dtw: DtwScorer, stretches: Array, shifts: Array, pivot: float
    ) -> Array:
        """The costs of probes that are so many times as long as a copy, and so many bins late."""
        widths = stretches / self.bins
        starts = pivot + widths * (shifts + 1 - pivot * self.bins)
        probes = read_only(self._shape.runs(starts, widths, dtw.points))
        offsets = dtw.points * np.arange(len(widths))
        return dtw.costs(probes, offsets, never_cancelled())


def _with_margins(worst_cost: float, share: float, dtw: DtwScorer) -> float:
    """The tolerance that goes with the worst cost of a copy."""
    return float(share * worst_cost + LEAST_TOLERANCE * dtw.size)

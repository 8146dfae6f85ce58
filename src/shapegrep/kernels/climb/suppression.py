"""Non-maximum suppression: which probes are the best of their neighbourhood."""

import numpy as np

from ..jit import kernel
from ..records import Flags, Floats, Integers


@kernel
def suppress_non_maxima(
    bounds: Integers,
    radii: Floats,
    parts: Integers,
    middles: Floats,
    costs: Floats,
    bars: Floats,
    other_costs: Floats,
    is_peak: Flags,
) -> None:
    """Unmark each probe near which another costs less than its bar, and no more in `other_costs`.

    Scale r is the probes from `bounds[r]` up to `bounds[r + 1]`, in order. Probes of two scales are
    near if their middles are within that pair's radius. The earlier wins a tie.
    """
    for scale in range(radii.shape[0]):
        for other in range(radii.shape[0]):
            nearest, stop = np.uintp(bounds[other]), np.uintp(bounds[other + 1])
            radius, one = radii[scale, other], np.uintp(1)
            if radius < 0:
                continue
            for probe in range(np.uintp(bounds[scale]), np.uintp(bounds[scale + 1])):
                if not is_peak[probe]:
                    continue
                part, low, high = parts[probe], middles[probe] - radius, middles[probe] + radius
                while nearest < stop and (
                    parts[nearest] < part or (parts[nearest] == part and middles[nearest] < low)
                ):
                    nearest += one
                rival, bar, stands = nearest, bars[probe], True
                while rival < stop and parts[rival] == part and middles[rival] <= high:
                    cheaper = (costs[rival] < bar) | ((costs[rival] == bar) & (rival < probe))
                    stands &= ~(cheaper & (other_costs[rival] <= other_costs[probe]))
                    rival += one
                is_peak[probe] = stands

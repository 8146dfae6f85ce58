"""Non-maximum suppression, which finds the probes that are the best of their neighbourhood.

The probes of each scale are in order of part and position. So for each pair of scales, one cursor
moves forwards through the rivals, and each probe looks only at those that are near it.
"""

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
    """Clear `is_peak` for each probe that a rival near it beats.

    Args:
        bounds: Scale s has the probes from `bounds[s]` up to `bounds[s + 1]`.
        radii: For each pair of scales, the distance within which the middles of two probes make
            them rivals. It is negative if those scales do not compete.
        parts: The part of the stretch that each probe lies in.
        middles: The position of each probe's middle.
        costs: The cost of each probe.
        bars: A rival must cost less than a probe's bar to beat it. The earlier wins a tie.
        other_costs: A second cost of each probe, in which a rival must be no worse.
        is_peak: Which probes are still standing.
    """
    step = np.uintp(1)
    for scale in range(radii.shape[0]):
        for rival_scale in range(radii.shape[0]):
            radius = radii[scale, rival_scale]
            if radius < 0:
                continue
            first_rival = np.uintp(bounds[rival_scale])
            stop = np.uintp(bounds[rival_scale + 1])
            for probe in range(np.uintp(bounds[scale]), np.uintp(bounds[scale + 1])):
                if not is_peak[probe]:
                    continue
                part = parts[probe]
                low = middles[probe] - radius
                high = middles[probe] + radius
                while first_rival < stop and (
                    parts[first_rival] < part
                    or (parts[first_rival] == part and middles[first_rival] < low)
                ):
                    first_rival += step

                bar = bars[probe]
                is_unbeaten = True
                rival = first_rival
                while rival < stop and parts[rival] == part and middles[rival] <= high:
                    is_cheaper = (costs[rival] < bar) | ((costs[rival] == bar) & (rival < probe))
                    is_no_worse = other_costs[rival] <= other_costs[probe]
                    is_unbeaten &= ~(is_cheaper & is_no_worse)
                    rival += step
                is_peak[probe] = is_unbeaten

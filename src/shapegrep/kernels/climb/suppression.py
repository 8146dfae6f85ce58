"""Non-maximum suppression: which probes are the best of their neighbourhood."""

from ..jit import kernel
from ..records import Flags, Floats, Integers


@kernel
def suppress_non_maxima(
    bounds: Integers,
    radii: Floats,
    scales: int,
    parts: Integers,
    middles: Floats,
    costs: Floats,
    other_costs: Floats,
    is_peak: Flags,
) -> None:
    """Mark the probes that no nearby one, up to `scales` scales away, beats in both costs.

    Scale r is the probes from `bounds[r]` up to `bounds[r + 1]`, in order. The earlier wins a tie.
    """
    for probe in range(is_peak.size):
        is_peak[probe] = True
    for scale in range(radii.size):
        for other in range(max(scale - scales, 0), min(scale + scales + 1, radii.size)):
            nearest, stop, radius = bounds[other], bounds[other + 1], radii[min(scale, other)]
            for probe in range(bounds[scale], bounds[scale + 1]):
                part, low, high = parts[probe], middles[probe] - radius, middles[probe] + radius
                while nearest < stop and (
                    parts[nearest] < part or (parts[nearest] == part and middles[nearest] < low)
                ):
                    nearest += 1
                for neighbour in range(nearest, stop):
                    if not is_peak[probe] or parts[neighbour] != part or middles[neighbour] > high:
                        break
                    cheaper = costs[neighbour] < costs[probe] or (
                        costs[neighbour] == costs[probe] and neighbour < probe
                    )
                    if cheaper and other_costs[neighbour] <= other_costs[probe]:
                        is_peak[probe] = False

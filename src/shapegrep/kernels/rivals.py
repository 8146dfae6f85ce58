"""Which probes are the best of their neighbourhood."""

from .jit import kernel
from .records import Flags, Floats, Integers


@kernel
def find_unbeaten(
    bounds: Integers,
    radii: Floats,
    rungs: int,
    parts: Integers,
    middles: Floats,
    costs: Floats,
    other_costs: Floats,
    unbeaten: Flags,
) -> None:
    """Mark the probes that no nearby one, up to `rungs` rungs away, beats in both costs.

    Rung r is the probes from `bounds[r]` up to `bounds[r + 1]`, in order. The earlier wins a tie.
    """
    for probe in range(unbeaten.size):
        unbeaten[probe] = True
    for rung in range(radii.size):
        for other in range(max(rung - rungs, 0), min(rung + rungs + 1, radii.size)):
            nearest, stop, radius = bounds[other], bounds[other + 1], radii[min(rung, other)]
            for probe in range(bounds[rung], bounds[rung + 1]):
                part, low, high = parts[probe], middles[probe] - radius, middles[probe] + radius
                while nearest < stop and (
                    parts[nearest] < part or (parts[nearest] == part and middles[nearest] < low)
                ):
                    nearest += 1
                for rival in range(nearest, stop):
                    if not unbeaten[probe] or parts[rival] != part or middles[rival] > high:
                        break
                    cheaper = costs[rival] < costs[probe] or (
                        costs[rival] == costs[probe] and rival < probe
                    )
                    if cheaper and other_costs[rival] <= other_costs[probe]:
                        unbeaten[probe] = False

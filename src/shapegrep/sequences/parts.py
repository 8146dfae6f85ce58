"""Lists the parts that occurred in some chains, with each repeat as a part of its own."""

from typing import NamedTuple

import numpy as np

from ..model.series import Array
from .chains import Chains
from .events import joined_events


class Parts(NamedTuple):
    """The parts of some chains: those of the first chain in order, then of the second, and so on.

    Attributes:
        events: The event of each part.
        stages: The index of each part's stage.
        bounds: Where each chain's parts start, and then the number of all parts.
    """

    events: Array
    stages: Array
    bounds: Array

    @classmethod
    def of(cls, chains: Chains) -> "Parts":
        tables = []
        owners = []
        stages = []
        for stage, links in sorted(chains.links.items()):
            counts = links["count"] if stage in chains.repeats else np.ones(len(links), np.int64)
            owners.append(np.repeat(np.arange(len(chains)), counts))
            stages.append(np.full(counts.sum(), stage))
            if stage in chains.repeats:
                earlier_counts = counts.cumsum() - counts
                indices = np.arange(counts.sum()) + np.repeat(
                    links["index"] - earlier_counts, counts
                )
                tables.append(chains.repeats[stage].take(indices))
            else:
                tables.append(links)
        all_owners = np.concatenate(owners)
        order = np.argsort(all_owners, kind="stable")
        bounds = all_owners[order].searchsorted(np.arange(len(chains) + 1))
        return cls(joined_events(tables).take(order), np.concatenate(stages)[order], bounds)

    def numbered(self, number: int, chains: Array) -> Array:
        """For some chains, the index of the part that has a number from 1, or -1 if none has."""
        indices = self.bounds[chains] + number - 1
        return np.asarray(np.where(indices < self.bounds[chains + 1], indices, -1))

"""What the kernels of a climb share."""

from typing import NamedTuple

import numpy as np

from ..records import Array, Flags, Floats, Integers, Scaling, Template

# A better neighbour may claim a window's ends, so these shares are cut off, or one sample at
# least. The rest are for good windows.
INSETS = (0.0, 0.06, 0.16)
MORE_INSETS = (0.03, 0.09, 0.12, 0.2)
# If rules reject a good window, it is tried again with each end moved by these shares.
VARIANTS = (0.02, 0.05, 0.1, 0.17)
# Of a climb. It bounds the work on a plateau of nearly equal costs.
MAX_ROUNDS = 40

COHORT = 32  # So many probes climb in step, so that their few windows each fill whole vectors.
SIDES = 4  # Of an inset: the head, the tail, and both in two ways.
MOST_TRIES = (2 * len(VARIANTS) + 1) ** 2  # In one round of one climb.
MOST_PER_PROBE = MOST_TRIES + max(9, SIDES * len(INSETS + MORE_INSETS)) * (1 + MAX_ROUNDS)
UNPLACED = NO_AREAS = -1
TRIES_INSETS, TRIES_VARIANTS, DONE = (
    0,
    -1,
    -2,
)  # What a climber's step is once it has no ring to try.
STANDS, CLIMBS, SPREADS, VARIES = range(4)  # A probe's effort. Each includes those before it.

CLIMBER = np.dtype(
    [
        ("cost", "f8"),
        ("step", "i8"),  # In samples.
        ("ring_first", "i8"),  # The window whose neighbours it tried last, at this step.
        ("ring_last", "i8"),
        ("low", "i8"),  # The first sample that has a running area,
        ("areas", "i8"),  # and where that is, or NO_AREAS.
        ("pivot", "i8"),
    ]
)
TRIED = np.dtype([("first", "i8"), ("last", "i8"), ("cost", "f8"), ("probe", "i8")])


class Cohort(NamedTuple):
    """Scratch space for the probes that climb together. Probe p is climber p % COHORT."""

    climbers: Array
    areas: Floats  # (channels, room)
    tries: Array  # The windows of one round, probe by probe.


class Probes(NamedTuple):
    """The places that climbs start from."""

    starts: Floats
    lengths: Floats
    min_costs: Floats  # A probe's gate lets through only windows that cost at least this.
    efforts: Integers
    firsts: Integers  # The window to try first; UNPLACED for the one nearest the probe.
    lasts: Integers
    parts: Integers
    costs: Floats  # A climb leaves here the cost of the window on which it stops.

    @classmethod
    def unplaced(
        cls,
        starts: Floats,
        lengths: Floats,
        min_costs: Floats,
        efforts: Integers | int,
        parts: Integers,
    ) -> "Probes":
        own, firsts, lasts = np.full((3, len(starts)), UNPLACED, np.int64)
        own[:] = efforts
        return cls(starts, lengths, min_costs, own, firsts, lasts, parts, np.empty(len(starts)))

    @classmethod
    def joined(cls, parts: list["Probes"]) -> "Probes":
        return cls(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]

    def take(self, which: Integers | Flags) -> "Probes":
        return Probes(*(column[which] for column in self))  # type: ignore[arg-type]


class Scored(NamedTuple):
    """Windows of a block, with their costs."""

    firsts: Integers
    lasts: Integers
    costs: Floats

    @classmethod
    def empty(cls, size: int) -> "Scored":
        return cls(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))

    @classmethod
    def joined(cls, parts: list["Scored"]) -> "Scored":
        if len(parts) < 2:
            return parts[0] if parts else cls.empty(0)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: Integers | Flags | slice) -> "Scored":
        return Scored(self.firsts[which], self.lasts[which], self.costs[which])


class ClimbCost(NamedTuple):
    """What a climb minimises. Windows get `trim` more bins at each end, which are not used."""

    template: Template
    scaling: Scaling
    trim: int
    applies_gate: bool  # False if the caller will raise the costs, and then apply the gate itself.

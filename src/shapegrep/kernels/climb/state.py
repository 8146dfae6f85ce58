"""The records and the limits that the kernels of a climb share with each other and their callers.

`probes.py` describes the stages of a climb.
"""

from typing import NamedTuple

import numpy as np

from ..records import Array, Flags, Floats, Integers, Scaling, Template
from .moves import RING_MOVES

# A better neighbour may claim a window's ends, so a climb also tries *insets*: its window with
# these shares of the length cut off, or one sample at least.
INSETS = (0.0, 0.06, 0.16)
# A good window is tried with these further insets.
MORE_INSETS = (0.03, 0.09, 0.12, 0.2)
# Rules may reject a good window, so a climb can also try *variants*: its window with each end
# moved either way by these shares of the length.
VARIANTS = (0.02, 0.05, 0.1, 0.17)
# A climb has at most this many rounds, which bounds the work on a plateau of nearly equal costs.
MAX_ROUNDS = 40

# This many probes climb in step, so that the few windows of each together fill whole vectors.
COHORT = 32
# Each inset is cut in this many ways: off the head, off the tail, and off both in two ways.
SIDES = 4
# One climb tries at most this many windows in a round, which is the number of its variants.
MOST_TRIES = (2 * len(VARIANTS) + 1) ** 2
# One climb gives at most this many candidates.
MOST_PER_PROBE = MOST_TRIES + max(RING_MOVES, SIDES * len(INSETS + MORE_INSETS)) * (1 + MAX_ROUNDS)

# A probe's *effort* is the last stage that its climb may reach. Each includes those before it.
STANDS = 0
CLIMBS = 1
SPREADS = 2
VARIES = 3

# While a climber tries rings, its step is a positive number of samples. Otherwise its step is one
# of these, which says what it tries next.
TRIES_INSETS = 0
TRIES_VARIANTS = -1
TRIES_START = -2
DONE = -3

# A probe whose first window has not been chosen has this for its first and last sample.
UNPLACED = -1
# A climber that has no running areas has this for its `areas_start`.
NO_AREAS = -1

# A climber holds the state of one climb. The window on which it stands is kept in `Probes`.
CLIMBER = np.dtype(
    [
        ("cost", "f8"),  # The cost of the window on which it stands.
        ("step", "i8"),
        ("ring_first", "i8"),  # The first sample of the window whose ring it tried last.
        ("ring_last", "i8"),  # The last sample of the window whose ring it tried last.
        ("first_summed", "i8"),  # The first sample that has a running area.
        ("areas_start", "i8"),  # Where its running areas start in `Cohort.areas`, in samples.
        ("pivot", "i8"),  # The sample from which its running areas are measured.
        ("has_moved", "?"),  # Whether the latest round found it a better window.
    ],
    align=True,
)
# A try is a window, its cost, and the index of the probe whose climb tried it.
TRIED = np.dtype([("first", "i8"), ("last", "i8"), ("cost", "f8"), ("probe", "i8")])


class Cohort(NamedTuple):
    """Scratch space for the probes that climb together.

    Attributes:
        climbers: `CLIMBER` records. Probe p has the one at `p % COHORT`.
        areas: The running areas of all the climbers, end to end, as (channels, room).
        tries: `TRIED` records for the windows of one round, in order of probe.
    """

    climbers: Array
    areas: Floats
    tries: Array


class Probes(NamedTuple):
    """The places that climbs start from, with one element for each.

    Attributes:
        starts: The position at which the probe starts.
        lengths: The probe's length.
        min_costs: The probe's gate, which lets through only windows that cost at least this.
        efforts: STANDS, CLIMBS, SPREADS or VARIES.
        firsts: The first sample of the window to try first, or UNPLACED for the window that is
            nearest to the probe. A climb leaves here the window on which it stops.
        lasts: The last sample of the same window.
        parts: The part of the stretch that the probe lies in.
        costs: A climb leaves here the cost of the window on which it stops.
    """

    starts: Floats
    lengths: Floats
    min_costs: Floats
    efforts: Integers
    firsts: Integers
    lasts: Integers
    parts: Integers
    costs: Floats

    @classmethod
    def unplaced(
        cls,
        starts: Floats,
        lengths: Floats,
        min_costs: Floats,
        efforts: Integers | int,
        parts: Integers,
    ) -> "Probes":
        """Probes whose climbs begin on the windows that are nearest to them."""
        count = len(starts)
        effort_of_each, firsts, lasts = np.full((3, count), UNPLACED, np.int64)
        effort_of_each[:] = efforts
        costs = np.empty(count)
        return cls(starts, lengths, min_costs, effort_of_each, firsts, lasts, parts, costs)

    @classmethod
    def joined(cls, parts: list["Probes"]) -> "Probes":
        """The probes of one or more sets, in order. A single set is not copied."""
        if len(parts) == 1:
            return parts[0]
        columns = zip(*parts, strict=True)
        return cls(*map(np.concatenate, columns))

    def take(self, which: Integers | Flags) -> "Probes":
        return Probes(*(column[which] for column in self))  # type: ignore[arg-type]


class Scored(NamedTuple):
    """Windows of a block, by their first and last samples, with their costs."""

    firsts: Integers
    lasts: Integers
    costs: Floats

    @classmethod
    def empty(cls, size: int) -> "Scored":
        """Uninitialised room for so many windows."""
        return cls(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))

    @classmethod
    def joined(cls, parts: list["Scored"]) -> "Scored":
        """The windows of any number of sets, in order. A single set is not copied."""
        if not parts:
            return cls.empty(0)
        if len(parts) == 1:
            return parts[0]
        columns = zip(*parts, strict=True)
        return cls(*map(np.concatenate, columns))

    def take(self, which: Integers | Flags | slice) -> "Scored":
        return Scored(self.firsts[which], self.lasts[which], self.costs[which])


class ClimbCost(NamedTuple):
    """The cost that a climb minimises.

    Attributes:
        template: The pattern.
        scaling: How windows are normalised.
        trim: How many more bins than the template a window has at each end. They are not compared.
        applies_gate: Whether the climb applies the probes' gates. It does not if the caller will
            raise the costs further, and then apply the gates itself.
    """

    template: Template
    scaling: Scaling
    trim: int
    applies_gate: bool

"""Hill climbing, which turns probes into windows whose ends lie on samples.

A climb starts on the samples nearest a probe's ends. It moves both ends while the cost falls, and
cuts its step when it cannot, down to one sample. The probe's effort says how far it goes with that.
`kernels/climb/from_probes.py` has the details, and this module calls that kernel.

A climb leaves each probe on the window where it stopped, by writing into the probes' arrays.
"""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..kernels.climb.areas import TERMS
from ..kernels.climb.from_probes import climb_probes
from ..kernels.climb.state import (
    CLIMBER,
    COHORT,
    MOST_PER_PROBE,
    MOST_TRIES,
    TRIED,
    ClimbCost,
    Cohort,
    Probes,
    Scored,
)
from ..kernels.records import Limits
from ..model.series import Array
from ..scoring.dtw import DtwScorer, dtw_template
from ..scoring.shape_cost import PatternScorer
from ..sources.blocks import Block
from ..support.scratch import Scratch

# The probes that climb together have room for the running areas of this many samples.
AREA_SAMPLES = 1 << 14


class Climbs(NamedTuple):
    """What the climbs from some probes found.

    Attributes:
        windows: The windows that reach the threshold. One that several climbs found is repeated.
        min_costs: For each window, the least cost that the gate of its probe lets through.
    """

    windows: Scored
    min_costs: Array


class _Objective(NamedTuple):
    """What a climb minimises, and whether it keeps to the gates of its probes."""

    dtw: DtwScorer
    applies_gate: bool


class Climber:
    """Climbs to the windows that fit one pattern best. Thread-safe."""

    def __init__(self, scorer: PatternScorer, limits: Limits) -> None:
        self.scorer = scorer
        self._limits = limits
        self._scratch = Scratch()

    def climb(
        self,
        block: Block,
        probes: Probes,
        max_cost: Callable[[], float],
        cancelled: Array,
        applies_gate: bool,
    ) -> Climbs:
        """The candidates that the climbs from some probes find.

        Args:
            block: The samples.
            probes: Where the climbs start.
            max_cost: It gives the most that a candidate may cost, which may fall meanwhile.
            cancelled: The flag that stops the work.
            applies_gate: Whether to leave out the windows that cost less than their gates allow.
                A caller that will raise the costs applies the gates itself afterwards.
        """
        objective = _Objective(self.scorer.dtw, applies_gate)
        return self._run(block, self._limits, probes, objective, max_cost, cancelled)

    def move(self, block: Block, probes: Probes, cancelled: Array) -> None:
        """Move each probe to where its climb stops, whatever its gate."""
        objective = _Objective(self.scorer.dtw, applies_gate=False)
        self._run(block, self._limits, probes, objective, _no_candidates, cancelled)

    def move_rigidly(self, block: Block, limits: Limits, probes: Probes, cancelled: Array) -> None:
        """Move each probe to where it fits best without warping, whatever its gate."""
        objective = _Objective(self._rigid_dtw, applies_gate=False)
        self._run(block, limits, probes, objective, _no_candidates, cancelled)

    @cached_property
    def _rigid_dtw(self) -> DtwScorer:
        """The scorer without warping.

        It leaves out the two outer bins, so that a cliff just outside a copy does not mislead it.
        """
        dtw = self.scorer.dtw
        inner_bins = self.scorer.pattern.shape.averaged(dtw.points)[:, 1:-1]
        return DtwScorer(dtw_template(inner_bins, dtw.scaling, band=0), dtw.scaling)

    def _run(
        self,
        block: Block,
        limits: Limits,
        probes: Probes,
        objective: _Objective,
        max_cost: Callable[[], float],
        cancelled: Array,
    ) -> Climbs:
        dtw = objective.dtw
        trimmed_bins = (self.scorer.dtw.points - dtw.points) // 2
        cost = ClimbCost(dtw.template, dtw.scaling, trimmed_bins, objective.applies_gate)
        workspace = dtw.workspace(cancelled)
        cohort, output = self._scratch.kept("buffers", self._new_buffers)

        # The kernel returns whenever its output is nearly full, and then goes on where it stopped.
        batches = [output[:0]]
        done = 0
        while done < len(probes.starts):
            # The cutoff is finite, so that a window of infinite cost never passes it.
            cutoff = min(max_cost(), sys.float_info.max)
            done, found = climb_probes(
                block.stretch, limits, cost, workspace, probes, done, cutoff, cohort, output
            )
            batches.append(output[:found].copy())

        def column(name: str) -> Array:
            return np.concatenate([batch[name] for batch in batches])

        windows = Scored(column("first"), column("last"), column("cost"))
        return Climbs(windows, probes.min_costs[column("probe")])

    def _new_buffers(self) -> tuple[Cohort, Array]:
        """Scratch space for the kernel, and room for its output."""
        climbers = np.empty(COHORT, CLIMBER)
        areas = np.empty((self.scorer.dtw.channels, TERMS * AREA_SAMPLES))
        tries = np.empty(COHORT * MOST_TRIES, TRIED)
        output = np.empty(COHORT * 2 * MOST_PER_PROBE, TRIED)
        return Cohort(climbers, areas, tries), output


def _no_candidates() -> float:
    """A maximum cost that no window meets, for climbs that are only to move their probes."""
    return -1.0

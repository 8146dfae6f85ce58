"""The protocol of all matchers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from ..constants import REACH_SHARE
from ..model.series import Array
from ..scoring.pips import PipFit
from ..scoring.plan import Plan
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup
from ..sources.source import Excerpt, MemorySource


@dataclass
class Threshold:
    """The lowest score that is still wanted. It rises while the workers read it."""

    score: float
    cancelled: Array = field(default_factory=lambda: np.zeros(1, np.int64))  # Kernels poll it.


Sieve: TypeAlias = Callable[[Array], Array]  # Says which windows of a table pass the filters.
# Scans a source with a matcher for so many windows, with or without the query's filters.
Trial: TypeAlias = Callable[[MemorySource, "Matcher", int, bool], Array]


class Matcher(ABC):
    """Finds a plan's candidate windows in one block at a time. Thread-safe.

    Which windows are candidates must not depend on the threshold or on where chunks are cut.
    """

    plan: Plan
    groups: list[LengthGroup]  # The lengths that it tries first, shortest first.
    reach: float  # How far past a window the samples still matter, as a share of its length.
    least_end = 1 - REACH_SHARE  # How far into that length a window ends, at the least.
    can_pack = False  # Whether a block may hold several series.

    @abstractmethod
    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        """A table of the chunk's candidates, with at least all that reach the threshold.

        It may look harder where a window fails `passes`, but need not leave that window out.
        """

    def guess(self, source: MemorySource, top: int, trial: Trial) -> float:
        """A threshold to prune with from the start. It changes only the speed."""
        return -math.inf

    def pip_fit(self, excerpt: Excerpt) -> PipFit | None:
        """The PIPs of some matches, and their rho, if they are what found them."""
        return None

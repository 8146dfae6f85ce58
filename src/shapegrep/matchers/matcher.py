"""The protocol of all matchers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from ..kernels.climb.moves import REACH_SHARE
from ..model.series import Array
from ..scoring.pips import PipFit
from ..scoring.plan import Plan
from ..sources.blocks import Block
from ..sources.chunks import Chunk, LengthGroup, reach_of
from ..sources.source import Excerpt, MemorySource
from .pinned import Ends


@dataclass
class Threshold:
    """The lowest score that is still wanted. It rises while the workers read it."""

    score: float
    cancelled: Array = field(default_factory=lambda: np.zeros(1, np.int64))  # Kernels poll it.

    def of(self, plan: Plan) -> "Threshold":
        """The threshold for one of several patterns, which may have a higher minimum."""
        least = plan.query.min_score
        return Threshold(least, self.cancelled) if least > self.score else self


Sieve: TypeAlias = Callable[[Array], Array]  # Says which windows of a table pass the filters.
# Scans a source with a matcher for so many windows, with or without the query's filters.
Trial: TypeAlias = Callable[[MemorySource, "Matcher", int, bool], Array]


class Matcher(ABC):
    """Finds a plan's candidate windows in one block at a time. Thread-safe.

    Which windows are candidates must not depend on the threshold or on where chunks are cut.
    """

    plan: Plan
    groups: list[LengthGroup]  # The lengths that it tries first, shortest first.
    least_end = 1 - REACH_SHARE  # How far into its first length a window ends, at the least.
    can_pack = False  # Whether a block may hold several series.

    @abstractmethod
    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        """A table of the chunk's candidates, with at least all that reach the threshold.

        It may look harder where a window fails `passes`, but need not leave that window out.
        """

    @abstractmethod
    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        """The same for windows that end at some samples. No later sample may matter."""

    def horizon(self, longest: float) -> float:
        """How far past the place where a window of up to that length is tried samples matter."""
        return longest + self.lead(longest)

    def lead(self, longest: float) -> float:
        """How far before that place it may start."""
        return float(min(reach_of(longest), self.plan.limits.leeway))

    def guess(self, source: MemorySource, top: int, trial: Trial) -> float:
        """A threshold to prune with from the start. It changes only the speed."""
        return -math.inf

    def pip_fit(self, excerpt: Excerpt) -> PipFit | None:
        """The PIPs of some matches, and their rho, if they are what found them."""
        return None

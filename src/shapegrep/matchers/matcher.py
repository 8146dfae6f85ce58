"""What the engine asks of every matcher, and what it hands to them."""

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
    """What a scan tells its workers while they run.

    Attributes:
        score: The lowest score that is still wanted. It rises as matches are settled.
        cancelled: An array of one flag, which is set to stop the work. Kernels poll it.
    """

    score: float
    cancelled: Array = field(default_factory=lambda: np.zeros(1, np.int64))

    def of(self, plan: Plan) -> "Threshold":
        """The threshold for one of several patterns, which may have a higher minimum score."""
        min_score = plan.query.min_score
        return Threshold(min_score, self.cancelled) if min_score > self.score else self


# A sieve takes a table of candidates, and gives a mask of those that pass the query's filters.
Sieve: TypeAlias = Callable[[Array], Array]
# A trial is a small scan. It takes a source, a matcher, how many matches are wanted, and whether
# the query's filters apply. It gives a table of the matches, best first.
Trial: TypeAlias = Callable[[MemorySource, "Matcher", int, bool], Array]


class Matcher(ABC):
    """Finds a plan's candidate windows in one block at a time. Thread-safe.

    Which windows are candidates must not depend on the threshold or on where chunks are cut. That
    is why chunks, threads and streams all give one answer.

    A window is *first tried* at the start and the length of a probe, and its ends may then move.

    Attributes:
        least_end: How far along its probe a window ends at the earliest, as a share of the probe.
        can_pack: Whether a block may hold several series.
    """

    least_end = 1 - REACH_SHARE

    def __init__(self, plan: Plan, can_pack: bool) -> None:
        self.plan = plan
        self.can_pack = can_pack

    @property
    @abstractmethod
    def groups(self) -> list[LengthGroup]:
        """The lengths at which windows are first tried, shortest first."""

    @abstractmethod
    def candidates(
        self, chunk: Chunk, block: Block, threshold: Threshold, passes: Sieve | None = None
    ) -> Array:
        """A table of the chunk's candidates, with at least all that reach the threshold.

        The matcher may look harder where a window fails `passes`, but need not leave it out.
        """

    @abstractmethod
    def ending_at(self, ends: Ends, block: Block, threshold: Threshold) -> Array:
        """A table of the candidates that end at some samples. No later sample may matter."""

    def horizon(self, longest: float) -> float:
        """How far samples matter past the start where a window up to `longest` is first tried."""
        return longest + self.lead(longest)

    def lead(self, longest: float) -> float:
        """How far a window up to `longest` may start before the start where it is first tried."""
        return float(min(reach_of(longest), self.plan.limits.leeway))

    def guess(self, source: MemorySource, top: int, trial: Trial) -> float:
        """A threshold to prune with from the start of a scan. It changes only the speed."""
        return -math.inf

    def pip_fit(self, excerpt: Excerpt) -> PipFit | None:
        """The PIPs of some matches and their rho, if it was by PIPs that they were found."""
        return None

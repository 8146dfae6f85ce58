"""What all scorers have in common: the way from a cost to a score, and back.

A search works in *costs*, which are 0 for a perfect match and grow without limit. Users see
*scores*, which are 1 for a perfect match and fall as the cost grows.
"""

from abc import ABC, abstractmethod

from ..kernels.climb.state import Scored
from ..model.series import Array
from ..model.windows import candidates
from ..sources.blocks import Block


class Scorer(ABC):
    """Converts between the costs of one way of comparing and the scores that a search reports."""

    @abstractmethod
    def scores_and_distances(self, costs: Array) -> tuple[Array, Array]:
        """The score and the distance that are reported for each cost."""

    @abstractmethod
    def max_cost(self, score: float) -> float:
        """A cost above which no window reaches `score`, even once its score is rounded."""

    def table(self, block: Block, windows: Scored) -> Array:
        """A table of candidates for some windows of a block, numbered by the series' rows."""
        scores, distances = self.scores_and_distances(windows.costs)
        return candidates(block.rows(windows.firsts), block.rows(windows.lasts), scores, distances)

"""The result of aligning two series."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..series import Array
from .rules import Rules

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """Which samples of x go with which of y.

    Attributes:
        distance: The cost of the path; inf if that is over the cutoff.
        path: (steps, 2) positions in x and in y, in order; empty if it is over the cutoff.
        exact: Whether the method is sure to find the cheapest path.
        x, y: The two series, as (samples, channels).
    """

    distance: float
    path: Array
    exact: bool
    method: str
    x: Array
    y: Array
    rules: Rules = field(kw_only=True)

    def __repr__(self) -> str:
        return (
            f"<Alignment: distance {self.distance:.6g} ({'exact' if self.exact else 'approximate'}"
            f"), {len(self.path):,} steps between {len(self.x):,} and {len(self.y):,} samples>"
        )

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, names: tuple[str, str] = ("x", "y")
    ) -> "Figure":
        """The series with their links, and the cost matrix with the path. Saved, given a path."""
        from ..plot.alignment import plot_alignment

        return plot_alignment(self, names, path)

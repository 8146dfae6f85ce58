"""The result of aligning two series."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..model.series import Array
from ..support.errors import whole_number
from .costs import local_costs
from .rules import Rules
from .table import Table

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

    def costs(self, size: int | None = None) -> Array:
        """The cost of each pair of samples, with NaN outside the constraints.

        Of a series longer than `size`, so many evenly spaced samples are taken. By default 400,
        or 50 where the cost is a function.
        """
        size = (
            (50 if self.rules.function else 400) if size is None else whole_number("size", size, 1)
        )
        rows, columns = (
            np.linspace(0, len(series) - 1, min(len(series), size)).round().astype(int)
            for series in (self.x, self.y)
        )
        costs = local_costs(self.x[rows], self.y[columns], self.rules.cost)
        grid = Table(self.x, self.y, self.rules).grid
        costs[(columns < grid.first[rows, None]) | (columns >= grid.stop[rows, None])] = np.nan
        return costs

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, names: tuple[str, str] = ("x", "y")
    ) -> "Figure":
        """The series with their links, and the cost matrix with the path. Saved, given a path."""
        from ..plot.alignment import plot_alignment

        return plot_alignment(self, names, path)

"""`Alignment`: the result of aligning two series."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ..model.series import Array
from ..support.errors import whole_number
from .cost_table import CostTable
from .local_costs import local_cost_matrix
from .rules import Rules

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """Which samples of x go with which samples of y. `align` returns one.

    Attributes:
        distance: The cost of the path, or inf if that is over the cutoff.
        path: The paired positions in x and in y, in order, as (steps, 2). It is empty if the
            distance is over the cutoff.
        exact: Whether the method is sure to find the cheapest path.
        method: The name of the method.
        x: The first series as it was compared, after any `normalize`, as (samples, channels).
        y: The second series, in the same form.
        rules: The constraints and the cost under which the path was found.

    Example:
        >>> import shapegrep as sg
        >>> alignment = sg.dtw.align([0, 2, 0], [0, 0, 3, 0])
        >>> alignment.distance, alignment.exact
        (1.0, True)
    """

    distance: float
    path: Array
    exact: bool
    method: str
    x: Array
    y: Array
    rules: Rules = field(kw_only=True)

    def __repr__(self) -> str:
        accuracy = "exact" if self.exact else "approximate"
        return (
            f"<Alignment: distance {self.distance:.6g} ({accuracy}), "
            f"{len(self.path):,} steps between {len(self.x):,} and {len(self.y):,} samples>"
        )

    def costs(self, size: int | None = None) -> Array:
        """Compute the local cost of each pair of samples.

        Args:
            size: A series that is longer than this is thinned to this many evenly spaced samples.
                By default it is 400, or 50 if the cost is a function.

        Returns:
            A row for each sample of x and a column for each sample of y, with NaN in the cells
            that the constraints forbid.

        Example:
            >>> import shapegrep as sg
            >>> sg.dtw.align([0, 2, 0], [0, 3, 1], window=1).costs()
            array([[ 0.,  3., nan],
                   [ 2.,  1.,  1.],
                   [nan,  3.,  1.]])
        """
        if size is None:
            size = 50 if self.rules.cost_function else 400
        size = whole_number("size", size, 1)
        rows = _evenly_spaced(len(self.x), size)
        columns = _evenly_spaced(len(self.y), size)
        costs = local_cost_matrix(self.x[rows], self.y[columns], self.rules.cost)
        grid = CostTable(self.x, self.y, self.rules).grid
        is_forbidden = (columns < grid.first[rows, None]) | (columns >= grid.stop[rows, None])
        costs[is_forbidden] = np.nan
        return costs

    def plot(
        self, path: str | os.PathLike[str] | None = None, *, names: tuple[str, str] = ("x", "y")
    ) -> "Figure":
        """Draw the two series with their links, beside the cost matrix with the path.

        Args:
            path: A .png, .svg or .pdf file to save the picture in. By default it is not saved.
            names: The labels of the two series.

        Returns:
            The Matplotlib figure.

        Example:
            >>> import shapegrep as sg
            >>> alignment = sg.dtw.align([0, 2, 0], [0, 0, 3, 0])
            >>> figure = alignment.plot("aligned.png", names=("Monday", "Tuesday"))
        """
        from ..plot.alignment_figure import plot_alignment

        return plot_alignment(self, names, path)


def _evenly_spaced(length: int, most: int) -> Array:
    """Up to `most` indices that are spread evenly over a series of that length."""
    return np.linspace(0, length - 1, min(length, most)).round().astype(int)

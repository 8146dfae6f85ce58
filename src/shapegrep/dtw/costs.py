"""Costs of single pairs of samples, outside the kernels: from a user's function, or to draw."""

import math
from numbers import Real

import numpy as np

from ..kernels.dtw.layout import LANE_OF, LANES, Extras, Grid
from ..model.series import Array
from ..support.errors import ShapegrepError, quoted
from .rules import Cost, CostFunction


def local_costs(x: Array, y: Array, cost: Cost) -> Array:
    if callable(cost):
        called = CalledCosts(cost, x, y)
        return np.array([[called.at(i, j) for j in range(len(y))] for i in range(len(x))])
    gaps = (np.abs(np.subtract.outer(a, b)) for a, b in zip(x.T, y.T, strict=True))
    total = np.asarray(sum(gap if cost == "abs" else gap * gap for gap in gaps))
    return np.sqrt(total) if cost == "euclidean" else total


class CalledCosts:
    def __init__(self, function: CostFunction, x: Array, y: Array) -> None:
        self._function = function
        x, y = x.copy(), y.copy()
        x.flags.writeable = y.flags.writeable = False
        as_numbers = x.shape[1] == 1 and _takes_numbers(function, x[0, 0], y[0, 0])
        self._x, self._y = (list(series[:, 0] if as_numbers else series) for series in (x, y))

    def of(self, grid: Grid, extras: Extras, top: int, stop_column: int) -> Array:
        """The local costs in the form of `Extras.costs`, for the cells that a path may reach."""
        bottom, origin = min(top + LANES, len(self._x)), grid.first[top]
        costs = np.zeros((grid.stop[bottom - 1] - origin + LANES, LANES))
        for k, i in enumerate(range(top, bottom)):
            columns = np.arange(max(grid.first[i], grid.live[0]), min(grid.stop[i], stop_column))
            if len(extras.open_cells):
                words = extras.open_cells[extras.open_at[top // LANES] + columns + k]
                columns = columns[words >> LANE_OF[k] & 1 == 1]
            costs[columns + k - origin, LANE_OF[k]] = [self.at(i, j) for j in columns.tolist()]
        return costs.ravel()

    def at(self, i: int, j: int) -> float:
        given = self._function(self._x[i], self._y[j])
        cost = given.item() if isinstance(given, np.ndarray) and given.size == 1 else given
        if not isinstance(cost, float | Real | np.bool) or not 0 <= float(cost) < math.inf:
            raise ShapegrepError(
                f"`cost` gave {quoted(cost)} for x[{i}] and y[{j}]: "
                "it must give one finite number, 0 or more"
            )
        return float(cost)


def _takes_numbers(function: CostFunction, a: float, b: float) -> bool:
    """SciPy's distances take only vectors, and `math` takes only numbers."""
    try:
        function(a, b)
    except Exception:  # If vectors fail too, that error is raised.
        return False
    return True

"""Computes the local cost of pairs of samples in Python, for a picture or by a user's function.

The kernels compute the named costs themselves, but they cannot call back into Python.
"""

import math
from numbers import Real

import numpy as np

from ..kernels.dtw.layout import LANE_OF, LANES, Extras, Grid
from ..model.series import Array
from ..support.errors import ShapegrepError, quoted
from .rules import Cost, CostFunction


def local_cost_matrix(x: Array, y: Array, cost: Cost) -> Array:
    """The cost of pairing each sample of x with each sample of y, as (len(x), len(y))."""
    costs = np.zeros((len(x), len(y)))
    if callable(cost):
        user_costs = UserCosts(cost, x, y)
        for row, column in np.ndindex(costs.shape):
            costs[row, column] = user_costs.at(row, column)
        return costs
    for x_channel, y_channel in zip(x.T, y.T, strict=True):
        gaps = np.abs(np.subtract.outer(x_channel, y_channel))
        costs += gaps if cost == "abs" else gaps * gaps
    return np.sqrt(costs) if cost == "euclidean" else costs


class UserCosts:
    """Calls a user's cost function on the samples of two series, and checks what it returns."""

    def __init__(self, function: CostFunction, x: Array, y: Array) -> None:
        self._function = function
        x = _read_only_copy(x)
        y = _read_only_copy(y)
        if x.shape[1] == 1 and _accepts_scalars(function, x[0, 0], y[0, 0]):
            x = x[:, 0]
            y = y[:, 0]
        self._x_samples = list(x)
        self._y_samples = list(y)

    def at(self, row: int, column: int) -> float:
        """The cost of pairing `x[row]` with `y[column]`."""
        cost = self._function(self._x_samples[row], self._y_samples[column])
        if isinstance(cost, np.ndarray) and cost.size == 1:
            cost = cost.item()
        if not isinstance(cost, float | Real | np.bool) or not 0 <= float(cost) < math.inf:
            raise ShapegrepError(
                f"`cost` gave {quoted(cost)} for x[{row}] and y[{column}]: "
                "it must give one finite number, 0 or more"
            )
        return float(cost)

    def of_strip(self, grid: Grid, extras: Extras, top: int, stop_column: int) -> Array:
        """The costs of the strip that starts at row `top`, laid out as `Extras.costs`.

        The function is slow, so it is called only for the cells that a path may still reach.
        """
        bottom = min(top + LANES, len(self._x_samples))
        first_column = grid.first[top]
        costs = np.zeros((grid.stop[bottom - 1] - first_column + LANES, LANES))
        for row in range(top, bottom):
            # Each row of a strip runs one step behind the row above it.
            lag = row - top
            lane = LANE_OF[lag]
            start = max(grid.first[row], grid.live[0])
            stop = min(grid.stop[row], stop_column)
            columns = np.arange(start, stop)
            if len(extras.open_cells):
                open_bits = extras.open_cells[extras.open_at[top // LANES] + columns + lag]
                columns = columns[(open_bits >> lane) & 1 == 1]
            steps = columns + lag - first_column
            costs[steps, lane] = [self.at(row, column) for column in columns.tolist()]
        return costs.ravel()


def _read_only_copy(series: Array) -> Array:
    """A copy that a user's function cannot alter."""
    copy = series.copy()
    copy.flags.writeable = False
    return copy


def _accepts_scalars(function: CostFunction, x_value: float, y_value: float) -> bool:
    """Try the function on scalars: those of `math` need them, but SciPy's distances refuse them."""
    try:
        function(x_value, y_value)
    except Exception:  # If the function fails on vectors too, the user sees that error.
        return False
    return True

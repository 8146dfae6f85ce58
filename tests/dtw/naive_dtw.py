"""Slow, obvious twins of the alignment kernels. Series are (samples, channels)."""

import math
from fractions import Fraction

import numpy as np

COSTS = {
    "abs": lambda gaps: np.abs(gaps).sum(axis=-1),
    "squared": lambda gaps: np.square(gaps).sum(axis=-1),
    "euclidean": lambda gaps: np.sqrt(np.square(gaps).sum(axis=-1)),
}


def allowed(n, m, window=None, itakura=None, **_):
    if n < m:
        return allowed(m, n, window, itakura).T
    cells = np.ones((n, m), bool)
    if isinstance(window, str):
        window = math.ceil(Fraction(window[:-1]) * n / 100)
    if window is not None:
        cells &= np.abs(np.subtract.outer(range(n), range(m))) <= max(window, n - m)
    if itakura is not None:
        slope = Fraction(itakura)
        for i in range(n):
            straight = Fraction(i * (m - 1), max(n - 1, 1))
            rest = m - 1 - straight
            low = math.ceil(max(straight / slope, m - 1 - rest * slope))
            high = math.floor(min(straight * slope, m - 1 - rest / slope))
            nearest = math.floor(straight + Fraction(1, 2))
            cells[i] &= [low <= j <= high or j == nearest for j in range(m)]
    return cells


def matrix(x, y, cells=None, *, cost="abs", step="symmetric1", penalty=0.0, **options):
    cells = allowed(len(x), len(y), **options) if cells is None else cells
    costs = COSTS[cost](x[:, None] - y[None]).tolist()
    table = np.full((len(x) + 1, len(y) + 1), np.inf)
    table[0, : None if options.get("open_begin") else 1] = 0
    table = table.tolist()
    for i, j in np.argwhere(cells).tolist():
        diagonal = table[i][j] + (costs[i][j] if step == "symmetric2" and i else 0)
        sideways = min(table[i][j + 1], table[i + 1][j]) + penalty
        table[i + 1][j + 1] = costs[i][j] + min(diagonal, sideways)
    return np.array(table)


def corner(table, open_end=False, **_):
    return table[-1].min() if open_end else table[-1, -1]


def distance(x, y, cells=None, **options):
    return corner(matrix(x, y, cells, **options), **options)


def path_cost(x, y, path, *, cost="abs", step="symmetric1", penalty=0.0, **options):
    """Fails unless the path is legal."""
    assert (path[0, 0], path[-1, 0]) == (0, len(x) - 1)
    assert path[0, 1] == 0 or (options.get("open_begin") and path[0, 1] > 0)
    assert path[-1, 1] == len(y) - 1 or options.get("open_end")
    assert allowed(len(x), len(y), **options)[tuple(path.T)].all()
    moves = np.diff(path, axis=0)
    assert set(map(tuple, moves.tolist())) <= {(0, 1), (1, 0), (1, 1)}
    costs, diagonal = COSTS[cost](x[path[:, 0]] - y[path[:, 1]]), moves.all(axis=1)
    twice = costs[1:][diagonal].sum() if step == "symmetric2" else 0
    return costs.sum() + twice + penalty * (~diagonal).sum()


def best_path(table):
    """For symmetric1 with no penalty. Ties go to the diagonal, and then to the cell above."""
    path = [(table.shape[0] - 1, table.shape[1] - 1)]
    while path[-1] != (1, 1):
        i, j = path[-1]
        path.append(min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=table.__getitem__))
    return np.array(path[::-1]) - 1


def reduced(series, factor):
    reach = (factor - 1) // 2
    smooth = [series[max(i - reach, 0) : i + reach + 1].mean(axis=0) for i in range(len(series))]
    return np.array(
        [np.mean(smooth[i : i + factor], axis=0) for i in range(0, len(series), factor)]
    )


def coarse_to_fine(x, y, factors, radius, cost):
    """The matrix of the finest scale."""
    cells = np.ones((len(x), len(y)), bool)
    if factors and min(len(x), len(y)) > radius + 2:
        size = factors[0]
        coarse = coarse_to_fine(reduced(x, size), reduced(y, size), factors[1:], radius, cost)
        cells[:] = False
        for place in best_path(coarse):
            cells[
                tuple(slice(max(p - radius, 0) * size, (p + radius + 1) * size) for p in place)
            ] = 1
    return matrix(x, y, cells, cost=cost)


def sparse_cells(x, y, res, **options):
    legal = np.pad(allowed(len(x), len(y), **options), (0, 1))
    cells = legal.copy()
    for a, b in zip(x.T, y.T, strict=True):
        a, b = ((series - series.min()) / (np.ptp(series) or 1) for series in (a, b))
        shared = np.zeros((len(a), len(b)), bool)
        for low in np.arange(0, 1, res / 2):
            shared |= np.outer(*((low - 1e-12 <= s) & (s <= low + res + 1e-12) for s in (a, b)))
        cells[:-1, :-1] &= shared
    cells[0, 0] = cells[-2, -2] = True
    for i, j in np.ndindex(len(x), len(y)):
        successors = ([i, i + 1, i + 1], [j + 1, j, j + 1])
        if cells[i, j] and not cells[successors].any():
            cells[successors] = legal[successors]
    return cells[:-1, :-1]

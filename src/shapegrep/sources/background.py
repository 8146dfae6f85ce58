"""Fits a series' background: how far it usually moves over stretches of each length.

The *usual move* at a lag is a high quantile of the distances between samples about that many rows
apart. The pairs are placed by the series' size alone, so the fit is the same in memory, on disk and
in a pack, and a few wild samples do not change it.
"""

import math

import numpy as np

from ..constants import MOVE_PAIRS, MOVE_QUANTILE, MOVE_SAMPLES, MOVE_SITES, SITE_ROWS
from ..model.series import Array
from .source import Scattered

_PAIRS_AT_ONCE = 1 << 16
_SMALLEST = float(np.finfo(float).tiny)

# Multiples of irrational numbers fill a range evenly, and keep time with no rhythm in the data.
_PAIRS = np.arange(MOVE_PAIRS)
_STRETCHES = 0.5 + _PAIRS * math.sqrt(2) % 1
_SITES, _PLACES = np.divmod((_PAIRS + _PAIRS * math.sqrt(5) / 2 % 1) * MOVE_SITES / MOVE_PAIRS, 1)


def usual_moves(source: Scattered, longest: float) -> Array:
    """The usual moves, as (series, channels, lags), for windows of up to `longest` steps.

    The lags are `MOVE_SAMPLES` and its doubles. A series moves no less over a longer one.
    """
    lags = MOVE_SAMPLES * 2.0 ** np.arange(2 + math.floor(math.log2(1 + longest / MOVE_SAMPLES)))
    starts, sizes = source.bounds[:-1], np.diff(source.bounds)
    batch, moves = 1 + _PAIRS_AT_ONCE // (MOVE_PAIRS * len(lags)), []
    for done in range(0, len(sizes), batch):
        distinct, which = np.unique(sizes[done : done + batch], return_inverse=True)
        rows = _pairs(distinct, lags)[:, which] + starts[done : done + batch, None, None]
        earlier, later = source.values_at(rows.ravel()).reshape(*rows.shape, -1).swapaxes(-1, -2)
        with np.errstate(invalid="ignore", over="ignore"):
            moves.append(_quantile(np.abs(later - earlier)))
    by_channel = np.concatenate(moves).swapaxes(1, 2)
    return np.ascontiguousarray(np.maximum.accumulate(by_channel, axis=2).clip(_SMALLEST))


def _pairs(sizes: Array, lags: Array) -> Array:
    """The earlier and the later rows, as (2, series, lags, pairs)."""
    spans = sizes[:, None, None] - 1.0
    apart = np.ceil(np.minimum(lags[:, None], spans / 2) * _STRETCHES)
    spacing = (spans + 1 - apart) / MOVE_SITES
    firsts = np.floor(_SITES * spacing + _PLACES * np.minimum(spacing, SITE_ROWS))
    return np.array([firsts, firsts + apart], np.int64)


def _quantile(distances: Array) -> Array:
    """Along the last axis, of those that are known. A sensor at rest says nothing of its moves."""
    distances = np.where(distances < math.inf, distances, 0.0)
    distances.sort()
    larger = (np.count_nonzero(distances, axis=-1) * (1 - MOVE_QUANTILE)).astype(np.int64)
    return np.take_along_axis(distances, -1 - larger[..., None], -1)[..., 0]

"""Brings series to like units, and measures their roughness in those."""

from dataclasses import replace

import numpy as np

from .. import constants as K
from ..model.arrays import read_only
from ..model.series import Array
from ..sources.blocks import Block
from ..support.errors import ShapegrepError

_SAMPLES = 1 << 16
_FURTHEST = 1e9  # In spreads. Clipping here keeps the squares of wild values within float32.


def in_like_units(block: Block) -> Block:
    """The block with a median of 0 and a mean deviation of 1 in each channel of each series."""
    values, bounds = block.stretch.values / 2, block.stretch.bounds.tolist()  # No rise overflows.
    varies = False
    for own in (values[:, part] for part in map(slice, bounds, bounds[1:])):
        own -= np.median(_some(own), axis=1, keepdims=True)
        spreads = tame_means(np.abs(own))[:, None]
        varies |= bool(spreads.any())
        with np.errstate(over="ignore"):
            own /= np.where(spreads, spreads, 1)
    if not varies:
        raise ShapegrepError("the data is constant, so no stretch of it differs from another")
    return with_values(block, values.clip(-_FURTHEST, _FURTHEST, out=values))


def roughness_of(block: Block, longest_step: float) -> Block:
    """Each sample's second difference, over the usual one. None reaches across a longer step."""
    values, gaps = block.stretch.values, block.stretch.gaps
    bends = np.zeros(values.shape)
    np.subtract(values[:, 2:] + values[:, :-2], 2 * values[:, 1:-1], out=bends[:, 1:-1])
    is_wide = block.positions(gaps + 1) - block.positions(gaps) > longest_step + K.TOLERANCE
    lasts = np.union1d(block.stretch.bounds[1:] - 1, gaps[is_wide])
    firsts = (lasts + 1) % len(block)
    bends[:, lasts] = bends[:, firsts] = 0
    for ends, inwards in ((firsts, 1), (lasts, -1)):  # These have only one neighbour.
        near, far = (bends.take(ends + n * inwards, axis=1, mode="clip") for n in (1, 2))
        bends[:, ends] = np.minimum(np.abs(2 * near - far), np.maximum(abs(near), abs(far)))
    usual = tame_means(np.abs(bends, out=bends))[:, None]
    bends /= np.where(usual > K.ROUNDING, usual, 1)
    return with_values(block, bends)


def tame_means(amounts: Array) -> Array:
    """The mean of each row, in which a few wild values count for little."""
    high = np.quantile(_some(amounts), K.WILD_QUANTILE, axis=1, keepdims=True, method="lower")
    tamed = np.minimum(amounts, np.where(high > 0, np.minimum(high, 1e300) * K.WILD_RATIO, np.inf))
    tamed /= amounts.shape[1]
    return np.asarray(tamed.sum(axis=1))


def with_values(block: Block, values: Array) -> Block:
    return replace(block, stretch=block.stretch._replace(values=read_only(values)))


def _some(rows: Array) -> Array:
    return rows[:, :: 1 + rows.shape[1] // _SAMPLES]

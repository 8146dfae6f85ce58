"""Brings series to like units, and hides the rounding of their values."""

from dataclasses import replace

import numpy as np

from ..model.arrays import read_only
from ..model.series import Array
from ..sources.blocks import Block
from ..support.errors import ShapegrepError
from ..support.rounding import ROUNDING

# In a mean, nothing counts for over so many times this.
WILD_QUANTILE = 0.99
WILD_RATIO = 10

# The noise that hides rounding has a deviation of this share of the usual flicker.
DITHER = 0.8
# If under this share of the moves are flickers, it is less in proportion.
FREQUENT_FLICKERS = 0.06

_SAMPLES = 1 << 16
_FURTHEST = 1e9  # In spreads. Clipping here keeps the squares of wild values within float32.


class ConstantDataError(ShapegrepError):
    """No channel of any series varies."""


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
        raise ConstantDataError("the data is constant, so no stretch of it differs from another")
    values.clip(-_FURTHEST, _FURTHEST, out=values)
    return replace(block, stretch=block.stretch._replace(values=read_only(values)))


def dithered(block: Block) -> Block:
    """The block with noise that hides the rounding of its values.

    Rounded noise has few forms, so they recur exactly, and far more closely than chance allows for.
    """
    deviations = [_dither_for(channel[:_SAMPLES]) for channel in block.stretch.values]
    if not any(deviations):
        return block
    values = np.random.default_rng(0).normal(size=block.stretch.values.shape)
    values *= np.array(deviations)[:, None]
    values += block.stretch.values
    return replace(block, stretch=block.stretch._replace(values=read_only(values)))


def _dither_for(samples: Array) -> float:
    """A share of the usual *flicker*, which is a move just after a sample that did not move."""
    moves = np.abs(np.diff(samples))
    is_still = moves <= ROUNDING
    flickers = moves[1:][is_still[:-1] & ~is_still[1:]]
    if not len(flickers):
        return 0.0
    # Such moves are rounding only if they are frequent. The rare ones of a switch are its shape.
    frequency = min(len(flickers) / len(moves) / FREQUENT_FLICKERS, 1)
    return DITHER * float(np.median(flickers)) * frequency


def tame_means(amounts: Array) -> Array:
    """The mean of each row, in which a few wild values count for little."""
    high = np.quantile(_some(amounts), WILD_QUANTILE, axis=1, keepdims=True, method="lower")
    tamed = np.minimum(amounts, np.where(high > 0, np.minimum(high, 1e300) * WILD_RATIO, np.inf))
    tamed /= amounts.shape[1]
    return np.asarray(tamed.sum(axis=1))


def _some(rows: Array) -> Array:
    return rows[:, :: 1 + rows.shape[1] // _SAMPLES]

"""Makes the values of different series comparable: standardises them, and hides their rounding."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..model.arrays import read_only
from ..model.series import Array
from ..sources.blocks import Block
from ..support.errors import ShapegrepError
from ..support.rounding import ROUNDING

# A winsorised mean measures its ceiling from this quantile of the amounts.
WINSOR_QUANTILE = 0.99
# The ceiling of a winsorised mean is this many times its quantile, so only wild amounts are cut.
WINSOR_RATIO = 10

# The noise that hides rounding has a standard deviation of this share of the median flicker.
DITHER = 0.8
# If flickers are under this share of all moves, the noise that hides them shrinks in proportion.
FREQUENT_FLICKERS = 0.06

# Medians and quantiles of a long series are estimated from at most this many samples, to save time.
ENOUGH_SAMPLES = 1 << 16
# Standardised values are clipped at this many spreads, which keeps their squares within float32.
_MAX_SPREADS = 1e9


class ConstantDataError(ShapegrepError):
    """No channel of any series varies."""


def standardised(block: Block) -> Block:
    """The block with a median of 0 and a spread of 1 in each channel of each series."""
    # The values are halved so that the difference of any two is finite.
    values = block.stretch.values / 2
    varies = False
    for first, stop in pairwise(block.stretch.bounds.tolist()):
        series = values[:, first:stop]
        medians, spreads = medians_and_spreads(series)
        varies |= bool(spreads.any())
        series -= medians[:, None]
        with np.errstate(over="ignore"):
            series /= np.where(spreads == 0, 1, spreads)[:, None]
    if not varies:
        raise ConstantDataError("the data is constant, so no stretch of it differs from another")
    values.clip(-_MAX_SPREADS, _MAX_SPREADS, out=values)
    return _with_values(block, values)


def medians_and_spreads(values: Array) -> tuple[Array, Array]:
    """The median of each row, and its *spread*: the winsorised mean distance from that median."""
    medians = np.median(thinned(values), axis=1)
    distances = values - medians[:, None]
    np.abs(distances, out=distances)
    return medians, winsorised_means(distances)


def winsorised_means(amounts: Array) -> Array:
    """The mean of each row of amounts that are not negative, with a few wild ones cut down."""
    high = np.quantile(thinned(amounts), WINSOR_QUANTILE, axis=1, keepdims=True, method="lower")
    # In a row that is nearly all zeros, the rest are its events, and so it has no ceiling.
    ceilings = np.where(high > 0, np.minimum(high, 1e300) * WINSOR_RATIO, np.inf)
    winsorised = np.minimum(amounts, ceilings)
    # Dividing first keeps the sum from overflowing.
    winsorised /= amounts.shape[1]
    return np.asarray(winsorised.sum(axis=1))


def thinned(values: Array) -> Array:
    """At most `ENOUGH_SAMPLES` of each row, evenly spaced."""
    stride = 1 + values.shape[1] // ENOUGH_SAMPLES
    return values[:, ::stride]


def dithered(block: Block) -> Block:
    """The block with noise that hides the rounding of its values.

    Rounded noise has few forms, so they recur exactly, and far more closely than chance allows for.
    """
    deviations = [_dither_for(channel[:ENOUGH_SAMPLES]) for channel in block.stretch.values]
    if not any(deviations):
        return block
    values = np.random.default_rng(0).normal(size=block.stretch.values.shape)
    values *= np.array(deviations)[:, None]
    values += block.stretch.values
    return _with_values(block, values)


def _dither_for(samples: Array) -> float:
    """The standard deviation of the noise to add to one channel.

    Rounding shows in *flickers*, which are moves just after a sample that did not move.
    """
    moves = np.abs(np.diff(samples))
    is_still = moves <= ROUNDING
    is_flicker = is_still[:-1] & ~is_still[1:]
    flickers = moves[1:][is_flicker]
    if not len(flickers):
        return 0.0
    # Flickers are rounding only if they are frequent. The rare ones of a switch are its shape.
    frequency = min(len(flickers) / len(moves) / FREQUENT_FLICKERS, 1)
    return DITHER * float(np.median(flickers)) * frequency


def _with_values(block: Block, values: Array) -> Block:
    return replace(block, stretch=block.stretch._replace(values=read_only(values)))

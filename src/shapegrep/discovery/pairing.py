"""Finds the windows that have a remarkably near neighbour, in time proportional to the data.

Windows are sorted by the sides of some random planes on which they lie, which is locality-sensitive
hashing. Like ones then tend to fall in one bucket, and only those are compared. A pair that misses
at one start has many more starts and lengths at which to meet.
"""

from concurrent.futures import CancelledError

import numpy as np

from .. import constants as K
from ..kernels.neighbours import NEAR, Cells
from ..model.series import Array
from ..sources.sample import spread_over
from .chance import noise_of
from .fields import FAR, VALUES_AT_ONCE, Field
from .neighbours import as_cells, nearest_two

_UNKNOWN = np.full((3, 1), np.inf)


def pairings(field: Field, windows: Array, cancelled: Array) -> Array:
    """Each window's distance from a near neighbour, over that from noise."""
    noise, ratios = _some_noise(field), np.empty(len(windows))
    for some in np.array_split(np.argsort(_hashes(field, windows)), -(-len(windows) // K.BUCKET)):
        if cancelled[0]:
            raise CancelledError
        shapes = field.shapes(windows[some])
        places = (windows[some] * (NEAR / field.frames.span)).astype(np.float32)
        near = nearest_two(shapes, places, as_cells(shapes, places), _UNKNOWN)[0].clip(0, FAR)
        usual = nearest_two(shapes, places, noise, _UNKNOWN)[0].clip(0, FAR) + K.LEAST_UNLIKENESS
        ratios[some] = (near + K.LEAST_UNLIKENESS) / usual
    return ratios


def _hashes(field: Field, windows: Array) -> Array:
    size = len(field.averages.values) * field.frames.bins
    planes = np.random.default_rng(0).normal(size=(size, K.HASH_BITS)).astype(np.float32)
    parts = np.array_split(windows, 1 + len(windows) * size // VALUES_AT_ONCE)
    bits = 2 ** np.arange(K.HASH_BITS, dtype=np.float32)
    return np.concatenate([(field.shapes(some) @ planes > 0) @ bits for some in parts])


def _some_noise(field: Field) -> Cells:
    """As many windows of it as a bucket has, in a place where no window of the data lies."""
    frames = (noise := noise_of(field)).frames
    cells = np.array(spread_over(len(frames.cells.runs), K.BUCKET // frames.cell_size), np.int64)
    places = np.full(len(cells), -2 * NEAR, np.float32)
    return as_cells(noise.shapes(frames.windows(cells).ravel()), places)

"""Finds the windows that have a remarkably near neighbour, in time proportional to the data.

Windows are sorted by the sides of some random planes on which they lie, which is locality-sensitive
hashing. Like ones then tend to fall in one bucket, and only those are compared. A pair that misses
at one start has many more starts and lengths at which to meet.
"""

from concurrent.futures import CancelledError

import numpy as np

from ..model.series import Array
from ..sources.sample import spread_over
from .chance import noise_of
from .fields import FAR, LEAST_UNLIKENESS, VALUES_AT_ONCE, Field
from .neighbours import Points, squared_distances

# So many planes sort windows into buckets of this size.
HASH_BITS = 24
BUCKET = 512


def pairings(field: Field, windows: Array, cancelled: Array) -> Array:
    """Each window's distance from a near neighbour, over that from noise."""
    noise = _some_noise(field)
    ratios = np.empty(len(windows))
    order = np.argsort(_hashes(field, windows))
    for bucket in np.array_split(order, -(-len(windows) // BUCKET)):
        if cancelled[0]:
            raise CancelledError
        points = Points(field.shapes(windows[bucket]), windows[bucket] / field.frames.span)
        to_data = squared_distances(points, points)[0].clip(max=FAR)
        to_noise = squared_distances(points, noise)[0].clip(max=FAR)
        ratios[bucket] = (to_data + LEAST_UNLIKENESS) / (to_noise + LEAST_UNLIKENESS)
    return ratios


def _hashes(field: Field, windows: Array) -> Array:
    size = len(field.averages.values) * field.frames.bins
    planes = np.random.default_rng(0).normal(size=(size, HASH_BITS)).astype(np.float32)
    batches = np.array_split(windows, 1 + len(windows) * size // VALUES_AT_ONCE)
    bits = 2 ** np.arange(HASH_BITS, dtype=np.float32)
    return np.concatenate([(field.shapes(batch) @ planes > 0) @ bits for batch in batches])


def _some_noise(field: Field) -> Points:
    """As many windows of it as a bucket has, in a place where no window of the data lies."""
    noise = noise_of(field)
    frames = noise.frames
    cells = np.array(spread_over(len(frames.cells.runs), BUCKET // frames.cell_size), np.int64)
    windows = frames.windows(cells).ravel()
    return Points(noise.shapes(windows), np.full(len(windows), -2.0))

"""Chooses the few windows of a length that are worth comparing with all the others.

Half of the candidates are drawn at random, and catch whatever is frequent. The other half have a
remarkably near neighbour, and catch what is rare.

Those are found by locality-sensitive hashing, in time proportional to the data. Windows are sorted
by the sides of some random planes on which they lie. Like ones then tend to fall in one bucket, and
only those are compared. A pair that misses at one start has many more starts and lengths at which
to meet.

The constants were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

import numpy as np

from ...model.series import Array
from ...sources.sample import spread_over
from ...support.rounding import ROUNDING
from ..nearest import Points, squared_distances
from ..tasks import Cancellation
from .motif_sets import DISTANCE_FLOOR
from .null_model import noise_like
from .subsequences import MAX_DISTANCE, VALUES_PER_BATCH, Subsequences

# This budget for comparing a length's candidates with all its windows sets their number.
MULTIPLICATIONS_PER_LENGTH = 2e8
# A length may have this many candidates however large the data is.
MIN_CANDIDATES = 48
# A length has at most this many candidates however small the data is.
MAX_CANDIDATES = 400
# Of the candidates with a near neighbour, about this many at most start within one length.
CANDIDATES_PER_LENGTH = 4
# A window is too faint for a candidate if its standard deviation is under this share of the one
# that a tenth of all windows exceed.
FAINT_SHARE = 0.2

# A window's hash has one bit for each of this many random planes.
HASH_BITS = 24
# Windows are compared within buckets of at most this many, which are neighbours in order of hash.
BUCKET_SIZE = 512


def choose_candidates(
    fine: Subsequences, coarse: Subsequences, cancellation: Cancellation
) -> Array:
    """The candidates, as windows of `fine`. They are chosen among the fewer ones of `coarse`."""
    windows = _without_faint(coarse)
    multiplications = fine.grid.runs.sizes.sum() * fine.dimensions
    affordable = MULTIPLICATIONS_PER_LENGTH / max(multiplications, 1)
    count = int(np.clip(affordable, MIN_CANDIDATES, MAX_CANDIDATES))
    if len(windows) > count:
        # Many of the best windows are shifted copies of each other, so far more are shortlisted.
        ratios = neighbour_ratios(coarse, windows, cancellation)
        shortlist = np.argsort(ratios, kind="stable")[: 16 * count]
        slots = (windows[shortlist] * CANDIDATES_PER_LENGTH) // coarse.grid.span
        _, best_of_slot = np.unique(slots, return_index=True)
        with_near_neighbour = shortlist[np.sort(best_of_slot)][: count // 2]

        at_random = np.random.default_rng(0).choice(len(windows), count // 2, replace=False)
        windows = windows[np.union1d(with_near_neighbour, at_random)]
    return fine.grid.windows_matching(coarse.grid, windows)


def neighbour_ratios(
    subsequences: Subsequences, windows: Array, cancellation: Cancellation
) -> Array:
    """Each window's squared distance from the nearest in its bucket, over that from noise."""
    noise = _bucket_of_noise(subsequences)
    ratios = np.empty(len(windows))
    by_hash = np.argsort(_hashes(subsequences, windows))
    bucket_count = -(-len(windows) // BUCKET_SIZE)
    for bucket in np.array_split(by_hash, bucket_count):
        cancellation.check()
        members = windows[bucket]
        points = Points(subsequences.shapes(members), members / subsequences.grid.span)
        to_data = squared_distances(points, points)[0].clip(max=MAX_DISTANCE)
        to_noise = squared_distances(points, noise)[0].clip(max=MAX_DISTANCE)
        ratios[bucket] = (to_data + DISTANCE_FLOOR) / (to_noise + DISTANCE_FLOOR)
    return ratios


def _without_faint(subsequences: Subsequences) -> Array:
    """All windows but those that are nearly flat."""
    padded = subsequences.grid.windows_in(slice(None)).ravel()
    is_repeat = np.diff(padded, prepend=-1) <= 0
    windows = padded[~is_repeat]
    deviations = subsequences.deviations(windows)
    faint = max(FAINT_SHARE * np.quantile(deviations, 0.9), ROUNDING)
    return np.asarray(windows[deviations > faint])


def _hashes(subsequences: Subsequences, windows: Array) -> Array:
    """A number for each window, whose bits say on which side of each plane its shape lies."""
    dimensions = subsequences.dimensions
    planes = np.random.default_rng(0).normal(size=(dimensions, HASH_BITS)).astype(np.float32)
    bit_values = 2 ** np.arange(HASH_BITS, dtype=np.float32)
    batch_count = 1 + len(windows) * dimensions // VALUES_PER_BATCH
    hashes = []
    for batch in np.array_split(windows, batch_count):
        is_above = subsequences.shapes(batch) @ planes > 0
        hashes.append(is_above @ bit_values)
    return np.concatenate(hashes)


def _bucket_of_noise(subsequences: Subsequences) -> Points:
    """About as many windows of noise as a bucket has, so that the comparison is fair."""
    noise = noise_like(subsequences)
    grid = noise.grid
    cells = spread_over(len(grid.cells.firsts), BUCKET_SIZE // grid.cell_size)
    windows = grid.windows_in(np.array(cells, np.int64)).ravel()
    return Points(noise.shapes(windows), windows / grid.span).overlapping_nothing()

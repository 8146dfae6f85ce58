"""Shows how near a shape's neighbours would lie by chance, by seeking them in noise like the data.

The constants were chosen on the "tune" splits of benchmarks/discovery_quality.py.
"""

import math
from typing import NamedTuple

import numpy as np

from ...model.series import Array, Series
from ...sources.noise import noise_for
from ..tasks import Cancellation
from .distance_profiles import distances_to_noise
from .motif_sets import DISTANCE_FLOOR
from .subsequences import Subsequences

# Each run of noise is this many window lengths long, and is made from as long a stretch of the
# data.
NOISE_RUN_LENGTHS = 32
# The noise holds at least this many window lengths, even if the data holds fewer.
MIN_NOISE_LENGTHS = 64
# The noise holds at most about this many window lengths, even if the data holds more.
MAX_NOISE_LENGTHS = 256
# Moves are shuffled in blocks of this many averages, which keeps their texture and their jumps.
SHUFFLE_BLOCK = 8
# In calm noise, a move is at most this many times the median one.
MAX_CALM_MOVE = 3.0

# The null model is fitted to this many of a shape's nearest neighbours in the noise.
NOISE_NEIGHBOURS = 12
# Real data may hold chance likenesses that are this many times as near as those of noise.
SAFETY_FACTOR = 1.4
# The *surprise* of a motif set, which is minus the log of its probability, must be over this.
MIN_SURPRISE = 2.0
# The surprise that is needed grows by this times the log of the data's size in lengths, since more
# data has more windows to try at more lengths.
SURPRISE_PER_LOG_SIZE = 2.0


class NullModel(NamedTuple):
    """For each of some shapes, a power law for the number of neighbours that noise gives it.

    The law is log(distance) = intercept + slope * log(neighbours in each length of noise).
    """

    intercepts: Array
    slopes: Array

    @classmethod
    def fitted(
        cls, subsequences: Subsequences, shapes: Array, cancellation: Cancellation
    ) -> "NullModel":
        """Fit the law by least squares to the shapes' nearest neighbours in noise like the data."""
        noise = noise_like(subsequences)
        distances = distances_to_noise(noise, shapes, NOISE_NEIGHBOURS, cancellation)
        log_distances = np.log(distances + DISTANCE_FLOOR)
        ranks = np.arange(distances.shape[1]) + 0.5
        log_rates = np.log(ranks / noise.size_in_lengths)

        sum_of_squares = log_rates.var() * len(log_rates)
        if sum_of_squares == 0:
            sum_of_squares = 1
        slopes = log_distances @ (log_rates - log_rates.mean()) / sum_of_squares
        # So few neighbours give a rough slope, so each is shrunk halfway to the mean of all.
        slopes = (slopes + slopes.mean()) / 2 + 1e-3
        intercepts = log_distances.mean(axis=1) - slopes * log_rates.mean()
        return cls(intercepts, slopes)

    def nearest_distances(self, size_in_lengths: float) -> Array:
        """The distance within which noise of a size gives each shape one neighbour."""
        return np.asarray(np.exp(self.intercepts - self.slopes * math.log(size_in_lengths)))

    def are_significant(self, distances: Array, size_in_lengths: float) -> Array:
        """Whether each shape's nearest neighbour, nearest two and so on are too near for chance.

        Args:
            distances: From each shape to its neighbours in ascending order, as (shapes,
                neighbours). The result has the same layout.
            size_in_lengths: The size of the data in which they were found.
        """
        counts = np.arange(1, distances.shape[1] + 1)
        log_distances = np.log(SAFETY_FACTOR * distances + DISTANCE_FLOOR)
        log_chance_rates = (log_distances - self.intercepts[:, None]) / self.slopes[:, None]
        log_excess = np.log(counts / size_in_lengths) - log_chance_rates
        # This is Chernoff's bound on the tail of a Poisson count.
        surprise = counts * (log_excess - 1)
        needed = MIN_SURPRISE + SURPRISE_PER_LOG_SIZE * math.log(size_in_lengths)
        return np.asarray(surprise > needed)


def noise_like(subsequences: Subsequences) -> Subsequences:
    """Surrogate data, in runs that are made from stretches all over the real data.

    Three kinds of run take turns. The first keeps the stretch's spectrum, less any rhythm. The
    second keeps its moves, jumps and all, in a random order and direction. The third does so with
    the large moves clipped, like the calm between events.
    """
    grid = subsequences.grid
    averages = subsequences.bin_means.shape[1]
    run_size = min(NOISE_RUN_LENGTHS * grid.span, averages)
    lengths = np.clip(subsequences.size_in_lengths, MIN_NOISE_LENGTHS, MAX_NOISE_LENGTHS)
    run_count = 3 * math.ceil(lengths * grid.span / run_size / 3)
    starts = np.linspace(0, averages - run_size, run_count).astype(int)
    block_size = max(SHUFFLE_BLOCK, grid.spacing)

    rng = np.random.default_rng(0)
    runs = []
    for index, first in enumerate(starts.tolist()):
        moves = _moves(subsequences, first, first + run_size)
        if index % 3 == 0:
            stretch = Series(moves.cumsum(axis=1).T)
            runs.append(noise_for(stretch, grid.span, math.inf, rng).T)
        elif index % 3 == 1:
            runs.append(_shuffled_walk(moves, block_size, rng))
        else:
            runs.append(_shuffled_walk(_calmed(moves), block_size, rng))
    noise_grid = grid.for_synthetic_runs(np.full(run_count, run_size))
    return Subsequences(noise_grid, np.ascontiguousarray(np.hstack(runs)))


def _moves(subsequences: Subsequences, first: int, stop: int) -> Array:
    """The move into each bin mean of a stretch from the one before, as (channels, moves)."""
    grid = subsequences.grid
    means = subsequences.bin_means
    moves = np.diff(means[:, first:stop], prepend=means[:, [first]])
    # The step from one run to the next is no move of the data's. It shows in each bin over it.
    first_run, stop_run = grid.run_starts.searchsorted([first, stop])
    seams = grid.run_starts[first_run:stop_run] - first
    for lag in range(grid.spacing):
        moves[:, np.maximum(seams - lag, 0)] = 0
    return moves


def _calmed(moves: Array) -> Array:
    """The moves with the large ones clipped, except in a channel that is mostly still."""
    limits = MAX_CALM_MOVE * np.median(np.abs(moves), axis=1, keepdims=True)
    return np.where(limits > 0, moves.clip(-limits, limits), moves)


def _shuffled_walk(moves: Array, block_size: int, rng: np.random.Generator) -> Array:
    """A walk that takes blocks of the moves in a random order, each upwards or downwards."""
    channels, move_count = moves.shape
    block_of_move = np.arange(move_count) // block_size
    block_count = block_of_move[-1] + 1
    order = np.argsort(rng.permutation(block_count)[block_of_move], kind="stable")
    signs = rng.choice([-1, 1], (channels, block_count))[:, block_of_move]
    return np.asarray((signs * moves)[:, order].cumsum(axis=1))

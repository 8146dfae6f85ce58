"""How near a shape's neighbours lie by chance, as noise like the data shows."""

import math
from typing import NamedTuple

import numpy as np

from ..model.series import Array, Series
from ..sources.noise import noise_for
from .fields import CHANCE_NEIGHBOURS, LEAST_UNLIKENESS, Field
from .frames import Averages

# In lengths. Each such stretch of noise is made from one of the data.
NOISE_STRETCH = 32
# The fewest and the most lengths of noise,
NOISE_ROOM = (64, 256)
# Moves are shuffled so many at a time, to keep their texture and jumps.
SHUFFLED_AVERAGES = 8
# A tamed move is at most so many times the median one.
CALM_MOVES = 3.0
# Real data may hold chance likenesses so many times as near as noise does.
CHANCE_DOUBT = 1.4
# Minus the log of the chance of a group must pass this, plus so many times the log of the number
# of lengths in the data, since more data has more windows to try at more lengths.
LEAST_SURPRISE = 2.0
SURPRISE_PER_SIZE = 2.0


def noise_of(field: Field) -> Field:
    """Noise in place of stretches from all over.

    A third keep their spectrum, less any rhythm. A third keep their moves, jumps and all, in a
    random order and direction. The rest have those moves tamed, like the calm between events.
    """
    frames, values, rng = field.frames, field.averages.values, np.random.default_rng(0)
    size = min(NOISE_STRETCH * frames.span, values.shape[1])
    count = 3 * math.ceil(np.clip(field.size, *NOISE_ROOM) * frames.span / size / 3)
    parts: list[Array] = []
    for first in np.linspace(0, values.shape[1] - size, count).astype(int).tolist():
        rises = np.diff(values[:, first : first + size], prepend=values[:, [first]])
        seams = frames.offsets[slice(*frames.offsets.searchsorted([first, first + size]))]
        for lag in range(frames.spacing):  # From one run to the next is no move of the data's.
            rises[:, np.maximum(seams - first - lag, 0)] = 0
        if len(parts) % 3 == 2:
            most = CALM_MOVES * np.median(np.abs(rises), axis=1, keepdims=True)
            rises = np.where(most > 0, rises.clip(-most, most), rises)
        if len(parts) % 3:
            blocks = np.arange(size) // max(SHUFFLED_AVERAGES, frames.spacing)
            order = np.argsort(rng.permutation(blocks[-1] + 1)[blocks], kind="stable")
            signs = rng.choice([-1, 1], (len(rises), blocks[-1] + 1))[:, blocks]
            noise = (signs * rises)[:, order].cumsum(axis=1)
        else:
            noise = noise_for(Series(rises.cumsum(axis=1).T), frames.span, math.inf, rng).T
        parts.append(noise)
    averages = Averages(np.ascontiguousarray(np.hstack(parts)), frames.bins, frames.spacing)
    return Field(frames.with_runs(np.full(count, size)), averages)


class Chance(NamedTuple):
    """How near each candidate's neighbours lie in noise. Their count is a power of the distance."""

    logs: Array  # Of the distance within which one length of noise has one.
    slopes: Array

    @classmethod
    def of(cls, distances: Array, size: float) -> "Chance":
        logs = np.log(distances[:, :CHANCE_NEIGHBOURS] + LEAST_UNLIKENESS)
        ranks = np.log((np.arange(logs.shape[1]) + 0.5) / size)
        slopes = logs @ (ranks - ranks.mean()) / (ranks.var() * len(ranks) or 1)
        slopes = (slopes + slopes.mean()) / 2 + 1e-3  # So few neighbours give a rough slope.
        return cls(logs.mean(axis=1) - slopes * ranks.mean(), slopes)

    def distances(self, size: float) -> Array:
        """Those of the nearest neighbours in so many lengths."""
        return np.asarray(np.exp(self.logs - self.slopes * math.log(size)))

    def is_beaten(self, distances: Array, size: float) -> Array:
        """Whether so many neighbours so near would surprise, in any of the windows tried."""
        counts = np.arange(1, distances.shape[1] + 1)
        logs = np.log(CHANCE_DOUBT * distances + LEAST_UNLIKENESS) - self.logs[:, None]
        excess = np.log(counts / size) - logs / self.slopes[:, None]
        needed = LEAST_SURPRISE + SURPRISE_PER_SIZE * math.log(size)
        return np.asarray(counts * (excess - 1) > needed)  # Chernoff's bound on a Poisson count.

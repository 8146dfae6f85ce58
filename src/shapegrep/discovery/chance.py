"""How near a shape's neighbours lie by chance, as noise like the data shows."""

import math
from typing import NamedTuple

import numpy as np

from .. import constants as K
from ..model.series import Array, Series
from ..sources.noise import noise_for
from .fields import Field
from .frames import Averages


def noise_of(field: Field) -> Field:
    """Noise in place of stretches from all over.

    A third keep their spectrum, less any rhythm. A third keep their moves, jumps and all, in a
    random order and direction. The rest have those moves tamed, like the calm between events.
    """
    frames, values, rng = field.frames, field.averages.values, np.random.default_rng(0)
    size = min(K.NOISE_STRETCH * frames.span, values.shape[1])
    count = 3 * math.ceil(np.clip(field.size, *K.NOISE_ROOM) * frames.span / size / 3)
    parts: list[Array] = []
    for first in np.linspace(0, values.shape[1] - size, count).astype(int).tolist():
        rises = np.diff(values[:, first : first + size], prepend=values[:, [first]])
        seams = frames.offsets[slice(*frames.offsets.searchsorted([first, first + size]))]
        for lag in range(frames.spacing):  # From one run to the next is no move of the data's.
            rises[:, np.maximum(seams - first - lag, 0)] = 0
        if len(parts) % 3 == 2:
            most = K.CALM_MOVES * np.median(np.abs(rises), axis=1, keepdims=True)
            rises = np.where(most > 0, rises.clip(-most, most), rises)
        if len(parts) % 3:
            blocks = np.arange(size) // max(K.SHUFFLED_AVERAGES, frames.spacing)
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
        logs = np.log(distances[:, : K.CHANCE_NEIGHBOURS] + K.LEAST_UNLIKENESS)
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
        logs = np.log(K.CHANCE_DOUBT * distances + K.LEAST_UNLIKENESS) - self.logs[:, None]
        excess = np.log(counts / size) - logs / self.slopes[:, None]
        needed = K.LEAST_SURPRISE + K.SURPRISE_PER_SIZE * math.log(size)
        return np.asarray(counts * (excess - 1) > needed)  # Chernoff's bound on a Poisson count.

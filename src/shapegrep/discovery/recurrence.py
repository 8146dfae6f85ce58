"""Finds groups of like windows of one length, which chance does not explain.

Unlikeness is 1 less the correlation. Candidates are windows from all over, which catch whatever is
frequent, and those with a remarkably near neighbour, which catch the rare. Each candidate is then
compared with every window, and with noise that has the data's spectrum.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..model.series import Array
from ..support.rounding import ROUNDING
from .chance import Chance, noise_of
from .fields import MOST_UNLIKENESS, Field, bends, nearest
from .framing import LEAST_BEND
from .groups import worths
from .pairing import pairings

# Of each length: as many as so many products allow.
CANDIDATES = (48, 400)
CANDIDATE_WORK = 2e8
# Candidates that were paired start no nearer than this allows.
CANDIDATES_PER_LENGTH = 4
# A group ends at this times the best of so much noise.
CHANCE_LENGTHS = 25
CHANCE_RATIO = 1.5

# A group's log worth falls by this times the squared share by which its action is off centre.
OFF_CENTRE = 4.0
# A window is flat if it has under this share of the size that a tenth of them exceed.
FAINT_MOTIF = 0.2


class Proposal(NamedTuple):
    windows: Array  # The candidate, and then its neighbours.
    worth: float


@dataclass(frozen=True)
class Recurrence:
    """One length, with all that is needed to search it on any worker."""

    fine: Field
    coarse: Field

    def proposals(self, cancelled: Array) -> list[Proposal]:
        """The group of each candidate that has one."""
        if not len(candidates := self._candidates(cancelled)):
            return []
        shapes = self.fine.shapes(candidates)
        distances, windows = nearest(self.fine, shapes, candidates, cancelled)
        noise = noise_of(self.fine)
        chance = Chance.of(nearest(noise, shapes, None, cancelled)[0], noise.size)
        ceilings = chance.distances(max(self.fine.size, CHANCE_LENGTHS))
        values = worths(distances, np.minimum(CHANCE_RATIO * ceilings, MOST_UNLIKENESS))
        values *= chance.is_beaten(distances[:, :-1], self.fine.size)
        is_bent = bends(shapes, self.fine.frames.bins) > LEAST_BEND
        values *= (is_bent * _centring(shapes, self.fine))[:, None]
        counts, best = values.argmax(axis=1) + 1, values.max(axis=1)
        return [
            Proposal(np.append(candidates[at], windows[at, : counts[at]]), float(best[at]))
            for at in np.flatnonzero(best > 0)
        ]

    def _candidates(self, cancelled: Array) -> Array:
        coarse, fine = self.coarse.frames, self.fine.frames
        windows = coarse.windows(slice(None)).ravel()
        windows = windows[np.diff(windows, prepend=-1) > 0]
        sizes = self.coarse.averages.sizes(windows)
        windows = windows[sizes > max(FAINT_MOTIF * np.quantile(sizes, 0.9), ROUNDING)]
        work = fine.runs.sizes.sum() * fine.bins * len(self.fine.averages.values)
        most = int(np.clip(CANDIDATE_WORK / max(work, 1), *CANDIDATES))
        if len(windows) > most:
            order = np.argsort(pairings(self.coarse, windows, cancelled), kind="stable")[
                : 16 * most
            ]
            cells = (windows[order] * CANDIDATES_PER_LENGTH) // coarse.span
            paired = order[np.sort(np.unique(cells, return_index=True)[1])][: most // 2]
            anywhere = np.random.default_rng(0).choice(len(windows), most // 2, replace=False)
            windows = windows[np.union1d(paired, anywhere)]
        return fine.windows_like(coarse, windows)


def _centring(shapes: Array, field: Field) -> Array:
    """A factor that favours, of a motif's shifted copies, the one with its action in the middle."""
    places = np.linspace(-0.5, 0.5, field.frames.bins)
    middles = (shapes.reshape(len(shapes), -1, len(places)) ** 2).sum(axis=1) @ places
    return np.asarray(np.exp(-OFF_CENTRE * middles**2))

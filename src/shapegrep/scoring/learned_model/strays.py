"""Finds an example that was marked by mistake, on an ordinary stretch of the recording.

A model takes whatever is near any example for a match, so one such example would let in the whole
background. An example that is merely unlike the others does no such harm, and is kept.
"""

import numpy as np

from ...model.learned_pattern import Model
from ...model.series import Array
from .fitting import squared_distances

# A stray is nearer to at least this share of the background than to any other example.
NEARER_SHARE = 0.1
# An example's neighbourhood is the share of the background that lies nearest to it.
NEIGHBOURHOOD = 0.02
# A stray's neighbourhood is under this share as wide as the median example's.
CROWDED_RATIO = 0.8


def stray_examples(model: Model, background: Array) -> Array:
    """A mask of a model's examples that are strays, given the features of the background's windows.

    The first example says what is sought, so it is never one. Of two, neither can be outvoted.
    """
    if len(model.like) < 3:
        return np.zeros(len(model.like), bool)
    to_examples = squared_distances(model.like, model.like, model.weights)
    np.fill_diagonal(to_examples, np.inf)
    to_background = squared_distances(model.like, background, model.weights)

    is_nearer_than_examples = to_background < to_examples.min(axis=1, keepdims=True)
    is_apart = is_nearer_than_examples.mean(axis=1) > NEARER_SHARE
    neighbourhood_radii = np.quantile(to_background, NEIGHBOURHOOD, axis=1)
    is_ordinary = neighbourhood_radii < CROWDED_RATIO * np.median(neighbourhood_radii)
    is_stray = is_apart & is_ordinary
    is_stray[0] = False
    return np.asarray(is_stray)

"""Takes the level and the height out of a series before it is compared."""

from typing import Literal, TypeAlias

import numpy as np

from ..model.series import Array

Normalize: TypeAlias = Literal["none", "center", "z"]


def normalize_in_place(samples: Array, normalize: Normalize) -> None:
    """Centre each channel of (samples, channels) on 0, and for "z" give it a deviation of 1."""
    if normalize == "none":
        return
    if normalize == "center":
        samples -= samples.mean(axis=0)
        return

    # Scaling by a power of two is exact, and keeps the squares below within a float's range.
    _, exponents = np.frexp(np.abs(samples).max(axis=0))
    np.ldexp(samples, -exponents, out=samples)
    samples -= samples.mean(axis=0)
    is_constant = np.ptp(samples, axis=0) == 0
    samples /= np.where(is_constant, np.inf, samples.std(axis=0))  # A constant becomes 0.

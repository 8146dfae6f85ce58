"""Thins a long line for display, without changing how it looks."""

import numpy as np

from ..model.series import Array


def visible_samples(values: Array, pixels: int = 2000) -> Array:
    """Return the positions of enough samples to draw the same line at a width of `pixels`.

    Each column of pixels keeps its first, last, lowest and highest sample.
    """
    samples_per_pixel = len(values) // pixels
    if samples_per_pixel < 3:
        return np.arange(len(values))

    kept: set[int] = set()
    for first in range(0, len(values), samples_per_pixel):
        piece = values[first : first + samples_per_pixel]
        is_present = np.isfinite(piece)
        last = first + len(piece) - 1
        lowest = first + int(np.where(is_present, piece, np.inf).argmin())
        highest = first + int(np.where(is_present, piece, -np.inf).argmax())
        kept.update((first, last, lowest, highest))
    return np.array(sorted(kept))

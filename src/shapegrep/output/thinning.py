"""Thins a long line for display."""

import numpy as np

from ..model.series import Array


def visible_samples(values: Array, columns: int = 2000) -> Array:
    """Enough samples to draw the same line: the ends and extremes of each pixel column."""
    size = len(values) // columns
    if size < 3:
        return np.arange(len(values))
    kept: set[int] = set()
    for start in range(0, len(values), size):
        piece = values[start : start + size]
        present = np.isfinite(piece)
        kept.update((start, start + len(piece) - 1))
        kept.add(start + int(np.where(present, piece, np.inf).argmin()))
        kept.add(start + int(np.where(present, piece, -np.inf).argmax()))
    return np.array(sorted(kept))

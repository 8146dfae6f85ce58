"""The pattern as a picture lays it over a match."""

from typing import NamedTuple

import numpy as np

from .series import Array, Series, deviation

_EVEN = np.linspace(0, 1, 2048)


class Outline(NamedTuple):
    lines: tuple[tuple[Array, Array], ...]  # Each example's shares, 0 to 1, and (points, channels).
    normalize: str
    by_time: bool

    def shares_of(self, window: Series) -> Array:
        along = window.elapsed if self.by_time else np.arange(len(window), dtype=float)
        return np.asarray(along / along[-1])

    def over(self, window: Series) -> tuple[Array, Array]:
        """The nearest line, at the window's level and height as far as the search ignored those."""
        present = np.isfinite(window.columns).all(axis=1)
        theirs = _resampled(self.shares_of(window)[present], window.columns[present])
        fits = [(shares, self._fitted(shares, values, theirs)) for shares, values in self.lines]
        units = np.where(spans := np.ptp(theirs, axis=0), spans, 1)
        return min(fits, key=lambda fit: float(np.abs((_resampled(*fit) - theirs) / units).sum()))

    def _fitted(self, shares: Array, values: Array, theirs: Array) -> Array:
        if self.normalize == "none":
            return values
        ours, gains = _resampled(shares, values), np.ones(values.shape[1])
        if self.normalize == "z":
            np.divide(deviation(theirs), spreads := deviation(ours), gains, where=spreads > 0)
        return np.asarray((values - ours.mean(axis=0)) * gains + theirs.mean(axis=0))


def _resampled(shares: Array, columns: Array) -> Array:
    return np.column_stack([np.interp(_EVEN, shares, channel) for channel in columns.T])

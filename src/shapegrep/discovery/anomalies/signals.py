"""One channel in the form in which anomalies are sought: its values and its roughness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...kernels.profiles import average_bins
from ...model.series import Array
from ...support.rounding import ROUNDING
from ..units import winsorised_means
from .window_sets import Windows

# Values are clipped at this many spreads, so that a wild one cannot swamp the running totals.
MAX_SPREADS = 1e4
# A step of more than this many usual steps has lost a sample.
MAX_UNBROKEN_STEP = 1.5


@dataclass(frozen=True)
class Signal:
    """One channel, in units of its own spread.

    Attributes:
        values: Its samples.
        roughness: The size of the second difference that ends at each sample, in `roughness_unit`.
        piece_numbers: For each sample, the number of the gapless piece that it lies in.
        roughness_unit: The usual size of a second difference.
    """

    values: Array
    roughness: Array
    piece_numbers: Array
    roughness_unit: float = 1.0

    @classmethod
    def of(
        cls, values: Array, steps: Array, piece_numbers: Array, roughness_unit: float | None = None
    ) -> "Signal":
        """The signal of some standardised values, given the `steps` from each to the next.

        With no `roughness_unit`, it is measured on these values.
        """
        values = values.clip(-MAX_SPREADS, MAX_SPREADS)
        roughness = second_differences(values, steps)
        if roughness_unit is None:
            usual = float(winsorised_means(roughness[None])[0])
            roughness_unit = usual if usual > ROUNDING else 1.0
        roughness /= roughness_unit
        return cls(values, roughness, piece_numbers, roughness_unit)

    @cached_property
    def still_share(self) -> float:
        """The share of samples with no roughness. It is high for counts and rounded values."""
        return float(np.mean(self.roughness <= ROUNDING))

    @cached_property
    def value_totals(self) -> Array:
        """The sum of the values before each sample, and then the sum of all."""
        return _running_totals(self.values)

    @cached_property
    def _roughness_totals(self) -> Array:
        return _running_totals(self.roughness)

    def value_bins(self, windows: Windows, count: int) -> Array:
        """The mean value in `count` equal parts of each window, as (windows, count)."""
        return _bin_means(self.value_totals, windows, count)

    def roughness_bins(self, windows: Windows, count: int) -> Array:
        """The mean roughness in `count` equal parts of each window, as (windows, count)."""
        return _bin_means(self._roughness_totals, windows, count)


def number_pieces(steps: Array, longest_step: float) -> Array:
    """For each sample, the number of its piece. A step over the longest starts a new one."""
    return np.append(0, np.cumsum(steps > longest_step))


def second_differences(values: Array, steps: Array) -> Array:
    """The size of the second difference that ends at each sample.

    One across a gap would say nothing of the noise, so the last that is known stands for it. The
    first that is known stands for those before it.
    """
    sizes = np.zeros(len(values))
    sizes[2:] = np.abs(np.diff(values, 2))
    is_unbroken = steps <= MAX_UNBROKEN_STEP
    is_known = np.zeros(len(values), bool)
    is_known[2:] = is_unbroken[1:] & is_unbroken[:-1]
    if not is_known.any():
        return np.zeros(len(values))
    # Most data has no gaps, and needs no more passes.
    if is_known[2:].all():
        sizes[:2] = sizes[2]
        return sizes
    first_known = is_known.argmax()
    latest_known = np.maximum.accumulate(np.where(is_known, np.arange(len(values)), first_known))
    return np.asarray(sizes[latest_known])


def _running_totals(amounts: Array) -> Array:
    totals = np.zeros(len(amounts) + 1)
    np.cumsum(amounts, out=totals[1:])
    return totals


def _bin_means(totals: Array, windows: Windows, count: int) -> Array:
    bins = np.empty((len(windows.firsts), count), np.float32)
    average_bins(totals, windows.firsts, windows.stops, bins)
    return bins

"""Lays a tape out on an even grid, on which a window's length is a number of samples."""

from dataclasses import dataclass

import numpy as np

from ...model.series import Array
from ...support.rounding import TOLERANCE
from ..tape import Tape
from .signals import FURTHEST_VALUE, Signal, Windows, second_differences, usual_roughness
from .views import BINS

# A gap is bridged by at most so many samples, so that a grid is never much larger than its data.
LONGEST_BRIDGE = 16


@dataclass(frozen=True)
class Layout:
    """The channels of a tape, with straight lines in place of missing samples.

    Attributes:
        slots: Where on the grid each sample of the tape's block lies.
        is_later: Which slots may be odd. Any others are known to be normal.
    """

    tape: Tape
    signals: list[Signal]
    slots: Array
    is_later: Array

    @classmethod
    def of(cls, tape: Tape, is_later: Array) -> "Layout":
        """`is_later` has an entry for each sample of the tape's block."""
        block = tape.block
        steps = np.diff(block.positions(np.arange(len(block)))).astype(float)
        steps[block.stretch.bounds[1:-1] - 1] = np.inf
        is_bridged = steps < LONGEST_BRIDGE
        slots = np.append(0, np.where(is_bridged, steps.round().clip(min=1), 1).cumsum())
        slots = slots.astype(np.int64)
        pieces = np.append(0, np.cumsum(steps > tape.limits.gap_floor + TOLERANCE))
        widths = np.diff(slots, append=slots[-1] + 1)

        def on_grid(amounts: Array) -> Array:
            if slots[-1] + 1 == len(slots):
                return amounts
            return np.interp(np.arange(slots[-1] + 1), slots, amounts)

        signals = []
        pieces = pieces.repeat(widths)
        for channel in block.stretch.values:
            values = channel.clip(-FURTHEST_VALUE, FURTHEST_VALUE)
            roughness = second_differences(values, steps)
            roughness /= usual_roughness(roughness)
            signals.append(Signal(on_grid(values), on_grid(roughness), pieces))
        return cls(tape, signals, slots, is_later.repeat(widths))

    def pieces(self, length: int) -> tuple[Array, Array]:
        """The firsts and stops of the pieces that a window of that length may not leave.

        They are parted by the ends of series, by long gaps, and by `since`.
        """
        firsts, lasts = self.tape.pieces(length)
        firsts = self.slots[firsts]
        stops = self.slots[lasts] + 1
        onsets = 1 + np.flatnonzero(self.is_later[1:] > self.is_later[:-1])
        onsets = np.setdiff1d(onsets, firsts)
        holders = firsts.searchsorted(onsets) - 1
        return np.insert(firsts, holders + 1, onsets), np.insert(stops, holders, onsets)

    def windows(self, length: int, starts: int) -> Windows:
        """All windows of a length, with so many `starts` to a length."""
        firsts, stops = self.pieces(length)
        if length >= BINS:
            # The roughness of a piece's first two samples is a guess, and might be an odd texture.
            firsts = firsts + (stops - firsts - length).clip(0, 2)
        return Windows.within(firsts, stops, length, starts)

    def periods(self, firsts: Array, lasts: Array) -> Windows:
        """A window from each of some samples of the tape's block to each of some others."""
        firsts = self.slots[firsts]
        stops = self.slots[lasts] + 1
        return Windows(firsts, stops, int((stops - firsts).min()), None)

    def series_bounds(self) -> list[int]:
        """The first slot of each series, and then the number of slots."""
        return [*self.slots[self.tape.block.stretch.bounds[:-1]].tolist(), len(self.is_later)]

    def samples(self, first: int, stop: int) -> tuple[int, int] | None:
        """The first and last sample of the tape's block within some slots, if there are any."""
        low, high = self.slots.searchsorted([first, stop]).tolist()
        return (low, high - 1) if low < high else None

"""Puts the data on an even grid, on which a window's length is simply a number of samples."""

from dataclasses import dataclass, replace

import numpy as np

from ...model.series import Array
from ...support.rounding import TOLERANCE
from ..concatenation import Concatenation
from .signals import Signal, number_pieces
from .views import BINS
from .window_sets import Pieces, Windows

# Only gaps of under this many steps are filled, so that a grid is never much larger than its data.
MAX_FILLED_GAP = 16


@dataclass(frozen=True)
class EvenGrid:
    """The channels of a concatenation, with straight lines in place of missing samples.

    The samples of its signals are called *slots* where they must be told from those of the data.

    Attributes:
        data: The concatenation.
        signals: Each channel, with a value in every slot.
        slots: The slot of each of the data's samples.
        may_be_odd: Which slots are searched. Any others lie before `since`, and are known to be
            normal.
    """

    data: Concatenation
    signals: list[Signal]
    slots: Array
    may_be_odd: Array

    @classmethod
    def of(cls, data: Concatenation, may_be_odd: Array) -> "EvenGrid":
        """The grid of some data. Here `may_be_odd` has an entry for each of the data's samples."""
        block = data.block
        steps = np.diff(block.positions(np.arange(len(block)))).astype(float)
        # The step from one series to the next is a gap that nothing bridges.
        steps[block.stretch.bounds[1:-1] - 1] = np.inf
        slots_to_next = np.where(steps < MAX_FILLED_GAP, steps.round().clip(min=1), 1)
        slots = np.append(0, slots_to_next.cumsum()).astype(np.int64)
        slots_per_sample = np.diff(slots, append=slots[-1] + 1)

        piece_numbers = number_pieces(steps, data.limits.gap_floor + TOLERANCE)
        pieces_by_slot = piece_numbers.repeat(slots_per_sample)
        signals = []
        for values in block.stretch.values:
            # Roughness is measured before gaps are filled, or they would look perfectly smooth.
            signal = Signal.of(values, steps, piece_numbers)
            filled = replace(
                signal,
                values=_interpolated(signal.values, slots),
                roughness=_interpolated(signal.roughness, slots),
                piece_numbers=pieces_by_slot,
            )
            signals.append(filled)
        return cls(data, signals, slots, may_be_odd.repeat(slots_per_sample))

    def __len__(self) -> int:
        return len(self.may_be_odd)

    @property
    def has_known_normal(self) -> bool:
        """Whether any of the data lies before `since`."""
        return not self.may_be_odd.all()

    def pieces(self, length: int) -> Pieces:
        """The pieces that a window of a length may not leave.

        They are parted by the ends of series, by long gaps, and by `since`.
        """
        first_samples, last_samples = self.data.pieces(length)
        firsts = self.slots[first_samples]
        stops = self.slots[last_samples] + 1
        since_slots = 1 + np.flatnonzero(self.may_be_odd[1:] > self.may_be_odd[:-1])
        cuts = np.setdiff1d(since_slots, firsts)
        cut_pieces = firsts.searchsorted(cuts) - 1
        return Pieces(np.insert(firsts, cut_pieces + 1, cuts), np.insert(stops, cut_pieces, cuts))

    def windows(self, length: int, starts_per_length: int) -> Windows:
        """The sliding windows of a length."""
        pieces = self.pieces(length)
        if length >= BINS:
            # The roughness of a piece's first two samples is a guess, and might be an odd texture.
            skipped = (pieces.lengths - length).clip(0, 2)
            pieces = Pieces(pieces.firsts + skipped, pieces.stops)
        return Windows.within(pieces, length, starts_per_length)

    def periods(self, first_samples: Array, last_samples: Array) -> Windows:
        """The windows of whole periods, given their ends among the data's samples."""
        firsts = self.slots[first_samples]
        stops = self.slots[last_samples] + 1
        return Windows(firsts, stops, int((stops - firsts).min()), stride=None)

    def series_bounds(self) -> list[int]:
        """The first slot of each series, and then the number of slots."""
        first_samples = self.data.block.stretch.bounds[:-1]
        return [*self.slots[first_samples].tolist(), len(self)]

    def samples(self, first: int, stop: int) -> tuple[int, int] | None:
        """The first and last of the data's samples within some slots, if they hold any."""
        first_sample, stop_sample = self.slots.searchsorted([first, stop]).tolist()
        if first_sample >= stop_sample:
            return None
        return first_sample, stop_sample - 1


def _interpolated(amounts: Array, slots: Array) -> Array:
    """An amount for every slot, given those at some of them."""
    slot_count = slots[-1] + 1
    if slot_count == len(slots):
        return amounts
    return np.interp(np.arange(slot_count), slots, amounts)

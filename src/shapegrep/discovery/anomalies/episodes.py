"""Decides which odd windows of a stream are news, so that one fault gives one alert."""

from collections.abc import Callable

import numpy as np

from ...model.series import Array
from .baseline import LENGTHS_LOOKED_AT
from .extents import LONGEST_EXCURSION
from .views import BINS, CONTRASTS, ROUGHNESSES, SIZES, View
from .votes import Vote

# A fault is over once so many samples have shown no sign of it.
QUIET_SAMPLES = 32
# A jump undoes the onset of a fault if it is opposite, and at least this share as large.
RECOVERY_SHARE = 0.5
# During a shift, a jump so many times as large as its onset is a new fault.
LEAP_RATIO = 1.5


class Episodes:
    """Follows the faults of one series, given its votes in the order in which they end."""

    def __init__(self) -> None:
        self._fault_until = -np.inf  # The last sample at which the latest fault was still going on.
        self._last_sign = 0  # The end of the latest vote.
        self._shifted_until: dict[tuple[int, View], int] = {}
        # The channel of the latest fault and the jump with which it began, until that is undone.
        self._onset: tuple[int, float] | None = None

    def is_news(self, vote: Vote, latest: Array, fitted_start: Callable[[], int]) -> bool:
        """Whether a vote shows a new fault.

        Args:
            latest: The last few samples up to its end, as (samples, channels).
            fitted_start: It finds the first sample of the fault, which takes some time.
        """
        if vote.stop - self._last_sign > LONGEST_EXCURSION:
            self._onset = None
        self._last_sign = vote.stop

        length = vote.stop - vote.first
        looks_at = LENGTHS_LOOKED_AT * length if vote.view in CONTRASTS else length
        is_known = vote.stop - looks_at <= self._fault_until + QUIET_SAMPLES
        jump = _largest_jump(latest[:, vote.channel])
        if vote.view in (View.HIGH, View.LOW, *SIZES):
            is_known |= self._continues_shift(vote, jump)
        elif is_known and (length < BINS or vote.view in ROUGHNESSES):
            # Other long windows are odd for as long as they hold a fault, even one that is over.
            self._fault_until = vote.stop

        if self._is_recovery(latest):
            self._onset = None
            self._fault_until = vote.stop
            return False
        if is_known or fitted_start() <= self._fault_until:
            return False
        self._onset = vote.channel, jump
        self._fault_until = vote.stop
        return True

    def _continues_shift(self, vote: Vote, jump: float) -> bool:
        """Whether a level or a size has been odd all along, and has not just leapt further."""
        key = vote.channel, vote.view
        hold = max(QUIET_SAMPLES, vote.stop - vote.first)
        was_odd = vote.first <= self._shifted_until.get(key, -np.inf) + hold
        self._shifted_until[key] = vote.stop
        has_leapt = self._onset is not None and abs(jump) > LEAP_RATIO * abs(self._onset[1])
        return was_odd and not (has_leapt and vote.stop - vote.first == 1)

    def _is_recovery(self, latest: Array) -> bool:
        if self._onset is None:
            return False
        channel, onset = self._onset
        back = -np.sign(onset) * np.diff(latest[:, channel])
        return bool(back.max() > RECOVERY_SHARE * abs(onset))


def _largest_jump(values: Array) -> float:
    rises = np.diff(values)
    return float(rises[np.abs(rises).argmax()])

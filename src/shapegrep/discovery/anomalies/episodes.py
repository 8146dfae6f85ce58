"""Decides which odd windows of a stream show a new fault, so that one fault gives one alert."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...model.series import Array
from .baseline import CONTRAST_LENGTHS
from .detections import Detection
from .excursions import MAX_EXCURSION
from .views import ABSOLUTE_LEVEL_VIEWS, BINS, CONTRAST_VIEWS, ROUGHNESS_VIEWS, SIZE_VIEWS, View

# A fault is over once this many samples have shown no sign of it.
QUIET_SAMPLES = 32
# A jump undoes the onset of a fault if it is opposite, and more than this share as large.
RECOVERY_SHARE = 0.5
# During a shift, a jump this many times as large as its onset is a new fault.
LEAP_RATIO = 1.5


class _Onset(NamedTuple):
    """The jump with which a fault began. The `rise` is negative for a fall."""

    channel: int
    rise: float


class Episodes:
    """Follows the faults of one series, given its detections in the order in which they end."""

    def __init__(self) -> None:
        # The latest fault is known to have gone on up to this sample.
        self._fault_until = -np.inf
        # The onset of the latest fault is kept until it is undone, or is too long ago.
        self._onset: _Onset | None = None
        self._latest_stop = 0
        # For each channel and view of level or size, this is the stop of its latest detection.
        self._shifted_until: dict[tuple[int, View], int] = {}

    def is_new_fault(
        self, detection: Detection, latest: Array, fitted_first: Callable[[], int]
    ) -> bool:
        """Take note of a detection, and say whether it deserves an alert.

        Args:
            detection: An odd window, with its ends as numbers in the stream.
            latest: The last few samples up to its end, as (samples, channels).
            fitted_first: A function that fits the first sample of the fault. It is slow, so it is
                called only if nothing else decides.
        """
        if detection.stop - self._latest_stop > MAX_EXCURSION:
            self._onset = None
        self._latest_stop = detection.stop

        view = detection.view
        rise = _largest_rise(latest[:, detection.channel])
        is_known = self._follows_fault(detection)
        if view in ABSOLUTE_LEVEL_VIEWS or view in SIZE_VIEWS:
            is_known |= self._continues_shift(detection, rise)
            self._shifted_until[detection.channel, view] = detection.stop
        elif is_known and (detection.length < BINS or view in ROUGHNESS_VIEWS):
            # Only these show that a fault goes on. Other long windows are odd for as long as they
            # hold a fault, even one that is over.
            self._fault_until = detection.stop

        if self._is_recovery(latest):
            self._onset = None
            self._fault_until = detection.stop
            return False
        if is_known or fitted_first() <= self._fault_until:
            return False
        self._onset = _Onset(detection.channel, rise)
        self._fault_until = detection.stop
        return True

    def _follows_fault(self, detection: Detection) -> bool:
        """Whether the samples that a detection depends on start before the last fault is over."""
        lengths_seen = CONTRAST_LENGTHS if detection.view in CONTRAST_VIEWS else 1
        first_seen = detection.stop - lengths_seen * detection.length
        return first_seen <= self._fault_until + QUIET_SAMPLES

    def _continues_shift(self, detection: Detection, rise: float) -> bool:
        """Whether a level or a size has been odd all along, and has not just leapt further."""
        has_leapt = self._onset is not None and abs(rise) > LEAP_RATIO * abs(self._onset.rise)
        if has_leapt and detection.length == 1:
            return False
        shifted_until = self._shifted_until.get((detection.channel, detection.view), -np.inf)
        return detection.first <= shifted_until + max(QUIET_SAMPLES, detection.length)

    def _is_recovery(self, latest: Array) -> bool:
        """Whether the latest samples hold a jump that undoes the onset of the latest fault."""
        if self._onset is None:
            return False
        channel, rise = self._onset
        moves_back = -np.sign(rise) * np.diff(latest[:, channel])
        return bool(moves_back.max() > RECOVERY_SHARE * abs(rise))


def _largest_rise(values: Array) -> float:
    """The largest move from one value to the next, with its sign."""
    rises = np.diff(values)
    return float(rises[np.abs(rises).argmax()])

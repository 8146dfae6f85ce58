"""Tables of events, which are NumPy records with the fields of `kernels.events.EVENT`."""

from collections.abc import Sequence

import numpy as np

from ..kernels.events import EVENT
from ..model.series import Array

NO_EVENTS = np.empty(0, EVENT)
# A sample that is not known yet is given as this, and found later from its position.
UNKNOWN_SAMPLE = -1
# The end of a curved move or shape is uncertain by this share of its length. Two of these just
# span the cap of a sine wave, where its rise has ended and its fall has not yet begun.
END_SLACK = 0.3

_AS_BYTES = np.dtype(f"V{EVENT.itemsize}")  # NumPy would copy records field by field.


def joined_events(tables: Sequence[Array]) -> Array:
    if len(tables) == 1:
        return tables[0]
    return np.concatenate([table.view(_AS_BYTES) for table in tables]).view(EVENT)


def lengths_of(events: Array) -> Array:
    return np.asarray(events["end"] - events["start"])

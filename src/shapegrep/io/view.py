"""The part of a series that a search looks at, and the scale on which it does."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..model.durations import Length
from ..model.moments import time_writer
from ..model.series import GIVEN, Array, Series, Stored
from ..support.errors import ShapegrepError, quoted
from .times.spans import (
    Samples,
    Unfit,
    first_within,
    last_present,
    samples_between,
)

# A screen looks no further back, which spares a huge file.
MOST_SCREENED_ROWS = 1 << 22


class Bounds(NamedTuple):
    """Samples of the whole series. Those from `lead` up to `first` are for rules alone."""

    lead: int
    first: int
    stop: int


@dataclass(frozen=True)
class View:
    """A range of the data, and whether its logarithms are searched."""

    since: str = ""
    until: str = ""
    ending: Length | None = None
    looks_back: bool = False  # Whether a rule asks for the stretch before a window.
    log: bool = False

    @property
    def has_range(self) -> bool:
        return bool(self.since or self.until)

    def bounds(self, data: Samples) -> Bounds:
        """Where it lies in a series. If that is nowhere, it keeps one sample, which is hidden."""
        try:
            first, stop = samples_between(self.since, self.until, data)
        except Unfit as example:
            given = ((n, getattr(self, n).lstrip("+")) for n in ("since", "until"))
            raise ShapegrepError(
                f"{' or '.join(f'`{name}` {quoted(text)}' for name, text in given if text)} does "
                f"not fit this data: write it as text, like '{example}' or '100rows'"
            ) from None
        if stop <= first:
            return Bounds(0, 1, 1)
        if self.ending and stop - first > MOST_SCREENED_ROWS:
            earliest = first_within("ending", self.ending, data, last_present(data, stop))
            first = max(first, earliest - MOST_SCREENED_ROWS)
        return Bounds(max(2 * first - stop, 0) if self.looks_back else first, first, stop)

    def of(self, series: Series) -> Series:
        """A series in memory, as it is searched."""
        lead, first, stop = self.bounds(series)
        if stop - lead < len(series):
            series = replace(series.numbered(lead, stop - 1), notes=series.notes)
        return self.altered(series, first - lead)

    def altered(self, series: Series, hidden: int) -> Series:
        """The values that are searched. The first `hidden` are missing to all but rules."""
        if hidden > 0:
            values = series.values.astype(float)
            values[:hidden] = np.nan
            series = series.altered(values)
        return checked_logs(series, "the data") if self.log else series


def checked_logs(series: Series, role: str) -> Series:
    """The series, altered to its logarithms. `role` is what an error calls it."""
    if (is_low := (series.columns <= 0) & np.isfinite(series.columns)).any():
        sample, channel = np.argwhere(is_low)[0]
        when = "" if series.times is None else f" ({time_writer([series])(series.time_at(sample))})"
        raise ShapegrepError(
            f"`log` needs values above 0, but row {series.row_at(sample)}{when} of {role} is "
            f"{series.columns[sample, channel]:g}: leave out `log`, or that row"
        )
    return series.logged()


def as_shown(series: Series) -> Series:
    """A series that was searched, in its own units and without what only rules saw."""
    if GIVEN not in series.others or not len(series):
        return series.as_given()
    shown = series.as_given().between(int(series.is_present.argmax()), len(series) - 1)
    return replace(shown, notes=series.notes)


@dataclass(frozen=True)
class Viewed:
    """A series on disk, as it is searched."""

    whole: Stored
    view: View
    bounds: Bounds

    @property
    def size(self) -> int:
        return self.bounds.stop - self.bounds.lead

    @property
    def is_shared(self) -> bool:
        return self.whole.is_shared

    def between(self, first: int, last: int) -> Series:
        lead, own, _ = self.bounds
        return self.view.altered(self.whole.between(lead + first, lead + last), own - lead - first)

    def times(self, first: int, stop: int) -> Array:
        return self.whole.times(self.bounds.lead + first, self.bounds.lead + stop)

    def values(self, first: int, stop: int) -> Array:
        lead, own, _ = self.bounds
        part = Series(self.whole.values(lead + first, lead + stop))
        try:
            return self.view.altered(part, own - lead - first).values
        except ShapegrepError:
            return self.between(first, stop - 1).values  # Its error names the row and the time.

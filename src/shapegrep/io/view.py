"""The part of a series that a search looks at, and the scale on which it does."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..model.durations import Length
from ..model.moments import time_writer
from ..model.series import GIVEN, Array, Series, Stored
from ..support.errors import ShapegrepError, quoted
from .times.spans import Samples, UnfitSpanEnd, first_within, last_present, samples_between

# A screen, which is a search with `ending`, looks at most this many rows before the earliest end
# that it allows. That spares it most of a huge file.
MOST_SCREENED_ROWS = 1 << 22


class Bounds(NamedTuple):
    """Where a view lies in the whole series, in samples.

    Attributes:
        lead: The first sample that is loaded. Those before `first` are seen by rules alone.
        first: The first sample that is searched.
        stop: The sample after the last.
    """

    lead: int
    first: int
    stop: int


@dataclass(frozen=True)
class View:
    """A range of the data, and whether its logarithms are searched.

    Attributes:
        since: The start of the range, as the user wrote it. It is empty for an open start.
        until: The end of the range, likewise.
        ending: For a screen, how long before the last sample a match may end.
        looks_back: Whether a rule asks for the stretch before a window.
        log: Whether the logarithms of the values are searched.
    """

    since: str = ""
    until: str = ""
    ending: Length | None = None
    looks_back: bool = False
    log: bool = False

    @property
    def has_range(self) -> bool:
        return bool(self.since or self.until)

    def bounds(self, data: Samples) -> Bounds:
        """Where the view lies in a series. An empty view loads one sample, and searches none."""
        try:
            first, stop = samples_between(self.since, self.until, data)
        except UnfitSpanEnd as example:
            raise ShapegrepError(
                f"{self._range_options()} does not fit this data: "
                f"write it as text, like '{example}' or '100rows'"
            ) from None
        if stop <= first:
            return Bounds(lead=0, first=1, stop=1)
        if self.ending and stop - first > MOST_SCREENED_ROWS:
            earliest_end = first_within("ending", self.ending, data, last_present(data, stop))
            first = max(first, earliest_end - MOST_SCREENED_ROWS)
        lead = first
        if self.looks_back:  # A rule may look back as far as the range is long.
            lead = max(first - (stop - first), 0)
        return Bounds(lead, first, stop)

    def _range_options(self) -> str:
        """The options that give the range, for a message."""
        options = {"since": self.since.lstrip("+"), "until": self.until.lstrip("+")}
        return " or ".join(f"`{name}` {quoted(text)}" for name, text in options.items() if text)

    def of(self, series: Series) -> Series:
        """A series in memory, as it is searched."""
        lead, first, stop = self.bounds(series)
        if stop - lead < len(series):
            series = replace(series.numbered(lead, stop - 1), notes=series.notes)
        return self.altered(series, hidden=first - lead)

    def altered(self, series: Series, hidden: int) -> Series:
        """The values that are searched. The first `hidden` samples are missing to all but rules."""
        if hidden > 0:
            values = series.values.astype(float)
            values[:hidden] = np.nan
            series = series.altered(values)
        return checked_logs(series, "the data") if self.log else series


def checked_logs(series: Series, role: str) -> Series:
    """The series, altered to its logarithms. `role` is what an error calls it."""
    has_no_log = (series.columns <= 0) & np.isfinite(series.columns)
    if not has_no_log.any():
        return series.logged()
    sample, channel = np.argwhere(has_no_log)[0]
    where = f"row {series.row_at(sample)}"
    if series.times is not None:
        write_time = time_writer([series])
        where += f" ({write_time(series.time_at(sample))})"
    raise ShapegrepError(
        f"`log` needs values above 0, but {where} of {role} is "
        f"{series.columns[sample, channel]:g}: leave out `log`, or that row"
    )


def as_shown(series: Series) -> Series:
    """A series that was searched, in its own units and without the samples that only rules saw."""
    if GIVEN not in series.others or not len(series):
        return series.as_given()
    first_searched = int(series.is_present.argmax())
    shown = series.as_given().between(first_searched, len(series) - 1)
    return replace(shown, notes=series.notes)


@dataclass(frozen=True)
class Viewed:
    """A `Stored` series as it is searched. Its samples are counted from the bounds' `lead`."""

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
        lead = self.bounds.lead
        return self._altered(self.whole.between(lead + first, lead + last), first)

    def times(self, first: int, stop: int) -> Array:
        lead = self.bounds.lead
        return self.whole.times(lead + first, lead + stop)

    def values(self, first: int, stop: int) -> Array:
        lead = self.bounds.lead
        piece = Series(self.whole.values(lead + first, lead + stop))
        try:
            return self._altered(piece, first).values
        except ShapegrepError:
            # The piece is read again in full, so that the error can name the row and the time.
            return self.between(first, stop - 1).values

    def _altered(self, piece: Series, first: int) -> Series:
        """A piece that starts at the sample `first`, as it is searched."""
        hidden = self.bounds.first - self.bounds.lead - first
        return self.view.altered(piece, hidden)

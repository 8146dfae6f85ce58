"""A series as the page draws it: a few points for each pixel of any range."""

from datetime import timezone
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..io.times.spans import span_of
from ..io.times.zones import zone_name
from ..model.durations import DAY, format_seconds
from ..model.moments import time_writer
from ..model.series import Array, Series
from ..support.errors import ShapegrepError

# A series is drawn with dates only if its step has this many seconds, as the page's dates count
# milliseconds.
_FINEST_DATED_STEP = 1e-4
# Until the user says how far to look after the matches, the page offers this many steps.
_HORIZON_STEPS = 30


class Chart:
    """One column of one series on the page.

    Attributes:
        places: Each sample's x: seconds since 1970, a number on the time axis, or a row.
        step: The usual distance between two places.
        is_dated: Whether the places are seconds since 1970.
    """

    def __init__(self, series: Series) -> None:
        self.series = series
        times = series.times
        has_own_rows = times is None and series.rows is not None
        self.places = np.asarray(series.rows, float) if has_own_rows else series.elapsed
        steps = np.diff(self.places[:10_001])
        self.step = float(np.median(steps)) if len(steps) else 1.0
        self.is_dated = False
        if times is None:
            return
        self.is_dated = times.dtype.kind == "M" and self.step >= _FINEST_DATED_STEP
        if self.is_dated:
            self.places += times[0].astype("M8[us]").astype(np.int64) / 1e6
        elif not series.has_clock and abs(times[0]) < 1e12 * self.step:
            # Numeric times are shown as they are, unless a float could not tell them apart.
            self.places += float(times[0])

    @cached_property
    def _values(self) -> Array:
        """The values, with NaN for each that cannot be drawn."""
        values = self.series.values.astype(float, copy=False)
        return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values

    @cached_property
    def _never_missing(self) -> tuple[Array, Array]:
        """The values with each missing one too high to be a least, and too low to be a greatest."""
        is_missing = np.isnan(self._values)
        if not is_missing.any():
            return self._values, self._values
        for_least = np.where(is_missing, np.inf, self._values)
        for_greatest = np.where(is_missing, -np.inf, self._values)
        return for_least, for_greatest

    def about(self) -> dict[str, Any]:
        """What the page needs to draw its axes."""
        zone: Any = self.series.timezone
        is_fixed = isinstance(zone, timezone)
        return {
            "samples": len(self.series),
            "extent": [self.places[0], self.places[-1]],
            "step": self.step,
            "is_daily": self.is_dated and not zone and not (self.places % DAY).any(),
            "is_positive": not (self._values <= 0).any(),
            "dated": self.is_dated,
            "zone": None if is_fixed or not zone else zone_name(zone),
            "offset": zone.utcoffset(None).total_seconds() if is_fixed else 0,
            "horizon": self._horizon(),
        }

    def _horizon(self) -> str:
        """How far to look after the matches, until the user says."""
        steps = max(min(_HORIZON_STEPS, len(self.series) // 12), 3)
        if self.series.times is None:
            return f"{steps}rows"
        length = steps * self.step
        return format_seconds(length) if self.series.has_clock else f"{length:.3g}"

    def line(self, start: float, stop: float, pixels: int) -> tuple[Array, Array]:
        """The samples, or those that are least and greatest in each pixel. NaN breaks the line."""
        first = max(int(self.places.searchsorted(start)) - 1, 0)
        after = min(int(self.places.searchsorted(stop, "right")) + 1, len(self.places))
        shown: Any = slice(first, after)
        if after - first > 2 * pixels:
            pixel_starts = np.linspace(start, stop, pixels, endpoint=False)
            edges = np.unique([first, *self.places.searchsorted(pixel_starts), after - 1, after])
            shown = self._extremes_between(edges.tolist())
        # A gap breaks the line if it is wide both for the series and on the screen.
        widest = 10 * self.step + (stop - start) * max(1 / 100, 2 / pixels)
        return _broken(self.places[shown], self._values[shown], widest)

    def _extremes_between(self, edges: list[int]) -> Array:
        """The least and the greatest sample between each edge and the next, in order."""
        for_least, for_greatest = self._never_missing
        samples = []
        for first, stop in pairwise(edges):
            samples.append(first + for_least[first:stop].argmin())
            samples.append(first + for_greatest[first:stop].argmax())
        return np.unique(samples)

    def ends_of(self, window: Series, start_row: int) -> tuple[float, float]:
        """The places of a window's first and last sample."""
        first = self.series.start_of(window, start_row)
        return self.places[first], self.places[first + len(window) - 1]

    def span(self, series: Series, start: float, stop: float) -> tuple[Series, str]:
        """The samples between two places, and the text that names just those in a search.

        They are taken from a `series` with the same times, which may have more channels.
        """
        first = int(self.places.searchsorted(start))
        last = int(self.places.searchsorted(stop, "right")) - 1
        if last - first < 2:
            raise ShapegrepError("that stretch holds under 3 samples: choose a longer one")
        part = series.between(first, last)
        ends = [series.time_at(sample) for sample in (first, last)]
        if series.times is not None and self.is_dated:
            text = "..".join(time_writer([part])(end).replace(" ", "T") for end in ends)
            # A date names its whole period, so it must not take in a neighbouring sample.
            around = series.between(max(first - 1, 0), last + 1)
            if not isinstance(ends[0], np.datetime64) and len(span_of(text, around)) == len(part):
                return part, text
        elif series.times is not None and not series.has_clock:
            return part, "..".join(map(repr, ends))
        low, high = sorted([series.row_at(first), series.row_at(last)])
        text = f"{low}..{high}rows"
        return (part if series.rows is None else span_of(text, series)), text


def _broken(places: Array, values: Array, widest: float) -> tuple[Array, Array]:
    """The points with a NaN in the middle of each gap that is too wide to draw across."""
    gaps = 1 + np.flatnonzero(np.diff(places) > widest)
    middles = (places[gaps - 1] + places[gaps]) / 2
    return np.insert(places, gaps, middles), np.insert(values, gaps, np.nan)

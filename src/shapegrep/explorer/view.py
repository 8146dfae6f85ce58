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

_FINEST_DATED_STEP = 1e-4  # Seconds. The page's dates count milliseconds.
_HORIZON_STEPS = 30


class View:
    """A *place* is a sample's x: seconds since 1970, a number on the time axis, or a row."""

    def __init__(self, series: Series) -> None:
        self.series, times = series, series.times
        has_own_rows = times is None and series.rows is not None
        self.places = np.asarray(series.rows, float) if has_own_rows else series.elapsed
        steps = np.diff(self.places[:10_001])
        self.step = float(np.median(steps)) if len(steps) else 1.0
        self.is_dated = (
            times is not None and times.dtype.kind == "M" and self.step >= _FINEST_DATED_STEP
        )
        if self.is_dated and times is not None:
            self.places += times[0].astype("M8[us]").astype(np.int64) / 1e6
        elif times is not None and not series.has_clock and abs(times[0]) < 1e12 * self.step:
            self.places += float(times[0])

    @cached_property
    def _values(self) -> Array:
        values = self.series.values.astype(float, copy=False)
        return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values

    @cached_property
    def _never_missing(self) -> tuple[Array, Array]:
        """The values with each missing one too high to be a least, and too low to be a greatest."""
        if not (is_missing := np.isnan(self._values)).any():
            return self._values, self._values
        return np.where(is_missing, np.inf, self._values), np.where(
            is_missing, -np.inf, self._values
        )

    def about(self) -> dict[str, Any]:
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
            edges = self.places.searchsorted(np.linspace(start, stop, pixels, endpoint=False))
            pairs = [*pairwise(np.unique([first, *edges, after - 1, after]).tolist())]
            lows, highs = self._never_missing
            least = [low + lows[low:high].argmin() for low, high in pairs]
            shown = np.unique([least, [low + highs[low:high].argmax() for low, high in pairs]])
        widest = 10 * self.step + (stop - start) * max(1 / 100, 2 / pixels)
        return _broken(self.places[shown], self._values[shown], widest)

    def ends_of(self, window: Series, start_row: int) -> tuple[float, float]:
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
            around = series.between(max(first - 1, 0), last + 1)
            if not isinstance(ends[0], np.datetime64) and len(span_of(text, around)) == len(part):
                return part, text
        elif series.times is not None and not series.has_clock:
            return part, "..".join(map(repr, ends))
        text = "{}..{}rows".format(*sorted(series.row_at(sample) for sample in (first, last)))
        return (part if series.rows is None else span_of(text, series)), text


def _broken(places: Array, values: Array, widest: float) -> tuple[Array, Array]:
    gaps = 1 + np.flatnonzero(np.diff(places) > widest)
    middles = (places[gaps - 1] + places[gaps]) / 2
    return np.insert(places, gaps, middles), np.insert(values, gaps, np.nan)

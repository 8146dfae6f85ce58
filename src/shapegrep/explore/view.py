"""A series as the page draws it: a few points for each pixel of any range."""

from datetime import timezone
from functools import cached_property
from typing import Any

import numpy as np

from ..io.times.spans import span_of
from ..io.times.zones import zone_name
from ..model.durations import format_seconds
from ..model.moments import time_writer
from ..model.series import Array, Series
from ..support.errors import ShapegrepError

_BLOCK = 64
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
    def _block_extremes(self) -> tuple[Array, Array]:
        starts = np.arange(0, len(self._values), _BLOCK)
        return np.fmin.reduceat(self._values, starts), np.fmax.reduceat(self._values, starts)

    def about(self) -> dict[str, Any]:
        zone: Any = self.series.timezone
        is_fixed = isinstance(zone, timezone)
        return {
            "samples": len(self.series),
            "extent": [self.places[0], self.places[-1]],
            "step": self.step,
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
        """The samples, or each pixel's least and greatest. NaN breaks the line."""
        first = max(int(self.places.searchsorted(start)) - 1, 0)
        after = min(int(self.places.searchsorted(stop, "right")) + 1, len(self.places))
        places, values = self.places[first:after], self._values[first:after]
        widest = 10 * self.step + (stop - start) / 100
        if len(places) <= 2 * pixels:
            return _broken(places, values, widest)
        edges = places.searchsorted(np.linspace(start, stop, pixels, endpoint=False))
        edges = first + np.unique(np.concatenate([[0], edges, [len(places) - 1, len(places)]]))
        firsts, lasts = edges[:-1], edges[1:] - 1
        extremes = (self._extremes(side, edges) for side in (0, 1))
        lows, highs = extremes
        falls = self._values[firsts] > self._values[lasts]
        ends = np.column_stack([self.places[firsts], self.places[lasts]])
        heights = np.column_stack([np.where(falls, highs, lows), np.where(falls, lows, highs)])
        return _broken(ends.ravel(), heights.ravel(), widest)

    def _extremes(self, side: int, edges: Array) -> Array:
        """The least or greatest value between each two edges."""
        extreme, values = (np.fmin, np.fmax)[side], self._values
        if edges[-1] - edges[0] < 8 * _BLOCK * len(edges):
            return np.asarray(extreme.reduceat(values[: edges[-1]], edges[:-1]))
        firsts, lasts, near = edges[:-1, None], edges[1:, None] - 1, np.arange(_BLOCK)
        rims = np.hstack([np.minimum(firsts + near, lasts), np.maximum(lasts - near, firsts)])
        low, high = -(-edges[:-1] // _BLOCK), edges[1:] // _BLOCK
        blocks = np.append(self._block_extremes[side][: high[-1] + 1], np.nan)
        inner = extreme.reduceat(blocks, np.column_stack([low, high]).ravel())[::2]
        return np.asarray(
            extreme(extreme.reduce(values[rims], axis=1), np.where(low < high, inner, np.nan))
        )

    def ends_of(self, window: Series, start_row: int) -> tuple[float, float]:
        first = self.series.sample_of(window, start_row)
        return self.places[first], self.places[first + len(window) - 1]

    def span(self, start: float, stop: float) -> tuple[Series, str]:
        """The samples between two places, and the text that names just those in a search."""
        first = int(self.places.searchsorted(start))
        last = int(self.places.searchsorted(stop, "right")) - 1
        if last - first < 2:
            raise ShapegrepError("that stretch holds under 3 samples: choose a longer one")
        series, part = self.series, self.series.between(first, last)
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

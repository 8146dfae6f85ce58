"""What a search returns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timezone
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from .errors import ShapegrepError
from .series import Array, Moment, Series

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

FIELDS = ("start", "end", "start_row", "end_row", "score", "distance", "rho", "pip_rows", "key")


@dataclass(frozen=True, kw_only=True)
class Match:
    """One place where the pattern occurs. A field that does not apply is None.

    Attributes:
        start, end: The times of its first and last sample.
        start_row, end_row: Their positions in the input as given, from 0.
        score: 1 is a perfect match, and higher is better.
        distance: The DTW distance from which the score comes.
        window: Its samples.
    """

    start: Moment | None
    end: Moment | None
    start_row: int
    end_row: int
    score: float
    distance: float | None = None
    rho: float | None = None
    pip_rows: tuple[int, ...] | None = None
    key: str | None = None
    window: Series = field(compare=False, repr=False)


class Outline(NamedTuple):
    """What a picture needs in order to lay the pattern over a match."""

    shares: Array  # Of the pattern's length, from 0 to 1.
    values: Array  # (points, channels)
    normalize: str
    by_time: bool


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Sequence[Match]):
    """Matches, best first. Prints as a table.

    Attributes:
        series: What was searched.
        skipped: How many windows were left out, by reason.
        notes: What was assumed, and why nothing was found if nothing was.
    """

    _matches: tuple[Match, ...]
    series: Series
    outline: Outline
    skipped: Mapping[str, int]
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self._matches)

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice) -> "Matches": ...
    def __getitem__(self, index: int | slice) -> "Match | Matches":
        if isinstance(index, slice):
            return replace(self, _matches=self._matches[index])
        return self._matches[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._matches == tuple(other)

    def __hash__(self) -> int:
        return hash(self._matches)

    def __repr__(self) -> str:
        from .tables import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from .tables import as_html

        return as_html(self)

    def to_polars(self) -> "pl.DataFrame":
        """One row a match, with every field of `Match` but `window`."""
        import polars as pl

        from .io.frames import as_column
        from .io.zones import zone_name

        types: dict[str, Any] = {"start_row": pl.Int64, "end_row": pl.Int64}
        types |= dict.fromkeys(("score", "distance", "rho"), pl.Float64)
        types |= {"pip_rows": pl.List(pl.Int64), "key": pl.String}
        columns = [pl.Series(name, [getattr(m, name) for m in self], types[name]) for name in types]
        ends = [pl.Series(name, [None] * len(self), pl.Null) for name in ("start", "end")]
        if self.series.times is not None:
            ends = [as_column(times, name) for name, times in self._end_times().items()]
        if self.series.timezone:
            zone = zone_name(self.series.timezone)
            ends = [end.dt.replace_time_zone("UTC").dt.convert_time_zone(zone) for end in ends]
        return pl.DataFrame(ends + columns)

    def to_pandas(self) -> Any:
        """The same table as `to_polars`. Needs pandas."""
        try:
            import pandas as pd
        except ImportError:
            raise ShapegrepError("to_pandas needs pandas: install it, or use to_polars") from None
        table = pd.DataFrame({column.name: column.to_numpy() for column in self.to_polars()})
        if zone := self.series.timezone:
            from .io.zones import zone_name

            known = zone if isinstance(zone, timezone) else zone_name(zone)
            for name in ("start", "end"):
                table[name] = table[name].dt.tz_localize("UTC").dt.tz_convert(known)
        return table

    def _end_times(self) -> dict[str, Array]:
        assert self.series.times is not None
        windows = [m.window.times for m in self if m.window.times is not None]
        kind = self.series.times.dtype
        return {
            "start": np.array([times[0] for times in windows], kind),
            "end": np.array([times[-1] for times in windows], kind),
        }

    def plot(self, path: str | os.PathLike[str] | None = None, *, panels: int = 12) -> "Figure":
        """The series with the matches marked, and a panel for each of the first `panels`.

        With a `path` the picture is saved there; without, it is a pyplot figure to show.
        """
        from .plot.matches import plot_matches

        return plot_matches(self, path, panels)

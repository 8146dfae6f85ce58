"""What a search returns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timezone
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from . import chance
from .durations import Duration
from .errors import ShapegrepError, number_within
from .io.forks import uses_polars
from .origin import Origin
from .outcomes import Outcomes, outcomes_of
from .outline import Outline
from .progress import Report, reporting
from .series import Array, Moment, Series

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

SERIES_TO_DRAW = 3
FIELDS = ("start", "end", "start_row", "end_row", "score", "distance", "rho", "pip_rows", "key")


@dataclass(frozen=True, kw_only=True)
class Match:
    """One place where the pattern occurs. A field that does not apply is None.

    Attributes:
        start, end: The times of its first and last sample.
        start_row, end_row: Their positions in the input as given, from 0.
        score: 1 is a perfect match, and higher is better.
        distance: The DTW distance from which the score comes.
        key: Its group, column or file, in a search of several series.
        known_at: When a `Watcher` could first be sure of it.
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
    known_at: Moment | None = None
    window: Series = field(compare=False, repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Sequence[Match]):
    """Matches, best first. Prints as a table.

    Attributes:
        series: What was searched: of several, the best match's. Empty if it was never in memory.
        skipped: How many windows were left out, by reason.
        notes: What was assumed, and why nothing was found if nothing was.
        best_series: Of several series, those that hold the first few matches, by key.
        errors: Why each file that was left out could not be searched.
    """

    _matches: tuple[Match, ...]
    series: Series
    outline: Outline
    skipped: Mapping[str, int]
    notes: tuple[str, ...]
    best_series: Mapping[str, Series] = field(default_factory=dict)
    errors: tuple[str, ...] = ()
    origin: Origin | None = None

    def __len__(self) -> int:
        return len(self._matches)

    @overload
    def __getitem__(self, index: int) -> Match: ...
    @overload
    def __getitem__(self, index: slice) -> "Matches": ...
    def __getitem__(self, index: int | slice) -> "Match | Matches":
        if isinstance(index, slice):
            return self._with_only(self._matches[index])
        return self._matches[index]

    def _with_only(self, matches: tuple[Match, ...]) -> "Matches":
        if not matches or matches[0].key is None:
            return replace(self, _matches=matches)
        held = {**self.best_series, **(self.origin.in_memory if self.origin else {})}
        keys = list(dict.fromkeys(str(match.key) for match in matches))[:SERIES_TO_DRAW]
        best = {key: held[key] for key in keys if key in held}
        series = best.get(keys[0], matches[0].window.between(0, -1))
        return replace(self, _matches=matches, series=series, best_series=best)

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
        """One row a match, with every field of `Match` but `window`; `known_at` if it has one."""
        import polars as pl

        from .io.frames import as_column
        from .io.zones import zone_name

        types: dict[str, Any] = {"start_row": pl.Int64, "end_row": pl.Int64}
        types |= dict.fromkeys(("score", "distance", "rho"), pl.Float64)
        types |= {"pip_rows": pl.List(pl.Int64), "key": pl.String}
        columns = {
            name: pl.Series(name, [getattr(m, name) for m in self], types[name]) for name in types
        }
        for name, times in self._times().items():
            columns[name] = (
                pl.Series(name, [None] * len(self)) if times is None else as_column(times, name)
            )
            if self.series.timezone and columns[name].dtype == pl.Datetime:
                in_utc = columns[name].dt.replace_time_zone("UTC")
                columns[name] = in_utc.dt.convert_time_zone(zone_name(self.series.timezone))
        return pl.DataFrame([columns[name] for name in (*FIELDS, "known_at") if name in columns])

    def to_pandas(self) -> Any:
        """The same table as `to_polars`. Needs pandas."""
        try:
            import pandas as pd
        except ImportError:
            raise ShapegrepError("to_pandas needs pandas: install it, or use to_polars") from None
        table = pd.DataFrame(_as_arrays(self.series.between(0, -1), self._matches, self.outline))
        if zone := self.series.timezone:
            from .io.zones import zone_name

            known = zone if isinstance(zone, timezone) else zone_name(zone)
            for name in table.select_dtypes("datetime"):
                table[name] = table[name].dt.tz_localize("UTC").dt.tz_convert(known)
        return table

    def _times(self) -> dict[str, Array | None]:
        """In UTC, if there is a zone. As text, if the series differ in their kinds of time."""
        windows = [match.window.times for match in self] or [self.series.times]
        kinds = {None if times is None else times.dtype.kind.strip("iuf") for times in windows}
        names = ["start", "end", *(["known_at"] if self and self[0].known_at is not None else [])]
        if len(kinds) > 1:
            return {
                n: np.array([getattr(m, n) and str(getattr(m, n)) for m in self], object)
                for n in names
            }
        columns: dict[str, Array | None] = dict.fromkeys(names)
        if None not in kinds:
            columns["start"] = np.concatenate([times[:1] for times in windows])[: len(self)]  # type: ignore[index]
            columns["end"] = np.concatenate([times[-1:] for times in windows])[: len(self)]  # type: ignore[index]
        if "known_at" in names:
            moments = [_in_utc(match.known_at) for match in self]
            columns["known_at"] = np.array(
                moments, None if windows[0] is None else windows[0].dtype
            )
        return columns

    def chance(
        self, trials: int = 200, seed: int = 0, *, progress: bool | Report | None = None
    ) -> Array:
        """For each match, a p-value: how often the same search finds one as good by chance.

        Chance is `trials` random series with the data's own spectrum, jumps, times and gaps.
        A match that is one of the pattern's own examples has NaN.
        """
        with reporting(progress) as report:
            return chance.p_values(self._origin(), self, trials, seed, report)

    def suggest_min_score(
        self,
        false_alarms: float,
        per: Duration | None = None,
        *,
        seed: int = 0,
        progress: bool | Report | None = None,
    ) -> float:
        """The `min_score` that chance reaches so many times `per` length, or in all of the data."""
        with reporting(progress) as report:
            return chance.score_for_rate(self._origin(), false_alarms, per, seed, report)

    def outcomes(
        self,
        horizon: Duration,
        *,
        percent: bool = False,
        channel: int | str = 0,
        wait: float | None = None,
    ) -> Outcomes:
        """How the series changed after each match, beside how it changes after any moment.

        Args:
            horizon: How far ahead to look, like "30d" or "20rows".
            percent: Measure changes in percent. The values must be above 0.
            channel: Which of several to follow, by name or from 0.
            wait: How long after a match the horizon starts, as a share of its length. By default,
                until the search's own look ahead is over. With less, the interval is wider.
        """
        origin = self._origin()
        wait = origin.wait if wait is None else number_within("wait", wait, 0, 100)
        members = origin.members()
        return outcomes_of(
            self, members, horizon, wait, origin.wait, self.outline.by_time, channel, percent
        )

    def _origin(self) -> Origin:
        if self.origin is None:
            raise ShapegrepError(
                "a watch keeps no data to compare with: `search` a recording of it"
            )
        return self.origin

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        panels: int = 12,
        outcomes: Outcomes | None = None,
    ) -> "Figure":
        """The series with the matches marked, and a panel for each of the first `panels`.

        With a `path` the picture is saved there; without, it is a pyplot figure to show.
        Given `outcomes`, their fan is added below.
        """
        from .plot.matches import plot_matches

        return plot_matches(self, path, panels, outcomes)


def _in_utc(moment: Moment | None) -> Moment | None:
    if isinstance(moment, datetime) and moment.tzinfo:
        return moment.astimezone(UTC).replace(tzinfo=None)
    return moment


@uses_polars
def _as_arrays(like: Series, matches: tuple[Match, ...], outline: Outline) -> dict[str, Array]:
    table = Matches(matches, like, outline, {}, ()).to_polars()
    return {column.name: column.to_numpy() for column in table}

"""Lays out the picture of a search. Other modules draw its parts.

From the top, it has whichever of these apply: an overview of each of the first few series, the
measures over time, a histogram of the scores, a panel for each of some matches, and the fan of what
followed them.
"""

import os
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec, SubplotSpec

from ..model.match import Match, MatchList
from ..model.moments import time_writer
from ..model.series import Series
from ..stats.measures import Measured
from ..stats.outcomes import OutcomeStatistics
from ..support.errors import whole_number
from .drift import draw_measure
from .fan import draw_fan
from .figures import CHANNEL_COLOURS, FULL_WIDTH, new_figure, panel_grid, save_if_asked, shortened
from .histogram import draw_scores
from .overview import draw_channel, draw_other_column, label_overview, odd_channel, part_to_draw
from .panels import caption_panel, draw_panel
from .timeline import other_columns

# The overviews mark at most this many of the best matches.
_MAX_MARKED = 500


def plot_matches(
    matches: MatchList,
    path: str | os.PathLike[str] | None,
    panels: int,
    outcomes: OutcomeStatistics | None,
    measures: Sequence[Measured] = (),
) -> Figure:
    """Draw the picture with up to `panels` close-ups, and save it if there is a path."""
    picture = _SearchPicture(matches, whole_number("panels", panels, 0), outcomes, measures)
    return save_if_asked(picture.draw(for_pyplot=path is None), path)


class _SearchPicture:
    """Decides which parts the picture has and how large they are, and then draws them."""

    def __init__(
        self,
        matches: MatchList,
        panels: int,
        outcomes: OutcomeStatistics | None,
        measures: Sequence[Measured],
    ) -> None:
        self._matches = matches
        self._outcomes = outcomes
        self._series_by_key = _series_to_draw(matches)
        self._panels_by_rank = _matches_for_panels(matches, panels)
        self._panel_grid = panel_grid(len(self._panels_by_rank), 6 if matches.cut else 5)

        # Under a lone series, the measures share its time axis. Otherwise each has its own row.
        has_lone_series = len(self._series_by_key) == 1
        self._stacked_measures = measures if has_lone_series else ()
        self._separate_measures = () if has_lone_series else measures

        # Any one match shows what all are like. With none above the cut, a runner-up does.
        any_match = matches[0] if matches else next(iter(self._panels_by_rank.values()), None)
        series = matches.series if any_match is None else any_match.window
        self._are_anomalies = any_match is not None and any_match.oddity is not None
        self._channels = min(series.columns.shape[1], len(CHANNEL_COLOURS))
        self._other_columns = len(other_columns(series))

        # An anomaly's panel has just the channel in which it is odd.
        self._panel_channels = 1 if self._are_anomalies else self._channels

    def draw(self, for_pyplot: bool) -> Figure:
        heights = self._row_heights()
        figure = new_figure(FULL_WIDTH, sum(heights), for_pyplot)
        grid = figure.add_gridspec(len(heights), self._panel_grid.columns, height_ratios=heights)

        if not self._series_by_key:
            figure.suptitle(self._title(None), x=0.01, ha="left", fontsize=11, fontweight="bold")
        row = 0
        for key, series in self._series_by_key.items():
            self._draw_overview(grid[row, :], key, series, has_legend=row == 0)
            row += 1
        for measure in self._separate_measures:
            draw_measure(figure.add_subplot(grid[row, :]), self._matches, measure)
            row += 1
        if self._matches.cut:
            draw_scores(figure.add_subplot(grid[row, :]), self._matches.cut)
            row += 1
        self._draw_panels(grid, first_row=row)
        if self._outcomes:
            draw_fan(figure.add_subplot(grid[-1, :]), self._outcomes)
        return figure

    def _row_heights(self) -> list[float]:
        """Return the height of each row of the picture in inches, in the order of `draw`."""
        line_height = 1.6 if len(self._series_by_key) == 1 else 0.9
        lines = self._channels + self._other_columns / 2 + len(self._stacked_measures)
        overview_height = 1.0 + line_height * lines
        panel_height = 1.3 + 0.8 * self._panel_channels + 0.5 * self._other_columns

        heights = [overview_height] * len(self._series_by_key)
        heights += [2.0] * len(self._separate_measures)
        if self._matches.cut:
            heights.append(2.2)
        heights += [panel_height] * self._panel_grid.rows
        if self._outcomes:
            heights.append(3.2)
        return heights or [1.0]  # A picture of nothing still has its title.

    def _draw_overview(
        self, cell: SubplotSpec, key: str | None, series: Series, has_legend: bool
    ) -> None:
        """Draw one series as a stack: its channels, its other columns, and any measures."""
        marked = [match for match in self._matches[:_MAX_MARKED] if match.key == key]
        series = part_to_draw(series, marked)

        heights = [2] * self._channels + [1] * self._other_columns
        heights += [2] * len(self._stacked_measures)
        stack = _stacked_axes(cell, heights)
        first_measure = self._channels + self._other_columns
        column_axes = stack[self._channels : first_measure]
        measure_axes = stack[first_measure:]

        for index, channel in enumerate(_channels_to_draw(marked, self._channels)):
            draw_channel(stack[index], series, marked, channel, CHANNEL_COLOURS[index])
        for axes, column in zip(column_axes, other_columns(series), strict=False):
            draw_other_column(axes, column, marked)
        for axes, measure in zip(measure_axes, self._stacked_measures, strict=True):
            draw_measure(axes, self._matches, measure)

        ranked = {
            rank: match
            for rank, match in self._panels_by_rank.items()
            if match.key == key and self._is_above_cut(rank)
        }
        label_overview(stack[0], self._title(key), ranked, self._legend() if has_legend else None)

    def _draw_panels(self, grid: GridSpec, first_row: int) -> None:
        write_time = time_writer([match.window for match in self._panels_by_rank.values()])
        heights = [3 * self._channels] + [1] * self._other_columns
        for index, (rank, match) in enumerate(self._panels_by_rank.items()):
            row, column = divmod(index, self._panel_grid.columns)
            stack = _stacked_axes(grid[first_row + row, column], heights)
            draw_panel(stack, match, _channels_to_draw([match], self._panel_channels))
            caption_panel(stack[0], match, rank if self._is_above_cut(rank) else None, write_time)

    def _is_above_cut(self, rank: int) -> bool:
        return rank <= len(self._matches)

    def _legend(self) -> tuple[str, str] | None:
        """Name the solid and the dashed line of the panels, if there are any panels."""
        if not self._panels_by_rank:
            return None
        return self._matches.nouns[0], "normal" if self._are_anomalies else "pattern"

    def _title(self, key: str | None) -> str:
        """Say how many matches there are, and how many of them lie in the series of a key."""
        total = len(self._matches)
        singular, plural = self._matches.nouns
        title = f"{total:,} {singular if total == 1 else plural}"
        if key is not None:
            in_series = sum(match.key == key for match in self._matches)
            title = f"{shortened(key, 60)}: {in_series:,} of {title}"
        if total > _MAX_MARKED:
            title += f"; the first {_MAX_MARKED} are marked"
        return title


def _series_to_draw(matches: MatchList) -> dict[str | None, Series]:
    """Return the series that get an overview, by key. Data that is not in memory gets none."""
    if matches.best_series:
        return dict(matches.best_series.items())
    return {None: matches.series} if len(matches.series) else {}


def _matches_for_panels(matches: MatchList, panels: int) -> dict[int, Match]:
    """Return the best matches or, after an automatic cut, those on both sides of it.

    The keys are ranks from 1, which run on past the last match for the runners-up.
    """
    if not matches.cut:
        return dict(enumerate(matches[:panels], 1))
    runners_up = matches.cut.runners_up[: panels // 2]
    panels_above_cut = panels - len(runners_up)
    first = max(len(matches) - panels_above_cut, 0)
    return dict(enumerate([*matches[first:], *runners_up], first + 1))


def _channels_to_draw(matches: Sequence[Match], most: int) -> list[int]:
    """Choose `most` channels: those in which any anomalies are odd, and then the first ones."""
    odd_channels = [channel for channel in map(odd_channel, matches) if channel is not None]
    by_priority = list(dict.fromkeys([*odd_channels, *range(most)]))
    return sorted(by_priority[:most])


def _stacked_axes(cell: SubplotSpec, heights: list[int]) -> list[Axes]:
    """Fill a cell with axes under each other, which share their time axis."""
    grid = cell.subgridspec(len(heights), 1, height_ratios=heights)
    return list(grid.subplots(sharex=True, squeeze=False)[:, 0])

"""Draws what followed the matches, over a fan of the quantiles of what follows any moment."""

import os

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..model.durations import format_seconds
from ..model.series import Array
from ..stats.outcomes import OutcomeStatistics
from .figures import MATCH_COLOUR, MUTED_COLOUR, new_figure, save_if_asked, set_heading, style_axes

# Up to this many matches are each drawn as a line. More are summed up as a fan of their own.
_MAX_DRAWN_PATHS = 30


def plot_outcomes(outcomes: OutcomeStatistics, path: str | os.PathLike[str] | None) -> Figure:
    """Make a figure of the fan alone, and save it if there is a path."""
    figure = new_figure(9, 4.5, for_pyplot=path is None)
    draw_fan(figure.add_subplot(), outcomes)
    return save_if_asked(figure, path)


def draw_fan(axes: Axes, outcomes: OutcomeStatistics) -> None:
    """Draw the changes along the horizon. If no match has any, there is only the verdict."""
    style_axes(axes)
    if not outcomes.counted:
        set_heading(axes, outcomes.verdict)
        return

    set_heading(axes, f"The next {outcomes.span}: {outcomes.verdict}")
    horizon = outcomes.horizon.amount
    x = outcomes.steps * horizon
    _draw_baseline(axes, x, outcomes)
    _draw_matches(axes, x, outcomes)
    _draw_means(axes, 1.02 * horizon, outcomes)
    axes.axhline(0, color=MUTED_COLOUR, linewidth=0.6)

    axes.set_xlim(0, 1.04 * horizon)
    if outcomes.horizon.kind == "clock":
        ticks = np.linspace(0, horizon, 4)[1:]
        axes.set_xticks([0, *ticks], ["0", *map(format_seconds, ticks)])
    if outcomes.percent:
        axes.yaxis.set_major_formatter(PercentFormatter())
    axes.set_ylabel("change", fontsize=9)
    axes.legend(frameon=False, fontsize=9, loc="upper left")


def _draw_baseline(axes: Axes, x: Array, outcomes: OutcomeStatistics) -> None:
    q10, q25, median, q75, q90 = outcomes.baseline_fan
    label = "any moment: median, middle 50% and 80%"
    axes.fill_between(x, q10, q90, color=MUTED_COLOUR, alpha=0.18, linewidth=0)
    axes.fill_between(x, q25, q75, color=MUTED_COLOUR, alpha=0.3, linewidth=0, label=label)
    axes.plot(x, median, color=MUTED_COLOUR, linewidth=1.5)


def _draw_matches(axes: Axes, x: Array, outcomes: OutcomeStatistics) -> None:
    paths = outcomes.paths[np.isfinite(outcomes.changes)]
    q10, q25, median, q75, q90 = outcomes.matched_fan
    if len(paths) <= _MAX_DRAWN_PATHS:
        axes.plot(x, paths.T, color=MATCH_COLOUR, alpha=0.4, linewidth=0.8)
        label = f"{len(paths)} matches: median, and each"
    else:
        axes.fill_between(x, q25, q75, color=MATCH_COLOUR, alpha=0.2, linewidth=0)
        for quantile in (q10, q90):
            axes.plot(x, quantile, color=MATCH_COLOUR, linewidth=0.8, linestyle=":")
        label = f"{len(paths):,} matches: the same"
    axes.plot(x, median, color=MATCH_COLOUR, linewidth=2.2, label=label)


def _draw_means(axes: Axes, x: float, outcomes: OutcomeStatistics) -> None:
    """Draw the matches' mean change with its interval, and the usual mean to compare it with."""
    usual_mean = outcomes.baseline.mean
    mean = usual_mean + outcomes.edge
    low, high = outcomes.interval
    label = "mean after the wait, 95%" if outcomes.wait else "mean, 95%"
    axes.errorbar(x, mean, (high - low) / 2, fmt="o", color=MATCH_COLOUR, capsize=3, label=label)
    axes.plot(x, usual_mean, "_", color="black", markersize=14, label="usual mean")

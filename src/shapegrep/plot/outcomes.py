"""The fan of what followed the matches."""

import os

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..model.durations import format_seconds
from ..stats.outcomes import OutcomeStatistics
from .figures import CHANNELS, MUTED, finished, new_figure, tidy

_MOST_PATHS = 30


def plot_outcomes(outcomes: OutcomeStatistics, path: str | os.PathLike[str] | None) -> Figure:
    figure = new_figure(9, 4.5, for_pyplot=path is None)
    draw_fan(figure.add_subplot(), outcomes)
    return finished(figure, path)


def draw_fan(axes: Axes, outcomes: OutcomeStatistics) -> None:
    title = f"The next {outcomes.span}: {outcomes.verdict}"
    axes.set_title(
        title if outcomes.counted else outcomes.verdict, loc="left", fontsize=11, fontweight="bold"
    )
    tidy(axes)
    if not outcomes.counted:
        return
    amount, colour = outcomes.horizon.amount, CHANNELS[0]
    steps, fan = outcomes.steps * amount, outcomes.baseline_fan
    axes.fill_between(steps, fan[0], fan[4], color=MUTED, alpha=0.18, linewidth=0)
    label = "any moment: median, middle 50% and 80%"
    axes.fill_between(steps, fan[1], fan[3], color=MUTED, alpha=0.3, linewidth=0, label=label)
    axes.plot(steps, fan[2], color=MUTED, linewidth=1.5)

    paths = outcomes.paths[np.isfinite(outcomes.changes)]
    own = outcomes.matched_fan
    if len(paths) <= _MOST_PATHS:
        axes.plot(steps, paths.T, color=colour, alpha=0.4, linewidth=0.8)
        label = f"{len(paths)} matches: median, and each"
    else:
        axes.fill_between(steps, own[1], own[3], color=colour, alpha=0.2, linewidth=0)
        axes.plot(steps, own[[0, 4]].T, color=colour, linewidth=0.8, linestyle=":")
        label = f"{len(paths):,} matches: the same"
    axes.plot(steps, own[2], color=colour, linewidth=2.2, label=label)
    low, high = outcomes.interval
    label = "mean after the wait, 95%" if outcomes.wait else "mean, 95%"
    mean = outcomes.baseline.mean + outcomes.edge
    axes.errorbar(
        1.02 * amount, mean, (high - low) / 2, fmt="o", color=colour, capsize=3, label=label
    )
    axes.plot(
        1.02 * amount, outcomes.baseline.mean, "_", color="black", markersize=14, label="usual mean"
    )
    axes.axhline(0, color=MUTED, linewidth=0.6)
    axes.set_xlim(0, 1.04 * amount)
    if outcomes.horizon.kind == "clock":
        ticks = np.linspace(0, amount, 4)[1:]
        axes.set_xticks([0, *ticks], ["0", *map(format_seconds, ticks)])
    if outcomes.percent:
        axes.yaxis.set_major_formatter(PercentFormatter())
    axes.set_ylabel("change", fontsize=9)
    axes.legend(frameon=False, fontsize=9, loc="upper left")

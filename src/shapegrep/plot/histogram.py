"""Draws a histogram of a search's scores, with the automatic cut that it chose."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from ..model.match import Cut
from ..model.series import Array
from .figures import MATCH_COLOUR, MUTED_COLOUR, PATTERN_COLOUR, set_heading, style_axes

# The axis is labelled with those of these scores that it reaches.
_TICK_SCORES = np.array([0.2, 0.5, 0.7, 0.8, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998])

# Scores under this share the first bar, as the axis stretches towards 0 without end.
_LOWEST_SCORE = 0.01

# Scores over this share the last bar, as the axis stretches towards 1 without end.
_HIGHEST_SCORE = 0.999

# The axis is as wide as this many bars.
_BARS = 70


def draw_scores(axes: Axes, cut: Cut) -> None:
    """Draw the histogram over the scores' log odds, the scale on which the cut was chosen."""
    score_logits = _logit(cut.scores)
    cut_logits = _logit(np.array(list(cut.by_pattern.values())))
    all_logits = np.append(score_logits, cut_logits)
    left = all_logits.min() - 0.2
    right = all_logits.max() + 0.2

    edges = _bar_edges(left, right, through=cut_logits.min())
    for is_on_side, colour in ((~cut.is_kept, MUTED_COLOUR), (cut.is_kept, MATCH_COLOUR)):
        if is_on_side.any():
            axes.hist(score_logits[is_on_side], edges, color=colour, alpha=0.8, log=True)
    for logit in cut_logits:
        axes.axvline(logit, color=PATTERN_COLOUR, linestyle="--", linewidth=1.2)

    _label_axes(axes, left, right)
    if len(cut.by_pattern) == 1:
        [score] = cut.by_pattern.values()
        set_heading(axes, f"The cut is at {score:g}")
    else:
        set_heading(axes, "Each pattern has its own cut")
    style_axes(axes)


def _logit(scores: Array) -> Array:
    return np.asarray(-np.log(1 / np.clip(scores, _LOWEST_SCORE, _HIGHEST_SCORE) - 1))


def _bar_edges(left: float, right: float, through: float) -> list[float]:
    """Return even edges that cover the axis. One lies at `through`, so that no bar straddles it."""
    width = (right - left) / _BARS
    steps = np.arange((left - through) // width, (right - through) / width + 1)
    edges: list[float] = (through + width * steps).tolist()
    return edges


def _label_axes(axes: Axes, left: float, right: float) -> None:
    tick_logits = _logit(_TICK_SCORES)
    is_in_view = (tick_logits >= left) & (tick_logits <= right)
    axes.set_xticks(tick_logits[is_in_view], [f"{score:g}" for score in _TICK_SCORES[is_in_view]])
    axes.set_xlim(left, right)
    axes.set_xlabel("score", fontsize=9)

    axes.set_ylim(bottom=0.6)  # On a logarithmic axis, this leaves a bar of one window visible.
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_ylabel("windows", fontsize=9)

"""The scores of a search, with the cut that it chose."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from ..model.match import Cut
from .figures import CHANNELS, MUTED, PATTERN, tidy

_TICKS = np.array([0.2, 0.5, 0.7, 0.8, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998])
_BEST = 0.999  # Higher scores share the last bar, as the axis stretches towards 1 without end.


def draw_scores(axes: Axes, cut: Cut) -> None:
    """A histogram on the scale on which the cut was chosen."""
    places, cuts = _odds(cut.scores), _odds(np.array(list(cut.by_pattern.values())))
    low, high = np.append(places, cuts).min() - 0.2, np.append(places, cuts).max() + 0.2
    width = (high - low) / 70
    edges = cuts.min() + width * np.arange(
        (low - cuts.min()) // width, (high - cuts.min()) / width + 1
    )
    for side, colour in ((~cut.is_kept, MUTED), (cut.is_kept, CHANNELS[0])):
        if side.any():
            axes.hist(places[side], edges.tolist(), color=colour, alpha=0.8, log=True)
    for place in cuts:
        axes.axvline(place, color=PATTERN, linestyle="--", linewidth=1.2)
    ticks = _TICKS[(_odds(_TICKS) >= low) & (_odds(_TICKS) <= high)]
    axes.set_xticks(_odds(ticks), [f"{tick:g}" for tick in ticks])
    axes.set_xlim(low, high)
    axes.set_ylim(bottom=0.6)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel("score", fontsize=9)
    axes.set_ylabel("windows", fontsize=9)
    least = min(cut.by_pattern.values())
    title = f"The cut is at {least:g}" if len(cuts) == 1 else "Each pattern has its own cut"
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
    tidy(axes)


def _odds(scores: np.ndarray) -> np.ndarray:
    return np.asarray(-np.log(1 / np.clip(scores, 0.01, _BEST) - 1))

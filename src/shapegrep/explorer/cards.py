"""Matches as the explorer's page draws them: shaded on the series, and on cards."""

from collections.abc import Sequence

import numpy as np

from ..model.match import Match
from ..model.moments import TimeWriter, time_writer
from ..model.schema import CARD_COLUMNS, COLUMNS_BY_NAME
from ..model.series import Array
from ..output.tables import format_length_with_unit, format_score
from ..output.thinning import visible_samples
from ..scoring.overlay import overlay_of
from .fields import Fields
from .selection import Selection

# A line on a card is thinned to what this many columns of pixels can show.
_CARD_PIXELS = 100


def span_of(selection: Selection, match: Match) -> Fields:
    """Return what the page needs to shade a match: its place, its score and its pattern's index."""
    pattern_index = None
    if match.pattern:  # The explorer names its patterns "pattern-1", "pattern-2" and so on.
        pattern_index = int(match.pattern.removeprefix("pattern-")) - 1
    place = selection.place_of(match.key, match.window, match.start_row)
    return place | {"score": match.score, "of": pattern_index}


def cards_of(
    selection: Selection, matches: Sequence[Match], ranks: Sequence[int | None]
) -> list[Fields]:
    """Return a card for each match. The rank of a window that fell short of the cut is None."""
    write_time = time_writer([match.window for match in matches])
    return [
        span_of(selection, match) | _captions(match, rank, write_time) | _drawing(match)
        for match, rank in zip(matches, ranks, strict=True)
    ]


def _captions(match: Match, rank: int | None, write_time: TimeWriter) -> Fields:
    captions: Fields = {
        "rank": rank,
        "when": f"row {match.start_row:,}" if match.start is None else write_time(match.start),
        "length": format_length_with_unit(match),
        "score": format_score(match.score),
    }
    for name in CARD_COLUMNS:
        captions[name] = COLUMNS_BY_NAME[name].value_of(match)
    return captions


def _drawing(match: Match) -> Fields:
    """Return a line for each channel of the match, and of the pattern that is laid over it."""
    overlay = overlay_of(match)
    shares = match.outline.shares_of(match.window)
    return {
        "lines": [_thinned_line(shares, values) for values in match.window.columns.T],
        "patterns": [_thinned_line(overlay.shares, values) for values in overlay.values.T],
    }


def _thinned_line(shares: Array, values: Array) -> Fields:
    present = np.flatnonzero(np.isfinite(values))
    kept = present[visible_samples(values[present], _CARD_PIXELS)]
    return {"x": shares[kept].round(4).tolist(), "y": values[kept].astype(float).tolist()}


def json_numbers(values: Array) -> list[float | None]:
    """Return numbers as JSON can hold them, with None for any that is not finite."""
    return list(np.where(np.isfinite(values), values, None))  # type: ignore[call-overload]

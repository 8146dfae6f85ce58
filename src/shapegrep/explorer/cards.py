"""Matches as the page draws them: shaded on the series, and on cards."""

from collections.abc import Sequence

import numpy as np

from ..model.match import Match
from ..model.moments import time_writer
from ..model.series import Array
from ..output.tables import format_length, format_score
from ..output.thinning import visible_samples
from ..scoring.overlay import overlay_of
from .fields import Fields
from .source import Source

_CARD_COLUMNS = 100


def span_of(source: Source, match: Match) -> Fields:
    number = int(match.pattern.removeprefix("pattern-")) - 1 if match.pattern else None
    place = source.place_of(match.key, match.window, match.start_row)
    return place | {"score": match.score, "of": number}


def cards_of(source: Source, matches: Sequence[Match], ranks: Sequence[int | None]) -> list[Fields]:
    """A card for each match. One that was left out has no rank."""
    write_time, cards = time_writer([match.window for match in matches]), []
    for match, rank in zip(matches, ranks, strict=True):
        window, (shares, patterns, *_) = match.window, overlay_of(match)
        own_shares = match.outline.shares_of(window)
        card = {
            "rank": rank,
            "when": f"row {match.start_row:,}" if match.start is None else write_time(match.start),
            "length": format_length(match) + " rows" * (match.start is None),
            "score": format_score(match.score),
            "is_example": match.is_example,
            "oddity": match.oddity,
            "lines": [_thinned(own_shares, values) for values in window.columns.T],
            "patterns": [_thinned(shares, values) for values in patterns.T],
        }
        cards.append(span_of(source, match) | card)
    return cards


def plain(values: Array) -> list[float | None]:
    return list(np.where(np.isfinite(values), values, None))  # type: ignore[call-overload]


def _thinned(shares: Array, values: Array) -> Fields:
    kept = np.flatnonzero(np.isfinite(values))
    kept = kept[visible_samples(values[kept], _CARD_COLUMNS)]
    return {"x": shares[kept].round(4).tolist(), "y": values[kept].astype(float).tolist()}

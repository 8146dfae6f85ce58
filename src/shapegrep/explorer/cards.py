"""Matches as the explorer's page draws them: shaded on the series, and on cards."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

import numpy as np

from ..model.match import Match
from ..model.moments import TimeWriter, time_writer
from ..model.schema import CARD_COLUMNS, COLUMNS_BY_NAME
from ..model.series import Array, Moment, Series
from ..output.tables import format_length_with_unit, format_score
from ..output.thinning import visible_samples
from ..scoring.overlay import overlay_of
from .fields import Fields
from .selection import Selection

# A line on a card is thinned to what this many columns of pixels can show.
_CARD_PIXELS = 100


def span_of(selection: Selection, match: Match, numbers: Mapping[str | None, int]) -> Fields:
    """Return what the page needs to shade a match, given its number for each pattern."""
    span = selection.place_of(match.key, match.window, match.start_row)
    span |= {"score": match.score, "of": numbers.get(match.pattern)}
    if match.parts:
        span["parts"] = [
            selection.place_of(match.key, part.window, part.start_row) | {"what": part.pattern}
            for part in match.parts
        ]
    return span


def cards_of(
    selection: Selection,
    matches: Sequence[Match],
    ranks: Sequence[int | None],
    numbers: Mapping[str | None, int],
) -> list[Fields]:
    """Return a card for each match. The rank of a window that fell short of the cut is None."""
    write_time = time_writer([match.window for match in matches])
    cards = []
    for match, rank in zip(matches, ranks, strict=True):
        card = span_of(selection, match, numbers)
        for shown, part in zip(card.get("parts", ()), match.parts, strict=True):
            shown["length"] = format_length_with_unit(part)
        cards.append(card | _captions(match, rank, write_time) | _drawing(match))
    return cards


def window_card(selection: Selection, key: str | None, window: Series) -> Fields:
    """Return a card for a window that is no match, and so has no score and no pattern over it."""
    start_row = window.row_at(0)
    shares = window.elapsed / (window.elapsed[-1] or 1)
    return selection.place_of(key, window, start_row) | {
        "when": _when(window.time_at(0), start_row, time_writer([window])),
        "lines": [_thinned_line(shares, values) for values in window.columns.T],
        "patterns": [],
    }


def _captions(match: Match, rank: int | None, write_time: TimeWriter) -> Fields:
    captions: Fields = {
        "rank": rank,
        "when": _when(match.start, match.start_row, write_time),
        "length": format_length_with_unit(match),
        "score": format_score(match.score),
    }
    for name in CARD_COLUMNS:
        captions[name] = COLUMNS_BY_NAME[name].value_of(match)
    return captions


def _when(start: Moment | None, start_row: int, write_time: TimeWriter) -> str:
    """Return where a window starts, in the terms of the chart's axis."""
    if start is None:
        return f"row {start_row:,}"
    if isinstance(start, timedelta):
        return f"{start.total_seconds():,.14g} s"
    return write_time(start)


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

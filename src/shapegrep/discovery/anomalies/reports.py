"""Turns an odd stretch into a match, with words for what was seen and what is normal."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...engine.results import make_matches
from ...model.digits import format_to_scale_of
from ...model.match import Match
from ...model.outline import Outline, PatternLine
from ...model.series import Array, Series
from ...scoring.corners import corner_finder
from .excursions import MAX_JUMP_SAMPLES
from .views import CONTRAST_VIEWS, DISCORD_VIEWS, LEVEL_VIEWS, ROUGHNESS_VIEWS, SIZE_VIEWS, View

# An anomaly's context has at least this many samples on each side, so that a spike has a picture.
MIN_CONTEXT = 16

# A match's `oddity` is one word for its view.
_ODDITIES = {
    **dict.fromkeys(LEVEL_VIEWS, "level"),
    View.SMOOTH: "smoother",
    View.ROUGH: "rougher",
    View.FLAT: "flatter",
    View.TALL: "taller",
    **dict.fromkeys(DISCORD_VIEWS, "shape"),
}


class Excerpt(NamedTuple):
    """The rows from `first` to `last` of a series as it was searched, and that series' key."""

    series: Series
    first: int
    last: int
    key: str | None


def anomaly_match(
    odd: Excerpt,
    normal: Excerpt,
    channel: int,
    view: View,
    score: float,
    *,
    by_time: bool,
    log: bool,
) -> Match:
    """The match for an odd stretch. The normal stretch takes the place of its pattern.

    Args:
        odd: The anomaly.
        normal: A normal stretch to show beside it.
        channel: The number of the channel in which it is odd.
        view: The way in which it is odd.
        score: How odd it is, from 0 to 1.
        by_time: Whether lengths were measured in time, and not in rows.
        log: Whether the logarithms of the values were searched.
    """
    outline = _outline(odd, normal, view, by_time, log)
    match = replace(
        _bare_match(odd, outline),
        score=score,
        oddity=_ODDITIES[view],
        channel=_channel_label(odd.series, channel),
        normal=_bare_match(normal, outline),
    )
    # The values are in the user's own units, so their sums and differences can overflow.
    with np.errstate(over="ignore", invalid="ignore"):
        return replace(match, description=_description(match, odd, channel, view))


def _channel_label(series: Series, channel: int) -> str | int | None:
    """The channel's name, or its number if it has none. An only channel needs no label."""
    channel_count = series.columns.shape[1]
    if channel_count <= 1:
        return None
    return series.names[channel] if len(series.names) == channel_count else channel


def _bare_match(stretch: Excerpt, outline: Outline) -> Match:
    """A match with the stretch's window and context, and nothing about its oddity."""
    firsts = np.array([stretch.first])
    lasts = np.array([stretch.last])
    [match] = make_matches(stretch.series, outline, firsts, lasts, MIN_CONTEXT, key=[stretch.key])
    return match


def _outline(odd: Excerpt, normal: Excerpt, view: View, by_time: bool, log: bool) -> Outline:
    """The normal stretch as a line. A like shape at another level is moved to meet the odd one."""
    normal_window = normal.series.between(normal.first, normal.last)
    odd_window = odd.series.between(odd.first, odd.last)
    usual = normal_window.columns[normal_window.is_present].astype(float)
    seen = odd_window.columns[odd_window.is_present]
    ranges_meet = (seen.min(axis=0) <= usual.max(axis=0)) & (usual.min(axis=0) <= seen.max(axis=0))
    normalize = "center" if view in DISCORD_VIEWS and not ranges_meet.all() else "none"

    outline = Outline((), normalize, by_time, 0, corner_finder, log)
    shares = outline.shares_of(normal_window)[normal_window.is_present]
    return replace(outline, lines=(PatternLine(shares, usual, is_sketch=False),))


def _description(match: Match, odd: Excerpt, channel: int, view: View) -> str:
    """The words for what was seen in the odd stretch, and for what is normal."""
    assert match.normal
    seen = _present_values(match.window, channel)
    usual = _present_values(match.normal.window, channel)
    if view in LEVEL_VIEWS:
        # A brief or local departure is best judged by the samples beside it.
        flanks = []
        if view in CONTRAST_VIEWS or len(seen) <= MAX_JUMP_SAMPLES:
            flanks = _values_beside(odd, channel, max(len(seen), MAX_JUMP_SAMPLES))
        usual_level = np.median(np.concatenate(flanks)) if flanks else usual.mean()
        return _describe_level(seen, float(usual_level), view)
    if view in ROUGHNESS_VIEWS:
        usual_move = _mean_move(_values_beside(odd, channel, max(len(seen), MIN_CONTEXT)))
        if view is View.ROUGH and len(seen) <= MAX_JUMP_SAMPLES:
            return _describe_jump(match, channel, usual_move)
        return _describe_roughness(seen, usual_move, view)
    if view in SIZE_VIEWS:
        return _describe_size(seen, usual, view)
    return _describe_shape(match, channel)


def _describe_level(seen: Array, usual_level: float, view: View) -> str:
    is_high = view.sign > 0
    if len(seen) > MAX_JUMP_SAMPLES:
        level, usual = _format_pair(seen.mean(), usual_level)
        word = "high" if is_high else "low"
        return f"is {word}: {level} on average, where {usual} is normal"
    extreme, usual = _format_pair(seen.max() if is_high else seen.min(), usual_level)
    verb = "rises" if is_high else "drops"
    return f"{verb} to {extreme}, where {usual} is normal"


def _describe_jump(match: Match, channel: int, usual_move: float) -> str:
    context, rows_before, size = match.context
    # The jump may be the move into the window, so the row before it counts too.
    rows = context.between(max(rows_before - 1, 0), rows_before + size - 1)
    rises = np.append(0, np.diff(_present_values(rows, channel)))
    jump = rises[np.abs(rises).argmax()]
    word = "up" if jump > 0 else "down"
    return f"jumps {word} by {_format(abs(jump))}, where a move of {_format(usual_move)} is normal"


def _describe_roughness(seen: Array, usual_move: float, view: View) -> str:
    usual = _format(usual_move)
    if np.ptp(seen) == 0:
        return f"is stuck at {seen[0]:z.6g}, where a move of {usual} a sample is normal"
    move = _format(_mean_move([seen]))
    word = "noisier" if view is View.ROUGH else "smoother"
    return f"is {word}: it moves by {move} a sample, where {usual} is normal"


def _describe_size(seen: Array, usual: Array, view: View) -> str:
    word = "wider" if view is View.TALL else "narrower"
    swing, usual_swing = _format_pair(np.ptp(seen), np.ptp(usual))
    return f"swings {word}: over a range of {swing}, where {usual_swing} is normal"


def _describe_shape(match: Match, channel: int) -> str:
    outline = match.outline
    line = outline.lines[0]
    expected = outline.fitted(line, match.window, line.values)[:, channel]
    oddest_share = outline.shares_of(match.window)[match.at_sample]
    oddest_value = match.window.columns[match.at_sample, channel]
    value, usual = _format_pair(oddest_value, np.interp(oddest_share, line.shares, expected))
    return f"has an unusual shape: {value} at its oddest, where {usual} is normal"


def _present_values(series: Series, channel: int) -> Array:
    return np.asarray(series.columns[series.is_present, channel], float)


def _values_beside(odd: Excerpt, channel: int, width: int) -> list[Array]:
    """The values in the user's own units, on each side of a stretch that has any."""
    series = odd.series.as_given()
    before = series.between(max(odd.first - width, 0), odd.first - 1)
    after = series.between(odd.last + 1, odd.last + width)
    sides = [_present_values(side, channel) for side in (before, after)]
    return [values for values in sides if len(values)]


def _mean_move(stretches: list[Array]) -> float:
    """The mean distance from one value to the next within some stretches, or 0 if there is none."""
    rises = [np.diff(values) for values in stretches if len(values) > 1]
    if not rises:
        return 0.0
    return float(np.abs(np.concatenate(rises)).mean())


def _format(number: float) -> str:
    return format_to_scale_of(float(number), abs(float(number)))


def _format_pair(seen: float, usual: float) -> tuple[str, str]:
    """Two numbers, with enough digits to show how they differ."""
    difference = abs(float(seen) - float(usual))
    return format_to_scale_of(float(seen), difference), format_to_scale_of(float(usual), difference)

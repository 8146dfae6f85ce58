"""Turns an odd stretch into a match, with words for what was seen and what is normal."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...engine.results import make_matches
from ...model.digits import to_digits_of
from ...model.match import Match
from ...model.outline import Outline, PatternLine
from ...model.series import Array, Series
from ...scoring.corners import corner_finder
from .accounts import LONGEST_JUMP
from .views import COMPARISONS, CONTRASTS, LEVELS, ROUGHNESSES, SIZES, View

# An anomaly's context has at least so many samples on each side, so that a spike has a picture.
LEAST_MARGIN = 16

_ODDITIES = {
    **dict.fromkeys(LEVELS, "level"),
    View.SMOOTH: "smoother",
    View.ROUGH: "rougher",
    View.FLAT: "flatter",
    View.TALL: "taller",
}


class Stretch(NamedTuple):
    """Some samples of a series, as it was searched."""

    series: Series
    first: int
    last: int
    key: str | None


def anomaly_match(
    odd: Stretch,
    normal: Stretch,
    channel: int,
    view: View,
    score: float,
    *,
    by_time: bool,
    log: bool,
) -> Match:
    """The match for an odd stretch. The normal stretch takes the place of its pattern."""
    outline = _outline(odd, normal, view, by_time, log)
    names = odd.series.names
    channels = odd.series.columns.shape[1]
    label: str | int | None = None
    if channels > 1:
        label = names[channel] if len(names) == channels else channel
    match = replace(
        _plain_match(odd, outline),
        score=score,
        oddity=_ODDITIES.get(view, "shape"),
        channel=label,
        normal=_plain_match(normal, outline),
    )
    with np.errstate(over="ignore", invalid="ignore"):
        return replace(match, description=_description(match, odd, channel, view))


def _plain_match(stretch: Stretch, outline: Outline) -> Match:
    firsts = np.array([stretch.first])
    lasts = np.array([stretch.last])
    [match] = make_matches(stretch.series, outline, firsts, lasts, LEAST_MARGIN, key=[stretch.key])
    return match


def _outline(odd: Stretch, normal: Stretch, view: View, by_time: bool, log: bool) -> Outline:
    """The normal stretch as a line. A like shape at another level is moved to meet the odd one."""
    window = normal.series.between(normal.first, normal.last)
    odd_window = odd.series.between(odd.first, odd.last)
    usual = window.columns[window.is_present].astype(float)
    seen = odd_window.columns[odd_window.is_present]
    ranges_meet = (seen.min(axis=0) <= usual.max(axis=0)) & (usual.min(axis=0) <= seen.max(axis=0))
    normalize = "center" if view in COMPARISONS and not ranges_meet.all() else "none"
    outline = Outline((), normalize, by_time, 0, corner_finder, log)
    line = PatternLine(outline.shares_of(window)[window.is_present], usual, is_sketch=False)
    return replace(outline, lines=(line,))


def _description(match: Match, odd: Stretch, channel: int, view: View) -> str:
    assert match.normal
    seen = _samples(match.window, channel)
    usual = _samples(match.normal.window, channel)
    if view in LEVELS:
        # A brief or local departure is best judged by the samples beside it.
        is_local = view in CONTRASTS or len(seen) <= LONGEST_JUMP
        flanks = _flanks(odd, channel, max(len(seen), LONGEST_JUMP)) if is_local else []
        return _level(
            seen, float(np.median(np.concatenate(flanks)) if flanks else usual.mean()), view
        )
    if view in ROUGHNESSES:
        return _roughness(match, seen, _flanks(odd, channel, max(len(seen), LEAST_MARGIN)), channel)
    if view in SIZES:
        word = "wider" if view is View.TALL else "narrower"
        swing, usual_swing = _alike(np.ptp(seen), np.ptp(usual))
        return f"swings {word}: over a range of {swing}, where {usual_swing} is normal"

    outline = match.outline
    line = outline.lines[0]
    expected = outline.fitted(line, match.window, line.values)[:, channel]
    place = outline.shares_of(match.window)[match.at_sample]
    value, usual_value = _alike(
        match.window.columns[match.at_sample, channel], np.interp(place, line.shares, expected)
    )
    return f"has an unusual shape: {value} at its oddest, where {usual_value} is normal"


def _level(seen: Array, usual: float, view: View) -> str:
    if len(seen) > LONGEST_JUMP:
        level, usual_level = _alike(seen.mean(), usual)
        word = "high" if view.sign > 0 else "low"
        return f"is {word}: {level} on average, where {usual_level} is normal"
    level, usual_level = _alike(seen.max() if view.sign > 0 else seen.min(), usual)
    return f"{'rises' if view.sign > 0 else 'drops'} to {level}, where {usual_level} is normal"


def _roughness(match: Match, seen: Array, flanks: list[Array], channel: int) -> str:
    moves = np.abs(np.concatenate([np.zeros(0), *map(np.diff, flanks)]))
    usual_move = _number(moves.mean() if len(moves) else 0.0)
    if len(seen) <= LONGEST_JUMP and match.oddity == "rougher":
        context, lead, size = match.context
        around = _samples(context.between(max(lead - 1, 0), lead + size - 1), channel)
        rises = np.append(0, np.diff(around))
        jump = rises[np.abs(rises).argmax()]
        word = "up" if jump > 0 else "down"
        return f"jumps {word} by {_number(abs(jump))}, where a move of {usual_move} is normal"
    if not np.ptp(seen):
        return f"is stuck at {seen[0]:z.6g}, where a move of {usual_move} a sample is normal"
    move = _number(np.abs(np.diff(seen)).mean())
    word = "noisier" if match.oddity == "rougher" else "smoother"
    return f"is {word}: it moves by {move} a sample, where {usual_move} is normal"


def _samples(series: Series, channel: int) -> Array:
    return np.asarray(series.columns[series.is_present, channel], float)


def _flanks(odd: Stretch, channel: int, width: int) -> list[Array]:
    """The values on each side of a stretch that has any, as they were given."""
    series = odd.series.as_given()
    before = series.between(max(odd.first - width, 0), odd.first - 1)
    after = series.between(odd.last + 1, odd.last + width)
    sides = _samples(before, channel), _samples(after, channel)
    return [side for side in sides if len(side)]


def _number(number: float) -> str:
    return to_digits_of(float(number), abs(float(number)))


def _alike(seen: float, usual: float) -> tuple[str, str]:
    """Two numbers, with enough digits to show how they differ."""
    difference = abs(float(seen) - float(usual))
    return to_digits_of(float(seen), difference), to_digits_of(float(usual), difference)

"""Sketched patterns, sets of examples, and alternatives."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..support.errors import ShapegrepError, quoted
from .arrays import as_numbers
from .durations import Duration, Length, parse_length, parse_wait
from .series import Array, Series

# Without a duration, an example is sought at these ratios.
NEAR_OWN_LENGTH = (3 / 4, 4 / 3)

MAX_EXAMPLES = MAX_PATTERNS = 100
_NUMBER = r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*"
_POINT = rf"{_NUMBER}(?:@{_NUMBER}(?:[a-zA-Zµμ]+\s*)?)?"
SKETCH_TEXT = re.compile(rf"{_POINT}(?:,{_POINT})+")


@dataclass(frozen=True, eq=False)
class Sketch:
    """Points joined by straight lines. Make one with `sketch`."""

    values: Array
    intervals: Array | None = None
    spacing: Array | None = None  # Like intervals, but only proportions.
    rules: tuple[str, ...] = ()
    min_score: float | None = None  # Unless a search gives its own.
    duration: str | None = None  # Its usual lengths, unless a search gives its own.
    description: str = ""
    is_in_seconds: bool = False  # Whether the intervals had units, rather than the time axis' own.

    @property
    def offsets(self) -> Array:
        """Each point's distance from the first: in seconds, if there are intervals."""
        steps = self.spacing if self.intervals is None else self.intervals
        if steps is None:
            return np.arange(len(self.values), dtype=float)
        return np.concatenate([[0.0], np.cumsum(steps)])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON. `search`, `Watcher` and the commands take that file as a pattern."""
        from .learned import Learned

        Learned((self,)).save(path)


def sketch(values: Any, intervals: Iterable[Duration] | None = None) -> Sketch:
    """Describe a shape by its corners: `sketch([0, 6, 2, 6, 0])` is a double top.

    Args:
        values: The height of each point, or one row of heights a point for several channels.
        intervals: The time from each point to the next, as seconds or as lengths like "2h".
            Without them the points are evenly spaced and the sketch has no length of its own.
    """
    heights = np.array(as_numbers("the sketch", values), dtype=float)
    if len(heights) < 2:
        raise ShapegrepError("a sketch needs at least 2 points, as in 0,1")
    missing = np.argwhere(~np.isfinite(heights))
    if len(missing):
        raise ShapegrepError(f"point {missing[0, 0]} of the sketch is not a finite number")
    heights.flags.writeable = False
    if intervals is None:
        return Sketch(heights)
    lengths = _lengths(intervals, len(heights) - 1)
    amounts = np.array([length.amount for length in lengths])
    amounts.flags.writeable = False
    return Sketch(heights, amounts, is_in_seconds=any(one.kind == "clock" for one in lengths))


def sketch_from_text(text: str) -> Sketch:
    """Heights like "0,6,2", or heights at places like "0@0,6@1,2@4" or "0@0,6@20min"."""
    heights, _, places = zip(*(point.partition("@") for point in text.split(",")), strict=True)
    drawn = sketch([float(height) for height in heights])
    if not any(places):
        return drawn
    lengths = [_place(place) for place in places]
    spacing = np.diff([length.amount for length in lengths])
    kinds = {length.kind for length in lengths if length.amount}
    if not (np.isfinite(spacing) & (spacing > 0)).all() or len(kinds) > 1:
        raise ShapegrepError(
            "each point of the sketch needs a place after the last one's, all in one kind of unit, "
            "as in 0@0,6@1,2@4 or 0@0,6@20min,2@1h"
        )
    if kinds == {"clock"}:
        return replace(drawn, intervals=spacing, is_in_seconds=True)
    shortest, longest = (math.ceil(share * spacing.sum()) + 1 for share in NEAR_OWN_LENGTH)
    own = f"{shortest}..{longest}rows" if kinds == {"rows"} else None
    return replace(drawn, spacing=spacing, duration=own)


def _place(text: str) -> Length:
    if not text.strip()[-1:].isalpha():
        return Length(float(text or "nan"), "bare")
    try:
        return parse_wait("place", text)
    except ShapegrepError as error:
        raise ShapegrepError(f"in the sketch, {error}".replace("`", "")) from None


@dataclass(frozen=True, eq=False)
class Examples:
    """Several patterns that are sought as one. Make them with `examples`."""

    like: tuple[Any, ...]
    unlike: tuple[Any, ...] = ()


def checked_examples(like: Any, unlike: Any = ()) -> Examples:
    """Examples and counter-examples, each given as one pattern or as a list of them."""
    both = Examples(as_members("like", like), as_members("unlike", unlike))
    if not both.like:
        raise ShapegrepError("`like` needs at least one example")
    if len(both.like) + len(both.unlike) > MAX_EXAMPLES:
        raise ShapegrepError(f"a search is limited to {MAX_EXAMPLES} examples: give fewer")
    return both


@dataclass(frozen=True, eq=False)
class AnyOf:
    """Patterns that compete for each stretch, by name. Make them with `any_of`."""

    patterns: Mapping[str, Any]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write patterns that were learned as one file, which `search` and `Watcher` take."""
        from .saving import save

        save(self, path)


def any_of(*patterns: Any, **named: Any) -> AnyOf:
    """Seek several patterns at once. Each stretch goes to the one that fits it best.

    A match's `pattern` is the keyword, or else the text or the file's stem, or else the position.
    """
    members: dict[str, Any] = {}
    given = [(name_of(one, place), one) for place, one in enumerate(patterns)]
    for name, one in [*given, *named.items()]:
        for own, member in one.patterns.items() if isinstance(one, AnyOf) else [(name, one)]:
            if own in members:
                raise ShapegrepError(f"two patterns are named {quoted(own)}: name them apart")
            members[own] = member
    if not 1 <= len(members) <= MAX_PATTERNS:
        raise ShapegrepError(f"any_of takes from 1 to {MAX_PATTERNS} patterns")
    return AnyOf(members)


def name_of(pattern: Any, place: int) -> str:
    if not isinstance(pattern, str | os.PathLike):
        return str(place)
    return Path(pattern).stem if os.path.isfile(os.path.expanduser(pattern)) else str(pattern)


def as_members(name: str, given: Any) -> tuple[Any, ...]:
    """One pattern or a list of them, as a tuple. `name` is the argument that gave them."""
    is_one = isinstance(given, str | os.PathLike | Series | Mapping) or hasattr(given, "columns")
    members = (given,) if is_one or not isinstance(given, Iterable) else tuple(given)
    if any(isinstance(one, Real | AnyOf) or type(one) is Examples for one in members):
        raise ShapegrepError(f"`{name}` must be a list of patterns, as in [first, second]")
    for member in members:
        if _is_pair(member):
            raise pair_error(*member)
    return members


def _is_pair(member: Any) -> bool:
    """Whether it is two numbers, times or texts, which are more likely the ends of a span."""
    is_list = isinstance(member, tuple | list) or (isinstance(member, np.ndarray) and member.ndim)
    return bool(is_list and len(member) == 2 and not any(map(np.ndim, member)))


def pair_error(first: Any, last: Any) -> ShapegrepError:
    """The error for an example of two samples, which has no shape but a line's."""
    if all(isinstance(end, Real) for end in (first, last)):
        text = f"{first:.15g}..{last:.15g}"
        ways = f"'{text}rows' for those rows or '{text}' for those times"
    else:
        ways = quoted(f"{first}..{last}")
    return ShapegrepError(
        f"an example of two samples is too short to have a shape: for a span, write {ways}"
    )


def _lengths(intervals: Iterable[Duration], count: int) -> list[Length]:
    if isinstance(intervals, str) or not isinstance(intervals, Iterable):
        raise ShapegrepError(
            f"`intervals` must be a list of {count} lengths, not {quoted(intervals)}"
        )
    lengths = [parse_length("intervals", interval) for interval in intervals]
    if len(lengths) != count:
        raise ShapegrepError(
            f"`intervals` has {len(lengths)} lengths, but a sketch of {count + 1} points "
            f"needs {count}: one from each point to the next"
        )
    if any(length.kind == "rows" for length in lengths):
        raise ShapegrepError(
            "`intervals` are times: give plain numbers, and a `duration` in rows to the search"
        )
    return lengths


def check_channels(pattern: Sketch | Series, data: Series) -> None:
    channels = 1 if pattern.values.ndim == 1 else pattern.values.shape[1]
    if channels != data.columns.shape[1]:
        raise ShapegrepError(
            f"the pattern has {channels} channel(s) and the data has {data.columns.shape[1]}: "
            "give both the same, as (samples, channels)"
        )

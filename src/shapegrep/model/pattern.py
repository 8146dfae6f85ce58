"""The patterns that a user describes: a sketch, a set of examples, or any of several patterns."""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..support.errors import ShapegrepError, listed, quoted
from .arrays import as_numbers
from .durations import Duration, Length, parse_length, parse_wait
from .series import Array, Series

# Without a duration, a pattern that has a length of its own is sought between these ratios of it.
NEAR_OWN_LENGTH = (3 / 4, 4 / 3)
# A pattern may have this many examples and counter-examples in all.
MAX_EXAMPLES = 100
# One search may seek this many patterns at once.
MAX_PATTERNS = 100


# Sketches

_NUMBER = r"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\s*"
_POINT = rf"{_NUMBER}(?:@{_NUMBER}(?:[a-zA-Zµμ]+\s*)?)?"
# This matches the text of a sketch, such as "0,6,2" or "0@0,6@20min".
SKETCH_TEXT = re.compile(rf"{_POINT}(?:,{_POINT})+")


@dataclass(frozen=True, eq=False)
class Sketch:
    """Points joined by straight lines. Make one with `sketch`, or take one from `catalogue`.

    Attributes:
        values: The height of each point, as (points,) or (points, channels).
        intervals: The time from each point to the next, if the sketch has a length of its own.
        spacing: The distance from each point to the next, if only the proportions matter.
        rules: Expressions that each match must pass.
        min_score: The lowest score of a match, unless a search gives its own.
        duration: The usual lengths of a match, unless a search gives its own.
        description: What the shape is, in words.
        is_in_seconds: Whether the intervals had units. If not, they are in the time axis' own.

    Example:
        >>> import shapegrep as sg
        >>> spike = sg.sketch([0, 1, 0], ["10min", "50min"])
        >>> spike.intervals.tolist(), spike.is_in_seconds
        ([600.0, 3000.0], True)
    """

    values: Array
    intervals: Array | None = None
    spacing: Array | None = None
    rules: tuple[str, ...] = ()
    min_score: float | None = None
    duration: str | None = None
    description: str = ""
    is_in_seconds: bool = False

    @property
    def offsets(self) -> Array:
        """Each point's distance from the first, in the units of the intervals or the spacing."""
        steps = self.spacing if self.intervals is None else self.intervals
        if steps is None:
            return np.arange(len(self.values), dtype=float)
        return np.concatenate([[0.0], np.cumsum(steps)])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the sketch as JSON. `search`, `Watcher` and the commands take that file.

        Args:
            path: Where to write it. An existing file is replaced only if it holds a pattern.

        Example:
            >>> import shapegrep as sg
            >>> sg.sketch([0, 1, 0]).save("peak.shape")
            >>> sg.load_pattern("peak.shape")
            <Learned pattern: like 1>
        """
        from .learned_pattern import Learned

        Learned((self,)).save(path)


def sketch(values: Any, intervals: Iterable[Duration] | None = None) -> Sketch:
    """Describe a shape by its corners: `sketch([0, 6, 2, 6, 0])` is a double top.

    Args:
        values: The height of each point or, for several channels, a row of heights for each.
        intervals: The time from each point to the next, as seconds or as lengths like "2h".
            Without them the points are evenly spaced and the sketch has no length of its own.

    Returns:
        A pattern for `search`, `Watcher` or `backtest`.

    Raises:
        ShapegrepError: There are fewer than two points, a height is not a finite number, or the
            intervals do not fit the points.

    Example:
        >>> import shapegrep as sg
        >>> cycle = sg.sketch([0, 10, 0], intervals=["4y", "7y"])
        >>> len(sg.search("examples/sunspots_monthly.csv", cycle, top=3))
        3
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

    lengths = _parse_intervals(intervals, len(heights) - 1)
    amounts = np.array([length.amount for length in lengths])
    amounts.flags.writeable = False
    has_units = any(length.kind == "clock" for length in lengths)
    return Sketch(heights, amounts, is_in_seconds=has_units)


def _parse_intervals(intervals: Iterable[Duration], count: int) -> list[Length]:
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


def sketch_from_text(text: str) -> Sketch:
    """Read heights like "0,6,2", or heights at places like "0@0,6@1,2@4" or "0@0,6@20min"."""
    heights = []
    place_texts = []
    for point in text.split(","):
        height, _, place = point.partition("@")
        heights.append(float(height))
        place_texts.append(place)
    evenly_spaced = sketch(heights)
    if not any(place_texts):
        return evenly_spaced

    places = [_parse_place(place) for place in place_texts]
    spacing = np.diff([place.amount for place in places])
    kinds = {place.kind for place in places if place.amount}  # A place of 0 fits any unit.
    if not (np.isfinite(spacing) & (spacing > 0)).all() or len(kinds) > 1:
        raise ShapegrepError(
            "each point of the sketch needs a place after the last one's, all in one kind of unit, "
            "as in 0@0,6@1,2@4 or 0@0,6@20min,2@1h"
        )
    if kinds == {"clock"}:
        return replace(evenly_spaced, intervals=spacing, is_in_seconds=True)
    # A window has one more row than it has steps.
    shortest, longest = [math.ceil(ratio * spacing.sum()) + 1 for ratio in NEAR_OWN_LENGTH]
    duration = f"{shortest}..{longest}rows" if kinds == {"rows"} else None
    return replace(evenly_spaced, spacing=spacing, duration=duration)


def _parse_place(text: str) -> Length:
    """Read the text after a point's "@". A point that has none is at NaN."""
    if not text:
        return Length(math.nan, "bare")
    has_unit = text.strip()[-1:].isalpha()
    if not has_unit:
        return Length(float(text), "bare")
    try:
        return parse_wait("place", text)
    except ShapegrepError as error:
        raise ShapegrepError(f"in the sketch, {error}".replace("`", "")) from None


def check_channels(pattern: Sketch | Series, data: Series) -> None:
    """Raise unless the pattern has as many channels as the data."""
    channels = 1 if pattern.values.ndim == 1 else pattern.values.shape[1]
    data_channels = data.columns.shape[1]
    if channels == data_channels:
        return
    if channels == 1 and data.names:
        advice = f"choose one of {listed(data.names)} with `value`, or search them all with `each`"
    else:
        advice = "give both the same, as (samples, channels)"
    raise ShapegrepError(
        f"the pattern has {channels} channel(s) and the data has {data_channels}: {advice}"
    )


# Examples


@dataclass(frozen=True, eq=False)
class Examples:
    """Several patterns that are sought as one. Make them with `examples`.

    Attributes:
        like: The examples that a match should resemble.
        unlike: The counter-examples, which it should not.

    Example:
        >>> import shapegrep as sg
        >>> sg.examples(["1954-04..1964-10"], unlike=["1810-07..1823-05"]).unlike
        ('1810-07..1823-05',)
    """

    like: tuple[Any, ...]
    unlike: tuple[Any, ...] = ()

    @cached_property
    def first_use(self) -> "FirstUse":
        """What its spans pointed at when it was first used."""
        return FirstUse()


class FirstUse:
    """Remembers the samples that some spans first pointed at, by a digest of their values.

    A span means other samples in other data. A user who expects examples to carry over is warned.
    """

    def __init__(self) -> None:
        self._digest: bytes | None = None

    def differs_from(self, resolved: Examples) -> bool:
        """Return whether the first use found other samples. The first call is that use."""
        members = resolved.like + resolved.unlike
        values = b"".join(np.asarray(member.values, float).tobytes() for member in members)
        digest = hashlib.blake2b(values).digest()
        if self._digest is None:
            self._digest = digest
        return digest != self._digest


def checked_examples(like: Any, unlike: Any = ()) -> Examples:
    """Gather examples and counter-examples, each given as one pattern or as a list of them."""
    examples = Examples(as_pattern_tuple("like", like), as_pattern_tuple("unlike", unlike))
    if not examples.like:
        raise ShapegrepError("`like` needs at least one example")
    if len(examples.like) + len(examples.unlike) > MAX_EXAMPLES:
        raise ShapegrepError(f"a search is limited to {MAX_EXAMPLES} examples: give fewer")
    return examples


def as_pattern_tuple(name: str, given: Any) -> tuple[Any, ...]:
    """One pattern or a list of them, as a tuple. `name` is the argument that gave them."""
    members = (given,) if _is_single_pattern(given) else tuple(given)
    # A learned pattern is a subclass of `Examples`, and may be a member.
    if any(isinstance(member, Real | AnyOf) or type(member) is Examples for member in members):
        raise ShapegrepError(f"`{name}` must be a list of patterns, as in [first, second]")
    for member in members:
        if _is_pair_of_scalars(member):
            raise two_samples_error(*member)
    return members


def _is_single_pattern(given: Any) -> bool:
    """Whether it is not a list of patterns. Text, a series and a table are each just one."""
    if isinstance(given, str | os.PathLike | Series | Mapping) or hasattr(given, "columns"):
        return True
    return not isinstance(given, Iterable)


def _is_pair_of_scalars(member: Any) -> bool:
    """Whether a member is two numbers, times or texts, which are more likely the ends of a span."""
    is_array = isinstance(member, np.ndarray) and member.ndim > 0
    if not (is_array or isinstance(member, tuple | list)):
        return False
    return len(member) == 2 and all(np.ndim(end) == 0 for end in member)


def two_samples_error(first: Any, last: Any) -> ShapegrepError:
    """The error for an example of two samples, which has no shape but a line's."""
    if isinstance(first, Real) and isinstance(last, Real):
        span = f"{first:.15g}..{last:.15g}"
        advice = f"'{span}rows' for those rows or '{span}' for those times"
    else:
        advice = quoted(f"{first}..{last}")
    return ShapegrepError(
        f"an example of two samples is too short to have a shape: for a span, write {advice}"
    )


# Several patterns at once


@dataclass(frozen=True, eq=False)
class AnyOf:
    """Patterns that compete for each stretch of the data. Make them with `any_of`.

    Attributes:
        patterns: Each pattern, under the name that its matches carry.

    Example:
        >>> import shapegrep as sg
        >>> sg.any_of(up="0,1", down="1,0").patterns
        {'up': '0,1', 'down': '1,0'}
    """

    patterns: Mapping[str, Any]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all the patterns as one file, which `search` and `Watcher` take.

        Args:
            path: Where to write it. An existing file is replaced only if it holds a pattern.

        Raises:
            ShapegrepError: One of the patterns has not been through `learn`.

        Example:
            >>> import shapegrep as sg
            >>> turns = sg.learn("examples/sunspots_monthly.csv", sg.any_of("peak", "valley"))
            >>> turns.save("turns.shape")
            >>> list(sg.load_pattern("turns.shape").patterns)
            ['peak', 'valley']
        """
        from .saving import save

        save(self, path)


def any_of(*patterns: Any, **named: Any) -> AnyOf:
    """Seek several patterns at once. Each stretch of the data goes to the one that fits it best.

    Args:
        *patterns: Patterns of any kind. Each is named by its file's stem, or else by its text, or
            else by its position. The members of another `any_of` keep their names.
        **named: Further patterns, each named by its keyword.

    Returns:
        A pattern for `search`, `learn` or `Watcher`. A match's `pattern` is one of the names.

    Raises:
        ShapegrepError: Two patterns have the same name, or there are none or more than 100.

    Example:
        >>> import shapegrep as sg
        >>> either = sg.any_of("valley", cycle=sg.sketch([0, 3, 10, 8, 5, 3, 1, 0]))
        >>> found = sg.search("examples/sunspots_monthly.csv", either, duration="9y..14y")
        >>> {match.pattern for match in found} <= {"valley", "cycle"}
        True
    """
    given = [(name_of(pattern, position), pattern) for position, pattern in enumerate(patterns)]
    given += named.items()
    members: dict[str, Any] = {}
    for given_name, pattern in given:
        inner = pattern.patterns if isinstance(pattern, AnyOf) else {given_name: pattern}
        for name, member in inner.items():
            if name in members:
                raise ShapegrepError(f"two patterns are named {quoted(name)}: name them apart")
            members[name] = member
    if not 1 <= len(members) <= MAX_PATTERNS:
        raise ShapegrepError(f"any_of takes from 1 to {MAX_PATTERNS} patterns")
    return AnyOf(members)


def name_of(pattern: Any, position: int) -> str:
    """The name of a pattern that was given none: its file's stem, its text, or its position."""
    if not isinstance(pattern, str | os.PathLike):
        return str(position)
    if os.path.isfile(os.path.expanduser(pattern)):
        return Path(pattern).stem
    return str(pattern)

"""Makes sequences, and recognises them among the patterns that a user gives."""

from typing import Any

from ..io.catalogues import catalogue
from ..model.pattern import AnyOf, Examples
from ..model.sequence import SequencePattern
from ..model.sequence_parser import KEYWORDS, is_sequence_text, parse_sequence
from ..support.errors import ShapegrepError, quoted


def sequence(text: str, /, **patterns: Any) -> SequencePattern:
    """Describe events that follow each other, each with a length of its own.

    `search` takes the text of a sequence as it is. This function is for a sequence that has
    patterns of your own as its parts.

    Args:
        text: The sequence, such as "rise then flat for 10min..8h then fall".
        **patterns: A pattern for each word of your own in the text: a name, a sketch, examples or
            a learned pattern.

    Returns:
        A pattern for `search`, `Watcher` or `backtest`. Each of its matches has `parts`.

    Raises:
        ShapegrepError: The text cannot be read. The message points at the word.

    Example:
        >>> import shapegrep as sg
        >>> values = [0.0] * 40 + [9.0] * 30 + [0.0] * 40 + [9.0] * 90
        >>> stuck_on = sg.sequence("on then no off within 60rows", on="step-up", off="step-down")
        >>> [(match.start_row, match.end_row) for match in sg.search(values, stuck_on)]
        [(109, 110)]
    """
    if not isinstance(text, str):
        raise ShapegrepError(f"a sequence is text like 'rise then fall', not {quoted(text)}")
    for name, pattern in patterns.items():
        if name.lower() in KEYWORDS:
            raise ShapegrepError(f"{quoted(name)} is a word of the grammar: choose another name")
        if isinstance(pattern, AnyOf) or as_sequence(pattern) is not None:
            raise ShapegrepError(
                f"{quoted(name)} must be one shape: write a sequence or a condition into the text"
            )
    parts = parse_sequence(text, [*patterns, *catalogue()])
    used = {part.what for part in parts}
    return SequencePattern(text, parts, {name: patterns[name] for name in patterns if name in used})


def as_sequence(pattern: Any) -> SequencePattern | None:
    """The sequence that a pattern is: as an object or as text. None for any other."""
    if type(pattern) is Examples and len(pattern.like) == 1 and not pattern.unlike:
        [pattern] = pattern.like
    if isinstance(pattern, str) and is_sequence_text(pattern, catalogue()):
        return sequence(pattern)
    return pattern if isinstance(pattern, SequencePattern) else None


def alternatives_of(pattern: Any) -> dict[str | None, Any]:
    """Each of several patterns by name, or a lone one under None, with each sequence parsed."""
    members: dict[str | None, Any] = {None: pattern}
    if isinstance(pattern, AnyOf):
        members = dict(pattern.patterns.items())
    return {name: as_sequence(member) or member for name, member in members.items()}


def has_sequences(pattern: Any) -> bool:
    """Whether a pattern is a sequence, or has one among its alternatives."""
    return any(isinstance(member, SequencePattern) for member in alternatives_of(pattern).values())

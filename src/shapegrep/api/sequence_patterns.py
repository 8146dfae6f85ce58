"""Makes sequences from their text."""

from dataclasses import replace
from typing import Any

from ..io.catalogues import catalogue
from ..model.pattern import SKETCH_TEXT, AnyOf, sketch_from_text
from ..model.saving import is_saved, load_pattern
from ..model.sequence import SequencePattern
from ..model.sequence_parser import KEYWORDS, is_sequence_text, sequence_from_text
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
        A pattern for `search`, `learn` or `Watcher`. Each of its matches has `parts`.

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
    for name in patterns:
        if name.lower() in KEYWORDS:
            raise ShapegrepError(f"{quoted(name)} is a word of the grammar: choose another name")
    parsed = sequence_from_text(text, patterns, catalogue())
    shapes = {
        index: _as_one_shape(parsed.parts[index].what, pattern)
        for index, pattern in parsed.shapes.items()
    }
    return replace(parsed, shapes=shapes)


def _as_one_shape(word: str, pattern: Any) -> Any:
    """A word's pattern. One that needs no data is resolved now, so that it can be saved."""
    if is_saved(pattern):
        pattern = load_pattern(pattern)
    if isinstance(pattern, AnyOf | SequencePattern) or is_sequence_text(pattern, catalogue()):
        raise ShapegrepError(
            f"{quoted(word)} must be one shape: write a sequence or a condition into the text"
        )
    if isinstance(pattern, str) and SKETCH_TEXT.fullmatch(pattern):
        return sketch_from_text(pattern)
    if isinstance(pattern, str):
        return catalogue().get(pattern, pattern)
    return pattern

"""Reads the text of a sequence, such as "spike then no inverse-spike within 1h".

    sequence   part ("then" part)*
    part       ["no"] what ["in" COLUMN] ["for" LENGTHS] [COUNT "times"] ["within" LENGTH]
    what       a name | a sketch | a span | a saved pattern | "flat" | "(" condition ")"

Keywords part the text, so a span, a column or a length may have spaces in it. Anything in quotes
is never a keyword. The clauses of a part may come in any order.
"""

import math
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from ..support.errors import ShapegrepError, quoted, suggestion
from .durations import Length, parse_durations, parse_wait
from .expressions import parse_condition
from .pattern import SKETCH_TEXT, Sketch, sketch_from_text
from .sequence import FALL, FLAT, MAX_PARTS, PHASES, RISE, Part, SequencePattern

# A sequence may have this many characters, which bounds the parser's work.
MAX_CHARACTERS = 2000

KEYWORDS = ("then", "no", "in", "for", "times", "within")
_CLAUSE_STARTS = ("in", "for", "within")
_EXAMPLE_AFTER = {"in": "a column", "for": "lengths like 10min..8h", "within": "a length like 1h"}

_WORD = re.compile(r"""(?P<quote>["'])(?P<quoted>.*?)(?P=quote)(?!\S)|\S+""")
_IN_A_CONDITION = re.compile(r""""[^"]*"|'[^']*'|[()]""")
_COUNTS = re.compile(r"(?P<fewest>[0-9]{1,9})(?P<range>\.\.(?P<most>[0-9]{1,9})?)?")
# The text of a span has two dots in it, or is like "last 60rows".
_SPAN = re.compile(r"\.\.|(^|:)\s*last\s+\d")


class _Word(NamedTuple):
    """A word of the text. A whole condition, or anything in quotes, counts as one word."""

    text: str
    start: int  # The number of characters before it.
    is_literal: bool = False  # Whether it was in quotes.

    @property
    def keyword(self) -> str | None:
        lower = self.text.lower()
        return lower if lower in KEYWORDS and not self.is_literal else None

    @property
    def is_condition(self) -> bool:
        return self.text.startswith("(") and not self.is_literal


class _WordError(Exception):
    """Says what is wrong with one word, in a phrase that follows that word."""

    def __init__(self, word: _Word, problem: str) -> None:
        super().__init__(problem)
        self.word = word


def is_sequence_text(text: object, names: Collection[str]) -> bool:
    """Whether a pattern is meant as a sequence, given the catalogue's names. A file never is."""
    if not isinstance(text, str):
        return False
    words = text.lower().split()
    if not words or os.path.exists(os.path.expanduser(text)):
        return False
    if text in names or _is_span_of_a_key(text):
        return False
    if words == [FLAT] or words[0].startswith("("):
        return True
    starts_with_a_name = words[0] in names or words[0] == FLAT
    return len(words) > 1 and (starts_with_a_name or any(word in KEYWORDS for word in words))


def _is_span_of_a_key(text: str) -> bool:
    """Whether a text is like "made in Peru:2020..2021", whose key only happens to have keywords."""
    key, _, span = text.lower().partition(":")
    has_clauses = "then" in key.split() or any(word in KEYWORDS for word in span.split())
    return bool(_SPAN.search(span)) and not has_clauses


def sequence_from_text(
    text: str, own: Mapping[str, Any], built_in: Mapping[str, Sketch]
) -> SequencePattern:
    """A sequence with the pattern that each of its words stands for.

    The user's `own` words come before the phases, and those before the `built_in` names. A span or
    a path stays text.
    """
    parts = parse_sequence(text, [*own, *built_in])
    shapes = {}
    for index, part in enumerate(parts):
        if part.what in own:
            shapes[index] = own[part.what]
        elif part.condition is not None or part.what in PHASES:
            continue
        elif SKETCH_TEXT.fullmatch(part.what):
            shapes[index] = sketch_from_text(part.what)
        else:
            shapes[index] = built_in.get(part.what, part.what)
    return SequencePattern(text, parts, shapes)


def parse_sequence(text: str, names: Collection[str]) -> tuple[Part, ...]:
    """The parts of a sequence, in which any of the `names` may stand for a pattern."""
    if len(text) > MAX_CHARACTERS:
        raise ShapegrepError(f"a sequence is limited to {MAX_CHARACTERS:,} characters")
    try:
        groups = _split_at_then(list(_words(text)))
        if len(groups) > MAX_PARTS:
            raise ShapegrepError(f"a sequence is limited to {MAX_PARTS} parts")
        parts = [_part(words, names) for words in groups]
        _check_links(parts, [words[0] for words in groups])
    except _WordError as error:
        word = error.word
        raise ShapegrepError(
            f"in the sequence, {quoted(word.text)} at character {word.start + 1} {error}"
        ) from None
    return tuple(parts)


def _words(text: str) -> Iterator[_Word]:
    at = 0
    while found := _WORD.search(text, at):
        start = found.start()
        if found["quote"]:
            at = found.end()
            yield _Word(found["quoted"], start, is_literal=True)
        else:
            at = _end_of_condition(text, start) if text[start] == "(" else found.end()
            yield _Word(text[start:at], start)


def _end_of_condition(text: str, start: int) -> int:
    """The character after the bracket that closes the one at `start`."""
    depth = 0
    for found in _IN_A_CONDITION.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if depth == 0:
            return found.end()
    raise _WordError(_Word("(", start), "is never closed: end the condition with ')'")


def _split_at_then(words: list[_Word]) -> list[list[_Word]]:
    """The words of each part."""
    if not words:
        raise ShapegrepError("the sequence is empty: write it like 'rise then flat then fall'")
    groups: list[list[_Word]] = [[]]
    for word in words:
        if word.keyword != "then":
            groups[-1].append(word)
        elif groups[-1]:
            groups.append([])
        else:
            raise _WordError(word, "has no part before it")
    if not groups[-1]:
        raise _WordError(words[-1], "has no part after it")
    return groups


def _part(words: list[_Word], names: Collection[str]) -> Part:
    is_absent = words[0].keyword == "no"
    what, *clauses = _split_into_clauses(words[1:] if is_absent else words)
    if not what:
        where = "after" if is_absent else "before"
        raise _WordError(words[0], f"needs a pattern {where} it, such as spike")
    part = replace(_what(what, names), is_absent=is_absent)
    seen = set()
    for keyword, *argument in clauses:
        if keyword.keyword in seen:
            raise _WordError(keyword, "is there twice in one part (is 'then' missing?)")
        seen.add(keyword.keyword)
        part = _with_clause(part, keyword, argument)
    if part.counts and part.is_absent:
        raise _WordError(words[0], "cannot go with 'times': leave one of them out")
    return part


def _split_into_clauses(words: list[_Word]) -> list[list[_Word]]:
    """The words of what is sought, and then those of each clause with its keyword first."""
    clauses: list[list[_Word]] = [[]]
    for word in words:
        if word.keyword in _CLAUSE_STARTS:
            clauses.append([word])
        elif word.keyword == "times":
            # The count of an earlier "times" is taken, and cannot serve again.
            is_repeated = bool(clauses[-1]) and clauses[-1][0].keyword == "times"
            if is_repeated or not clauses[-1] or not _COUNTS.fullmatch(clauses[-1][-1].text):
                raise _WordError(word, "needs a count before it, like 3, 3..5 or 3..")
            clauses.append([word, clauses[-1].pop()])
        elif word.keyword == "no":
            raise _WordError(word, "must start a part (is 'then' missing before it?)")
        else:
            clauses[-1].append(word)
    return clauses


def _what(words: list[_Word], names: Collection[str]) -> Part:
    """The part that seeks what some words name."""
    first = words[0]
    known = [*PHASES, *names]
    name = first.text if first.text in known else first.text.lower()
    if first.is_condition or name in known:
        _refuse_more_words(words[1:])
        if not first.is_condition:
            return Part(name)
        with _blaming(first):
            return Part(first.text, condition=parse_condition(first.text))
    text = _joined(words)
    if text in known:  # A saved sequence knows its parts by their text, which may have spaces.
        return Part(text)
    is_file = os.path.exists(os.path.expanduser(text))
    if is_file or SKETCH_TEXT.fullmatch(text) or _SPAN.search(text):
        return Part(text)
    if SKETCH_TEXT.fullmatch(first.text) or os.path.isfile(os.path.expanduser(first.text)):
        _refuse_more_words(words[1:])
    raise _WordError(
        first,
        f"is no name{suggestion(first.text, [*known, 'no'])}, sketch, span or file, "
        "nor a condition like (value > 80)",
    )


def _with_clause(part: Part, keyword: _Word, argument: list[_Word]) -> Part:
    if keyword.keyword == "times":
        _refuse_more_words(argument[1:])
        return replace(part, counts=_counts(argument[0]))
    assert keyword.keyword is not None
    if not argument:
        raise _WordError(keyword, f"needs {_EXAMPLE_AFTER[keyword.keyword]} after it")
    if keyword.keyword == "in":
        if part.condition is not None:
            raise _WordError(keyword, "cannot follow a condition, which names its own columns")
        return replace(part, column=_joined(argument))

    # A length may be several words, as in "10 min". The longest start that is one is taken.
    for count in range(len(argument), 0, -1):
        try:
            with _blaming(argument[0]):
                part = _with_length(part, keyword.keyword, _joined(argument[:count]))
        except _WordError:
            if count == 1:
                raise
        else:
            _refuse_more_words(argument[count:])
            break
    return part


def _with_length(part: Part, keyword: str, text: str) -> Part:
    if keyword == "within":
        return replace(part, within=parse_wait("within", text))
    if text.startswith(".."):
        longest, _ = parse_durations(text.removeprefix(".."))
        return replace(part, lengths=(Length(0.0, longest.kind), longest))
    return replace(part, lengths=parse_durations(text))


def _counts(word: _Word) -> tuple[int, float]:
    found = _COUNTS.fullmatch(word.text)
    assert found
    fewest = int(found["fewest"])
    most = float(found["most"] or math.inf) if found["range"] else fewest
    if fewest < 1:
        raise _WordError(word, "must be 1 or more: for none, write 'no' before the pattern")
    if most < fewest:
        raise _WordError(word, "runs backwards: put the fewest first")
    return fewest, most


def _check_links(parts: list[Part], first_words: list[_Word]) -> None:
    """Refuse a part whose place in the sequence leaves its meaning open."""
    present = [index for index, part in enumerate(parts) if not part.is_absent]
    if not present:
        raise _WordError(first_words[0], "needs a part that does occur, as in 'rise then no fall'")
    for index, (part, word) in enumerate(zip(parts, first_words, strict=True)):
        is_between_two = present[0] < index < present[-1]
        if part.is_absent and part.within is None and not is_between_two:
            raise _WordError(word, "needs to know for how long: add a length like 'within 1h'")
        neighbours = parts[max(index - 1, 0) : index + 2]
        has_move = any(
            other.what in (RISE, FALL) and other.column == part.column for other in neighbours
        )
        if part.is_absent and part.what == FLAT and has_move:
            raise _WordError(
                word, "cannot rule out flat beside a rise or a fall: write what does follow"
            )
        if index == present[0] and part.within is not None and part.counts is None:
            raise _WordError(word, "has nothing before it to be 'within' a length of: use 'for'")


def _refuse_more_words(words: list[_Word]) -> None:
    if words and words[0].text.lower() in ("and", "or"):
        raise _WordError(words[0], "belongs inside one condition, as in (a > 1 and b > 2)")
    if words:
        close = suggestion(words[0].text.lower(), KEYWORDS)
        raise _WordError(words[0], f"is not then, in, for, times or within{close}")


def _joined(words: list[_Word]) -> str:
    return " ".join(word.text for word in words)


@contextmanager
def _blaming(word: _Word) -> Iterator[None]:
    """Make an error of the library point at a word, and no longer at an argument."""
    try:
        yield
    except ShapegrepError as error:
        reason = re.sub(r"^`\w*` ", "", str(error)).removeprefix(f"{quoted(word.text)} ")
        raise _WordError(word, reason) from None

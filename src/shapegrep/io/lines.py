"""The lines of a pipe, as they arrive. A quoted cell that holds a line break stays in one line."""

import codecs
import csv
import os
import re
from collections.abc import Iterator

from .formats.unpack import MAX_LINE_BYTES, allow_interrupts

# One read takes at most this many bytes from the pipe.
_BLOCK_BYTES = 1 << 20
# The feed's own separator is not known yet, so each of the usual ones counts as one.
_SEPARATOR = re.compile(r"[,;\t|]")
_QUOTED_CELL = re.compile(r'"[^"]*"')
# A quote opens a cell only at the cell's start, unlike the one in 5" pipe.
_OPENING_QUOTE = re.compile(r'(?:^|[,;\t| ])"')


def arriving_lines(descriptor: int, encoding: str | None) -> Iterator[list[str]]:
    """The whole lines that have arrived, batch by batch, without waiting for more."""
    joiner = _QuotedLineJoiner()
    for lines in _physical_lines(descriptor, encoding):
        yield joiner.add(lines)
    yield joiner.release()


def _physical_lines(descriptor: int, encoding: str | None) -> Iterator[list[str]]:
    """The lines that each read completes, but for the blank ones. Any line break ends a line."""
    decoder = codecs.getincrementaldecoder(encoding or "utf-8-sig")("replace")
    unfinished = ""
    allow_interrupts()
    while block := os.read(descriptor, _BLOCK_BYTES):
        *lines, tail = re.split(r"[\r\n]+", decoder.decode(block))
        if lines:
            lines[0] = unfinished + lines[0]
            unfinished = ""
        if len(unfinished) <= MAX_LINE_BYTES:  # A longer line is malformed already.
            unfinished += tail
        yield [line for line in lines if line.strip()]
    yield [unfinished] if unfinished.strip() else []


class _QuotedLineJoiner:
    """Holds back a line that ends inside a quoted cell, until the line that closes it.

    The quote may also be a stray one, which must not swallow the stream. So the held lines are
    released as they are once a line arrives that looks like a whole row.
    """

    def __init__(self) -> None:
        self._held: list[str] = []
        self._held_characters = 0
        self._last_row = ""

    def add(self, lines: list[str]) -> list[str]:
        """Take the next lines, and give all that are complete now."""
        if not self._held and '"' not in "".join(lines):
            if lines:
                self._last_row = lines[-1]
            return lines
        complete = []
        for line in lines:
            has_odd_quotes = line.count('"') % 2 == 1
            if self._held and has_odd_quotes:  # This line closes the cell.
                self._last_row = "\n".join([*self.release(), line])
                complete.append(self._last_row)
                continue
            if self._held and not self._may_continue_cell(line):
                complete += self.release()
            if self._held or (has_odd_quotes and _opens_a_cell(line)):
                self._held.append(line)
                self._held_characters += len(line)
            else:
                self._last_row = line
                complete.append(line)
        return complete

    def release(self) -> list[str]:
        """Give the lines that are held, and hold them no longer."""
        lines = self._held
        self._held = []
        self._held_characters = 0
        return lines

    def _may_continue_cell(self, line: str) -> bool:
        is_row = _cell_count(line) >= _cell_count(self._last_row) and re.search(r"\d", line)
        return not is_row and self._held_characters < csv.field_size_limit()


def _opens_a_cell(line: str) -> bool:
    return _OPENING_QUOTE.search(_QUOTED_CELL.sub("", line)) is not None


def _cell_count(line: str) -> int:
    return 1 + len(_SEPARATOR.findall(_QUOTED_CELL.sub("", line)))

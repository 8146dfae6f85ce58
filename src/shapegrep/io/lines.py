"""The lines of a pipe, as they arrive. A quoted cell that holds a line break stays in one line."""

import codecs
import csv
import os
import re
from collections.abc import Iterator

from .formats.unpack import MAX_LINE_BYTES, allow_interrupts

_BLOCK_BYTES = 1 << 20
_SEPARATOR = re.compile(r"[,;\t|]")
_QUOTED_CELL = re.compile(r'"[^"]*"')
_OPENING_QUOTE = re.compile(r'(?:^|[,;\t| ])"')


def arriving_lines(descriptor: int, encoding: str | None) -> Iterator[list[str]]:
    """The whole lines that have arrived, batch by batch, without waiting for more."""
    joiner = _Joiner()
    for lines in _bare_lines(descriptor, encoding):
        yield joiner.add(lines)
    yield joiner.release()


def _bare_lines(descriptor: int, encoding: str | None) -> Iterator[list[str]]:
    decoder = codecs.getincrementaldecoder(encoding or "utf-8-sig")("replace")
    rest = ""
    allow_interrupts()
    while block := os.read(descriptor, _BLOCK_BYTES):
        *lines, last = re.split(r"[\r\n]+", decoder.decode(block))
        if lines:
            lines[0] = rest + lines[0]
            rest = ""
        if len(rest) <= MAX_LINE_BYTES:  # A longer line is malformed already.
            rest += last
        yield [line for line in lines if line.strip()]
    yield [rest] if rest.strip() else []


class _Joiner:
    """Holds back a line that ends inside a quoted cell, until the line that closes it.

    The quote may also be a stray one, which must not swallow the stream. So the lines are let go
    as they are if one comes that is a whole row itself.
    """

    def __init__(self) -> None:
        self._held: list[str] = []
        self._held_size = 0
        self._last_row = ""

    def add(self, lines: list[str]) -> list[str]:
        """The lines that are complete now."""
        if not self._held and '"' not in "".join(lines):
            self._last_row = lines[-1] if lines else self._last_row
            return lines
        complete = []
        for line in lines:
            is_open = line.count('"') % 2 == 1
            if self._held and is_open:
                line = "\n".join([*self.release(), line])
                is_open = False
            elif self._held and not self._goes_on_with(line):
                complete += self.release()
            if self._held or (is_open and _OPENING_QUOTE.search(_QUOTED_CELL.sub("", line))):
                self._held.append(line)
                self._held_size += len(line)
            else:
                complete.append(line)
                self._last_row = line
        return complete

    def release(self) -> list[str]:
        lines = self._held
        self._held = []
        self._held_size = 0
        return lines

    def _goes_on_with(self, line: str) -> bool:
        is_row = _cell_count(line) >= _cell_count(self._last_row) and re.search(r"\d", line)
        return not is_row and self._held_size < csv.field_size_limit()


def _cell_count(line: str) -> int:
    return 1 + len(_SEPARATOR.findall(_QUOTED_CELL.sub("", line)))

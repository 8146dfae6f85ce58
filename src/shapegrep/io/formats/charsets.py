"""Guesses the character encoding of a text file."""

from pathlib import Path

import chardet
import numpy as np

from ...support.pool import Pool

# Only these are guessed. A few words of header are too little to tell other code pages from them,
# and digits read the same in all.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]

# A single control character, such as ESC, would make chardet give up, so these are blanked out.
# NUL stays, because it shows UTF-16.
_CONTROLS = bytes([*range(1, 9), *range(14, 32)])
# This table for `bytes.translate` does the blanking.
_CONTROLS_AS_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))

# The encoding is judged by a block of this many bytes.
_BLOCK_BYTES = 1 << 17
# A thread looks through this many bytes at a time for one that is not ASCII.
_BYTES_PER_THREAD = 1 << 24


def guess_encoding(file: Path) -> str:
    """Guess the file's encoding from its first block that is not plain ASCII."""
    block = _first_telling_block(file).translate(_CONTROLS_AS_SPACES)
    guess = chardet.detect(block, include_encodings=_ENCODINGS, max_bytes=len(block))
    if guess["encoding"] in (None, "ascii"):
        return "utf-8"
    return str(guess["encoding"])


def _first_telling_block(file: Path) -> bytes:
    """Return the first block that is not plain ASCII, or the very first if there is none."""
    with file.open("rb") as stream:
        block = stream.read(_BLOCK_BYTES)
        may_be_utf16 = b"\0" in block[:100]
        if block.isascii() and not may_be_utf16:
            position = _first_non_ascii_byte(file)
            if position is not None:
                stream.seek(position - position % _BLOCK_BYTES)
                block = stream.read(_BLOCK_BYTES)
        rest_of_last_character = stream.read(4)
    return block + rest_of_last_character


def _first_non_ascii_byte(file: Path) -> int | None:
    """Return the position of the file's first byte that is not ASCII, if it has one."""

    def first_in_part(start: int) -> int | None:
        part = np.memmap(file, mode="r")[start : start + _BYTES_PER_THREAD]
        if part.max() <= 127:
            return None
        return start + int(np.argmax(part > 127))

    part_starts = range(0, file.stat().st_size, _BYTES_PER_THREAD)
    positions = Pool.of(None).each(first_in_part, part_starts)
    return next((position for position in positions if position is not None), None)

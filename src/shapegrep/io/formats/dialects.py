"""How a text file is encoded, and how its lines split into cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import chardet
import numpy as np
import polars as pl

from ...support.errors import ShapegrepError
from ...support.pool import Pool
from ..tables.cells import EMPTY, TIME, WORD, kinds_of

SPACES = " "
ONE_COLUMN = "\t"
# A few words of header are too little to tell other code pages from these. Digits read the same.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# A single control character, such as ESC, would make chardet give up. NUL shows UTF-16, and stays.
_CONTROLS = bytes([*range(1, 9), *range(14, 32)])
_CONTROLS_AS_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))
_BLOCK_BYTES = 1 << 17
_BYTES_PER_THREAD = 1 << 24
_SEPARATORS = "\t;|,"  # A comma comes last, as it may be a decimal mark.


def guess_encoding(file: Path) -> str:
    """The file's encoding, judged by its first block that is not plain ASCII."""
    with file.open("rb") as stream:
        block = stream.read(_BLOCK_BYTES)
        if block.isascii() and b"\0" not in block[:100] and (places := _beyond_ascii(file)):
            stream.seek(places[0] - places[0] % _BLOCK_BYTES)
            block = stream.read(_BLOCK_BYTES)
        block += stream.read(4)  # The rest of its last character.
    block = block.translate(_CONTROLS_AS_SPACES)
    encoding = chardet.detect(block, include_encodings=_ENCODINGS, max_bytes=len(block))["encoding"]
    return "utf-8" if encoding in (None, "ascii") else str(encoding)


def _beyond_ascii(file: Path) -> list[int]:
    """Where the first byte that is not ASCII lies, in each part of the file that has one."""

    def in_part(start: int) -> int | None:
        part = np.memmap(file, mode="r")[start : start + _BYTES_PER_THREAD]
        return start + int(np.argmax(part > 127)) if part.max() > 127 else None

    places = Pool.of(None).each(in_part, range(0, file.stat().st_size, _BYTES_PER_THREAD))
    return [place for place in places if place is not None]


def requoted(line: str) -> str:
    """The line with double quotes around each cell that has single ones."""
    if "'" not in line or '"' in line:
        return line
    return re.sub(r"(?<![^\s,;|])'([^']*)'(?= *(?:[\t,;|]|$)| ')", r'"\1"', line)


def guess_separator(lines: list[str], decimal: str | None) -> str:
    """The separator of some lines, judged by those with digits in their later half."""
    if not re.search(f"[ {_SEPARATORS}]", "".join(lines)):
        return ONE_COLUMN
    data = [line for line in lines if re.search(r"\d", line)] or lines
    later = data[len(data) // 2 :][:40]
    forms = [re.sub(r"[^\t;|]", "", line) for line in later]
    usual = max(forms, key=forms.count)
    later = [line for line, form in zip(later, forms, strict=True) if form == usual]
    # Quoted text would mislead the sniffer, and can make it very slow.
    sample = re.sub(r"\"[^\"]*\"|['\"]", "x", "".join(line[:9999] for line in later[:3]))
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        separator = sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:  # The rows differ in length, or there is no separator.
        separator = max(_SEPARATORS, key=sample.count) if set(sample) & set(_SEPARATORS) else ","
    if separator != "," or any("," in line for line in lines if not re.search(r"\d,\d", line)):
        return separator if separator in sample else _without_separator(lines[0], later)
    return _where_commas_are_between_digits(lines[0], later, decimal)


def _without_separator(first: str, data: list[str]) -> str:
    """A space may also stand between thousands, as it does under a header of one word."""
    alone, spaced = _share_of_data(data, ONE_COLUMN), _share_of_data(data, SPACES)
    return SPACES if spaced > alone or (spaced == alone and len(first.split()) > 1) else ONE_COLUMN


def _where_commas_are_between_digits(first: str, data: list[str], decimal: str | None) -> str:
    """The separator of lines whose commas may all be decimal marks."""
    other = _without_separator(first, data)
    if "," not in "".join(data):
        return other
    with_commas, without = _share_of_data(data, ","), _share_of_data(data, other)
    favoured = decimal == "," or "," not in first
    return other if without > with_commas or (favoured and without > 0.9) else ","


def _share_of_data(lines: list[str], separator: str) -> float:
    """The share of cells that hold data, counting only rows of the usual width."""
    rows = [row for _, row in split(lines, separator)]
    widths = np.array([len(row) for row in rows] or [0])
    usual = np.bincount(widths).argmax()
    cells = [cell for row in rows if len(row) == usual for cell in row[:100]]
    useless = (WORD, EMPTY, TIME) if usual == 1 else (WORD, EMPTY)
    is_data = ~np.isin(kinds_of(pl.Series(cells, dtype=pl.String)), useless)
    return float(is_data.mean() * np.mean(widths == usual)) if cells else 0.0


def split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of the line where it starts."""
    if separator == SPACES:  # A unit in brackets stays with its name.
        lines = (re.sub(r"(?<=\w) (?=[(\[]\D)", "", " ".join(line.split())) for line in lines)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for row in reader:
            yield start, row
            start = reader.line_num
    except csv.Error:
        raise ShapegrepError(
            f"line {start + 1} has an unclosed quote, or a cell longer than the limit of "
            f"{csv.field_size_limit():,} characters"
        ) from None

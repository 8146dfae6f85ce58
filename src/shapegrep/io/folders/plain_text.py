"""Reads a small text file whose header is known from another file, without studying its dialect.

That study takes several times as long as reading a day's rows. Whatever is not perfectly regular
is left to the full reader, so the two never differ.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from ..formats.unpack import first_bytes

# In a file of more bytes than this, studying the dialect takes little of the time.
_MOST_BYTES = 1 << 23


class PlainHeader(NamedTuple):
    """A first line that holds nothing but the names of the columns."""

    line: bytes
    separator: str
    width: int

    @classmethod
    def of(cls, path: Path, names: list[str]) -> "PlainHeader | None":
        """The header of a file that has been found to have those columns, if it is so plain."""
        first_line = first_bytes(path, 1 << 16).partition(b"\n")[0]
        for separator in ",;\t|":
            if len(names) > 1 and first_line.rstrip(b"\r") == separator.join(names).encode():
                return cls(first_line + b"\n", separator, len(names))
        return None

    def starts(self, path: Path) -> bool:
        """Whether a small file starts with this header, and then with a number or a date."""
        start = first_bytes(path, len(self.line) + 1)
        return (
            start[:-1] == self.line and start[-1:].isdigit() and path.stat().st_size < _MOST_BYTES
        )

    def read(self, path: Path, wanted: Mapping[int, Any]) -> list[pl.Series] | None:
        """Some columns, by their places and likely types. None if any row is not just as expected.

        The first column must have a type, which a comment or a row of totals would not fit.
        """
        if not wanted.get(0):
            return None
        text = path.read_bytes()
        has_whole_rows = text.count(self.separator.encode()) == text.count(b"\n") * (self.width - 1)
        if not has_whole_rows or not text.endswith(b"\n") or b'"' in text or b"'" in text:
            return None

        schema: dict[str, Any] = {str(place): pl.String for place in range(self.width)}
        columns = []
        for place, type_or_parser in wanted.items():
            column = pl.col(str(place))
            if isinstance(type_or_parser, type):
                schema[str(place)] = type_or_parser
            elif type_or_parser:
                column = type_or_parser(column)
            columns.append(column)
        rows = pl.scan_csv(
            text, has_header=False, skip_lines=1, separator=self.separator, schema=schema
        )
        try:
            frame = rows.select(columns).collect()
        except pl.exceptions.PolarsError:
            return None
        return None if frame["0"].has_nulls() else frame.get_columns()

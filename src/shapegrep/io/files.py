"""CSV and Parquet files as Polars tables."""

import csv
import os
import sys
from pathlib import Path

import polars as pl

from ..errors import ShapegrepError, quoted
from .times import ISO_DATE

_PARQUET_MAGIC = b"PAR1"
_HEAD_BYTES = 4096


def read_table(path: str | os.PathLike[str]) -> pl.DataFrame:
    """CSV cells stay text, so that the choice of columns can see and name what is wrong."""
    name = "standard input" if path == "-" else quoted(os.fspath(path))
    try:
        source: Path | bytes = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser()
        if isinstance(source, Path) and not source.is_file():
            source = source.read_bytes()  # A pipe can be read only once.
        if isinstance(source, Path):
            with source.open("rb") as file:
                head = file.read(_HEAD_BYTES)
        else:
            head = source[:_HEAD_BYTES]
        if head.startswith(_PARQUET_MAGIC):
            return pl.read_parquet(source, glob=False)
        table = pl.read_csv(
            source, separator=_separator(head), has_header=False, infer_schema=False, glob=False
        )
    except OSError as error:
        raise ShapegrepError(f"cannot read {name}: {error.strerror or error}") from None
    except pl.exceptions.NoDataError:
        raise ShapegrepError(f"{name} is empty") from None
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise ShapegrepError(
            f"cannot read {name} ({quoted(cause)}): save it as Parquet, or as UTF-8 CSV "
            "that starts with its header and has as many cells in every row"
        ) from None
    return _with_header(table, name)


def _separator(head: bytes) -> str:
    try:
        return csv.Sniffer().sniff(head.decode(errors="replace"), ",;\t|").delimiter
    except csv.Error:  # One column has none.
        return ","


def _with_header(table: pl.DataFrame, name: str) -> pl.DataFrame:
    if table.width > 1:  # In a single column, an empty line is a missing value.
        table = table.filter(pl.any_horizontal(pl.all().str.strip_chars() != ""))
    if not table.height:
        raise ShapegrepError(f"{name} is empty")
    cells = pl.Series([(cell or "").strip() for cell in table.row(0)])
    if table.height == 1 and cells.str.contains("\r", literal=True).any():
        raise ShapegrepError(f"{name} ends its lines with CR alone: save it with LF or CRLF")
    is_data = cells.cast(pl.Float64, strict=False).is_not_null() | cells.str.contains(ISO_DATE)
    if (is_data | (cells == "")).all():
        return table.rename({old: f"column_{i}" for i, old in enumerate(table.columns, 1)})
    if not cells[-1] and table[:, -1].count():
        raise ShapegrepError(
            f"the first line of {name} does not name the last column: "
            "remove any title above the header, or add the name"
        )
    if cells.is_duplicated().any():
        repeated = cells.filter(cells.is_duplicated())[0]
        raise ShapegrepError(f"{name} has several columns named {quoted(repeated)}: rename them")
    return table[1:].rename(dict(zip(table.columns, cells, strict=True)))

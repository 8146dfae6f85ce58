"""CSV and Parquet files as Polars tables."""

import os
import sys
from pathlib import Path

import polars as pl

from ..errors import ShapegrepError, quoted
from .times import ISO_DATE

_PARQUET_MAGIC = b"PAR1"


def read_table(path: str | os.PathLike[str]) -> pl.DataFrame:
    """CSV cells stay text, so that the choice of columns can see and name what is wrong."""
    name = "standard input" if path == "-" else quoted(os.fspath(path))
    try:
        source: Path | bytes = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser()
        if isinstance(source, Path) and not source.is_file():
            source = source.read_bytes()  # A pipe can be read only once.
        if isinstance(source, Path):
            with source.open("rb") as file:
                magic = file.read(len(_PARQUET_MAGIC))
        else:
            magic = source[: len(_PARQUET_MAGIC)]
        if magic == _PARQUET_MAGIC:
            return pl.read_parquet(source, glob=False)
        table = pl.read_csv(source, has_header=False, infer_schema=False, glob=False)
    except OSError as error:
        raise ShapegrepError(f"cannot read {name}: {error.strerror or error}") from None
    except pl.exceptions.NoDataError:
        raise ShapegrepError(f"{name} is empty") from None
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise ShapegrepError(
            f"cannot read {name} ({quoted(cause)}): save it as Parquet, or as UTF-8 CSV "
            "with commas and one header row"
        ) from None
    return _with_header(table, name)


def _with_header(table: pl.DataFrame, name: str) -> pl.DataFrame:
    cells = pl.Series([(cell or "").strip() for cell in table.row(0)])
    if len(cells) == 1 and cells.str.contains(r"[;\t|]").any():
        raise ShapegrepError(f"{name} is not separated by commas: save it as CSV with commas")
    is_data = cells.cast(pl.Float64, strict=False).is_not_null() | cells.str.contains(ISO_DATE)
    if is_data.all():
        return table.rename({old: f"column_{i}" for i, old in enumerate(table.columns, 1)})
    if cells.is_duplicated().any():
        repeated = cells.filter(cells.is_duplicated())[0]
        raise ShapegrepError(f"{name} has several columns named {quoted(repeated)}: rename them")
    return table[1:].rename(dict(zip(table.columns, cells, strict=True)))

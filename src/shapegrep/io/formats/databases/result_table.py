"""The result of a query, as a table."""

from contextlib import suppress

import polars as pl

from ...tables.table import Cells, Table, Wanted


class ResultTable(Table):
    """A table that parses plain time stamps as quickly as a CSV file's, since SQLite's are text."""

    def __init__(self, columns: list[pl.Series]) -> None:
        frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
        super().__init__(frame, [(column.name,) for column in columns])

    def fetch(self, wanted: Wanted) -> Cells:
        cells = super().fetch(wanted)
        for column, type_or_parser in wanted.items():
            if type_or_parser is None or isinstance(type_or_parser, type):
                continue
            # If a stamp further down is not like the first ones, the column stays text.
            with suppress(pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError):
                texts = cells[column].to_frame().lazy()
                parsed = texts.select(type_or_parser(pl.first().cast(pl.String)))
                cells[column] = parsed.collect().to_series()
        return cells

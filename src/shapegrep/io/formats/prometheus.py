"""Makes a long table of Prometheus' answer to a range query, with a column for each label.

    {"data": {"result": [{"metric": {"pod": "web-1"}, "values": [[1747474200, "0.5"], ...]}, ...]}}

The list of results may also stand alone, as promtool prints it.
"""

from typing import Any

import numpy as np
import polars as pl

from ...support.errors import ShapegrepError
from ..tables.table import Table
from .cell_grid import check_room
from .frames import side_by_side

# A series that lacks a label has this in its column. An empty cell would leave its rows out.
NO_LABEL = "(none)"


def range_results(document: Any) -> list[dict[str, Any]]:
    """Return the series in a parsed JSON document. There are none unless it is Prometheus'."""
    for key in ("data", "result"):
        if isinstance(document, dict):
            document = document.get(key, document)
    if isinstance(document, list) and all(map(_is_series, document)):
        return [result for result in document if result["values"]]
    return []


def _is_series(result: Any) -> bool:
    match result:
        case {"metric": dict(), "values": [] | [[int() | float(), str()], *_]}:
            return True
    return False


def prometheus_table(results: list[dict[str, Any]], series_keys: list[str]) -> Table:
    """Make a table with the columns time, value, the labels, and series."""
    samples = [sample for result in results for sample in result["values"]]
    labels = dict.fromkeys(label for result in results for label in result["metric"])
    check_room(len(samples), len(labels))
    try:
        times = pl.Series([float(time) for time, _ in samples])
        # Values are written as text, so that they can be NaN or +Inf.
        values = pl.Series([float(value) for _, value in samples])
    except (TypeError, ValueError, OverflowError):
        raise ShapegrepError("a sample in its `values` is not a time and a number") from None

    lengths = [len(result["values"]) for result in results]
    result_of_row = np.repeat(np.arange(len(results)), lengths)
    columns = [times, values, pl.Series(series_keys).gather(result_of_row)]
    # Columns that JSON leaves unnamed go by their number, and so do these.
    names: list[tuple[str, ...]] = [("time", "column_1"), ("value", "column_2"), ("series",)]
    for label in labels:
        cells = pl.Series([str(result["metric"].get(label) or NO_LABEL) for result in results])
        columns.append(cells.gather(result_of_row))
        names.append((f"metric.{label}" if label in ("time", "value", "series") else label,))
    # As an index, a label like code="200" is not taken for a measurement.
    return side_by_side(columns, names, index=[0, *range(2, len(columns))])

"""Makes a long table of the records in Apple Health's export.xml.

One list holds the records of every type, from heart rate to sleep. Each has three dates, and they
stand in the order in which the phone stored them, which may be one device after another.
"""

import polars as pl

from ...support.errors import SeveralSeries, count, listed
from ..options import Reading, names_in
from ..tables.table import Table

# The records lie at this path.
HEALTH_RECORDS = ("HealthData", "Record")
# Of a record's attributes, these become columns. The first is the time.
_COLUMNS = ("startDate", "endDate", "creationDate", "type", "sourceName", "unit", "value")


def health_table(records: pl.DataFrame, reading: Reading) -> Table:
    """Keep the records that hold a number, with each type's together and in order of time."""
    attributes = [name for name in _COLUMNS if name in records.columns]
    frame = records.select(attributes).with_columns(pl.col("value").cast(pl.Float64, strict=False))
    frame = frame.drop_nulls("value").sort("type", "startDate", maintain_order=True)
    notes = []
    if left_out := len(records) - len(frame):
        notes.append(f"left out {count(left_out, 'record')} without a number, such as of sleep")

    key_names = [Table(frame).named("by", name).name for name in names_in(reading.by)]
    if "type" not in key_names:
        _refuse_several_types(frame["type"])
    if "sourceName" in frame.columns and "sourceName" not in key_names:
        # Devices measure a type in one unit. Their column would have the whole table refused as
        # several series, even if the user wants a type that only one of them records.
        if frame.n_unique(["type", "sourceName"]) > frame.n_unique("type"):
            notes.append("a type's sources are one series; add `by` sourceName to keep them apart")
        frame = frame.drop("sourceName")

    table = Table(frame, index=[0])
    table.notes = tuple(notes)
    return table


def _refuse_several_types(types: pl.Series) -> None:
    """Types have different units, so they are no one series even where their times never meet."""
    names = types.unique(maintain_order=True)
    if len(names) > 1:
        raise SeveralSeries(
            "the table holds several series, told apart by column 'type': give that as `by`, "
            f"and choose with `only` from {listed(names)}",
            ["type"],
        )

"""Text formats in which one line holds many samples, among fields of other kinds.

These are the .ts and .tsf files of the time series archives, and NEM12 files of meter readings.
Each reader looks at the first lines, and gives None if the file is not its own.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from ...support.errors import ShapegrepError, quoted
from ..tables.table import Table
from .frames import side_by_side
from .layout import check_width

_ARCHIVE_HEADER = ("@", "#", "%")
_SAMPLE = r"\s*(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|\?|NaN)\s*"
_SAMPLES = rf"{_SAMPLE}(?:,{_SAMPLE})+"
_LABELLED_SAMPLES = re.compile(rf"{_SAMPLES}(?::{_SAMPLES})*:[^:,]+")
_ENDS_IN_A_CLOCK = re.compile(r",\s*\d\d?:\d\d$")

_METER_RECORD = "200"
_DAY_RECORD = "300"
_QUALITY_RECORD = "400"
_NO_READING = "N"  # The quality of intervals that hold a 0 for want of a reading.
_MINUTES_IN_A_DAY = 1440
_MOST_TITLE_LINES = 20


def read_series_rows(file: Path, first_lines: list[str]) -> Table | None:
    """The table in a UTF-8 file, if its first lines show one of these formats."""
    filled = [line.strip() for line in first_lines if line.strip()]
    if _is_archive(filled):
        return _archive_table(_lines_of(file))
    if separator := _meter_separator(filled):
        return _meter_table(_lines_of(file), separator)
    return None


def _lines_of(file: Path) -> Iterator[str]:
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        yield from filter(None, map(str.strip, lines))


def _is_archive(lines: list[str]) -> bool:
    rows = [line for line in lines if not line.startswith(_ARCHIVE_HEADER)]
    if not rows or ":" not in rows[0]:
        return False
    keywords = {line.split()[0].lower() for line in lines if line.startswith("@")}
    if "@data" in keywords:  # ARFF files have that line too, and end their rows in no such way.
        return "@attribute" not in keywords or bool(re.search(f":{_SAMPLES}$", rows[0]))
    is_labelled = all(map(_LABELLED_SAMPLES.fullmatch, rows))
    return is_labelled and not all(map(_ENDS_IN_A_CLOCK.search, rows))


def _archive_table(lines: Iterable[str]) -> Table:
    """A row for each list of samples. The line's other fields are its label."""
    labels: list[str] = []
    rows: list[list[str]] = []
    data = (line for line in lines if not line.startswith(_ARCHIVE_HEADER))
    for number, line in enumerate(data):
        if line.startswith("("):
            raise ShapegrepError("its samples have stamps of their own: save it as a long table")
        fields = line.split(":")
        label = ", ".join(field.strip() for field in fields if "," not in field)
        dimensions = [field.split(",") for field in fields if "," in field]
        for dimension, samples in enumerate(dimensions, 1):
            is_alone = len(dimensions) == 1
            labels.append(label if is_alone else f"{label} #{number}, dim {dimension}".strip())
            rows.append(samples)
    width = max(map(len, rows), default=0)
    check_width(width)
    padded = [row + [""] * (width - len(row)) for row in rows]
    columns = [pl.Series(labels), *map(pl.Series, zip(*padded, strict=True))]
    table = side_by_side(columns, [("label",), *[()] * width], index=[0])
    table.has_known_labels = True
    return table


def _meter_separator(lines: list[str]) -> str | None:
    """The separator of a file in which a meter's record is followed by that of a day."""
    starts = "\n".join(re.sub('[" ]', "", line[:30]) for line in lines[:_MOST_TITLE_LINES])
    found = re.search(rf"(?m)^{_METER_RECORD}([,;\t]).*\n{_DAY_RECORD}\1\d{{8}}\1", starts)
    return found[1] if found else None


def _meter_table(lines: Iterable[str], separator: str) -> Table:
    """A long table, with a series for each meter and channel, and a row for each interval."""
    days: dict[tuple[str, datetime], list[str]] = {}  # A later record of a day corrects it.
    key = ""
    intervals = 0
    readings: list[str] = []
    for record in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        try:
            if record[0] == _METER_RECORD:
                key = f"{record[1]} {record[4]}"
                intervals = _MINUTES_IN_A_DAY // int(record[8])
            elif record[0] == _DAY_RECORD:
                readings = _readings_of_day(record, intervals)
                days[key, datetime.strptime(record[1], "%Y%m%d")] = readings
            elif record[0] == _QUALITY_RECORD and record[3].startswith(_NO_READING):
                for interval in range(int(record[1]) - 1, int(record[2])):
                    readings[interval] = ""
        except (ValueError, IndexError, ZeroDivisionError):
            raise ShapegrepError(
                f"its record {quoted(','.join(record))} is not as NEM12 defines it: correct it"
            ) from None
    times = [
        np.datetime64(day, "ms") + np.arange(len(cells)) * np.timedelta64(86_400_000 // len(cells))
        for (_, day), cells in days.items()
    ]
    table = side_by_side(
        [
            pl.Series("time", np.concatenate(times)),
            pl.Series("value", [cell for cells in days.values() for cell in cells]),
            pl.Series("series", [key for (key, _), cells in days.items() for _ in cells]),
        ]
    )
    table.decimal_hint = "," if separator == ";" else None
    return table


def _readings_of_day(record: list[str], intervals: int) -> list[str]:
    """The record holds its code and date, a reading for each interval, and then their quality."""
    quality = record[2 + intervals]
    if intervals < 1 or not quality[:1].isalpha():
        raise ValueError("it has another number of readings than its meter's interval gives")
    if quality.startswith(_NO_READING):
        return [""] * intervals
    return record[2 : 2 + intervals]

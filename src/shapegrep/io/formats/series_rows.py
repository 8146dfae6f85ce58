"""Reads the text formats in which one line holds many samples, among fields of other kinds.

The .ts and .tsf files of the time series archives have a header of lines like "@data", and then
a line for each case. Colons separate its labels and its dimensions, and commas its samples:

    0.1,0.4,0.2:1.5,1.1,1.3:walking

NEM12 files of meter readings have records that start with a code. A meter's record is followed by
one for each day, and a day's record may be followed by some on the quality of its intervals:

    200,<meter>,,,<channel>,,,,<minutes in an interval>
    300,<date>,<reading>,<reading>,...,<quality>
    400,<first interval>,<last interval>,<quality>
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
from .cell_grid import check_width
from .frames import side_by_side

# In an archive, the lines of the header and of comments start with one of these.
_ARCHIVE_HEADER_MARKS = ("@", "#", "%")
# A sample in an archive is a number, or ? or NaN for a missing one.
_SAMPLE = r"\s*(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|\?|NaN)\s*"
# One dimension of a case has two or more samples.
_SAMPLES = rf"{_SAMPLE}(?:,{_SAMPLE})+"
# This matches a case in a .ts file.
_SAMPLES_THEN_LABEL = re.compile(rf"{_SAMPLES}(?::{_SAMPLES})*:[^:,]+")
# This matches the end of a case in a .tsf file, whose labels come first.
_ENDS_IN_SAMPLES = rf":{_SAMPLES}$"
# This matches the end of a CSV row whose last cell is a time of day.
_ENDS_IN_A_CLOCK = re.compile(r",\s*\d\d?:\d\d$")

# NEM12 defines these codes for its records.
_METER_RECORD = "200"
_DAY_RECORD = "300"
_QUALITY_RECORD = "400"
# Intervals of this quality hold a 0 because there was no reading.
_NO_READING = "N"
# This matches a meter's record and the start of a day's. Its group is their separator.
_METER_THEN_DAY = re.compile(rf"^{_METER_RECORD}([,;\t]).*\n{_DAY_RECORD}\1\d{{8}}\1", re.MULTILINE)
# The first meter and day are sought in this many lines, since titles may stand above them.
_MAX_TITLE_LINES = 20
# NEM12 divides a day of this many minutes into equal intervals.
_MINUTES_IN_A_DAY = 1440

# This holds a day's readings under the key of their series and the date.
_DailyReadings = dict[tuple[str, datetime], list[str]]


def read_series_rows(file: Path, first_lines: list[str]) -> Table | None:
    """Read a UTF-8 file if its first lines show one of these formats, or else return None."""
    filled_lines = [line.strip() for line in first_lines if line.strip()]
    if _is_archive(filled_lines):
        return _archive_table(_filled_lines_of(file))
    if separator := _nem12_separator(filled_lines):
        return _nem12_table(_filled_lines_of(file), separator)
    return None


def _filled_lines_of(file: Path) -> Iterator[str]:
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        yield from filter(None, map(str.strip, lines))


# The time series archives


def _is_archive(lines: list[str]) -> bool:
    cases = [line for line in lines if not line.startswith(_ARCHIVE_HEADER_MARKS)]
    if not cases or ":" not in cases[0]:
        return False
    keywords = {line.split()[0].lower() for line in lines if line.startswith("@")}
    if "@data" not in keywords:
        # A CSV row like "1.5,2.5,12:30" also looks like samples and a label.
        are_labelled = all(map(_SAMPLES_THEN_LABEL.fullmatch, cases))
        return are_labelled and not all(map(_ENDS_IN_A_CLOCK.search, cases))
    if "@attribute" in keywords:
        # An ARFF file has both keywords too, but only .tsf ends its rows in a colon and samples.
        return bool(re.search(_ENDS_IN_SAMPLES, cases[0]))
    return True


def _archive_table(lines: Iterable[str]) -> Table:
    """Make a table with a row for each dimension of each case: its label, and then its samples."""
    labels: list[str] = []
    rows: list[list[str]] = []
    cases = (line for line in lines if not line.startswith(_ARCHIVE_HEADER_MARKS))
    for case_number, case in enumerate(cases):
        if case.startswith("("):
            raise ShapegrepError("its samples have stamps of their own: save it as a long table")
        fields = case.split(":")
        label = ", ".join(field.strip() for field in fields if "," not in field)
        dimensions = [field.split(",") for field in fields if "," in field]
        for dimension, samples in enumerate(dimensions, 1):
            if len(dimensions) == 1:
                labels.append(label)
            else:
                labels.append(f"{label} #{case_number}, dim {dimension}".strip())
            rows.append(samples)

    width = max(map(len, rows), default=0)
    check_width(width)
    padded_rows = [row + [""] * (width - len(row)) for row in rows]
    sample_columns = [pl.Series(cells) for cells in zip(*padded_rows, strict=True)]
    no_names: list[tuple[str, ...]] = [()] * width
    table = side_by_side([pl.Series(labels), *sample_columns], [("label",), *no_names], index=[0])
    table.is_labelled_by_index_only = True
    return table


# NEM12


def _nem12_separator(lines: list[str]) -> str | None:
    """Return the separator of a NEM12 file, or None if the lines are not from one."""
    line_starts = [re.sub('[" ]', "", line[:30]) for line in lines[:_MAX_TITLE_LINES]]
    found = _METER_THEN_DAY.search("\n".join(line_starts))
    return found[1] if found else None


def _nem12_table(lines: Iterable[str], separator: str) -> Table:
    """Make a long table, with a series for each meter and channel, and a row for each interval."""
    times = []
    values = []
    keys = []
    for (key, day), readings in _read_days(lines, separator).items():
        interval = np.timedelta64(_MINUTES_IN_A_DAY * 60_000 // len(readings), "ms")
        times.append(np.datetime64(day, "ms") + np.arange(len(readings)) * interval)
        values += readings
        keys += [key] * len(readings)
    table = side_by_side(
        [
            pl.Series("time", np.concatenate(times)),
            pl.Series("value", values),
            pl.Series("series", keys),
        ]
    )
    table.decimal_hint = "," if separator == ";" else None
    return table


def _read_days(lines: Iterable[str], separator: str) -> _DailyReadings:
    """Collect the readings of each day. A later record of a day corrects an earlier one."""
    days: _DailyReadings = {}
    key = ""
    intervals_in_a_day = 0
    readings: list[str] = []
    for record in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        try:
            if record[0] == _METER_RECORD:
                meter = record[1]
                channel = record[4]
                key = f"{meter} {channel}"
                intervals_in_a_day = _MINUTES_IN_A_DAY // int(record[8])
            elif record[0] == _DAY_RECORD:
                readings = _readings_in(record, intervals_in_a_day)
                day = datetime.strptime(record[1], "%Y%m%d")
                days[key, day] = readings
            elif record[0] == _QUALITY_RECORD and record[3].startswith(_NO_READING):
                # The record numbers the intervals of the latest day from 1.
                for interval in range(int(record[1]) - 1, int(record[2])):
                    readings[interval] = ""
        except (ValueError, IndexError, ZeroDivisionError):
            raise ShapegrepError(
                f"its record {quoted(','.join(record))} is not as NEM12 defines it: correct it"
            ) from None
    return days


def _readings_in(day_record: list[str], intervals: int) -> list[str]:
    """Return the readings that follow a record's code and date. A missing one is ""."""
    quality = day_record[2 + intervals]
    if intervals < 1 or not quality[:1].isalpha():
        raise ValueError("it has another number of readings than its meter's interval gives")
    if quality.startswith(_NO_READING):
        return [""] * intervals
    return day_record[2 : 2 + intervals]

"""`sg.read_groups` on an Apple Health export, beside the parser in Python's library.

Give the number of records as an argument, or take a million.
"""

import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from common import best_times, finish, judge, random_walk

import shapegrep as sg

RECORDS = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
TYPES = 10


def write_export(file):
    values = random_walk(RECORDS, 0).round(2)
    minutes = np.datetime64("2020-01-01T00:00:00") + 60 * np.arange(RECORDS)
    with file.open("w") as stream:
        stream.write('<?xml version="1.0"?>\n<HealthData>\n')
        for row, (minute, value) in enumerate(zip(minutes, values, strict=True)):
            date = f"{minute} +0100".replace("T", " ")
            stream.write(
                f' <Record type="HKQuantityTypeIdentifier{row * TYPES // RECORDS}" '
                'sourceName="Watch" sourceVersion="10.1" unit="count/min" '
                f'creationDate="{date}" startDate="{date}" endDate="{date}" value="{value}">\n'
                '  <MetadataEntry key="HKMetadataKeyHeartRateMotionContext" value="1"/>\n'
                " </Record>\n"
            )
        stream.write("</HealthData>\n")
    return values


def attributes_of_records(file):
    return [record.attrib for record in ElementTree.parse(file).iterfind("Record")]


with tempfile.TemporaryDirectory() as folder:
    export = Path(folder, "export.xml")
    written = write_export(export)
    groups = sg.read_groups(export, by="type")
    if not np.array_equal(np.concatenate([series.values for _, series in groups.members]), written):
        raise SystemExit("the values differ")
    runs = {
        "ours": lambda: sg.read_groups(export, by="type"),
        "ElementTree": lambda: attributes_of_records(export),
    }
    seconds = best_times(runs, rounds=3)
    print(
        f"{RECORDS:,} records, {export.stat().st_size / 1e6:,.0f} MB: "
        f"{seconds['ours']:.2f} s, ElementTree {seconds['ElementTree']:.2f} s"
    )
    judge("time over ElementTree's", seconds["ours"] / seconds["ElementTree"], at_most=1.3)
finish()

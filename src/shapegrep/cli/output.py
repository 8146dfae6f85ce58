"""Results go to standard output, and everything else to standard error."""

import csv
import json
import os
import re
import sys
from datetime import timedelta
from enum import StrEnum
from typing import Any

import numpy as np

from ..matches import FIELDS, Matches
from ..tables import as_text, time_writer

FOUND, NOTHING_FOUND, ERROR, INTERRUPTED = 0, 1, 2, 130

_ARGUMENT = re.compile(r'`([a-z_]+)(?:="(\w+)")?`')


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def tell(message: str) -> None:
    """One line, with the library's argument names as options, and no control characters."""
    message = _ARGUMENT.sub(
        lambda name: f"--{name[1].replace('_', '-')} {name[2] or ''}".rstrip(), message
    )
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
    print(f"shapegrep: {line}", file=sys.stderr)


def write(matches: Matches, form: Format) -> None:
    try:
        if form is Format.JSON:
            for record in _records(matches):
                print(json.dumps(record))
        elif form is Format.CSV:
            writer = csv.DictWriter(sys.stdout, FIELDS, lineterminator="\n")
            writer.writeheader()
            writer.writerows(_records(matches))
        elif matches:
            print(as_text(matches, limit=None, notes=False))
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _records(matches: Matches) -> list[dict[str, Any]]:
    write_time = time_writer(matches)

    def plain(moment: Any) -> Any:
        if isinstance(moment, timedelta | np.timedelta64):
            return moment / np.timedelta64(1, "s")
        if moment is None or isinstance(moment, int | float):
            return moment
        return write_time(moment).replace(" ", "T")

    return [
        {name: getattr(match, name) for name in FIELDS}
        | {"start": plain(match.start), "end": plain(match.end)}
        for match in matches
    ]

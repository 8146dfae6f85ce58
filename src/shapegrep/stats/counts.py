"""How many matches fall in each period, series or pattern."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from ..model.durations import Length, parse_length
from ..model.match import Match
from ..model.series import Series
from ..support.errors import ShapegrepError, listed, quoted

PERIODS = {"minute": "m", "hour": "h", "day": "D", "week": "D", "month": "M", "year": "Y"}
FIELDS = ("key", "pattern")
_MOST_FILLED = 100_000


def parse_grouping(by: object) -> str | Length:
    if isinstance(by, str) and by in (*PERIODS, *FIELDS):
        return by
    try:
        return parse_length("", by)
    except ShapegrepError:
        raise ShapegrepError(
            f"matches are counted by {listed([*PERIODS, *FIELDS])} or a length like 10min, "
            f"not by {quoted(by)}"
        ) from None


def counts_of(
    matches: Sequence[Match], by: object, searched: Iterable[Series], names: dict[str, list[Any]]
) -> dict[Any, int]:
    """The count for each label, in order. With one grouping, labels with no match count 0.

    `names` has the keys and the patterns that there are, as far as they are known.
    """
    groupings = [parse_grouping(one) for one in (by if isinstance(by, list | tuple) else [by])]
    if len(groupings) != 1:
        labels = (tuple(_label(_bin(m, one), one) for one in groupings) for m in matches)
        return dict(sorted(Counter(labels).items(), key=lambda pair: _order(pair[0])))
    [grouping] = groupings
    found = Counter(_bin(match, grouping) for match in matches)
    if isinstance(grouping, str) and grouping in FIELDS:
        return {name: found[name] for name in dict.fromkeys([*names[grouping], *found])}
    ends = [_place(one, at, grouping) for one in searched if len(one) for at in (0, len(one) - 1)]
    every = sorted({*found, *ends})
    if every and every[-1] - every[0] < _MOST_FILLED:
        every = list(range(every[0], every[-1] + 1))
    return {_label(number, grouping): found[number] for number in every}


def _order(labels: tuple[Any, ...]) -> list[Any]:
    return ["" if label is None else label for label in labels]


def _bin(match: Match, grouping: str | Length) -> Any:
    if isinstance(grouping, str) and grouping in FIELDS:
        return getattr(match, grouping)
    return _place(replace(match.window, rows=match.rows), match.at_sample, grouping)


def _place(series: Series, sample: int, grouping: str | Length) -> int:
    """The number of the period that holds a sample. Dates go by their own zone's clock."""
    moment: Any = series.time_at(sample)
    if series.is_dated:
        moment = np.datetime64(
            moment.replace(tzinfo=None) if isinstance(moment, datetime) else moment
        )
    if isinstance(grouping, str):
        if not series.is_dated:
            raise ShapegrepError(
                f"the data has no dates, so it cannot be counted by {grouping}: "
                "give a length, like 10min or 1000rows"
            )
        number = int(moment.astype(f"M8[{PERIODS[grouping]}]").astype(np.int64))
        return (number + 3) // 7 if grouping == "week" else number  # 1970 began on a Thursday.
    if not grouping.is_time("count_by", series):
        return int(series.row_at(sample) // grouping.amount)
    if series.is_dated:
        raise ShapegrepError(f"dates are counted by {listed(PERIODS)}, not by a length")
    if series.has_clock:
        return int(np.timedelta64(moment) / np.timedelta64(1, "s") // grouping.amount)
    return int(moment // grouping.in_units_of(series.time_unit).amount)


def _label(number: Any, grouping: str | Length) -> Any:
    """Where a period starts: as a date, or as a number of rows, seconds or the times' own units."""
    if isinstance(grouping, Length):
        start = number * grouping.amount
        return int(start) if start.is_integer() else start
    if grouping in FIELDS:
        return number
    start = np.array(7 * number - 3 if grouping == "week" else number, f"M8[{PERIODS[grouping]}]")
    return str(start).replace("T", " ") + ":00" * (grouping == "hour")

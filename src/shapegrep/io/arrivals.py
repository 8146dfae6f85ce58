"""A recording as a live stream would have brought it, for a back-test.

Reading a file mends it with hindsight: codes are judged by the whole column, and a late row is
sorted or averaged into the past. A watch could do neither, so a back-test reads the samples as
they were written, and takes two views of them. In both, `has_codes` says whether numbers like
-9999 may stand for missing values.
"""

from dataclasses import replace

import numpy as np

from ..model.series import Series, rises
from .options import Reading
from .tables.codes import with_codes_judged_by_past, with_codes_judged_by_whole
from .times.order import in_arrival_order
from .times.timing import replaces_times, timed


def with_hindsight(written: Series, reading: Reading, has_codes: bool) -> Series:
    """The series as a search reads it, which shows what followed the alerts."""
    series = with_codes_judged_by_whole(written) if has_codes else written
    return timed(series, replace(reading, as_written=False))


def as_it_arrived(written: Series, reading: Reading, has_codes: bool) -> Series:
    """The samples in the order in which a watch would have met them, each with its row."""
    series = written.numbered(0, len(written) - 1)
    times_give_order = series.is_dated or not replaces_times(series, reading)
    if times_give_order and series.times is not None and not rises(series.times):
        series = in_arrival_order(series, reading.merge)
    return with_codes_judged_by_past(series) if has_codes else series


def within(arrivals: Series, searched: Series) -> Series:
    """The arrivals whose rows lie in the range that is `searched`."""
    assert arrivals.rows is not None
    searched_rows = np.arange(len(searched)) if searched.rows is None else searched.rows
    return arrivals.take(np.flatnonzero(np.isin(arrivals.rows, searched_rows)))

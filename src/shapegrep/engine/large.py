"""Decides whether a file is searched in pieces, and finds its axis if it is."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import quoted
from ..io import read_series
from ..io.patterns import check_channels
from ..io.reading import Reading
from ..io.spans import span_of, span_of_stored
from ..memory import check_fits
from ..pool import Pool
from ..series import Series, Stored
from ..temporary import temporary_folder
from . import tasks
from .axis import Axis, MarkedAxis
from .plan import Plan, Request

LONGEST_STORED_WINDOW = 1 << 21  # In steps.
_BYTES_PER_VALUE = 32  # With what sorting and converting need.


class Source(NamedTuple):
    series: Series  # Only the first sample, if it is `stored`.
    stored: Stored | None = None
    time_axis: Axis | None = None

    def span(self, text: str) -> Series:
        return span_of_stored(text, self.stored) if self.stored else span_of(text, self.series)

    def plan(self, request: Request) -> Plan:
        check_channels(request.pattern, self.series)
        if self.stored is None:
            return request.plan(self.series)
        size, by_time = self.stored.size, request.goes_by_time(self.series)[0]
        plan = request.plan(self.series, self.time_axis if by_time else Axis(size))
        if min(plan.limits.longest, plan.axis.extent) <= LONGEST_STORED_WINDOW:
            return replace(plan, stored=self.stored)
        advice = f"give a `duration` of at most {LONGEST_STORED_WINDOW:,} samples"
        check_fits("a search for such long windows", _bytes_of(self.series, size), advice)
        return request.plan(replace(self.stored.between(0, size - 1), notes=self.series.notes))


def open_source(data: Any, time: Any, reading: Reading, pool: Pool, cleanup: ExitStack) -> Source:
    """Workers elsewhere read a file's pieces themselves, so for them even a small one is stored."""
    path = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    if (
        path
        and data != "-"
        and (time is None or reading.time)
        and os.path.isfile(path)
        and os.access(path, os.R_OK)
    ):
        from ..io.stored import NeedsCopy, OutOfOrder

        try:
            source = _in_pieces(path, reading, pool, None)
        except NeedsCopy:
            try:
                source = _in_pieces(path, reading, pool, cleanup.enter_context(temporary_folder()))
            except (OutOfOrder, NeedsCopy):
                what = f"{quoted(os.fspath(data))} is not in time order, so reading it"
                check_fits(what, 4 * path.stat().st_size, "sort it first")
                source = None
        if source:
            return source
    return Source(read_series(data, time, reading))


def _in_pieces(path: Path, reading: Reading, pool: Pool, folder: Path | None) -> Source | None:
    from ..io.stored import NeedsCopy, open_stored

    if (opened := open_stored(path, reading, pool.is_remote and not folder, folder)) is None:
        return None
    stored, like = opened
    if like.times is None:
        return Source(like, stored)
    readers = pool if stored.is_shared else Pool(pool.size)
    if axis := MarkedAxis.of_stored(stored, tasks.PIECE_ROWS // 2, readers):
        return Source(like, stored, axis)
    raise NeedsCopy


def _bytes_of(like: Series, size: int) -> int:
    return size * _BYTES_PER_VALUE * (int(like.columns.shape[1]) + (like.times is not None))

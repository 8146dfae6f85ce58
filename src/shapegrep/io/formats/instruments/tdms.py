"""Reads National Instruments' TDMS with npTDMS, which applies each channel's scaling."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import nptdms
import numpy as np
from nptdms.log import log_manager

from ....model.series import Array
from ...options import Reading
from .arrays import with_named_times
from .channels import Channel, EvenClock, Recording, reader_of

# LabVIEW counts time from this year, so a start in it only says how long the program had run.
_EPOCH_YEAR = 1904
# This logger only warns of text that is not UTF-8, which does the samples no harm.
_TEXT_LOGGER = "nptdms.types"


def open_recording(file: Path, reading: Reading, cleanup: ExitStack) -> Recording:
    # Given a path, the library would also open the index file beside it.
    stream = cleanup.enter_context(file.open("rb"))
    with _warnings_as_damage():
        tdms = nptdms.TdmsFile.open(stream)
    sources = [source for group in tdms.groups() for source in group.channels()]
    channels = [_channel(source) for source in sources if _holds_numbers_or_dates(source)]
    return Recording(with_named_times(channels, "/"), file.stat().st_size)


def _holds_numbers_or_dates(source: Any) -> bool:
    if not len(source):
        return False
    if source.data_type in (nptdms.types.TimeStamp, nptdms.types.DaqMxRawData):
        return True
    return source.data_type.nptype is not None and source.data_type.nptype.kind in "biuf"


def _channel(source: Any) -> Channel:
    def load() -> Array:
        with _warnings_as_damage():
            samples: Array = source.read_data()
        return samples

    return Channel(
        name=source.name,
        size=len(source),
        read=reader_of(load),
        clock=_clock(source.properties),
        unit=str(source.properties.get("unit_string", "")),
        group=f"{source.group_name}/",
        holds_dates=source.data_type is nptdms.types.TimeStamp,
    )


def _clock(properties: dict[str, Any]) -> EvenClock | None:
    """Return the clock of a channel that was written as a waveform."""
    period = properties.get("wf_increment")
    if not period:
        return None
    stamp = properties.get("wf_start_time")
    start = stamp.item() if isinstance(stamp, np.datetime64) else None
    if not isinstance(start, datetime) or start.year <= _EPOCH_YEAR:
        return EvenClock(float(period))
    offset = timedelta(seconds=properties.get("wf_start_offset", 0))
    return EvenClock(float(period), start.replace(tzinfo=UTC) + offset)


@contextmanager
def _warnings_as_damage() -> Iterator[None]:
    """Raise what the library logs. It goes on after a cut, or a scale that it does not know."""
    messages = []

    def intercept(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.name != _TEXT_LOGGER:
            messages.append(record.getMessage().partition(", will")[0])
        return False

    with ExitStack() as restore:
        for logger in log_manager.loggers.values():
            logger.addFilter(intercept)
            restore.callback(logger.removeFilter, intercept)
        yield
    if messages:
        raise EOFError(messages[0])

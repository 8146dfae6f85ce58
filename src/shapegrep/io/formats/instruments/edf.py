"""Reads EDF and BDF with edfio, and the annotations of EDF+ and BDF+."""

from contextlib import ExitStack
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import edfio
from edfio.edf_annotations import _get_data_record_onset

from ....model.series import Array
from ...label_annotations import Annotation
from ...options import Reading
from ..no_samples import NoSamples
from ..unpack import first_bytes
from .channels import UNCALIBRATED, Channel, EvenClock, Recording, reader_of

# The header has the number of data records here. The library replaces it with the number it finds.
_RECORD_COUNT = slice(236, 244)
# A file whose date is unknown or was removed has this one.
_NO_DATE = date(1985, 1, 1)


def open_recording(file: Path, reading: Reading, cleanup: ExitStack) -> Recording:
    edf = _open(file, reading.encoding)
    start = _start_of(edf)
    block_starts = _record_starts(edf)
    channels = [
        Channel(
            name=signal.label.strip(),
            size=edf.num_data_records * signal.samples_per_data_record,
            read=reader_of(partial(getattr, signal, "data")),
            clock=EvenClock(1 / signal.sampling_frequency, start, block_starts),
            unit=signal.physical_dimension.strip() if _is_calibrated(signal) else UNCALIBRATED,
        )
        for signal in edf.signals
        if signal.samples_per_data_record
    ]
    if not channels:
        raise NoSamples("it holds only annotations: give it as `labels` or `like`")
    return Recording(channels, file.stat().st_size)


def read_annotations(file: Path) -> list[Annotation]:
    """Read the annotations. The text of each is its kind."""
    edf = _open(file, None)
    start = _start_of(edf)
    return [
        Annotation(
            start=timedelta(seconds=max(onset, 0)),
            end=timedelta(seconds=onset + duration) if duration else None,
            kind=text.strip() or None,
            recording_start=start,
        )
        for onset, duration, text in edf.annotations
        if onset + (duration or 0) >= 0  # Others lie before the first sample.
    ]


def _open(file: Path, encoding: str | None) -> edfio.Edf | edfio.Bdf:
    header = first_bytes(file, _RECORD_COUNT.stop)
    read = edfio.read_bdf if header.startswith(b"\xff") else edfio.read_edf
    # The standard asks for ASCII, but many files spell µV in Latin-1.
    edf = read(file, header_encoding=encoding or "latin-1")
    declared = int(header[_RECORD_COUNT])
    if edf.num_data_records < declared:
        raise EOFError(f"it has {edf.num_data_records:,} of {declared:,} data records")
    return edf


def _start_of(edf: edfio.Edf | edfio.Bdf) -> datetime | None:
    """Return the local date and time of the first sample, unless they were removed."""
    try:
        start = edf.startdatetime
    except ValueError:  # This includes the library's AnonymizedDateError.
        return None
    return None if start.date() == _NO_DATE else start


def _record_starts(edf: edfio.Edf | edfio.Bdf) -> tuple[float, ...]:
    """Return the seconds from the first data record to each, if the recording may pause."""
    if not edf.reserved.startswith(("EDF+D", "BDF+D")) or not edf.signals:
        return ()
    # The library's public names tell only whether there are pauses, and not where.
    records: Array = edf._timekeeping_signal.digital.reshape(edf.num_data_records, -1)
    onsets = [_get_data_record_onset(record) for record in records]
    return tuple(float(onset - onsets[0]) for onset in onsets)


def _is_calibrated(signal: Any) -> bool:
    """Whether the header gives a scale. Without one, the library returns the stored numbers."""
    try:
        ranges = (signal.physical_range, signal.digital_range)
    except ValueError:
        return False
    return all(least != most for least, most in ranges)

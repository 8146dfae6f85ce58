"""Reads PhysioNet's WFDB records, and their annotations, with wfdb.

A record is a header, NAME.hea, and the signal files that it names. The header of a long record may
instead name segments, each of which is a record in the same folder.
"""

from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import wfdb
from wfdb.io.annotation import is_qrs

from ....model.series import Array
from ....support.errors import ShapegrepError, quoted
from ...label_annotations import Annotation
from ...options import Reading
from ..recordings import SIGNAL_SUFFIXES
from .channels import UNCALIBRATED, Channel, EvenClock, Recording
from .guards import check_declared

# A header has this in place of the name of a segment or a file that was not recorded.
_GAP = "~"


def open_recording(file: Path, reading: Reading, cleanup: ExitStack) -> Recording:
    # The library would take a relative path like "s3://..." for an address.
    header_file = file.absolute().with_suffix(".hea")
    header = wfdb.read_header(header_file)
    segments = _segment_headers(header_file, header)
    signal_files = set()
    for segment_file, segment in segments.items():
        signal_files |= _signal_files(segment_file, segment)
    stored_bytes = sum(signal_file.stat().st_size for signal_file in signal_files)
    signals = _signals(segments)
    if not signals:
        return Recording([], stored_bytes)
    _check_frames(header, segments, stored_bytes)

    def read(places: list[int]) -> list[Array]:
        # The expanded layout keeps each signal at its own rate.
        record = wfdb.read_record(header_file, layout="expanded", channels=places)
        return list(record.signals.values)

    frame_count = header.n_frames
    if not frame_count:  # The header may leave the length to the size of the files.
        frame_count = len(read([0])[0]) // _per_frame(signals[0])
    channels = [
        Channel(
            name=signal.name or f"signal_{place + 1}",
            size=frame_count * _per_frame(signal),
            read=read,
            place=place,
            clock=EvenClock(1 / (header.fs * _per_frame(signal)), header.base_datetime),
            unit=(signal.units or "") if signal.adc_gain else UNCALIBRATED,
        )
        for place, signal in enumerate(signals)
    ]
    return Recording(channels, stored_bytes)


def named_files(header_file: Path) -> list[Path]:
    """Return the other files that a header names: its signal files, or its segments' headers."""
    header = wfdb.read_header(header_file.absolute())
    if isinstance(header, wfdb.SingleSegmentHeader):
        names = [signal.file_name for signal in header.signals]
    else:
        names = [f"{segment.name}.hea" for segment in header.segments]
    return [header_file.parent / name for name in names if name != header_file.name]


def _segment_headers(
    header_file: Path, header: wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader
) -> dict[Path, wfdb.SingleSegmentHeader]:
    """Return the header of each segment by its file. A plain record is its own only segment."""
    if isinstance(header, wfdb.SingleSegmentHeader):
        return {header_file: header}
    names = dict.fromkeys(segment.name for segment in header.segments if segment.name != _GAP)
    files = [_file_beside(header_file, f"{name}.hea") for name in names]
    segments = {file: wfdb.read_header(file) for file in files}
    if any(isinstance(segment, wfdb.MultiSegmentHeader) for segment in segments.values()):
        raise EOFError("one of its segments has segments")
    return segments


def _signals(segments: dict[Path, wfdb.SingleSegmentHeader]) -> tuple[wfdb.SignalHeader, ...]:
    """Return the record's signals, which its first segment lists."""
    return next((tuple(segment.signals) for segment in segments.values()), ())


def _signal_files(header_file: Path, header: wfdb.SingleSegmentHeader) -> set[Path]:
    """Return the files that a header names. Raises unless each is plainly a record's own."""
    files = set()
    for name in {signal.file_name for signal in header.signals} - {_GAP}:
        path = Path(name)
        if path.stem != header_file.stem and path.suffix.lower() not in SIGNAL_SUFFIXES:
            raise ShapegrepError(
                f"it names {quoted(name)}, which is not read: a signal file must have the "
                "record's name, or end in .dat or .mat"
            )
        files.add(_file_beside(header_file, name))
    return files


def _file_beside(header_file: Path, name: str) -> Path:
    file = header_file.parent / name
    if file.name != name or not file.is_file():
        raise ShapegrepError(f"it needs the file {quoted(name)}: put that in the same folder")
    return file


def _check_frames(
    header: wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader,
    segments: dict[Path, wfdb.SingleSegmentHeader],
    stored_bytes: int,
) -> None:
    """Raise if a signal is declared far too long. The library pads it by its skew, too."""
    for segment in segments.values():
        frame_count = max(header.n_frames or 1, segment.n_frames or 1)
        for signal in segment.signals:
            check_declared((frame_count + (signal.skew or 0)) * _per_frame(signal), stored_bytes)


def _per_frame(signal: wfdb.SignalHeader) -> int:
    return int(signal.samples_per_frame or 1)


def read_annotations(file: Path, header_file: Path) -> list[Annotation]:
    """Read the beats in an annotation file or, if it has none, all that it marks.

    They are placed by row, unless the record's header shows a signal at another rate than theirs.
    """
    marks = wfdb.read_annotations(file.absolute(), label_fields=["symbol", "label_store"])
    beats = [
        (int(sample), symbol)
        for sample, symbol, code in zip(marks.sample, marks.symbol, marks.label_store, strict=True)
        if code < len(is_qrs) and is_qrs[code]
    ]
    # The note on a rhythm or a sleep stage names it, where the symbol is the same for all.
    events = beats or [
        (int(sample), note.strip("\0 ") or str(symbol))
        for sample, symbol, note in zip(marks.sample, marks.symbol, marks.aux_note, strict=True)
    ]

    by_row = [Annotation(sample, kind=kind, is_in_rows=True) for sample, kind in events]
    if not header_file.is_file():
        return by_row
    header = wfdb.read_header(header_file.absolute())
    rate = marks.fs or header.fs
    if _rates(header_file.absolute(), header) <= {rate}:
        return by_row
    start = header.base_datetime
    return [
        Annotation(timedelta(seconds=sample / rate), kind=kind, recording_start=start)
        for sample, kind in events
    ]


def _rates(
    header_file: Path, header: wfdb.SingleSegmentHeader | wfdb.MultiSegmentHeader
) -> set[float]:
    signals = _signals(_segment_headers(header_file, header))
    return {header.fs * _per_frame(signal) for signal in signals}

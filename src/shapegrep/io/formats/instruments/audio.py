"""Reads WAV and FLAC with soundfile. Whole numbers are scaled to lie from -1 to 1."""

import re
from contextlib import ExitStack
from pathlib import Path

import soundfile

from ....model.series import Array
from ...options import Reading
from .channels import Channel, EvenClock, Recording
from .guards import check_declared

# Single precision holds samples of these types exactly, in half the memory.
_SINGLE_PRECISION_TYPES = ("PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "FLOAT")
# The library reads what there is of a file that was cut short, and only logs a line like this.
_SHORT_CHUNK = re.compile(r"^ *(?:data|riff|Riff size) : (\d+) \(should be (\d+)\)", re.MULTILINE)
# A program that writes to a pipe cannot know the length, and declares one of about 2 or 4 GB.
_UNKNOWN_LENGTHS = (range(2**31 - 2**17, 2**31 + 1), range(2**32 - 2**17, 2**32))


def open_recording(file: Path, reading: Reading, cleanup: ExitStack) -> Recording:
    try:
        sound = cleanup.enter_context(soundfile.SoundFile(file))
    except soundfile.LibsndfileError as error:
        raise EOFError(error.error_string) from None  # The whole message repeats the path.
    _check_whole(sound.extra_info)
    stored_bytes = file.stat().st_size

    def read(places: list[int]) -> list[Array]:
        check_declared(sound.frames * sound.channels, stored_bytes)  # All channels are decoded.
        dtype = "float32" if sound.subtype in _SINGLE_PRECISION_TYPES else "float64"
        frames, _ = soundfile.read(file, sound.frames, dtype=dtype, always_2d=True)
        return [frames[:, place] for place in places]

    clock = EvenClock(1 / sound.samplerate)
    channels = [
        Channel(f"channel_{place + 1}", sound.frames, read, place, clock, matrix="channel")
        for place in range(sound.channels)
    ]
    return Recording(channels, stored_bytes)


def _check_whole(log: str) -> None:
    for declared, found in _SHORT_CHUNK.findall(log):
        is_unknown = any(int(declared) in lengths for lengths in _UNKNOWN_LENGTHS)
        if int(declared) > int(found) and not is_unknown:
            raise EOFError(f"it has {int(found):,} of {int(declared):,} bytes")

"""Lists the files of a folder that hold its data, with the keys that their paths give."""

import errno
import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ...support.errors import ShapegrepError, count, listed, quoted

# Hive and its successors write this in a path for a key that has no value.
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# These hidden files and markers are so usual that no note tells of them.
_HIDDEN = re.compile(r"\..*|_SUCCESS|__MACOSX|Thumbs\.db|desktop\.ini")
# These files and folders only accompany the data.
_SIDE_FILE = re.compile(
    r"""(?ix)
      _ .*    # Spark's own files and unfinished output start so.
    | (?: readme | licen[cs]e | changelog | manifest | metadata | schema ) (?: \. .* )?
    | (?-i: RECORDS | ANNOTATORS | (?: MD5 | SHA\d+ ) SUMS (?: \.txt )? )    # PhysioNet adds these.
    | ~\$ .* | .* ~    # Editors leave these locks and backups.
    | .* \. (?: bak | tmp | part | crdownload | crc | md5 | sha256 | tdms_index
              | md | rst | pdf | docx | html | png | jpe?g | svg
              | py | ipynb | sh | toml | ya?ml | shape )
    | .* (?: -wal | -shm | -journal | \.wal )    # SQLite and DuckDB keep these beside a database.
    """
)
# A table with one of these logs keeps the files of its earlier versions among the current ones.
_VERSION_LOGS = {
    "_delta_log": "a Delta",
    ".hoodie": "a Hudi",
    "metadata/*.metadata.json": "an Iceberg",
}


@dataclass(frozen=True)
class Folder(os.PathLike[str]):
    """A folder's path, with the part of it that is wanted. The files of the rest may be skipped.

    Attributes:
        path: The path as the user gave it.
        only: The keys of the wanted series, or none for all.
        since: The start of the wanted range, as the user wrote it. It is empty for an open start.
        until: The end of that range, likewise.
        looks_back: Whether as many rows before the range are wanted as there are in it.
    """

    path: str
    only: tuple[str, ...] = ()
    since: str = ""
    until: str = ""
    looks_back: bool = False

    @classmethod
    def of(cls, data: object) -> "Folder | None":
        """The folder that some data names, or None if the data is anything else."""
        if isinstance(data, Folder):
            return data
        if not isinstance(data, str | os.PathLike) or data == "-":
            return None
        return cls(os.fspath(data)) if os.path.isdir(os.path.expanduser(data)) else None

    def __fspath__(self) -> str:
        return self.path


class Part(NamedTuple):
    """One file of a folder.

    Attributes:
        path: Where it is.
        name: Its path within the folder.
        keys: The value of each `key=value` folder on that path.
    """

    path: Path
    name: str
    keys: dict[str, str | None]


def list_parts(folder: Folder) -> tuple[list[Part], list[str]]:
    """The folder's files of data in the natural order of their names, and notes on the others."""
    root = Path(folder).expanduser()
    side_files: list[Path] = []
    paths = _without_parts_of_records(list(_walk(root, side_files)))

    parts = []
    for path in paths:
        name = path.relative_to(root)
        parts.append(Part(path, name.as_posix(), _keys_in(name)))
    parts.sort(key=lambda part: natural_order(part.name))
    names = sorted(path.relative_to(root).as_posix() for path in side_files)
    return parts, left_out_notes(names, "that only accompany the data")


def left_out_notes(names: list[str], reason: str) -> list[str]:
    """The note on some files that were left out, if there were any."""
    if not names:
        return []
    return [f"left out files {reason}: {listed(names)}"]


def some_files(names: list[str]) -> str:
    """A phrase for a message, like "3 files, such as 'a.csv'"."""
    if len(names) == 1:
        return quoted(names[0])
    return f"{count(len(names), 'file')}, such as {quoted(names[0])}"


def natural_order(text: str) -> list[str | int]:
    """A sorting key that puts "part-2" before "part-10"."""
    pieces = re.split(r"([0-9]+)", text)
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def _without_parts_of_records(paths: list[Path]) -> list[Path]:
    """Keep just the header of each WFDB record, through which its other files are read."""
    headers = {path for path in paths if path.suffix == ".hea"}
    if not headers:
        return paths
    from ..formats.files import reported  # Loads Polars.
    from ..formats.recordings import files_of_record

    named: set[Path] = set()
    for header in sorted(headers):
        with reported(header):
            named.update(files_of_record(header))
    kept = []
    for path in paths:
        # A record's annotations have its name, but its header does not list them.
        is_beside_header = path not in headers and path.with_suffix(".hea") in headers
        if path not in named and not is_beside_header:
            kept.append(path)
    return kept


def _walk(root: Path, side_files: list[Path]) -> Iterator[Path]:
    """Yield each file of data once, however many links lead to it, and list the side files."""
    real_root = root.resolve()
    # A link to a folder above the root would bring in the root's neighbours.
    visited = set(real_root.parents)
    waiting = deque([(root, real_root)])
    while waiting:
        path, real_path = waiting.popleft()
        if real_path in visited or _is_link_loop(path):
            side_files.append(path)
            continue
        visited.add(real_path)
        if path.is_file():
            yield path
        elif not path.is_dir():  # It is a pipe or a device, which might never end.
            side_files.append(path)
        else:
            for entry in _visible_entries(path):
                if _accompanies_data(entry):
                    side_files.append(entry)
                elif entry.is_symlink():
                    # Links go last, so that a file is known by its own path, which has its keys.
                    waiting.append((entry, Path(os.path.realpath(entry))))
                else:
                    waiting.appendleft((entry, real_path / entry.name))


def _accompanies_data(entry: Path) -> bool:
    """Whether a file or a folder is named as no data. One like host=example.sh is always data."""
    if "=" in entry.name and entry.is_dir():
        return False
    return _SIDE_FILE.fullmatch(entry.name) is not None


def _is_link_loop(path: Path) -> bool:
    """Whether a link leads back to itself. Raises if it leads nowhere, since data may be lost."""
    try:
        path.stat()
    except OSError as error:
        if error.errno != errno.ELOOP:
            raise _unreadable(path, error) from None
        return True
    return False


def _visible_entries(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise _unreadable(folder, error) from None
    for log, table_format in _VERSION_LOGS.items():
        if log.partition("/")[0] in names and any(folder.glob(log)):
            raise ShapegrepError(
                f"it holds {table_format} table, whose files keep deleted rows too: "
                "read it with that format's library, and search the result"
            )
    return [folder / name for name in names if not _HIDDEN.fullmatch(name)]


def _unreadable(path: Path, error: OSError) -> ShapegrepError:
    return ShapegrepError(f"cannot read {quoted(str(path))}: {error.strerror}")


def _keys_in(name: Path) -> dict[str, str | None]:
    keys: dict[str, str | None] = {}
    for folder in name.parent.parts:
        key, equals_sign, value = folder.partition("=")
        if key and equals_sign:
            keys[unquote(key)] = None if value in ("", _NO_VALUE) else unquote(value)
    return keys

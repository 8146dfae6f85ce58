"""Saves patterns to files, and loads them again.

A saved pattern is plain JSON with a version, which `docs/learning.md` describes. `encoding.py`
turns a pattern into that JSON, and `decoding.py` checks it and turns it back into a pattern.
"""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from ..support.errors import ShapegrepError, quoted, whole_number
from ..support.temporary import write_atomically
from .encoding import Savable, encode

# Every saved pattern has this text under the key "format".
FORMAT = "shapegrep pattern"
# Files are written in this version of the format. Earlier versions still load.
FORMAT_VERSION = 2
# A larger file is neither written nor read, so that loading cannot exhaust the memory.
MAX_FILE_BYTES = 1 << 28
# A file with this suffix is taken for a pattern, however an editor has rearranged or encoded it.
SUFFIX = ".shape"
# A saved pattern starts with its format, perhaps after a byte order mark.
_SIGNATURE = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"format"\s*:\s*"%s"' % FORMAT.encode())


def is_saved(path: object) -> bool:
    """Whether `path` names a file that is, or is named like, a saved pattern."""
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(os.path.expanduser(path)):
        return False
    try:
        with Path(path).expanduser().open("rb") as file:
            return os.fspath(path).endswith(SUFFIX) or bool(_SIGNATURE.match(file.read(100)))
    except OSError:
        return False  # The file is then read as a table, and that reader says what is wrong.


def save(pattern: Savable, path: str | os.PathLike[str]) -> None:
    """Write a pattern to a file. An earlier file of that name stays whole unless this succeeds."""
    content = as_json(pattern)
    try:
        write_atomically(check_destination(path), content)
    except OSError as error:
        raise ShapegrepError(f"cannot write {quoted(os.fspath(path))}: {error.strerror}") from None


def as_json(pattern: Savable) -> bytes:
    """The content of a pattern's file. Each top-level key has its own line, for easy editing."""
    document = {"format": FORMAT, "version": FORMAT_VERSION, **encode(pattern)}
    lines = [
        f"{json.dumps(key)}: {json.dumps(value, allow_nan=False)}"
        for key, value in document.items()
    ]
    content = ("{" + ",\n ".join(lines) + "}\n").encode()
    if len(content) > MAX_FILE_BYTES:
        raise ShapegrepError("a saved pattern is limited to 256 MB: give shorter examples")
    return content


def check_destination(path: str | os.PathLike[str]) -> Path:
    """Resolve where a pattern would be saved. Raises if it would replace anything but a pattern."""
    target = Path(path).expanduser().resolve()
    name = quoted(os.fspath(path))
    if not target.parent.is_dir():
        raise ShapegrepError(f"cannot write {name}: there is no such folder")
    if target.exists() and not _may_be_replaced(target):
        raise ShapegrepError(f"{name} exists, and is not a saved pattern: choose another name")
    return target


def _may_be_replaced(file: Path) -> bool:
    """Whether a file is empty or holds a pattern. Its name proves nothing."""
    if not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
        return False
    try:
        content = file.read_bytes()
        if not content or _SIGNATURE.match(content):
            return True
        return _has_format(json.loads(content))
    except (OSError, ValueError, RecursionError):
        return False


def load_pattern(path: str | os.PathLike[str]) -> Savable:
    """Read a saved pattern. Nothing in the file is run.

    `search` and `Watcher` also take the file's path as their pattern, so this is needed only to
    look inside a pattern, or to read it once for many searches.

    Args:
        path: A file that was written by a pattern's `save` or by `shapegrep learn`.

    Returns:
        A `Learned` pattern, a sequence or, if the file holds several, an `AnyOf` of them.

    Raises:
        ShapegrepError: The file is unreadable, damaged, over 256 MB or from a later release.
            The message names the file, and the field that is at fault.

    Example:
        >>> import shapegrep as sg
        >>> sg.sketch([0, 6, 2, 6, 0]).save("double-top.shape")
        >>> pattern = sg.load_pattern("double-top.shape")
        >>> pattern.like[0].values.tolist()
        [0.0, 6.0, 2.0, 6.0, 0.0]
    """
    from .decoding import decode  # Loads Pydantic.

    try:
        document = _read_document(Path(path).expanduser())
        return decode(_without_header(document))
    except OSError as error:
        cause = str(error.strerror)
    except ShapegrepError as error:
        cause = str(error).replace("`", "")  # The command line would show the keys as options.
    except (ValueError, RecursionError) as error:
        cause = f"it is damaged ({error})"
    raise ShapegrepError(f"cannot read the pattern {quoted(os.fspath(path))}: {cause}")


def _read_document(file: Path) -> Any:
    """Parse a file's JSON. Pydantic's own parser would refuse UTF-16 and miss repeated keys."""
    if file.stat().st_size > MAX_FILE_BYTES:
        raise ShapegrepError("it is over 256 MB")
    return json.loads(file.read_bytes(), object_pairs_hook=_refuse_repeated_keys)


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object. By default, the last of two equal keys would win in silence."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ShapegrepError(f"it has the key {quoted(key)} twice: remove one")
    return dict(pairs)


def _without_header(document: Any) -> dict[str, Any]:
    """Check a document's format and version, and return its other keys."""
    if not _has_format(document):
        raise ShapegrepError("it was not saved by shapegrep")
    if "version" not in document:
        raise ShapegrepError("it is damaged, and lacks 'version'")
    version = whole_number("version", document["version"], 1)
    if version > FORMAT_VERSION:
        raise ShapegrepError(f"it has version {quoted(version)}, from a later shapegrep: upgrade")
    return {key: value for key, value in document.items() if key not in ("format", "version")}


def _has_format(document: Any) -> bool:
    return isinstance(document, dict) and document.get("format") == FORMAT

"""Refuses work that would not fit in the memory of the machine or of its container."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .errors import ShapegrepError

# Work that needs at most this many bytes goes ahead without a look at the free memory.
_SURELY_FITS = 50e6

# Linux lists the control groups of a process in this file, as lines of "id:controller:path".
_OWN_CGROUPS = Path("/proc/self/cgroup")
# Each control group has a folder of its limits and usage under this one.
_CGROUP_ROOT = Path("/sys/fs/cgroup")


class _CgroupNames(NamedTuple):
    """The names under which one version of Linux's control groups reports memory."""

    limit_file: str
    usage_file: str
    cache_pattern: str  # It matches the entries of memory.stat that count cached files.


# The keys are controllers. Version 2 leaves the controller blank, and version 1 calls it "memory".
_CGROUP_NAMES = {
    "": _CgroupNames("memory.max", "memory.current", "(?:in)?active_file"),
    "memory": _CgroupNames(
        "memory.limit_in_bytes", "memory.usage_in_bytes", "total_(?:in)?active_file"
    ),
}


def check_fits(what: str, size: float, advice: str, most: float = math.inf) -> None:
    """Raise if `size` bytes are over `most`, or over four fifths of the available memory.

    Without this check, allocating too much would seem to work, and the system would end the
    process later. The message names `what` needs the memory, and ends with the `advice`.
    """
    if size > _SURELY_FITS:
        allowed = min(most, 0.8 * _available_bytes())
        if size > allowed:
            raise ShapegrepError(
                f"{what} needs {size / 1e9:,.1f} GB of memory, and {allowed / 1e9:.1f} GB is the "
                f"most that it may take here: {advice}"
            )


def _available_bytes() -> int:
    import psutil

    on_machine = int(psutil.virtual_memory().available)
    tightest = min([on_machine, *_room_in_cgroups()])
    return max(tightest, 0)


def _room_in_cgroups() -> Iterator[int]:
    """Yield the bytes left under the limit of this process's group, and of each group above it."""
    if not _OWN_CGROUPS.exists():
        return
    for line in _OWN_CGROUPS.read_text().splitlines():
        _, controller, group_path = line.split(":", 2)
        if controller not in _CGROUP_NAMES:
            continue
        innermost = Path(group_path.lstrip("/"))
        for group in (innermost, *innermost.parents):
            # A group may be hidden from a container, or have "max" for its limit.
            with suppress(OSError, ValueError):
                yield _room_in_cgroup(_CGROUP_ROOT / controller / group, _CGROUP_NAMES[controller])


def _room_in_cgroup(folder: Path, names: _CgroupNames) -> int:
    """Return the bytes left in one group. Cached files count as free, since they can be evicted."""
    limit = int((folder / names.limit_file).read_text())
    usage = int((folder / names.usage_file).read_text())
    statistics = (folder / "memory.stat").read_text()
    cache_sizes = re.findall(rf"^{names.cache_pattern} (\d+)", statistics, re.MULTILINE)
    return limit - usage + sum(map(int, cache_sizes))

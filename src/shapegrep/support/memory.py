"""Refuses work that would not fit in memory."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .errors import ShapegrepError

_SURELY_FITS = 50e6
_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which version 2 leaves blank: the limit, the usage, and the cache within that.
_CGROUP_NAMES = {
    "": ("memory.max", "memory.current", "(?:in)?active_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_(?:in)?active_file"),
}


def check_fits(what: str, size: float, advice: str, most: float = float("inf")) -> None:
    """Allocating too much would seem to work, and the system would end the process later."""
    if size > _SURELY_FITS and size > (room := min(most, 0.8 * _available_bytes())):
        raise ShapegrepError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, and {room / 1e9:.1f} GB is the most "
            f"that it may take here: {advice}"
        )


def _available_bytes() -> int:
    import psutil

    return max(min([int(psutil.virtual_memory().available), *_room_in_cgroups()]), 0)


def _room_in_cgroups() -> Iterator[int]:
    """What is left under each limit that a container, or a group above it, puts on this process."""
    lines = _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []
    for _, controller, group in (line.split(":", 2) for line in lines):
        if controller not in _CGROUP_NAMES:
            continue
        (limit, usage, cache), own = _CGROUP_NAMES[controller], Path(group.lstrip("/"))
        for folder in (_CGROUP_ROOT / controller / part for part in (own, *own.parents)):
            with suppress(OSError, ValueError):  # The group is hidden, or its limit is "max".
                room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                cached = re.findall(rf"^{cache} (\d+)", (folder / "memory.stat").read_text(), re.M)
                yield room + sum(map(int, cached))

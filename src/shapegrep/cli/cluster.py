"""Connects a command to the Dask cluster that `--scheduler` names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..support.errors import ShapegrepError, quoted
from ..support.extras import require
from .output import tell

# A scheduler that does not answer within this many seconds is taken to be unreachable.
_CONNECT_SECONDS = 10


@contextmanager
def connected(options: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The options with a client as their `executor`, if they give a scheduler's address as that."""
    address = options.get("executor")
    if address is None:
        yield options
        return
    require("`scheduler`", "cluster", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ShapegrepError(f"cannot reach `scheduler` {quoted(address)}: {error}") from None
    with client:
        if not client.nthreads():
            tell("the cluster has no workers yet: waiting for one")
        yield {**options, "executor": client}

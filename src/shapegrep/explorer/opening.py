"""Opens the explorer from Python."""

import importlib.util
import os
import sys
import threading
from html import escape
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from ..api.matches import Matches
from ..api.search import search
from ..io.catalogues import catalogue as named_patterns
from ..io.options import Columns, FileOptions, names_in
from ..model.learned import Learned
from ..model.pattern import any_of
from ..support.errors import ShapegrepError, whole_number

if TYPE_CHECKING:
    from .server import Explorer
    from .session import Session

_FRAME_HEIGHT = 760


class Exploration:
    """An explorer that is running. A notebook shows its page, and `with` closes it.

    Attributes:
        url: The page's address, with its token.
    """

    def __init__(self, session: "Session", server: "Explorer") -> None:
        self.url, self._session, self._server = server.url, session, server
        self._thread = threading.Thread(target=server.serve_forever, name="explorer", daemon=True)
        self._thread.start()

    @property
    def matches(self) -> Matches | None:
        """Those of the latest search. None while there is no pattern, or no answer to it yet."""
        answer = self._session.latest
        return answer.matches if answer else None

    @property
    def pattern(self) -> Any:
        """What was sought, as `learn` would give it with the page's cut, or `any_of` several."""
        if (answer := self._session.latest) is None:
            return None
        numbers = [number for number, side in enumerate(answer.question.sides) if side]
        every: list[Learned] = [answer.question.learned(n, answer.matches) for n in numbers]
        return (
            any_of(**dict(zip(answer.question.patterns, every, strict=True)))
            if every[1:]
            else every[0]
        )

    def wait(self) -> None:
        """Keep a script running until Ctrl-C, and then close."""
        try:
            while self._thread.is_alive():
                self._thread.join(0.2)
        except KeyboardInterrupt:
            self.close()

    def close(self) -> None:
        """Stop the server. The matches and the pattern stay."""
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"

    def _repr_html_(self) -> str:
        style = f"width: 100%; height: {_FRAME_HEIGHT}px; border: 0"
        return f'<iframe src="{escape(self.url)}" style="{style}" allow="clipboard-write"></iframe>'


def explore(
    data: Any,
    *,
    time: Any = None,
    value: Columns = None,
    by: Columns = None,
    catalogue: str | os.PathLike[str] | None = None,
    port: int = 0,
    browser: bool | None = None,
    **reading: Unpack[FileOptions],
) -> Exploration:
    """Open the explorer on `data`, and return at once. The result has what the page finds.

    Args:
        data: An array, a table, a `Series`, `Groups` or one file.
        value: The columns to offer. By default, all that hold numbers.
        catalogue: A file of your own named patterns.
        port: By default, any free one.
        browser: Whether to open the page there. By default it is, except in a notebook.

    The other arguments are those of `search`.
    """
    is_notebook = "ipykernel" in sys.modules
    session, server = prepared(data, time, value, by, catalogue, port, reading, is_notebook)
    if browser or (browser is None and not is_notebook):
        open_in_browser(server.url)
    return Exploration(session, server)


def prepared(
    data: Any,
    time: Any,
    value: Columns,
    by: Columns,
    catalogue: str | os.PathLike[str] | None,
    port: int,
    reading: FileOptions,
    can_be_framed: bool = False,
) -> "tuple[Session, Explorer]":
    """A session on the data, and a server that listens but does not answer yet."""
    if not all(map(importlib.util.find_spec, ("starlette", "uvicorn"))):
        raise ShapegrepError("the explorer needs Starlette and Uvicorn: install shapegrep[explore]")
    from .dataset import Dataset  # These load Numba.
    from .question import Catalogue
    from .server import Explorer
    from .session import Session

    if whole_number("port", port, 0) > 65535:
        raise ShapegrepError("`port` must be at most 65535")
    file = None if catalogue is None else os.fspath(catalogue)
    own = named_patterns(file) if file else {}
    named = Catalogue({**own, **named_patterns(), **own}, file, frozenset(own))
    session = Session(Dataset.read(data, time, names_in(value), names_in(by), reading), named)
    server = Explorer(session, port, can_be_framed)
    threading.Thread(target=_load_kernels, daemon=True).start()
    return session, server


def open_in_browser(url: str) -> None:
    import webbrowser

    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _load_kernels() -> None:
    """While the user looks at the page, so that the first search does not wait for them."""
    values = np.random.default_rng(0).normal(size=400).cumsum()
    for pattern in ("double-top", values[:40]):
        search(values, pattern, duration=(30, 60), progress=False)

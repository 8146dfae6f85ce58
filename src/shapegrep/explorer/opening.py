"""Opens the explorer from Python."""

import os
import threading
from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from ..api.matches import Matches
from ..api.search import search
from ..io.catalogues import catalogue as named_patterns
from ..io.options import Columns, FileOptions, names_in
from ..support.errors import ShapegrepError, whole_number
from ..support.extras import require
from ..support.options import check_names, takes_options
from . import notebook

if TYPE_CHECKING:
    from .server import Explorer
    from .session import Session

# A server that could not start is given this many seconds to stop.
_STOPPING_SECONDS = 5


class Exploration:
    """An explorer that is running. A notebook shows its page, and `with` closes it.

    Attributes:
        url: The page's address, with its token.
    """

    def __init__(self, session: "Session", server: "Explorer") -> None:
        self.url = server.url
        self._session = session
        self._server = server
        self._shown_in_cell: str | None = None
        self._has_started = False
        self._starting_error: Exception | None = None
        self._thread = threading.Thread(target=self._serve, name="explorer", daemon=True)
        self._start()

    def _start(self) -> None:
        """Start the server, and raise unless it gives its page."""
        self._thread.start()
        try:
            self._server.fetch_page()
            self._has_started = True
        except Exception as error:
            # A thread that has failed closes the socket first, and records its error just after.
            self._server.should_exit = True
            self._thread.join(_STOPPING_SECONDS)
            cause = self._starting_error or error
            raise ShapegrepError(
                f"the explorer's server did not start, with {cause!r}: "
                "try `shapegrep explore FILE` in a terminal"
            ) from cause
        except KeyboardInterrupt:
            self._server.should_exit = True
            raise

    def _serve(self) -> None:
        try:
            self._server.serve_forever()
        except Exception as error:
            if self._has_started:
                raise
            self._starting_error = error

    @property
    def matches(self) -> Matches | None:
        """The matches of the latest search. None while there is no pattern, or no result yet."""
        result = self._session.latest
        return result.matches if result else None

    @property
    def pattern(self) -> Any:
        """A learned pattern that finds just those matches, or `any_of` several such."""
        result = self._session.latest
        return result.pattern if result else None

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
        if self._thread.is_alive():
            return notebook.framed_page(self.url)
        return f"<p>{escape(self._whereabouts())}</p>"

    def _ipython_display_(self) -> None:
        """Show the page, unless the running cell has shown it already.

        `explore` calls this, and IPython calls it again if the result is the cell's last value.
        """
        cell = notebook.running_cell()
        if cell is not None and cell == self._shown_in_cell:
            return
        self._shown_in_cell = cell
        notebook.display(self._repr_html_(), self._whereabouts())

    def _whereabouts(self) -> str:
        if self._thread.is_alive():
            return f"The explorer is running. Open it in a browser on this machine: {self.url}"
        return f"The explorer at {self.url} is closed."


@takes_options
def explore(
    data: Any,
    *,
    time: Any = None,
    value: Columns = None,
    by: Columns = None,
    catalogue: str | os.PathLike[str] | None = None,
    port: int = 0,
    browser: bool | None = None,
    **options: Unpack[FileOptions],
) -> Exploration:
    """Open the explorer on `data`, and return as soon as its page can be reached.

    In a notebook, the page appears in the cell's output, under a link to it.

    Args:
        data: An array, a table, a `Series`, `Groups` or one file.
        time: The time column's name, or the times themselves.
        value: The columns to offer. By default, all that hold numbers.
        by: The column, or columns, whose keys tell apart the series of a long table.
        catalogue: A file of your own named patterns.
        port: The port to listen on. By default, any free one.
        browser: Whether to open the page there. By default it is, except in a notebook.
        **options: Those of `FileOptions`.

    Returns:
        The running explorer, whose `matches` and `pattern` are those that the page finds.

    Raises:
        ShapegrepError: The data cannot be read, or the server does not start.

    Example:
        >>> import shapegrep as sg
        >>> with sg.explore("examples/sunspots_monthly.csv", browser=False) as explored:
        ...     print(explored.url)
        http://127.0.0.1:.../?token=...
    """
    check_names(options, explore)
    is_notebook = notebook.is_in_kernel()
    _check_startable(port)
    session = _new_session(data, {**options, "time": time, "value": value, "by": by}, catalogue)
    server = _new_server(session, port, can_be_framed=is_notebook)
    exploration = Exploration(session, server)
    if is_notebook:
        # A notebook would show nothing by itself if the result is assigned to a name.
        exploration._ipython_display_()
    if browser or (browser is None and not is_notebook):
        open_in_browser(server.url)
    return exploration


def prepared(
    data: Any, options: Mapping[str, Any], catalogue: str | os.PathLike[str] | None, port: int
) -> "Explorer":
    """A server for the data, which listens but does not answer yet."""
    _check_startable(port)
    return _new_server(_new_session(data, options, catalogue), port, can_be_framed=False)


def _check_startable(port: int) -> None:
    require("the explorer", "explore", "starlette", "uvicorn")
    if whole_number("port", port, 0) > 65535:
        raise ShapegrepError("`port` must be at most 65535")


def _new_session(
    data: Any, options: Mapping[str, Any], catalogue: str | os.PathLike[str] | None
) -> "Session":
    from .dataset import Dataset  # These load Numba.
    from .session import Session
    from .slots import Catalogue

    file = None if catalogue is None else os.fspath(catalogue)
    own_patterns = named_patterns(file) if file else {}
    # The user's own patterns are listed first, and replace any built-in ones of the same names.
    patterns = {**own_patterns, **named_patterns(), **own_patterns}
    reading: Any = dict(options)
    time = reading.pop("time", None)
    values = names_in(reading.pop("value", None))
    by = names_in(reading.pop("by", None))
    dataset = Dataset.read(data, time, values, by, reading)
    return Session(dataset, Catalogue(patterns, file, frozenset(own_patterns)))


def _new_server(session: "Session", port: int, can_be_framed: bool) -> "Explorer":
    from .server import Explorer

    server = Explorer(session, port, can_be_framed)
    threading.Thread(target=_load_kernels, daemon=True).start()
    return server


def open_in_browser(url: str) -> None:
    import webbrowser

    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def _load_kernels() -> None:
    """Load the kernels while the user looks at the page, so that no search has to wait."""
    values = np.random.default_rng(0).normal(size=400).cumsum()
    for pattern in ("double-top", values[:40]):
        search(values, pattern, duration=(30, 60), progress=False)

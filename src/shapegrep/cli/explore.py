"""`shapegrep explore`."""

import importlib.util
import threading
from typing import Annotated

import numpy as np
from typer import Option

from ..api.search import search
from ..io.catalogues import catalogue
from ..io.options import FileOptions
from ..support.errors import ShapegrepError
from . import options
from .output import tell


@options.reads_files
def explore(
    file: options.File,
    time: options.Time = None,
    value: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A column to offer; all by default. Repeatable."),
    ] = None,
    by: options.By = None,
    own_catalogue: options.Catalogue = None,
    port: Annotated[
        int,
        Option(metavar="N", min=0, max=65535, help="By default, any free one.", show_default=False),
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    *,
    reading: FileOptions,
) -> None:
    """Draw a shape or drag across an example in your browser, and see it found."""
    if not all(map(importlib.util.find_spec, ("starlette", "uvicorn"))):
        raise ShapegrepError("the explorer needs Starlette and Uvicorn: install shapegrep[explore]")
    import webbrowser

    from ..explore.dataset import Dataset
    from ..explore.question import Catalogue
    from ..explore.server import Explorer
    from ..explore.session import Session

    own = catalogue(own_catalogue) if own_catalogue else {}
    named = Catalogue({**own, **catalogue(), **own}, own_catalogue, frozenset(own))
    data = Dataset.read(file, time, value or [], by or [], reading)
    explorer = Explorer(Session(data, named), port)
    print(explorer.url, flush=True)
    tell("the explorer is at that address; Ctrl-C stops it")
    threading.Thread(target=_load_kernels, daemon=True).start()
    if browser:
        threading.Thread(target=webbrowser.open, args=[explorer.url], daemon=True).start()
    explorer.serve_forever()


def _load_kernels() -> None:
    """While the user looks at the page, so that the first search does not wait for them."""
    values = np.random.default_rng(0).normal(size=400).cumsum()
    for pattern in ("double-top", values[:40]):
        search(values, pattern, duration=(30, 60), progress=False)

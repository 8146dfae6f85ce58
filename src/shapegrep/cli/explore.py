"""`shapegrep explore`."""

from typing import Annotated

from typer import Option

from ..explorer.opening import open_in_browser, prepared
from ..io.options import FileOptions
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
    """Go from a recording to a checked list of events, in your browser."""
    _, server = prepared(file, time, value, by, own_catalogue, port, reading)
    print(server.url, flush=True)
    tell("the explorer is at that address; Ctrl-C stops it")
    if browser:
        open_in_browser(server.url)
    server.serve_forever()

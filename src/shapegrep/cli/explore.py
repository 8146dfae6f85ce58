"""`shapegrep explore`."""

from typing import Annotated

from typer import Option

from ..explorer.opening import open_in_browser, prepared
from ..io.options import FileOptions, TableOptions
from . import options
from .groups import reads_files, typer_option
from .output import tell


@reads_files
def explore(
    file: options.File,
    time: options.Time = None,
    value: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A column to offer; all by default. Repeatable."),
    ] = None,
    by: Annotated[list[str] | None, typer_option(TableOptions, "by")] = None,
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
    table_options = {**reading, "time": time, "value": value, "by": by}
    server = prepared(file, table_options, own_catalogue, port)
    print(server.url, flush=True)
    tell("the explorer is at that address; Ctrl-C stops it")
    if browser:
        open_in_browser(server.url)
    server.serve_forever()

"""`shapegrep patterns`."""

from ..io.catalogues import catalogue
from ..output.tables import sparklines
from . import options
from .output import Format, save_picture, write_records


def patterns(
    own_catalogue: options.Catalogue = None,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
) -> None:
    """List the named patterns."""
    options.check_plot(plot, own_catalogue)
    named = catalogue() | (catalogue(own_catalogue) if own_catalogue else {})
    rows = [
        (name, sparklines(pattern.offsets, pattern.values), pattern.description)
        for name, pattern in named.items()
    ]
    write_records(("name", "shape", "description"), rows, form)
    if plot is not None:
        from ..plot.gallery import plot_gallery

        save_picture(lambda path: plot_gallery(named, path), plot)

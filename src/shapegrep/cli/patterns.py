"""`shapegrep patterns`."""

from dataclasses import replace

from ..api.sequence_patterns import sequence
from ..io.catalogues import catalogue, sketches_among
from ..model.pattern import Sketch
from ..model.sequence import FLAT, SequencePattern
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
    own_patterns = catalogue(own_catalogue) if own_catalogue else {}
    flat = replace(
        sequence(FLAT), description="A stretch with next to no movement, as of a stuck sensor"
    )
    named = {**catalogue(), FLAT: flat, **own_patterns}
    rows = [(name, _shape_of(pattern), pattern.description) for name, pattern in named.items()]
    write_records(("name", "shape", "description"), rows, form)
    if plot is not None:
        from ..plot.gallery import plot_gallery

        save_picture(lambda path: plot_gallery(sketches_among(named), path), plot)


def _shape_of(pattern: Sketch | SequencePattern) -> str:
    """A sketch as a sparkline, or a sequence as its text."""
    if isinstance(pattern, SequencePattern):
        return pattern.text
    return sparklines(pattern.offsets, pattern.values)

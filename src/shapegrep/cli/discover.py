"""`shapegrep motifs` and `shapegrep anomalies`, the commands that need no pattern."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ..api.anomalies import anomalies as find_anomalies
from ..api.motif_results import Motifs
from ..api.motifs import motifs as find_motifs
from ..model.schema import column_names
from ..output.exports import records_of
from ..support.errors import ShapegrepError, quoted
from ..support.options import Section, options_of
from .cluster import connected
from .groups import with_options
from .options import FILES_HELP, Form, Plot, option
from .output import (
    ERROR,
    FOUND,
    NOTHING_FOUND,
    Format,
    MatchReport,
    save_picture,
    tell,
    write_records,
)
from .words import data_in

_Files = Annotated[list[str], Argument(metavar="FILE...", help=FILES_HELP)]


@with_options("options", options_of(find_motifs))
def motifs(
    files: _Files,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FOLDER", help="Save their patterns in a new folder."),
    ] = None,
    form: Annotated[
        Format, option(Section.OUTPUT, "csv and json list every occurrence.", "--format")
    ] = Format.TABLE,
    plot: Plot = None,
    *,
    options: dict[str, Any],
) -> None:
    """Find the patterns that recur, with all their occurrences."""
    data = data_in(files, plot)
    if output is not None:
        _check_folder(output)
    with connected(options) as options:
        found = find_motifs(data, **options)

    _write_motifs(found, form)
    for error in found.errors:
        tell(f"error: {error}")
    for note in found.notes:
        tell(note)
    if output is not None and found:
        _save_patterns(found, output)
    save_picture(found.plot, plot)
    if found.errors:
        raise Exit(ERROR)
    raise Exit(FOUND if found else NOTHING_FOUND)


def _write_motifs(found: Motifs, form: Format) -> None:
    """A table has a row for each motif, and the other formats a row for each occurrence."""
    if form is not Format.TABLE:
        names = column_names()
        rows = [
            [rank, *record]
            for rank, motif in enumerate(found, 1)
            for record in records_of(motif.matches, names)
        ]
        write_records(["motif", *names], rows, form)
    elif found:
        header, *cells = found.cells()
        write_records(header, cells, form)


def _check_folder(name: str) -> None:
    folder = Path(name).expanduser()
    can_be_made = not os.path.lexists(folder) and folder.parent.is_dir()
    if not (folder.is_dir() or can_be_made):
        raise ShapegrepError(f"`output` {quoted(name)} must be a folder, or a new one inside one")
    # Every run numbers its motifs alike, so it would overwrite those of another.
    if any(folder.glob("motif-*.shape")):
        raise ShapegrepError(f"`output` {quoted(name)} holds motifs already: name another folder")


def _save_patterns(found: Motifs, name: str) -> None:
    folder = Path(name).expanduser()
    folder.mkdir(exist_ok=True)
    for rank, motif in enumerate(found, 1):
        motif.pattern.save(folder / f"motif-{rank}.shape")
    files = "motif-1.shape and so on" if len(found) > 1 else "motif-1.shape"
    tell(f"saved the patterns in {name}, as {files}")


@with_options("options", options_of(find_anomalies))
def anomalies(
    files: _Files, form: Form = Format.TABLE, plot: Plot = None, *, options: dict[str, Any]
) -> None:
    """Find the stretches that lie furthest from normal, and say how each is odd."""
    data = data_in(files, plot)
    with connected(options) as options:
        found = find_anomalies(data, **options)
    MatchReport(found).write(form, plot)

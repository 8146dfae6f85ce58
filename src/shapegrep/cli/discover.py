"""`shapegrep motifs` and `shapegrep anomalies`, the commands that need no pattern."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..api import anomalies as odd
from ..api import motifs as recurring
from ..io.inputs import several_paths
from ..io.options import FileOptions
from ..model.match import FIELDS, LATER_FIELDS
from ..output.records import records_of
from ..support.errors import ShapegrepError, quoted
from . import options
from .output import (
    ERROR,
    FOUND,
    NOTHING_FOUND,
    Format,
    report,
    save_picture,
    tell,
    write_records,
)
from .search import cluster

MOTIF_EXAMPLES = """\b
Examples:
  shapegrep motifs ecg.csv --plot motifs.png
  shapegrep motifs power.csv --duration 10min..2h --top 5 --output patterns
  shapegrep motifs power.csv --format csv > occurrences.csv

Exits with 0 if there are motifs, 1 if there are none, and 2 on an error."""
ANOMALY_EXAMPLES = """\b
Examples:
  shapegrep anomalies machine.csv --plot odd.png
  shapegrep anomalies taxi.csv --every 1d
  shapegrep anomalies machine.csv --since 'last 7d' --min-score 0.5

Exits with 0 if it lists any, 1 if it lists none, and 2 on an error."""

Files = Annotated[
    list[str], Argument(metavar="FILE...", help="Files or globs; - is standard input.")
]
Duration = Annotated[
    str | None,
    Option(metavar="LENGTH", help="One length or a range: 90d, 40..160rows. By default, any."),
]
MaxGap = Annotated[str | None, Option(metavar="LENGTH", help="The longest gap in a window.")]


def _data(files: list[str], plot: str | None) -> list[str] | str:
    paths = several_paths(files[0] if len(files) == 1 else files)
    options.check_plot(plot, *(paths or files))
    return paths or files[0]


@options.reads_files
def motifs(
    files: Files,
    duration: Duration = None,
    top: Annotated[int, Option(metavar="N", help="The most motifs to list.")] = 3,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FOLDER", help="Save their patterns in a new folder."),
    ] = None,
    time: options.Time = None,
    value: options.Values = None,
    by: options.By = None,
    each: options.Each = False,
    only: options.Only = None,
    max_gap: MaxGap = None,
    since: options.Since = None,
    until: options.Until = None,
    log: options.Log = False,
    form: Annotated[
        Format, Option("--format", help="csv and json list every occurrence.")
    ] = Format.TABLE,
    plot: options.Plot = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    progress: options.Progress = None,
    *,
    reading: FileOptions,
) -> None:
    """Find the shapes that recur, with all their occurrences."""
    data, folder = _data(files, plot), None if output is None else _checked_folder(output)
    with cluster(scheduler) as executor:
        found = recurring.motifs(
            data,
            duration,
            top,
            time=time,
            value=value or None,
            by=by or None,
            each=each,
            only=only or None,
            max_gap=max_gap,
            since=since,
            until=until,
            log=log,
            workers=workers,
            executor=executor,
            progress=progress,
            **reading,
        )
    if form is not Format.TABLE:
        names = (*FIELDS, *LATER_FIELDS)
        rows = [
            [n, *row] for n, one in enumerate(found, 1) for row in records_of(one.matches, names)
        ]
        write_records(["motif", *names], rows, form)
    elif found:
        header, *cells = found.cells()
        write_records(header, cells, form)
    for line in (*(f"error: {error}" for error in found.errors), *found.notes):
        tell(line)
    if folder and found:
        folder.mkdir(exist_ok=True)
        for rank, motif in enumerate(found, 1):
            motif.pattern.save(folder / f"motif-{rank}.shape")
        tell(f"saved the patterns in {output}, as motif-1.shape" + " and so on" * (len(found) > 1))
    save_picture(found.plot, plot)
    raise Exit(ERROR if found.errors else FOUND if found else NOTHING_FOUND)


def _checked_folder(name: str) -> Path:
    """Another run numbers its motifs alike, so it must not overwrite these."""
    folder = Path(name).expanduser()
    if not (folder.is_dir() or (not os.path.lexists(folder) and folder.parent.is_dir())):
        raise ShapegrepError(f"`output` {quoted(name)} must be a folder, or a new one inside one")
    if any(folder.glob("motif-*.shape")):
        raise ShapegrepError(f"`output` {quoted(name)} holds motifs already: name another folder")
    return folder


@options.reads_files
def anomalies(
    files: Files,
    duration: Duration = None,
    since: Annotated[
        str | None,
        Option(metavar="WHEN", help="Look only from here on, and take earlier data as normal."),
    ] = None,
    every: Annotated[
        str | None, Option(metavar="LENGTH", help="Compare whole periods, like 1d or 1w.")
    ] = None,
    top: Annotated[
        int | None, Option(metavar="N", help="How many to list. By default, all that stand out.")
    ] = None,
    min_score: Annotated[
        float | None, Option(metavar="SCORE", help="The lowest to list. Noise seldom reaches 0.5.")
    ] = None,
    time: options.Time = None,
    value: options.Values = None,
    by: options.By = None,
    each: options.Each = False,
    only: options.Only = None,
    max_gap: MaxGap = None,
    until: options.Until = None,
    log: options.Log = False,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    progress: options.Progress = None,
    *,
    reading: FileOptions,
) -> None:
    """Find the stretches that lie furthest from normal, and say how each is odd."""
    data = _data(files, plot)
    with cluster(scheduler) as executor:
        found = odd.anomalies(
            data,
            duration,
            since,
            every,
            top,
            time=time,
            value=value or None,
            by=by or None,
            each=each,
            only=only or None,
            min_score=min_score,
            max_gap=max_gap,
            until=until,
            log=log,
            workers=workers,
            executor=executor,
            progress=progress,
            **reading,
        )
    report(found, form, plot)

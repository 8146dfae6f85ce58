"""`shapegrep query`, `pips` and `variance`: TSPatternQuery's functions."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from typer import Argument, Option

from ..api import tspatternquery as hybrid
from ..api.needs import Needs
from ..api.patterns import as_pattern
from ..api.reading import read
from ..api.variance import variance_density
from ..io.inputs import read_series
from ..io.options import FileOptions, Reading
from ..model.moments import time_writer
from ..model.pattern import Sketch, sketch
from ..output.records import plain_time
from ..support.errors import ShapegrepError
from . import options
from .options import DistanceChoice, check_plot, resolved
from .output import Format, report, save_picture, tell, write_records


@options.reads_files
def query(
    shape: Annotated[
        str, Argument(metavar="PATTERN", help="A sketch (0,4,2,6,2,4,0), a name or a file.")
    ],
    file: options.File,
    time: options.Time = None,
    value: options.Value = None,
    intervals: Annotated[
        str | None, Option(metavar="5,5,...", help="The seconds from each point to the next.")
    ] = None,
    window: Annotated[
        str | None,
        Option(
            metavar="LENGTH",
            help="40 (seconds), 90d or 60rows. By default, 1.2 times the intervals.",
        ),
    ] = None,
    rho: options.Rho = 0.7,
    distance: options.Distance = DistanceChoice.PERPENDICULAR,
    time_unit: options.TimeUnit = "s",
    prefilter: options.Prefilter = None,
    rule: options.Rule = None,
    own_catalogue: options.Catalogue = None,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    progress: options.Progress = None,
    *,
    reading: FileOptions,
) -> None:
    """Slide one window over a file, as TSPatternQuery does, and list matches in time order."""
    check_plot(plot, file, shape, own_catalogue)
    named = resolved(shape, file, own_catalogue)
    needs = Needs.of(named, prefilter, rule)
    series = read_series(file, time, needs.reading(Reading.of(time, value, reading)))
    pattern = as_pattern(named, series, **reading)
    if intervals is not None:
        if not isinstance(pattern, Sketch):
            raise ShapegrepError("`intervals` go with a sketch or a name: leave them out")
        timed = sketch(pattern.values, intervals.split(","))
        pattern = replace(pattern, intervals=timed.intervals, is_in_seconds=timed.is_in_seconds)
    matches = hybrid.query(
        series,
        pattern,
        window=window,
        rho=rho,
        distance=distance.value,
        time_unit=time_unit,
        prefilter=prefilter,
        rules=rule,
        progress=progress,
    )
    report(matches, form, plot)


@options.reads_files
def pips(
    file: options.File,
    k: Annotated[int, Option("--k", "-k", metavar="N", help="How many points.")] = 7,
    time: options.Time = None,
    value: options.Value = None,
    distance: options.Distance = DistanceChoice.PERPENDICULAR,
    time_unit: options.TimeUnit = "s",
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    *,
    reading: FileOptions,
) -> None:
    """List the perceptually important points of a file."""
    check_plot(plot, file)
    series = read(file, time, value, **reading)
    points = series.take(hybrid.pip_samples(series, k, distance.value, time_unit))
    write_time = time_writer([series])
    rows = [
        (points.row_at(i), plain_time(points.time_at(i), write_time), float(points[i]))
        for i in range(len(points))
    ]
    write_records(("row", "time", "value"), rows, form)
    for note in series.notes:
        tell(note)
    save_picture(
        partial(hybrid.plot_pips, series, k, distance=distance.value, time_unit=time_unit), plot
    )


@options.reads_files
def variance(
    file: options.File,
    window: Annotated[int, Option(metavar="N", help="Samples in each window.")],
    pattern: Annotated[
        str | None, Option(metavar="SKETCH", help="Compare with its variance.")
    ] = None,
    time: options.Time = None,
    value: options.Value = None,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    *,
    reading: FileOptions,
) -> None:
    """Show how the variance of windows is distributed, to choose a prefilter like 'var > 3.5'."""
    check_plot(plot, file)
    density = variance_density(read(file, time, value, **reading), window)
    record = {
        "windows": len(density.variances),
        "mode": density.mode,
        "bandwidth": density.bandwidth,
    }
    record |= {
        f"q{share}": float(np.percentile(density.variances, share)) for share in (10, 50, 90)
    }
    if pattern is not None:
        record["pattern"] = density.variance_of(pattern)
        record["share_below"] = float(np.mean(density.variances < record["pattern"]))
    write_records(tuple(record), [tuple(record.values())], form)
    for note in density.series.notes:
        tell(note)
    save_picture(partial(density.plot, pattern=pattern), plot)

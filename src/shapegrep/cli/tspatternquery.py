"""The commands `query`, `pips` and `variance`, which are TSPatternQuery's functions."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from typer import Argument, Option

from ..api import tspatternquery
from ..api.needs import Needs
from ..api.options import MatchingOptions, ProgressOptions
from ..api.patterns import as_pattern
from ..api.reading import read
from ..api.variance import variance_density
from ..io.inputs import read_series
from ..io.options import FileOptions, Reading
from ..model.moments import time_writer
from ..model.pattern import Sketch, sketch
from ..model.series import Series
from ..output.exports import plain_time
from ..support.errors import ShapegrepError
from . import options
from .groups import reads_files, typer_option
from .options import DistanceChoice, check_plot
from .output import Format, MatchReport, save_picture, tell, write_records
from .words import resolved


@reads_files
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
    prefilter: Annotated[list[str] | None, typer_option(MatchingOptions, "prefilter")] = None,
    rule: Annotated[list[str] | None, typer_option(MatchingOptions, "rules")] = None,
    own_catalogue: options.Catalogue = None,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    progress: Annotated[bool | None, typer_option(ProgressOptions, "progress")] = None,
    *,
    reading: FileOptions,
) -> None:
    """Slide one window over a file, as TSPatternQuery does, and list matches in time order."""
    check_plot(plot, file, shape, own_catalogue)
    given_pattern = resolved(shape, file == "-", own_catalogue)
    # The file is read first, because the pattern may be a span of it.
    needs = Needs.of(given_pattern, prefilter, rule)
    series = read_series(file, time, needs.reading(Reading.of(time, value, reading)))
    pattern = as_pattern(given_pattern, series, **reading)
    if intervals is not None:
        pattern = _with_intervals(pattern, intervals)
    matches = tspatternquery.query(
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
    MatchReport(matches).write(form, plot)


def _with_intervals(pattern: Sketch | Series, intervals: str) -> Sketch:
    """The sketch with the times between its points that `--intervals` lists. It keeps its rules."""
    if not isinstance(pattern, Sketch):
        raise ShapegrepError("`intervals` go with a sketch or a name: leave them out")
    timed = sketch(pattern.values, intervals.split(","))
    return replace(pattern, intervals=timed.intervals, is_in_seconds=timed.is_in_seconds)


@reads_files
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
    points = series.take(tspatternquery.pip_samples(series, k, distance.value, time_unit))
    write_time = time_writer([series])
    rows = []
    for index in range(len(points)):
        moment = plain_time(points.time_at(index), write_time)
        rows.append((points.row_at(index), moment, float(points[index])))
    write_records(("row", "time", "value"), rows, form)
    for note in series.notes:
        tell(note)
    draw = partial(
        tspatternquery.plot_pips, series, k, distance=distance.value, time_unit=time_unit
    )
    save_picture(draw, plot)


@reads_files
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
    for percentile in (10, 50, 90):
        record[f"q{percentile}"] = float(np.percentile(density.variances, percentile))
    if pattern is not None:
        pattern_variance = density.variance_of(pattern)
        record["pattern"] = pattern_variance
        record["share_below"] = float(np.mean(density.variances < pattern_variance))
    write_records(tuple(record), [tuple(record.values())], form)
    for note in density.series.notes:
        tell(note)
    save_picture(partial(density.plot, pattern=pattern), plot)

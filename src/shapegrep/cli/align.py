"""`shapegrep align`."""

import math
import os
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

import numpy as np
from typer import Argument, Exit, Option

from ..api.reading import read
from ..io.options import FileOptions
from ..model.moments import time_writer
from ..model.pattern import SKETCH_TEXT
from ..model.series import Array, Series
from ..output.records import plain_time
from ..support.errors import ShapegrepError, quoted
from . import options
from .output import NOTHING_FOUND, Format, save_picture, tell, write_records

EXAMPLES = """\b
Examples:
  shapegrep align 1,2,3 2,2,2,3,4
  shapegrep align monday.csv tuesday.csv --window 10% --plot days.png
  shapegrep align rooms.csv rooms.csv --value north --value-b south --path --format csv

Exits with 0, with 1 if the distance is above --cutoff, and with 2 on an error."""


class Method(StrEnum):
    EXACT = "exact"
    PRUNED = "pruned"
    FAST = "fast"
    MULTISCALE = "multiscale"
    SPARSE = "sparse"


class Cost(StrEnum):
    ABS = "abs"
    SQUARED = "squared"
    EUCLIDEAN = "euclidean"


class Step(StrEnum):
    SYMMETRIC1 = "symmetric1"
    SYMMETRIC2 = "symmetric2"


@options.reads_files
def align(
    a: Annotated[str, Argument(metavar="A", help="A file, or numbers like 1,2,3.")],
    b: Annotated[str, Argument(metavar="B", help="The same. - is standard input.")],
    time: options.Time = None,
    value: Annotated[
        list[str] | None, Option(metavar="COL", help="The column. Repeat it for several channels.")
    ] = None,
    value_b: Annotated[
        list[str] | None, Option(metavar="COL", help="B's column, if it is not A's.")
    ] = None,
    drop_missing: Annotated[
        bool, Option("--drop-missing", help="Leave out rows that have no value.")
    ] = False,
    normalize: Annotated[
        options.Normalize, Option(help="z ignores level and height, center ignores level.")
    ] = options.Normalize.NONE,
    cost: Annotated[Cost, Option(help="Of a pair of samples.")] = Cost.ABS,
    window: Annotated[
        str | None, Option(metavar="N|N%", help="How far apart paired samples may be.")
    ] = None,
    itakura: Annotated[
        float | None, Option(metavar="SLOPE", help="Keep to the Itakura parallelogram, such as 2.")
    ] = None,
    step: Annotated[Step, Option(help="symmetric2 counts diagonal steps twice.")] = Step.SYMMETRIC1,
    penalty: Annotated[float, Option(metavar="COST", help="For each step off the diagonal.")] = 0.0,
    open_begin: Annotated[bool, Option("--open-begin", help="A may start anywhere in B.")] = False,
    open_end: Annotated[bool, Option("--open-end", help="A may end anywhere in B.")] = False,
    cutoff: Annotated[float | None, Option(metavar="COST", help="Give up above this.")] = None,
    method: Annotated[Method, Option(help="The last three are approximate.")] = Method.EXACT,
    radius: Annotated[int | None, Option(metavar="N", help="For fast and multiscale.")] = None,
    factors: Annotated[str | None, Option(metavar="4,4,2", help="For multiscale.")] = None,
    res: Annotated[float | None, Option(metavar="SHARE", help="For sparse.")] = None,
    path: Annotated[bool, Option("--path", help="List the paired rows.")] = False,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    *,
    reading: FileOptions,
) -> None:
    """Align two series by dynamic time warping, and give their distance."""
    if a == b == "-":
        raise ShapegrepError("standard input cannot be both A and B: put one in a file")
    options.check_plot(plot, a, b)
    first = _series("A", a, time, value, drop_missing, reading)
    second = _series("B", b, time, value_b or value, drop_missing, reading)
    from .. import dtw

    alignment = dtw.align(
        _normalized(first.columns, normalize),
        _normalized(second.columns, normalize),
        method=method.value,
        window=_whole_or_text(window),
        cost=cost.value,
        radius=radius,
        factors=None if factors is None else [_whole_or_text(f) for f in factors.split(",")],
        res=res,
        itakura=itakura,
        step=step.value,
        penalty=penalty,
        open_begin=open_begin,
        open_end=open_end,
        cutoff=cutoff,
    )
    too_far = math.isinf(alignment.distance)
    if too_far:
        tell(f"the distance is above `cutoff` {cutoff:g}")
    elif path:
        columns = _columns("a", first, alignment.path[:, 0])
        columns |= _columns("b", second, alignment.path[:, 1])
        write_records(tuple(columns), list(zip(*columns.values(), strict=True)), form)
    else:
        record: dict[str, Any] = {"distance": alignment.distance, "steps": len(alignment.path)}
        record |= {"method": alignment.method, "exact": alignment.exact}
        if form is Format.JSON:
            record["path"] = [
                (first.row_at(i), second.row_at(j)) for i, j in alignment.path.tolist()
            ]
        write_records(tuple(record), [tuple(record.values())], form)
    save_picture(partial(alignment.plot, names=(_name(a, first), _name(b, second))), plot)
    if too_far:
        raise Exit(NOTHING_FOUND)


def _series(
    role: str,
    text: str,
    time: str | None,
    value: list[str] | None,
    drop: bool,
    reading: FileOptions,
) -> Series:
    if SKETCH_TEXT.fullmatch(text) and "@" not in text:
        series = Series(np.array(text.split(","), float))
    else:
        try:
            series = read(text, time, value or None, **reading)
        except ShapegrepError as error:
            raise ShapegrepError(f"in {role}, {error}") from None
    for note in series.notes:
        tell(f"{role}: {note}")
    present = series.is_present
    if present.all():
        return series
    if not drop or not present.any():
        raise ShapegrepError(
            f"{role}, {quoted(text)}, has no value in row {series.row_at(int(present.argmin()))}: "
            + ("fill the gaps, or give `drop_missing`" if present.any() else "nor in any other")
        )
    tell(f"{role}: left out {np.count_nonzero(~present):,} rows that have no value")
    return series.take(np.flatnonzero(present))


def _normalized(values: Array, how: options.Normalize) -> Array:
    if how is options.Normalize.NONE:
        return values
    centred = values - values.mean(axis=0, dtype=float)
    if how is options.Normalize.CENTER:
        return np.asarray(centred)
    return np.asarray(centred / np.where(np.ptp(centred, axis=0), centred.std(axis=0), np.inf))


def _whole_or_text(text: str | None) -> Any:
    """The library's message says what is wrong with any other text."""
    return int(text) if text and text.strip().isdecimal() and len(text) < 30 else text


def _columns(side: str, series: Series, samples: Array) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {f"{side}_row": [series.row_at(i) for i in samples.tolist()]}
    if series.times is not None:
        write_time = time_writer([series])
        columns[f"{side}_time"] = [plain_time(series.time_at(i), write_time) for i in samples]
    if series.values.ndim == 1:
        columns[f"{side}_value"] = series.values[samples].tolist()
    return columns


def _name(text: str, series: Series) -> str:
    return os.path.basename(text).strip() + (f": {', '.join(series.names)}" if series.names else "")

"""The command `shapegrep align`, which aligns two whole series by DTW."""

import math
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from typer import Argument, Exit

from ..api.reading import read
from ..io.options import FileOptions
from ..model.moments import time_writer
from ..model.pattern import SKETCH_TEXT
from ..model.series import Array, Series
from ..output.exports import plain_time
from ..support.addresses import short_name
from ..support.errors import ShapegrepError, quoted
from ..support.options import Section
from . import options
from .groups import reads_files
from .output import NOTHING_FOUND, Format, save_picture, tell, write_records
from .words import reading_beside

if TYPE_CHECKING:
    from ..dtw import Alignment

_data_option = partial(options.option, Section.DATA)
_dtw_option = partial(options.option, Section.COMPARISON)


class Method(StrEnum):
    """The choices of --method."""

    EXACT = "exact"
    PRUNED = "pruned"
    FAST = "fast"
    MULTISCALE = "multiscale"
    SPARSE = "sparse"


class Cost(StrEnum):
    """The choices of --cost."""

    ABS = "abs"
    SQUARED = "squared"
    EUCLIDEAN = "euclidean"


class Step(StrEnum):
    """The choices of --step."""

    SYMMETRIC1 = "symmetric1"
    SYMMETRIC2 = "symmetric2"


class _Input(NamedTuple):
    """One of the two series, as the command line names it.

    Attributes:
        role: "A" or "B".
        text: The argument, which is a file or a list of numbers.
        value: The columns to read from a file.
    """

    role: str
    text: str
    value: list[str] | None


@reads_files
def align(
    a: Annotated[str, Argument(metavar="A", help="A file, or numbers like 1,2,3.")],
    b: Annotated[str, Argument(metavar="B", help="The same. - is standard input.")],
    time: options.Time = None,
    value: Annotated[
        list[str] | None, _data_option("The column. Repeat it for several channels.", metavar="COL")
    ] = None,
    value_b: Annotated[
        list[str] | None, _data_option("B's column, if it is not A's.", metavar="COL")
    ] = None,
    drop_missing: Annotated[
        bool, _data_option("Leave out rows that have no value.", "--drop-missing")
    ] = False,
    normalize: Annotated[
        options.Normalize, _dtw_option("z ignores level and height, center ignores level.")
    ] = options.Normalize.NONE,
    cost: Annotated[Cost, _dtw_option("The cost of a pair of samples.")] = Cost.ABS,
    window: Annotated[
        str | None, _dtw_option("How far apart paired samples may be.", metavar="N|N%")
    ] = None,
    itakura: Annotated[
        float | None, _dtw_option("Keep to the Itakura parallelogram, such as 2.", metavar="SLOPE")
    ] = None,
    step: Annotated[Step, _dtw_option("symmetric2 counts diagonal steps twice.")] = Step.SYMMETRIC1,
    penalty: Annotated[
        float, _dtw_option("Added for each step off the diagonal.", metavar="COST")
    ] = 0.0,
    open_begin: Annotated[bool, _dtw_option("A may start anywhere in B.", "--open-begin")] = False,
    open_end: Annotated[bool, _dtw_option("A may end anywhere in B.", "--open-end")] = False,
    cutoff: Annotated[
        float | None, _dtw_option("Give up above this distance.", metavar="COST")
    ] = None,
    method: Annotated[Method, _dtw_option("The last three are approximate.")] = Method.EXACT,
    radius: Annotated[int | None, _dtw_option("For fast and multiscale.", metavar="N")] = None,
    factors: Annotated[str | None, _dtw_option("For multiscale.", metavar="4,4,2")] = None,
    res: Annotated[float | None, _dtw_option("For sparse.", metavar="SHARE")] = None,
    path: Annotated[
        bool, options.option(Section.OUTPUT, "List the paired rows.", "--path")
    ] = False,
    form: options.Form = Format.TABLE,
    plot: options.Plot = None,
    *,
    reading: FileOptions,
) -> None:
    """Align two series by dynamic time warping, and give their distance."""
    if a == b == "-":
        raise ShapegrepError("standard input cannot be both A and B: put one in a file")
    options.check_plot(plot, a, b)
    input_a = _Input("A", a, value)
    input_b = _Input("B", b, value_b or value)
    reading_a = reading_beside(a, b, reading)
    reading_b = reading_beside(b, a, reading)
    series_a = _without_missing(input_a, _read(input_a, time, reading_a), drop_missing)
    series_b = _without_missing(input_b, _read(input_b, time, reading_b), drop_missing)

    from .. import dtw  # This import loads Numba.

    factor_list = None if factors is None else [_int_or_text(word) for word in factors.split(",")]
    alignment = dtw.align(
        series_a.columns,
        series_b.columns,
        method=method.value,
        radius=radius,
        factors=factor_list,
        res=res,
        window=_int_or_text(window),
        cost=cost.value,
        itakura=itakura,
        step=step.value,
        penalty=penalty,
        open_begin=open_begin,
        open_end=open_end,
        cutoff=cutoff,
        normalize=normalize.value,
    )

    is_above_cutoff = math.isinf(alignment.distance)
    if is_above_cutoff:
        tell(f"the distance is above `cutoff` {cutoff:g}")
    elif path:
        _write_path(alignment, series_a, series_b, form)
    else:
        _write_summary(alignment, series_a, series_b, form)
    names = (_label(a, series_a), _label(b, series_b))
    save_picture(partial(alignment.plot, names=names), plot)
    if is_above_cutoff:
        raise Exit(NOTHING_FOUND)


def _read(given: _Input, time: str | None, reading: FileOptions) -> Series:
    """Read one of the two series, and show any notes about it."""
    # A sketch with an @ has intervals, so it is no plain list of numbers.
    if SKETCH_TEXT.fullmatch(given.text) and "@" not in given.text:
        series = Series(np.array(given.text.split(","), float))
    else:
        try:
            series = read(given.text, time, given.value or None, **reading)
        except ShapegrepError as error:
            raise ShapegrepError(f"in {given.role}, {error}") from None
    for note in series.notes:
        tell(f"{given.role}: {note}")
    return series


def _without_missing(given: _Input, series: Series, may_drop: bool) -> Series:
    """The series without its missing samples. They are an error unless it `may_drop` them."""
    is_present = series.is_present
    if is_present.all():
        return series
    if may_drop and is_present.any():
        tell(f"{given.role}: left out {np.count_nonzero(~is_present):,} rows that have no value")
        return series.take(np.flatnonzero(is_present))
    first_missing = series.row_at(int(is_present.argmin()))
    advice = "fill the gaps, or give `drop_missing`" if is_present.any() else "nor in any other"
    raise ShapegrepError(
        f"{given.role}, {quoted(given.text)}, has no value in row {first_missing}: {advice}"
    )


def _int_or_text(text: str | None) -> Any:
    """Convert a whole number. Other text is left for the library to accept, or to explain."""
    if text and text.strip().isdecimal() and len(text) < 30:
        return int(text)
    return text


def _write_summary(alignment: "Alignment", a: Series, b: Series, form: Format) -> None:
    record: dict[str, Any] = {
        "distance": alignment.distance,
        "steps": len(alignment.path),
        "method": alignment.method,
        "exact": alignment.exact,
    }
    if form is Format.JSON:
        record["path"] = [
            (a.row_at(in_a), b.row_at(in_b)) for in_a, in_b in alignment.path.tolist()
        ]
    write_records(tuple(record), [tuple(record.values())], form)


def _write_path(alignment: "Alignment", a: Series, b: Series, form: Format) -> None:
    columns_of_a = _path_columns("a", a, alignment.path[:, 0])
    columns_of_b = _path_columns("b", b, alignment.path[:, 1])
    columns = columns_of_a | columns_of_b
    rows = list(zip(*columns.values(), strict=True))
    write_records(tuple(columns), rows, form)


def _path_columns(prefix: str, series: Series, samples: Array) -> dict[str, list[Any]]:
    """The row of each of those samples, and its time and its value if it has just one."""
    columns: dict[str, list[Any]] = {}
    columns[f"{prefix}_row"] = [series.row_at(sample) for sample in samples.tolist()]
    if series.times is not None:
        write_time = time_writer([series])
        times = [series.time_at(sample) for sample in samples]
        columns[f"{prefix}_time"] = [plain_time(time, write_time) for time in times]
    if series.values.ndim == 1:
        columns[f"{prefix}_value"] = series.values[samples].tolist()
    return columns


def _label(argument: str, series: Series) -> str:
    """What the picture calls a series: its file's name, and its columns if they have names."""
    name = short_name(argument).strip()
    return f"{name}: {', '.join(series.names)}" if series.names else name

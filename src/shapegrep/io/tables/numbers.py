"""A column as numbers, however they are written."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, count, listed, quoted
from ..arrays import without_markers
from ..options import Reading
from .cells import NUMBER_PARTS, Hint, evident_mark, number_form, other_mark, tidied
from .codes import Survey, without_codes
from .table import as_array

Hints = Callable[[], Hint]  # Called only when a column cannot tell by itself.

_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "T": 12}
EITHER_MARK = r"^[1-9]\d{0,2}[.,]\d{3}$"  # A fraction, or thousands.
_MOST_UNREAD = 0.05


def as_floats(cells: pl.Series, reading: Reading, hints: Hints) -> tuple[Array, list[str]]:
    """A column's numbers, and notes. A cell that holds none, or a code for none, becomes NaN."""
    notes: list[str] = []
    marked = 0
    if isinstance(cells.dtype, pl.String | pl.Categorical | pl.Enum):
        texts = cells.cast(pl.String).str.strip_chars()
        is_marker = texts.is_in(["", *(str(marker).strip() for marker in reading.markers)])
        marked = int((is_marker & (texts != "")).sum())
        cells, notes = numbers_from_text(
            texts.set(is_marker.fill_null(False), None), reading.decimal, hints
        )
    elif cells.dtype in (pl.Decimal, pl.Boolean, pl.Null, pl.Int128):
        cells = cells.cast(pl.Float64)
    elif not cells.dtype.is_numeric():
        raise ShapegrepError(
            f"column {quoted(cells.name)} holds {cells.dtype}, not numbers: "
            "choose another with `value`"
        )
    values, more = without_markers(as_array(cells), reading.markers)
    if marked + more:
        notes.append(f"{count(marked + more, 'value')} of {quoted(cells.name)} marked as missing")
    if reading.seeks_codes:
        survey = Survey.of(values)
        values, notes = without_codes(values, [survey.missing]), notes + survey.notes(cells.name)
    return values, notes


def plain_type(head: pl.Series, decimal: str | None, hints: Hints) -> Any:
    """The type that a column of text can be parsed as straight away, to judge by its head."""
    if head.cast(pl.Float64, strict=False).has_nulls() or not _is_plain(head, decimal, hints):
        return None
    # Whole numbers say nothing of what a point means, so one further down is read as text.
    return pl.Float64 if decimal or head.cast(pl.Int64, strict=False).has_nulls() else pl.Int64


def _is_plain(texts: pl.Series, decimal: str | None, hints: Hints) -> bool:
    """Whether those that parse as they stand, like 1234.5, also mean that."""
    if decimal is not None:
        return decimal == "."
    digits = texts.str.strip_chars_start("+-")
    dotted = digits.filter(digits.str.contains(".", literal=True))
    if not len(dotted) or not dotted.str.contains(EITHER_MARK).all():
        return True
    return "," not in hints() and not _fit_as_thousands(digits)


def numbers_from_text(
    texts: pl.Series, decimal: str | None, hints: Hints
) -> tuple[pl.Series, list[str]]:
    numbers, notes = texts.cast(pl.Float64, strict=False), list[str]()
    left_over = texts.filter(numbers.is_null())
    if left_over.str.contains(r"\d").any() or not _is_plain(texts, decimal, hints):
        numbers, notes = _decorated(texts, decimal, hints)
    unread = numbers.is_null() & texts.is_not_null()
    if not unread.any():
        return numbers, notes
    with_digits = (unread & texts.str.contains(r"\d")).arg_true()
    row = (with_digits if len(with_digits) else unread.arg_true())[0]
    example = f"{quoted(texts[row])} in row {row}"
    if not numbers.count() or len(with_digits) > max(2, _MOST_UNREAD * texts.count()):
        raise ShapegrepError(
            f"column {quoted(texts.name)} holds text that is not a number, such as {example}: "
            "choose another with `value`, or name what is missing with `missing`"
        )
    what = f"{count(int(unread.sum()), 'cell')} of {quoted(texts.name)}"
    return numbers, [*notes, f"took {what} as missing, such as {example}"]


def _decorated(texts: pl.Series, decimal: str | None, hints: Hints) -> tuple[pl.Series, list[str]]:
    """Parse numbers with a currency, a unit, thousands, a decimal comma or brackets."""
    parts = tidied(texts).str.extract_groups(NUMBER_PARTS).struct.unnest()
    units = parts["unit"].drop_nulls()
    if len(units) > parts["digits"].count() / 2 and units.n_unique() > 1:
        raise ShapegrepError(
            f"column {quoted(texts.name)} mixes units "
            f"({listed(units.unique(maintain_order=True))}): convert them to one"
        )
    notes: list[str] = []
    if decimal is None:
        decimal, notes = _decimal_mark(texts.name, parts["digits"], hints)
    digits, before = pl.col("digits"), pl.col("before")
    # A cell that can be read only with the other mark is read with it.
    plain = pl.coalesce(_with_point(digits, decimal), _with_point(digits, other_mark(decimal)))
    power = pl.col("exponent").cast(pl.Int64).fill_null(0)
    power += pl.col("scale").replace_strict(_POWERS, default=0)
    number = pl.format("{}e{}", plain, power).cast(pl.Float64, strict=False)
    negative = before.str.contains("[-(]") | (pl.col("after") == "-")
    usual = pl.col("unit").is_null() | (len(units) > parts["digits"].count() / 2)
    paired = before.str.contains("(", literal=True) == (pl.col("after") == ")")
    signed = pl.when(usual & paired).then(pl.when(negative).then(-number).otherwise(number))
    return parts.select(signed).to_series().alias(texts.name), notes


def _with_point(digits: pl.Expr, decimal: str) -> pl.Expr:
    plain = digits.str.replace_many([other_mark(decimal), "'", " ", decimal], ["", "", "", "."])
    return pl.when(digits.str.contains(number_form(decimal))).then(plain)


def _decimal_mark(name: str, digits: pl.Series, hints: Hints) -> tuple[str, list[str]]:
    unsure = digits.filter(digits.str.contains(EITHER_MARK))
    if (mark := evident_mark(digits)) or not len(unsure):
        return mark or ".", []
    example, (shown, suggested) = unsure[0], hints()
    written, are_thousands = example[-4], _fit_as_thousands(digits)
    # Semicolons suggest a point for thousands, and so does 987 beside 1.090, rather than 987.000.
    is_padded = unsure.str.ends_with("0").any() and digits.str.contains(r"^[1-9]\d*$").any()
    is_doubtful = written == "." and suggested == "," and (are_thousands or is_padded)
    if shown and not (shown == "." and is_doubtful):
        return shown, []
    if are_thousands:
        mark = other_mark(written) if not shown and (written == "," or suggested) else None
    else:
        mark = None if is_doubtful else "." if written == "." else suggested
    if mark is None:
        raise ShapegrepError(
            f"{quoted(example)} in column {quoted(name)} may be a fraction or a whole number: "
            "give the decimal mark, as `decimal` . or `decimal` ,"
        )
    meaning = example.replace(other_mark(mark), "").replace(",", ".")
    return mark, [
        f"read {quoted(example)} as {meaning}; `decimal` {other_mark(mark)} would change that"
    ]


def _fit_as_thousands(digits: pl.Series) -> bool:
    """Right beside 987, 1.023 is more likely a thousand and twenty-three."""
    whole = digits.cast(pl.Int64, strict=False).to_numpy()
    unsure = digits.str.extract(f"({EITHER_MARK})").str.head(-4).cast(pl.Int64).to_numpy()
    ratios = np.concatenate([whole[1:] / unsure[:-1], whole[:-1] / unsure[1:]])
    ratios = ratios[ratios > 0]
    return bool(len(ratios) and np.nanmax(whole) < 1000 and np.median(ratios) > 30)

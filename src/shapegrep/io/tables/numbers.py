"""Parses a column as numbers, with any currency, unit, decimal mark or groups of thousands."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import ShapegrepError, count, listed, quoted
from ..array_input import without_markers
from ..options import Reading
from .cells import NUMBER_PARTS, Hint, digits_pattern, evident_mark, other_mark, tidied
from .table import as_array, is_text_type

# A hint takes work to find, so it is asked for only when a column cannot tell its own mark.
HintGetter = Callable[[], Hint]

# This pattern matches digits like 1.234, whose mark may start a fraction or group thousands.
EITHER_MARK = r"^[1-9]\d{0,2}[.,]\d{3}$"
# A letter after a number, as in 266.16K, multiplies it by this power of ten.
_SCALE_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "T": 12}
# A column is refused if over this share of its cells hold digits, but cannot be parsed.
_MOST_UNPARSED_SHARE = 0.05


def as_floats(cells: pl.Series, reading: Reading, get_hint: HintGetter) -> tuple[Array, list[str]]:
    """A column's numbers, and notes.

    A cell that holds no number, or one of the user's markers for a missing value, becomes NaN.
    Conventional codes like -9999 stay, since only more of the column can show what they mean.
    """
    notes: list[str] = []
    marked_texts = 0
    if is_text_type(cells.dtype):
        texts, marked_texts = _without_marker_texts(cells, reading)
        cells, notes = numbers_from_text(texts, reading.decimal, get_hint)
    elif cells.dtype in (pl.Decimal, pl.Boolean, pl.Null, pl.Int128):
        cells = cells.cast(pl.Float64)
    elif not cells.dtype.is_numeric():
        raise ShapegrepError(
            f"column {quoted(cells.name)} holds {cells.dtype}, not numbers: "
            "choose another with `value`"
        )
    values, marked_numbers = without_markers(as_array(cells), reading.markers)
    marked = marked_texts + marked_numbers
    if marked:
        notes.append(f"{count(marked, 'value')} of {quoted(cells.name)} marked as missing")
    return values, notes


def _without_marker_texts(cells: pl.Series, reading: Reading) -> tuple[pl.Series, int]:
    """The texts with null for each empty cell and each marker, and the number of markers."""
    texts = cells.cast(pl.String).str.strip_chars()
    markers = [str(marker).strip() for marker in reading.markers]
    is_missing = texts.is_in(["", *markers])
    marked = int((is_missing & (texts != "")).sum())
    return texts.set(is_missing.fill_null(False), None), marked


def plain_type(head: pl.Series, decimal: str | None, get_hint: HintGetter) -> Any:
    """The type as which a text column can be read straight away, to judge by its head, or None."""
    if head.cast(pl.Float64, strict=False).has_nulls():
        return None
    if not _point_is_decimal(head, decimal, get_hint):
        return None
    if decimal or head.cast(pl.Int64, strict=False).has_nulls():
        return pl.Float64
    # Whole numbers say nothing of what a point means. As integers, the read fails at any point
    # further down, and the column is then read as text.
    return pl.Int64


def numbers_from_text(
    texts: pl.Series, decimal: str | None, get_hint: HintGetter
) -> tuple[pl.Series, list[str]]:
    """The numbers in a column of text, with null for a cell that holds none, and notes."""
    numbers = texts.cast(pl.Float64, strict=False)
    notes: list[str] = []
    has_formatted_numbers = texts.filter(numbers.is_null()).str.contains(r"\d").any()
    if has_formatted_numbers or not _point_is_decimal(texts, decimal, get_hint):
        numbers, notes = _parse_formatted(texts, decimal, get_hint)
    return numbers, notes + _check_unparsed(texts, numbers)


def _check_unparsed(texts: pl.Series, numbers: pl.Series) -> list[str]:
    """A note on the cells that gave no number, if there are any. Raises if there are too many."""
    is_unparsed = numbers.is_null() & texts.is_not_null()
    if not is_unparsed.any():
        return []
    # A word like "Bad Input" is a missing value, but unparsed digits suggest the wrong column.
    rows_with_digits = (is_unparsed & texts.str.contains(r"\d")).arg_true()
    row = rows_with_digits[0] if len(rows_with_digits) else is_unparsed.arg_true()[0]
    example = f"{quoted(texts[row])} in row {row}"
    most_allowed = max(2, _MOST_UNPARSED_SHARE * texts.count())
    if not numbers.count() or len(rows_with_digits) > most_allowed:
        raise ShapegrepError(
            f"column {quoted(texts.name)} holds text that is not a number, such as {example}: "
            "choose another with `value`, or name what is missing with `missing`"
        )
    unparsed = count(int(is_unparsed.sum()), "cell")
    return [f"took {unparsed} of {quoted(texts.name)} as missing, such as {example}"]


def _parse_formatted(
    texts: pl.Series, decimal: str | None, get_hint: HintGetter
) -> tuple[pl.Series, list[str]]:
    """Parse numbers with a currency, a unit, thousands, a decimal comma or brackets."""
    parts = tidied(texts).str.extract_groups(NUMBER_PARTS).struct.unnest()
    units = parts["unit"].drop_nulls()
    most_have_units = len(units) > parts["digits"].count() / 2
    if most_have_units and units.n_unique() > 1:
        raise ShapegrepError(
            f"column {quoted(texts.name)} mixes units "
            f"({listed(units.unique(maintain_order=True))}): convert them to one"
        )
    notes: list[str] = []
    if decimal is None:
        decimal, notes = _infer_decimal_mark(texts.name, parts["digits"], get_hint)
    numbers = parts.select(_number_from_parts(decimal, most_have_units)).to_series()
    return numbers.alias(texts.name), notes


def _number_from_parts(decimal: str, allows_unit: bool) -> pl.Expr:
    """The expression that makes a number of the groups of `NUMBER_PARTS`, or else null."""
    before = pl.col("before")
    after = pl.col("after")
    # A cell that can be read only with the other mark is read with it.
    mantissa = pl.coalesce(_plain_digits(decimal), _plain_digits(other_mark(decimal)))
    exponent = pl.col("exponent").cast(pl.Int64).fill_null(0)
    exponent += pl.col("scale").replace_strict(_SCALE_POWERS, default=0)
    magnitude = pl.format("{}e{}", mantissa, exponent).cast(pl.Float64, strict=False)

    # Accountants write -5 as (5) or 5-.
    is_negative = before.str.contains("[-(]") | (after == "-")
    number = pl.when(is_negative).then(-magnitude).otherwise(magnitude)

    has_no_stray_unit = pl.col("unit").is_null() | allows_unit
    has_paired_brackets = before.str.contains("(", literal=True) == (after == ")")
    return pl.when(has_no_stray_unit & has_paired_brackets).then(number)


def _plain_digits(decimal: str) -> pl.Expr:
    """The digits with a decimal point and no groups, or null if they do not fit that mark."""
    digits = pl.col("digits")
    plain = digits.str.replace_many([other_mark(decimal), "'", " ", decimal], ["", "", "", "."])
    return pl.when(digits.str.contains(digits_pattern(decimal))).then(plain)


def _point_is_decimal(texts: pl.Series, decimal: str | None, get_hint: HintGetter) -> bool:
    """Whether the cells that parse as they stand, like 1.234, also mean what they parse as."""
    if decimal is not None:
        return decimal == "."
    digits = texts.str.strip_chars_start("+-")
    with_point = digits.filter(digits.str.contains(".", literal=True))
    if not len(with_point) or not with_point.str.contains(EITHER_MARK).all():
        return True
    hint = get_hint()
    if "," in (hint.shown, hint.suggested):
        return False
    return not _look_like_thousands(digits)


def _infer_decimal_mark(
    name: str, digits: pl.Series, get_hint: HintGetter
) -> tuple[str, list[str]]:
    """The decimal mark of a column, and a note if it is a guess. Raises if it is in doubt."""
    mark = evident_mark(digits)
    if mark:
        return mark, []
    ambiguous = digits.filter(digits.str.contains(EITHER_MARK))
    if not len(ambiguous):
        return ".", []

    hint = get_hint()
    example = ambiguous[0]
    written_mark = example[-4]
    are_thousands = _look_like_thousands(digits)
    # A writer that pads a fraction to 1.090 would have written 987.000, and not 987.
    has_uneven_padding = (
        ambiguous.str.ends_with("0").any() and digits.str.contains(r"^[1-9]\d*$").any()
    )
    # Semicolons suggest that a point groups thousands, and the numbers may back that up.
    is_point_in_doubt = (
        written_mark == "." and hint.suggested == "," and (are_thousands or has_uneven_padding)
    )
    if hint.shown and not (hint.shown == "." and is_point_in_doubt):
        return hint.shown, []

    if are_thousands and not hint.shown and (written_mark == "," or hint.suggested):
        mark = other_mark(written_mark)
    elif are_thousands or is_point_in_doubt:
        mark = None
    else:
        mark = "." if written_mark == "." else hint.suggested
    if mark is None:
        raise ShapegrepError(
            f"{quoted(example)} in column {quoted(name)} may be a fraction or a whole number: "
            "give the decimal mark, as `decimal` . or `decimal` ,"
        )
    meaning = example.replace(other_mark(mark), "").replace(",", ".")
    note = f"read {quoted(example)} as {meaning}; `decimal` {other_mark(mark)} would change that"
    return mark, [note]


def _look_like_thousands(digits: pl.Series) -> bool:
    """Whether the neighbours of numbers like 1.023 show that their mark groups thousands.

    Right beside 987, 1.023 is more likely a thousand and twenty-three.
    """
    # Each array has NaN in the rows that hold another form of number.
    integers = digits.cast(pl.Int64, strict=False).to_numpy()
    before_mark = digits.str.extract(f"({EITHER_MARK})").str.head(-4).cast(pl.Int64).to_numpy()
    ratios = np.concatenate([integers[1:] / before_mark[:-1], integers[:-1] / before_mark[1:]])
    ratios = ratios[ratios > 0]
    return bool(len(ratios) and np.nanmax(integers) < 1000 and np.median(ratios) > 30)

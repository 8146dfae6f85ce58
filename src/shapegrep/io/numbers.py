"""A column as numbers, however they are written."""

from collections.abc import Callable

import numpy as np
import polars as pl

from ..errors import ShapegrepError, count, listed, quoted
from ..series import Array
from .arrays import without_markers
from .cells import NUMBER_PARTS, tidied
from .reading import Reading
from .tables import as_array

Hint = Callable[[], tuple[str | None, bool]]  # The table's decimal mark, and whether it is sure.

_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "T": 12}
_EITHER = r"^[1-9]\d{0,2}[.,]\d{3}$"  # A fraction, or thousands.
_USUAL_MARKERS = (-200, -999, -9999, -99.99, -999.9, -99, 9999, 999.9)
_MOST_UNREAD = 0.05


def as_floats(cells: pl.Series, reading: Reading, hint: Hint) -> tuple[Array, list[str]]:
    """And notes. A cell that holds no number is a missing sample."""
    notes: list[str] = []
    marked = 0
    if isinstance(cells.dtype, pl.String | pl.Categorical | pl.Enum):
        texts = cells.cast(pl.String).str.strip_chars()
        is_marker = texts.is_in(["", *(str(marker).strip() for marker in reading.markers)])
        marked = int((is_marker & (texts != "")).sum())
        cells, notes = numbers_from_text(
            texts.set(is_marker.fill_null(False), None), reading.decimal, hint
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
    return values, notes + _marker_warning(cells.name, values)


def _marker_warning(name: str, values: Array) -> list[str]:
    """Loggers write such a number for a missing sample, but only the user can be sure of it."""
    some = values[:: len(values) // 20_000 + 1]
    some = some[np.isfinite(some)]
    for marker in _USUAL_MARKERS:
        rest = some[some != marker]
        if 1 < len(rest) < len(some) and (
            rest.min() > marker / 4 > marker or rest.max() < marker / 4 < marker
        ):
            return [
                f"{quoted(name)} holds {marker}: if that means no value, give `missing` {marker}"
            ]
    return []


def is_plain(texts: pl.Series, decimal: str | None, hint: Hint) -> bool:
    """Whether those that parse as they stand, like 1234.5, also mean that."""
    if decimal is not None:
        return decimal == "."
    digits = texts.str.strip_chars_start("+-")
    dotted = digits.filter(digits.str.contains(".", literal=True))
    if not len(dotted) or not dotted.str.contains(_EITHER).all():
        return True
    return hint()[0] != "," and not _fit_as_thousands(digits)


def numbers_from_text(
    texts: pl.Series, decimal: str | None, hint: Hint
) -> tuple[pl.Series, list[str]]:
    numbers, notes = texts.cast(pl.Float64, strict=False), list[str]()
    left_over = texts.filter(numbers.is_null())
    if left_over.str.contains(r"\d").any() or not is_plain(texts, decimal, hint):
        numbers, notes = _decorated(texts, decimal, hint)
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


def _decorated(texts: pl.Series, decimal: str | None, hint: Hint) -> tuple[pl.Series, list[str]]:
    """With a currency, a unit, groups of thousands, a decimal comma or an accountant's minus."""
    parts = tidied(texts).str.extract_groups(NUMBER_PARTS).struct.unnest()
    units = parts["unit"].drop_nulls()
    if len(units) > parts["digits"].count() / 2 and units.n_unique() > 1:
        raise ShapegrepError(
            f"column {quoted(texts.name)} mixes units "
            f"({listed(units.unique(maintain_order=True))}): convert them to one"
        )
    notes: list[str] = []
    if decimal is None:
        decimal, notes = _decimal_mark(texts.name, parts["digits"], hint)
    digits, before = pl.col("digits"), pl.col("before")
    # A cell that can be read only with the other mark is read with it.
    plain = pl.coalesce(_with_point(digits, decimal), _with_point(digits, _other(decimal)))
    power = pl.col("exponent").cast(pl.Int64).fill_null(0)
    power += pl.col("scale").replace_strict(_POWERS, default=0)
    number = pl.format("{}e{}", plain, power).cast(pl.Float64, strict=False)
    negative = before.str.contains("[-(]") | (pl.col("after") == "-")
    usual = pl.col("unit").is_null() | (len(units) > parts["digits"].count() / 2)
    paired = before.str.contains("(", literal=True) == (pl.col("after") == ")")
    signed = pl.when(usual & paired).then(pl.when(negative).then(-number).otherwise(number))
    return parts.select(signed).to_series().alias(texts.name), notes


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _pattern(decimal: str) -> str:
    group = f"[{_other(decimal)}' ]"
    return rf"^(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:[{decimal}]\d*)?$"


def _with_point(digits: pl.Expr, decimal: str) -> pl.Expr:
    plain = digits.str.replace_many([_other(decimal), "'", " ", decimal], ["", "", "", "."])
    return pl.when(digits.str.contains(_pattern(decimal))).then(plain)


def evident_mark(digits: pl.Series) -> str | None:
    """The decimal mark of most numbers that can be read in only one way."""
    with_point, with_comma = (digits.str.contains(_pattern(mark)) for mark in ".,")
    points, commas = (with_point & ~with_comma).sum(), (with_comma & ~with_point).sum()
    return "." if points > commas else "," if commas else None


def _decimal_mark(name: str, digits: pl.Series, hint: Hint) -> tuple[str, list[str]]:
    unsure = digits.filter(digits.str.contains(_EITHER))
    if (mark := evident_mark(digits)) or not len(unsure):
        return mark or ".", []
    example, (mark, is_sure) = unsure[0], hint()
    written = example[-4]
    if mark and is_sure:
        return mark, []
    if _fit_as_thousands(digits):
        mark = _other(written) if written == "," or mark else None
    elif written == ".":
        mark = "."
    if mark is None:
        raise ShapegrepError(
            f"{quoted(example)} in column {quoted(name)} may be a fraction or a whole number: "
            "give the decimal mark, as `decimal` . or `decimal` ,"
        )
    meaning = example.replace(_other(mark), "").replace(",", ".")
    return mark, [
        f"read {quoted(example)} as {meaning}; `decimal` {_other(mark)} would change that"
    ]


def _fit_as_thousands(digits: pl.Series) -> bool:
    """Beside 987, 1.023 is more likely a thousand and twenty-three."""
    whole = digits.cast(pl.Int64, strict=False).drop_nulls().to_numpy()
    unsure = digits.filter(digits.str.contains(_EITHER)).str.head(-4).cast(pl.Int64).to_numpy()
    return bool(
        len(whole)
        and len(unsure)
        and whole.max() < 1000
        and np.median(whole) > 30 * np.median(unsure)
    )

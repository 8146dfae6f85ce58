"""Recognises a long table, so that its series are never searched as one.

A column is taken for a key that tells series apart on any of three kinds of evidence.

1. Its name says so, as "ticker" does.
2. The times repeat, but not among the rows of any one of its values.
3. Its values have clocks of their own, which run one after another or take turns.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from ...model.series import Array, Series
from ...support.errors import SeveralSeries, quoted
from ..times.stamps import is_newest_first, steps_of, usual_step
from .cells import CALENDAR_WORD, NUMBER, WORD
from .names import is_calendar_name, is_key_name, may_be_key_name
from .table import Cells, Column

# At most this many columns are tested as keys. It is also the most different numbers that a column
# may hold, if they are to take turns under a name that suggests no key.
_MOST_CANDIDATES = 12
# Where the times rise, this many rows around a column's first change are enough to show turns.
_ROWS_FOR_TURNS = 100_000
# A series that takes turns with others seldom has more rows in a run than this, on average.
_BRIEF_RUN_ROWS = 2.5
# Apart, the series of a long table move at least this many times less than they do together.
_SMOOTHNESS_RATIO = 3


def possible_keys(columns: list[Column], times_rise: bool) -> list[Column]:
    """The columns that might tell series apart, to judge by their names and first rows.

    If the times rise throughout, series can only take turns, so fewer columns qualify.
    """
    likeliest_first = sorted(columns, key=lambda column: not may_be_key_name(column.name))
    candidates = [
        column
        for column in likeliest_first[: 4 * _MOST_CANDIDATES]
        if _has_key_like_cells(column) and (not times_rise or _could_take_turns(column))
    ]
    return candidates[:_MOST_CANDIDATES]


def _has_key_like_cells(column: Column) -> bool:
    """Whether a column holds words, whole numbers or booleans."""
    if not column.is_text:
        return column.dtype.is_integer() or column.dtype == pl.Boolean
    if column.kind == NUMBER:
        return column.head.str.contains(r"^\d+$").all()
    return column.kind == WORD


def _could_take_turns(column: Column) -> bool:
    """Whether a column's values could name series, rather than days or states of one series."""
    if may_be_key_name(column.name):
        return True
    if is_calendar_name(column.name):
        return False
    if column.kind == WORD:
        return not column.head.str.contains(CALENDAR_WORD).all()
    return column.dtype != pl.Boolean and 1 < column.head.n_unique() <= _MOST_CANDIDATES


class _Candidate(NamedTuple):
    """A column that may be a key, with all of its cells and the number of different ones."""

    column: Column
    cells: pl.Series
    key_count: int


class _Rows(NamedTuple):
    """The rows that are tested, in the table's order.

    Attributes:
        times: The time of each, if they have times.
        values: The first channel of each.
        given_keys: The key of each, if the user gave `by`.
        times_rise: Whether no time repeats or goes back, within any given key.
    """

    times: Array | None
    values: Array
    given_keys: pl.Series | None
    times_rise: bool


def refuse_mixed_series(
    columns: Cells, samples: Series, given_keys: pl.Series | None, times_rise: bool
) -> None:
    """Raise if some of the columns tell series apart, besides any keys that were given."""
    rows = _Rows(samples.times, samples.columns[:, 0], given_keys, times_rise)
    candidates = []
    for column, cells in columns.items():
        key_count = cells.drop_nulls().n_unique()
        if 1 < key_count <= max(len(samples) / 2, 2):
            candidates.append(_Candidate(column, cells, key_count))
    if not candidates:
        return

    for find_keys in (_keys_by_name, _keys_by_repeated_times, _keys_by_separate_clocks):
        names = [key.column.name for key in find_keys(candidates, rows)]
        if names:
            spelled = " and ".join(map(quoted, names))
            raise SeveralSeries(
                f"the table holds several series, told apart by column {spelled}: give that as "
                "`by`, or `merge` if they are one",
                names,
            )


def _keys_by_name(candidates: list[_Candidate], rows: _Rows) -> list[_Candidate]:
    """The first column whose name surely means a key, unless the user has chosen the keys."""
    if rows.given_keys is not None:
        return []
    for candidate in candidates:
        if not is_key_name(candidate.column.name):
            continue
        # Keys that follow each other in time, as when a ticker is renamed, are still one series.
        is_succession = (
            rows.times is not None
            and (rows.times_rise or _mostly_rise(rows.times))
            and candidate.cells.rle().len() <= candidate.key_count + 1
        )
        if not is_succession:
            return [candidate]
    return []


def _mostly_rise(times: Array) -> bool:
    """Whether no time goes back, and few repeat, as where one lap ends and the next starts."""
    steps = steps_of(times)
    return bool((steps >= 0).all() and np.mean(steps > 0) > 0.5)


def _keys_by_repeated_times(candidates: list[_Candidate], rows: _Rows) -> list[_Candidate]:
    """One column, or two, within whose keys the times no longer repeat."""
    if rows.times is None or rows.times_rise:
        return []
    ticks = pl.Series(rows.times.view(np.int64) if rows.times.dtype.kind in "Mm" else rows.times)
    if rows.given_keys is not None:  # A time repeats only if its given key does too.
        ticks = pl.DataFrame({"key": rows.given_keys, "time": ticks}).hash_rows()
    cells = {candidate.column.key: candidate.cells for candidate in candidates}
    frame = pl.DataFrame(cells | {"time": ticks})
    distinct_times = ticks.n_unique()
    repeats = frame.height - distinct_times

    for keys in _key_sets_to_try(candidates, frame.height / distinct_times):
        names = [key.column.key for key in keys]
        main_column = keys[0].column
        is_word = main_column.kind == WORD
        has_many_repeats = repeats > (0.02 if is_word else 0.1) * frame.height
        remaining_repeats = frame.height - frame.n_unique([*names, "time"])
        explains_repeats = has_many_repeats and remaining_repeats <= 0.02 * repeats
        if not explains_repeats or frame.n_unique(names) > frame.height / 2:
            continue
        if is_word or may_be_key_name(main_column.name):
            return keys
        # Numbers may merely count the rows within a coarse stamp. The values then move less from
        # row to row than within a key.
        moves = _usual_moves(_key_numbers(keys[0].cells), rows.values)
        if moves.within_key <= 2 * moves.between_rows:
            return keys
    return []


def _key_sets_to_try(candidates: list[_Candidate], rows_per_time: float) -> list[list[_Candidate]]:
    """Each plausible column alone, with words and few keys first, and then the best two."""
    plausible = [
        candidate
        for candidate in candidates
        if candidate.column.kind == WORD or candidate.key_count <= 4 * rows_per_time
    ]
    plausible.sort(key=lambda candidate: (candidate.column.kind != WORD, candidate.key_count))
    key_sets = [[candidate] for candidate in plausible]
    if len(plausible) > 1:
        key_sets.append(plausible[:2])
    return key_sets


def _keys_by_separate_clocks(candidates: list[_Candidate], rows: _Rows) -> list[_Candidate]:
    """The first column whose keys have clocks of their own."""
    is_usable = np.ones(len(rows.values), bool) if rows.times is None else np.isfinite(rows.times)
    if rows.given_keys is not None:  # Only the rows of the first given key are tested.
        is_usable &= rows.given_keys.eq_missing(rows.given_keys[0]).to_numpy()
    usable_rows = np.flatnonzero(is_usable)

    for candidate in candidates:
        tested = usable_rows
        if rows.times_rise and len(tested) > _ROWS_FOR_TURNS:
            tested = _around_first_change(candidate.cells, tested)
        if len(tested) <= 3:
            continue
        keys = _key_numbers(candidate.cells[tested])
        times = np.arange(len(tested)) if rows.times is None else rows.times[tested]
        if _have_separate_clocks(candidate.column, keys, times, rows.values[tested]):
            return [candidate]
    return []


def _around_first_change(cells: pl.Series, rows: Array) -> Array:
    """`_ROWS_FOR_TURNS` of the rows, from a little before the first change in the cells."""
    changed_row = cells.ne_missing(cells[int(rows[0])]).arg_max()
    change = rows.searchsorted(0 if changed_row is None else changed_row)
    start = max(change - _ROWS_FOR_TURNS // 100, 0)
    return rows[start : start + _ROWS_FOR_TURNS]


def _key_numbers(cells: pl.Series) -> Array:
    """A small number for each row's key, and 0 for an empty cell."""
    return np.asarray(cells.rank("dense").fill_null(0).to_numpy(), np.int64)


def _have_separate_clocks(column: Column, keys: Array, times: Array, values: Array) -> bool:
    """Whether the keys cover the same time one after another, or take turns."""
    steps = steps_of(times)
    if is_newest_first(steps):
        steps = -steps
    goes_back = steps < 0
    if goes_back.any():
        time_order = np.argsort(times, kind="stable")
        if _restart_with_each_key(keys, goes_back, time_order):
            return True
        if times.dtype.kind != "m":  # A time of day goes back at midnight, so it is not sorted.
            keys = keys[time_order]
            values = values[time_order]
            steps = steps_of(times[time_order])
    return _could_take_turns(column) and _take_turns(column, keys, steps, values)


def _restart_with_each_key(keys: Array, goes_back: Array, time_order: Array) -> bool:
    """Whether the keys come in long runs, which overlap since the clock goes back between them."""
    is_switch = keys[1:] != keys[:-1]
    goes_back_at_switches = (
        is_switch[goes_back].mean() >= 0.9 and goes_back[is_switch].mean() >= 0.4
    )
    has_long_runs = is_switch.mean() < 0.5
    switches_in_time_order = np.sum(np.diff(keys[time_order]) != 0)
    runs_overlap = switches_in_time_order > is_switch.sum()
    return bool(goes_back_at_switches and has_long_runs and runs_overlap)


def _take_turns(column: Column, keys: Array, steps: Array, values: Array) -> bool:
    """Whether the keys are series that take turns, in rows that are in time order."""
    is_switch = keys[1:] != keys[:-1]
    rows_per_key = np.bincount(keys)
    runs_per_key = np.bincount(keys[np.append(True, is_switch)], minlength=len(rows_per_key))
    has_brief_runs = (runs_per_key > 1) & (rows_per_key <= _BRIEF_RUN_ROWS * runs_per_key)
    if not has_brief_runs.any():  # The keys are states or labels of one series.
        return False

    step = usual_step(steps)
    share_one_clock = np.mean(np.abs(steps[is_switch] - step) <= step / 10) > 0.7
    is_named = may_be_key_name(column.name)
    is_word = column.kind == WORD
    if share_one_clock:
        only_mark_samples = rows_per_key[has_brief_runs].sum() < len(keys) / 5
        only_count_samples = not (is_named or is_word)
        if only_mark_samples or only_count_samples:
            return False
    elif is_named:
        return True

    # Words that rotate follow themselves far less often than they would in a random order.
    repeats_by_chance = np.sum(rows_per_key**2) / len(keys)
    if is_word and repeats_by_chance >= 5 and np.sum(~is_switch) < repeats_by_chance / 3:
        return True
    moves = _usual_moves(keys, values)
    return bool(_SMOOTHNESS_RATIO * moves.within_key < moves.between_rows)


class _Moves(NamedTuple):
    """The median size of the move to a row at which a key resumes.

    Attributes:
        within_key: The move from that key's own previous row.
        between_rows: The move from the row before, which has another key.
    """

    within_key: float
    between_rows: float


def _usual_moves(keys: Array, values: Array) -> _Moves:
    by_key = np.argsort(keys, kind="stable")
    previous = by_key[:-1]
    current = by_key[1:]
    resumes = (keys[previous] == keys[current]) & (current > previous + 1)
    previous = previous[resumes]
    current = current[resumes]

    values = values.astype(float)
    with np.errstate(invalid="ignore", over="ignore"):
        within_key = np.abs(values[current] - values[previous])
        between_rows = np.abs(values[current] - values[current - 1])
    is_known = np.isfinite(within_key) & np.isfinite(between_rows)
    if not is_known.any():
        return _Moves(0.0, 0.0)
    return _Moves(np.median(within_key[is_known]), np.median(between_rows[is_known]))

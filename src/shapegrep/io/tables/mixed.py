"""Recognises a long table, so that its series are never searched as one."""

import numpy as np
import polars as pl

from ...model.series import Array
from ...support.errors import SeveralSeries, quoted
from ..times.stamps import is_newest_first, steps_of, usual_step
from .cells import CALENDAR_WORD, NUMBER, WORD
from .names import is_calendar_name, is_key_name, may_be_key_name
from .table import Column

_MOST_SUSPECTS = 12
_ROWS_FOR_TURNS = 100_000
_BRIEF_RUN = 2.5  # Rows. A series that takes turns with others seldom has more in a row.
_SMOOTHER = 3  # Apart, the series of a long table move so many times less than together.


def suspects_among(columns: list[Column], is_ordered: bool) -> list[Column]:
    """The columns that might tell series apart. With times that rise throughout, fewer can."""
    likely = sorted(columns, key=lambda column: not may_be_key_name(column.name))
    return [
        column
        for column in likely[: 4 * _MOST_SUSPECTS]
        if _could_be_a_key(column) and (not is_ordered or _could_take_turns(column))
    ][:_MOST_SUSPECTS]


def _could_be_a_key(column: Column) -> bool:
    if column.is_text and column.kind == NUMBER:
        return column.head.str.contains(r"^\d+$").all()
    is_word = column.is_text and column.kind == WORD
    return is_word or column.dtype.is_integer() or column.dtype == pl.Boolean


def _could_take_turns(column: Column) -> bool:
    if may_be_key_name(column.name):
        return True
    if is_calendar_name(column.name):
        return False
    if column.kind == WORD:
        return not column.head.str.contains(CALENDAR_WORD).all()
    return column.dtype != pl.Boolean and 1 < column.head.n_unique() <= _MOST_SUSPECTS


def refuse_mixed_series(
    suspects: dict[Column, pl.Series],
    times: Array | None,
    values: Array,
    keys: pl.Series | None,
    is_ordered: bool,
) -> None:
    """Raise if some of the columns tell series apart, besides any `keys` that were given."""
    counts = {column: cells.drop_nulls().n_unique() for column, cells in suspects.items()}
    few = {c: cells for c, cells in suspects.items() if 1 < counts[c] <= max(len(values) / 2, 2)}
    if not few:
        return
    telling = [
        column
        for column, cells in few.items()
        # One after another in time, as when a ticker is renamed, they are still one series.
        if keys is None
        and is_key_name(column.name)
        and not (is_ordered and times is not None and cells.rle().len() <= counts[column] + 1)
    ][:1]
    if not telling and times is not None and not is_ordered:
        telling = _parting_repeats(few, counts, times, values, keys)
    if not telling:
        rows = np.ones(len(values), bool) if times is None else np.isfinite(times)
        if keys is not None:  # One group speaks for all.
            rows &= keys.eq_missing(keys[0]).to_numpy()
        for column, cells in few.items():
            own = np.flatnonzero(rows)
            if (
                is_ordered and len(own) > _ROWS_FOR_TURNS
            ):  # The rows around its first change are enough to show turns.
                first = own.searchsorted(cells.ne_missing(cells[int(own[0])]).arg_max() or 0)
                own = own[max(first - _ROWS_FOR_TURNS // 100, 0) :][:_ROWS_FOR_TURNS]
            moments = np.arange(len(own)) if times is None else times[own]
            if len(own) > 3 and _parts_runs(column, _codes(cells[own]), moments, values[own]):
                telling = [column]
                break
    if telling:
        names = " and ".join(quoted(column.name) for column in telling)
        raise SeveralSeries(
            f"the table holds several series, told apart by column {names}: give that as `by`, "
            "or `merge` if they are one",
            [column.name for column in telling],
        )


def _codes(cells: pl.Series) -> Array:
    return np.asarray(cells.rank("dense").fill_null(0).to_numpy(), np.int64)


def _parting_repeats(
    cells: dict[Column, pl.Series],
    counts: dict[Column, int],
    times: Array,
    values: Array,
    keys: pl.Series | None,
) -> list[Column]:
    """One column, or two, within whose keys the times no longer repeat."""
    ticks = pl.Series(times.view(np.int64) if times.dtype.kind in "Mm" else times)
    if keys is not None:
        ticks = pl.DataFrame({"key": keys, "time": ticks}).hash_rows()
    frame = pl.DataFrame({column.key: own for column, own in cells.items()} | {"time": ticks})
    rows, distinct = frame.height, ticks.n_unique()
    fitting = [c for c in cells if counts[c] <= 4 * rows / distinct or c.kind == WORD]
    fitting.sort(key=lambda column: (column.kind != WORD, counts[column]))
    for some in [*([column] for column in fitting), *([fitting[:2]] if fitting[1:] else [])]:
        names, is_word = [column.key for column in some], some[0].kind == WORD
        left = rows - frame.n_unique([*names, "time"])
        if (
            rows - distinct > (0.02 if is_word else 0.1) * rows
            and left <= 0.02 * (rows - distinct)
            and frame.n_unique(names) <= rows / 2
        ):
            # Numbers may merely count the rows within a coarse stamp.
            apart, together = _moves(_codes(cells[some[0]]), values)
            if is_word or may_be_key_name(some[0].name) or apart <= 2 * together:
                return some
    return []


def _parts_runs(column: Column, keys: Array, times: Array, values: Array) -> bool:
    """Whether its keys have clocks of their own, one after the other or taking turns."""
    steps = steps_of(times)
    steps, switches = -steps if is_newest_first(steps) else steps, keys[1:] != keys[:-1]
    if (backs := steps < 0).any():
        order = np.argsort(times, kind="stable")
        is_at_switches = switches[backs].mean() >= 0.9 and backs[switches].mean() >= 0.4
        overlap = np.sum(np.diff(keys[order]) != 0) > switches.sum()
        if is_at_switches and switches.mean() < 0.5 and overlap:
            return True
        if times.dtype.kind != "m":  # A time of day goes back at midnight.
            keys, values, steps = keys[order], values[order], steps_of(times[order])
    return _could_take_turns(column) and _take_turns(column, keys, steps, values)


def _take_turns(column: Column, keys: Array, steps: Array, values: Array) -> bool:
    switches = keys[1:] != keys[:-1]
    rows = np.bincount(keys)
    runs = np.bincount(keys[np.append(True, switches)], minlength=len(rows))
    brief = (runs > 1) & (rows <= _BRIEF_RUN * runs)
    if not brief.any():  # They are states or labels of one series.
        return False
    usual = usual_step(steps)
    on_one_clock = np.mean(np.abs(steps[switches] - usual) <= usual / 10) > 0.7
    is_named = may_be_key_name(column.name)
    if on_one_clock and (
        rows[brief].sum() < len(keys) / 5 or not (is_named or column.kind == WORD)
    ):
        return False  # They mark a few of its samples, or count them.
    by_chance = np.sum(rows**2) / len(keys)  # How often a key would follow itself.
    rotate = column.kind == WORD and by_chance >= 5 and np.sum(~switches) < by_chance / 3
    apart, together = _moves(keys, values)
    return bool(rotate or (is_named and not on_one_clock) or _SMOOTHER * apart < together)


def _moves(keys: Array, values: Array) -> tuple[float, float]:
    """Where the key changes, the usual move from that key's last row, and from the row before."""
    order = np.argsort(keys, kind="stable")
    earlier, later = order[:-1], order[1:]
    resumed = (keys[earlier] == keys[later]) & (later > earlier + 1)
    earlier, later, values = earlier[resumed], later[resumed], values.astype(float)
    with np.errstate(invalid="ignore", over="ignore"):
        moves = np.abs([values[later] - values[earlier], values[later] - values[later - 1]])
    moves = moves[:, np.isfinite(moves).all(axis=0)]
    apart, together = np.median(moves, axis=1) if moves.size else (0.0, 0.0)
    return apart, together

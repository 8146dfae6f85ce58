"""Gives the columns of a table their roles: keys, times, channels, and columns for rules."""

from dataclasses import dataclass

from ...model.series import name_among
from ...support.errors import ShapegrepError, quoted
from ..options import Reading, names_in
from .cells import EMPTY, TIME, WORD
from .table import Column, Table, listed_names
from .time_columns import choose_time
from .value_columns import choose_value, measurement_columns


@dataclass(frozen=True)
class Roles:
    """What each column of a table is for.

    Attributes:
        keys: The columns that tell its series apart.
        times: The columns that together give the time of a row.
        channels: The columns that are searched.
        kept: The columns that rules and pictures see, but which are not searched.
        others: All columns that are neither keys, times nor channels.
        notes: Which of the choices were guesses.
    """

    keys: list[Column]
    times: list[Column]
    channels: list[Column]
    kept: list[Column]
    others: list[Column]
    notes: tuple[str, ...]

    @property
    def numeric(self) -> list[Column]:
        """The columns that are parsed as numbers: the channels, and then the kept columns."""
        return self.channels + self.kept


def assign_roles(table: Table, reading: Reading, times_given: bool) -> Roles:
    """Take the columns that the user named, and choose the rest.

    With `times_given`, the caller has the times. The table's own are then still set aside, so
    that they are not taken for a channel, but they get no role.
    """
    if not table.columns:
        raise ShapegrepError("the table has no columns")
    keys = [table.named("by", name) for name in names_in(reading.by)]
    time_notes: list[str] = []
    if table.settled is not None:
        named_channels = table.settled.channels
        times = table.settled.times
    else:
        named_channels = [table.named("value", name) for name in names_in(reading.value)]
        free = _columns_besides(table, keys + named_channels)
        times, time_notes = choose_time(table, reading.time, free)

    free = _columns_besides(table, keys + named_channels + times)
    channels, channel_notes = _choose_channels(table, reading, named_channels, free)
    kept = [_kept_column(table, name) for name in reading.kept]

    if times_given:
        times = []
    if reading.timezone and not times:
        raise ShapegrepError("`timezone` needs a column of dates, and none was found: give `time`")
    others = _columns_besides(table, keys + channels + times)
    return Roles(keys, times, channels, kept, others, (*channel_notes, *time_notes))


def _columns_besides(table: Table, taken: list[Column]) -> list[Column]:
    excluded = set(taken)
    return [column for column in table.columns if column not in excluded]


def _choose_channels(
    table: Table, reading: Reading, named: list[Column], free: list[Column]
) -> tuple[list[Column], list[str]]:
    """The columns to search, and notes. `named` is those that the user gave as `value`."""
    requested = named
    if reading.each and not named:
        requested = _every_series_column(table, free)

    # A learned pattern takes the columns that it was learned from, in its own order.
    candidates = requested if requested else measurement_columns(table, free)
    learned = _pattern_columns(table, reading, candidates)
    if learned and len(learned) >= len(requested):
        if len(learned) >= len(candidates):
            return learned, []
        note = f"searching {listed_names(learned)}, as the pattern did; `value` chooses others"
        return learned, [note]

    if requested:
        return requested, []
    if reading.usual_column is not None:
        return [_kept_column(table, reading.usual_column)], []
    channel, notes = choose_value(table, free)
    return [channel], notes


def _every_series_column(table: Table, free: list[Column]) -> list[Column]:
    """The columns of numbers, and the named ones that are empty so far, as they may start late."""
    late = [column for column in free if column.kind == EMPTY and not column.is_unnamed]
    wanted = {*measurement_columns(table, free), *late}
    return [column for column in free if column in wanted]


def _pattern_columns(table: Table, reading: Reading, candidates: list[Column]) -> list[Column]:
    """The columns that the pattern was learned from, if all are among the candidates."""
    columns = []
    for name in reading.pattern_columns:
        found = table.find(name)
        if len(found) != 1 or found[0] not in candidates:
            return []
        columns.append(found[0])
    return columns


def _kept_column(table: Table, name: str) -> Column:
    """The column that `keep` or a rule names. A rule may spell it without its punctuation."""
    full_name = name_among(name, [column.name for column in table.columns])
    if full_name:
        name = full_name
    try:
        column = table.named("keep", name)
    except ShapegrepError as error:
        # The name may come from a rule, so the message does not blame the option.
        raise ShapegrepError(str(error).removeprefix("`keep` ")) from None
    if column.kind in (WORD, TIME):
        raise ShapegrepError(
            f"column {quoted(name)} holds no numbers, which a rule or a condition needs"
        )
    return column

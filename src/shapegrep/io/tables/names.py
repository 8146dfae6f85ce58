"""What people call their columns."""

import re
from functools import lru_cache

from ...model.durations import unit_seconds

VALUE_NAMES = ("adjclose", "adjustedclose", "close", "closelast", "last", "price", "value")

_TIMES = ("datetime", "timestamp", "date", "time", "t", "times", "ts", "seconds", "elapsed", "year")
_TIME_WORDS = {
    "date",
    "datetime",
    "time",
    "timestamp",
    "ts",
    "epoch",
    "unix",
    "when",
    "datum",
    "zeit",
}
_ZONES = {"utc", "gmt"}
_STAMP_FIELDS = {"YYYY": "%Y", "YY": "%y", "HHMM": "%H%M", "HHMI": "%H%M", "MM": "%m"}
_STAMP_FIELDS |= {"DDD": "%j", "DD": "%d", "HH": "%H", "SS": "%S"}
_CALENDAR_WORDS = {"year", "quarter", "season", "month", "week", "weekday", "day", "dow", "hour"}
_CALENDAR_WORDS |= {"minute", "second", "shift", "period", "session"}
_ID_WORDS = {"id", "name", "key", "tag", "topic", "channel", "ch", "metric", "variable", "entity"}
_ID_WORDS |= {"parameter", "measurement", "field", "probe", "node", "site", "location", "room"}
_KEY_WORDS = {"ticker", "symbol", "sensor", "station", "device", "series", "country", "currency"}


_MOST_NAMES = 1 << 14  # To remember. Each of a wide table's is asked about many times.


def words_of(name: str) -> list[str]:
    """The words of a name in lower case, without a unit in brackets."""
    return list(_words_of(name))


@lru_cache(maxsize=_MOST_NAMES)
def _words_of(name: str) -> list[str]:
    name = re.sub(r"(?<=\w)\s*[(\[].*", "", name)
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _is_unit(word: str) -> bool:
    return word in _ZONES or unit_seconds(word) is not None


def stamp_format(name: str) -> str | None:
    """The form of the column's stamps, if a name like YYYYMMDD spells it out."""
    fields = re.findall("|".join(_STAMP_FIELDS), spelled := name.strip("#<> ").upper())
    is_form = "".join(fields) == spelled and "YY" in spelled and len(fields) > 1
    return "".join(_STAMP_FIELDS[field] for field in fields) if is_form else None


def unit_in(names: list[str]) -> float | None:
    """The seconds in one unit of a time column with names like "Time (s)", "t_ms" or "Year"."""
    for name in names:
        words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
        # A lone "m" is as often metres, and "hr" a heart rate.
        units = {unit_seconds(word) for word in words if word.lower() not in ("m", "hr")} - {None}
        if len(units) == 1:
            return units.pop()
    return None


@lru_cache(maxsize=_MOST_NAMES)
def time_rank(name: str) -> int | None:
    """How surely a name means the time itself, where 0 is surest. None if it does not."""
    words = words_of(name)
    plain = "".join(words[:-1] if len(words) > 1 and _is_unit(words[-1]) else words)
    if stamp_format(name):
        return _TIMES.index("date")
    return _TIMES.index(plain) if plain in _TIMES and name.strip() != "T" else None  # Temperature.


def is_time_name(name: str) -> bool:
    """Whether a name may mean a time, as "open_time" does if the values agree."""
    return time_rank(name) is not None or not _TIME_WORDS.isdisjoint(words_of(name))


def is_key_name(name: str) -> bool:
    words = words_of(name)
    return bool(words) and words[0] in _KEY_WORDS and words[1:] in ([], ["id"], ["name"], ["code"])


def may_be_key_name(name: str) -> bool:
    """Whether a name may mean a key, as "entity_id" does if the rows agree."""
    return not (_KEY_WORDS | _ID_WORDS).isdisjoint(words_of(name)) and not is_calendar_name(name)


def is_calendar_name(name: str) -> bool:
    return not _CALENDAR_WORDS.isdisjoint(words_of(name))


def is_label_name(name: str) -> bool:
    """Whether a name means a number that identifies or classifies its row."""
    return may_be_key_name(name) or not {"label", "class", "target"}.isdisjoint(words_of(name))


def is_hour_name(name: str) -> bool:
    return words_of(name) in (["hour"], ["hh"])

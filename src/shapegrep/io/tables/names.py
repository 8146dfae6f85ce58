"""What the name of a column says about it: whether it holds times, keys or values."""

import re
from functools import lru_cache

from ...model.durations import unit_seconds

# Where several columns hold numbers, the first of these names that one of them has is searched.
VALUE_NAMES = ("adjclose", "adjustedclose", "close", "closelast", "last", "price", "value")

# This many names are remembered, because each name in a wide table is asked about many times.
_CACHED_NAMES = 1 << 14


def words_of(name: str) -> list[str]:
    """The words of a name in lower case, without a unit in brackets at its end."""
    return list(_cached_words_of(name))


@lru_cache(maxsize=_CACHED_NAMES)
def _cached_words_of(name: str) -> tuple[str, ...]:
    without_unit = re.sub(r"(?<=\w)\s*[(\[].*", "", name)
    return tuple(all_words_of(without_unit))


def all_words_of(name: str) -> list[str]:
    """The words of a name in lower case, so that "startTime (s)" gives start, time and s."""
    return re.findall(r"[^\W_]+", _with_camel_case_split(name).casefold())


def _with_camel_case_split(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


# These whole names mean the time of a row. The surest comes first.
_TIME_NAMES = (
    "datetime",
    "timestamp",
    "date",
    "time",
    "t",
    "times",
    "ts",
    "seconds",
    "elapsed",
    "year",
)
# A longer name that holds one of these words may mean a time.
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
# A name like YYYYMMDD is made of these fields. Each comes before any field that it starts with.
_STAMP_FIELDS = {
    "YYYY": "%Y",
    "YY": "%y",
    "HHMM": "%H%M",
    "HHMI": "%H%M",
    "MM": "%m",
    "DDD": "%j",
    "DD": "%d",
    "HH": "%H",
    "SS": "%S",
}


@lru_cache(maxsize=_CACHED_NAMES)
def time_rank(name: str) -> int | None:
    """How surely a name means the time itself, where 0 is surest. None if it does not."""
    if stamp_format(name):
        return _TIME_NAMES.index("date")
    if name.strip() == "T":  # A capital T is a temperature.
        return None
    words = words_of(name)
    if len(words) > 1 and _is_unit_or_zone(words[-1]):
        words.pop()
    joined = "".join(words)
    return _TIME_NAMES.index(joined) if joined in _TIME_NAMES else None


def _is_unit_or_zone(word: str) -> bool:
    return word in ("utc", "gmt") or unit_seconds(word) is not None


def is_time_name(name: str) -> bool:
    """Whether a name may mean a time, as "open_time" does if the values agree."""
    return time_rank(name) is not None or _has_word_among(name, _TIME_WORDS)


def is_hour_name(name: str) -> bool:
    return words_of(name) in (["hour"], ["hh"])


def stamp_format(name: str) -> str | None:
    """The `strptime` format of the column's stamps, if a name like YYYYMMDD spells it out."""
    spelled = name.strip("#<> ").upper()
    fields = re.findall("|".join(_STAMP_FIELDS), spelled)
    is_format = "".join(fields) == spelled and "YY" in spelled and len(fields) > 1
    if not is_format:
        return None
    return "".join(_STAMP_FIELDS[field] for field in fields)


def unit_in(names: list[str]) -> float | None:
    """The seconds in one unit of a time column with names like "Time (s)", "t_ms" or "Year"."""
    for name in names:
        words = re.findall(r"[^\W\d_]+", _with_camel_case_split(name))
        # A lone "m" is as often metres, and "hr" a heart rate.
        units = {unit_seconds(word) for word in words if word.lower() not in ("m", "hr")}
        units.discard(None)
        if len(units) == 1:
            return units.pop()
    return None


# A column that is named by one of these words tells series apart.
_KEY_WORDS = {"ticker", "symbol", "sensor", "station", "device", "series", "country", "currency"}
# A column whose name holds one of these words may tell series apart.
_POSSIBLE_KEY_WORDS = _KEY_WORDS | {
    "id",
    "name",
    "key",
    "tag",
    "topic",
    "channel",
    "ch",
    "metric",
    "variable",
    "entity",
    "parameter",
    "measurement",
    "field",
    "probe",
    "node",
    "site",
    "location",
    "room",
}
# A column whose name holds one of these words marks the parts of one series.
_CALENDAR_WORDS = {
    "year",
    "quarter",
    "season",
    "month",
    "week",
    "weekday",
    "day",
    "dow",
    "hour",
    "minute",
    "second",
    "shift",
    "period",
    "session",
}


def is_key_name(name: str) -> bool:
    """Whether a name surely means a key, as "ticker" and "sensor_id" do."""
    words = words_of(name)
    if not words or words[0] not in _KEY_WORDS:
        return False
    return words[1:] in ([], ["id"], ["name"], ["code"])


def may_be_key_name(name: str) -> bool:
    """Whether a name may mean a key, as "entity_id" does if the rows agree."""
    return _has_word_among(name, _POSSIBLE_KEY_WORDS) and not is_calendar_name(name)


def is_calendar_name(name: str) -> bool:
    return _has_word_among(name, _CALENDAR_WORDS)


def is_label_name(name: str) -> bool:
    """Whether a name means a number that identifies or classifies its row."""
    return may_be_key_name(name) or _has_word_among(name, {"label", "class", "target"})


def _has_word_among(name: str, words: set[str]) -> bool:
    return not words.isdisjoint(_cached_words_of(name))

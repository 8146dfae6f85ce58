"""What people call their columns."""

import re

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
_TIME_UNITS = {"s", "sec", "seconds", "ms", "us", "ns", "min", "h", "utc", "gmt"}
_KEY_WORDS = {"ticker", "symbol", "sensor", "station", "device", "series", "country", "currency"}


def words_of(name: str) -> list[str]:
    """In lower case, without a unit in brackets."""
    name = re.sub(r"(?<=\w)\s*[(\[].*", "", name)
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def time_rank(name: str) -> int | None:
    """Of the names that mean the time itself, the surest is 0."""
    words = words_of(name)
    plain = "".join(words[:-1] if len(words) > 1 and words[-1] in _TIME_UNITS else words)
    return _TIMES.index(plain) if plain in _TIMES and name.strip() != "T" else None  # Temperature.


def is_time_name(name: str) -> bool:
    """Also a name like "open_time", which only the values can confirm."""
    return time_rank(name) is not None or not _TIME_WORDS.isdisjoint(words_of(name))


def is_key_name(name: str) -> bool:
    words = words_of(name)
    return bool(words) and words[0] in _KEY_WORDS and words[1:] in ([], ["id"], ["name"], ["code"])

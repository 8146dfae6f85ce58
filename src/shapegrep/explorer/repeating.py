"""Writes the command and the Python that repeat a question."""

from typing import Any, NamedTuple

from ..api.queries import first_given
from ..api.search import search
from ..io.catalogues import NAME
from ..support.options import options_of
from .question import Question
from .quoting import command_line
from .selection import Example
from .slots import Slot

# Each of the page's methods is written like this on the command line.
_METHOD_WORDS = {"dtw": [], "shape": ["--shape-only"], "pip": ["--method", "pip"]}
# In Python, each method but the default is written like this.
_METHOD_CODE = {"shape": "sg.DTW(shape_only=True)", "pip": "sg.PIP()"}


class Extras(NamedTuple):
    """What else the page shows of the matches."""

    chance: bool = False
    horizon: str = ""
    percent: bool = False


def needs_file(question: Question) -> bool:
    """Whether the patterns hold more than the arguments of a search can say."""
    slots = question.slots.values()
    if question.answers or any(example.text is None for slot in slots for example in slot.examples):
        return True
    if len(slots) == 1:
        return False
    # An option applies to all of a search's patterns alike.
    settings = {(slot.duration, tuple(slot.rules), _score_option(slot)) for slot in slots}
    has_plain_names = all(NAME.fullmatch(slot.name) for slot in slots)
    return len(settings) > 1 or question.has_sequences or not has_plain_names


def command_for(
    question: Question, top: int | None, extras: Extras, pattern_file: str | None
) -> str | None:
    """The shell command, or None if the data is in no file or the shell cannot take it."""
    file = question.selection.data.file
    if file is None:
        return None
    if file.startswith("-") and file != "-":
        file = f"./{file}"
    words = ["shapegrep", "search"]
    words += [pattern_file, file] if pattern_file else _pattern_words(question, file)

    declared = options_of(search)
    for name, value in _options(question, pattern_file).items():
        words += _option_words(declared[name].flag(name), value)
    words += _option_words("--top", top or "all")
    if extras.chance:
        words.append("--chance")
    if extras.horizon:
        words += _option_words("--next", extras.horizon)
    if extras.horizon and extras.percent:
        words.append("--percent")
    return command_line(words + _METHOD_WORDS[question.method])


def _pattern_words(question: Question, file: str) -> list[str]:
    """The words for the patterns, with the file in its place among them."""
    words = []
    if len(question.slots) > 1:
        for name, slot in question.slots.items():
            for example in slot.examples:
                words += ["-e", f"{name}={example.text}"]
        words.append(file)
    else:
        first, *others = [str(example.text) for example in question.slots[None].examples]
        words += _option_words("--like", first) if first.startswith("-") else [first]
        words.append(file)
        words += _option_words("--like", others)

    texts = {example.text for slot in question.slots.values() for example in slot.examples}
    if texts & question.catalogue.own_names:
        words += _option_words("--catalogue", question.catalogue.own_file)
    return words


def _option_words(flag: str, value: Any) -> list[str]:
    """The words that give an option its value. A switch's flag may be like "--on/--off"."""
    if isinstance(value, list):
        return [word for member in value for word in _option_words(flag, member)]
    if isinstance(value, bool):
        on, *off = flag.split("/")
        return [on] if value else off
    if str(value).startswith("-"):  # As a word of its own, it would be taken for an option.
        return [f"{flag}={value}"]
    return [flag, str(value)]


def code_for(question: Question, top: int | None, extras: Extras, pattern_file: str | None) -> str:
    """A Python program. If the data is in no file, that calls it `data`."""
    file = question.selection.data.file
    arguments = ["data" if file is None else repr(file)]
    arguments.append(repr(pattern_file) if pattern_file else _pattern_code(question))
    arguments += [f"{name}={value!r}" for name, value in _options(question, pattern_file).items()]
    arguments.append(f"top={top!r}")
    if question.method in _METHOD_CODE:
        arguments.append(f"method={_METHOD_CODE[question.method]}")

    lines = ["import shapegrep as sg", "", "matches = sg.search("]
    lines += [f"    {argument}," for argument in arguments]
    lines.append(")")
    if extras.chance:
        lines.append("chance = matches.chance()")
    if extras.horizon:
        percent = ", percent=True" if extras.percent else ""
        lines.append(f"outcomes = matches.outcomes({extras.horizon!r}{percent})")
    return "\n".join(lines) + "\n"


def _pattern_code(question: Question) -> str:
    catalogue = question.catalogue

    def example_code(example: Example) -> str:
        if example.text in catalogue.own_names:
            return f"sg.catalogue({catalogue.own_file!r})[{example.text!r}]"
        return repr(example.text)

    def slot_code(slot: Slot) -> str:
        like = ", ".join(map(example_code, slot.examples))
        return f"sg.examples([{like}])" if len(slot.examples) > 1 else like

    if len(question.slots) == 1:
        return slot_code(question.slots[None])
    entries = [f"        {name!r}: {slot_code(slot)},\n" for name, slot in question.slots.items()]
    return "sg.any_of(**{\n" + "".join(entries) + "    })"


def _options(question: Question, pattern_file: str | None) -> dict[str, Any]:
    """The options of `search` that read the data from the start, and ask the question of it."""
    selection = question.selection
    data = selection.data
    value = selection.columns if len(selection.columns) > 1 else selection.columns[0]
    options = {
        "time": data.time,
        "value": value if data.needs_value and selection.series.names else None,
        "by": data.by or None,
        "only": selection.only,
        "each": selection.is_column_of_array or None,
        **data.reading,
        **({} if pattern_file else _settings(question)),
        "since": selection.since or None,
        "until": selection.until or None,
        "log": selection.log or None,
        "ending": question.ending,
    }
    return {name: given for name, given in options.items() if given is not None}


def _settings(question: Question) -> dict[str, Any]:
    """The lengths, the cut and the rules, which all of the patterns have alike."""
    slots = list(question.slots.values())
    first = slots[0]
    is_automatic = not question.top and any(slot.known_cut is None for slot in slots)
    return {
        "duration": first.duration,
        "min_score": "auto" if is_automatic else _score_option(first),
        "rules": first.rules or None,
    }


def _score_option(slot: Slot) -> float | None:
    """The cut that a search must be told, since the pattern's text does not bring it."""
    score: float | None = first_given(slot.min_score, slot.own_score)
    return score

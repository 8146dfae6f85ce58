"""Writes the command and the Python that repeat a question."""

from typing import Any, NamedTuple

from ..api.search import search
from ..support.options import options_of
from .question import Question
from .quoting import command_line
from .selection import Example

# Each of the page's methods is written like this on the command line.
_METHOD_WORDS = {"dtw": [], "shape": ["--shape-only"], "pip": ["--method", "pip"]}
# In Python, each method but the default is written like this.
_METHOD_CODE = {"shape": "sg.DTW(shape_only=True)", "pip": "sg.PIP()"}


class Extras(NamedTuple):
    """What else the page shows of the matches."""

    chance: bool = False
    horizon: str = ""
    percent: bool = False


def command_for(question: Question, top: int | None, extras: Extras) -> str | None:
    """The shell command, or None if the data is in no file or the shell cannot take it."""
    file = question.selection.data.file
    if file is None:
        return None
    if file.startswith("-") and file != "-":
        file = f"./{file}"
    words = ["shapegrep", "search", *_pattern_words(question, file)]

    declared = options_of(search)
    for name, value in _options(question).items():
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
    if len(question.patterns) > 1:
        for name, slot in question.patterns.items():
            for example in slot:
                words += ["-e", f"{name}={example.text}"]
        words.append(file)
    else:
        [slot] = question.patterns.values()
        first, *others = [example.text for example in slot]
        words += _option_words("--like", first) if first.startswith("-") else [first]
        words.append(file)
        words += _option_words("--like", others)
    words += _option_words("--unlike", [example.text for example in question.unlike])

    texts = {example.text for slot in (*question.slots, question.unlike) for example in slot}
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


def code_for(question: Question, top: int | None, extras: Extras) -> str:
    """A Python program. If the data is in no file, that calls it `data`."""
    file = question.selection.data.file
    arguments = ["data" if file is None else repr(file), _pattern_code(question)]
    arguments += [f"{name}={value!r}" for name, value in _options(question).items()]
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

    def slot_code(slot: list[Example]) -> str:
        like = ", ".join(map(example_code, slot))
        unlike = ", ".join(map(example_code, question.unlike))
        if unlike:
            return f"sg.examples([{like}], unlike=[{unlike}])"
        return f"sg.examples([{like}])" if len(slot) > 1 else like

    if len(question.patterns) == 1:
        [slot] = question.patterns.values()
        return slot_code(slot)
    entries = [
        f"        {name!r}: {slot_code(slot)},\n" for name, slot in question.patterns.items()
    ]
    return "sg.any_of(**{\n" + "".join(entries) + "    })"


def _options(question: Question) -> dict[str, Any]:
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
        **question.options,
    }
    return {name: given for name, given in options.items() if given is not None}

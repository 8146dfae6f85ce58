"""The command and the Python that repeat a question."""

import shlex
from typing import Any, NamedTuple

from .question import Question
from .source import Member

_METHODS = {  # As options, and as code.
    "dtw": ([], None),
    "shape": (["--shape-only"], "sg.DTW(shape_only=True)"),
    "pip": (["--method", "pip"], "sg.PIP()"),
}


class Extras(NamedTuple):
    """What else the page shows of the matches."""

    chance: bool = False
    horizon: str = ""
    percent: bool = False


def command_for(question: Question, top: int | None, extras: Extras) -> str | None:
    """None if the data is in no file."""
    if (file := question.source.data.file) is None:
        return None
    words, options = ["shapegrep", "search"], dict[str, Any]()
    (first, *like), *others = question.patterns.values()
    if others:
        for name, side in question.patterns.items():
            words += [word for member in side for word in ("-e", f"{name}={member.text}")]
    else:
        words += _option("like", first.text) if first.text[0] == "-" else [first.text]
        options["like"] = [member.text for member in like]
    words.append(f"./{file}" if file.startswith("-") and file != "-" else file)
    options["unlike"] = [member.text for member in question.unlike]
    every = [member for side in (*question.sides, question.unlike) for member in side]
    if any(member.text in question.catalogue.own_names for member in every):
        options["catalogue"] = question.catalogue.own_file
    options |= _arguments(question) | {"top": top or "all"}
    options |= {"chance": extras.chance or [], "next": extras.horizon or []}
    options |= {"percent": bool(extras.horizon and extras.percent) or []}
    for name, given in options.items():
        for one in given if isinstance(given, list) else [given]:
            words += _option("rule" if name == "rules" else name, one)
    return shlex.join(words + _METHODS[question.method][0])


def code_for(question: Question, top: int | None, extras: Extras) -> str:
    catalogue, file = question.catalogue, question.source.data.file

    def written(member: Member) -> str:
        is_own = member.text in catalogue.own_names
        return (
            f"sg.catalogue({catalogue.own_file!r})[{member.text!r}]"
            if is_own
            else repr(member.text)
        )

    def pattern(side: list[Member]) -> str:
        like, unlike = (", ".join(map(written, own)) for own in (side, question.unlike))
        whole = f"sg.examples([{like}]{f', unlike=[{unlike}]' if unlike else ''})"
        return whole if unlike or side[1:] else like

    named = {name: pattern(side) for name, side in question.patterns.items()}
    several = "".join(f"        {name!r}: {one},\n" for name, one in named.items())
    sought = f"sg.any_of(**{{\n{several}    }})" if len(named) > 1 else next(iter(named.values()))
    arguments = ["data" if file is None else repr(file), sought]
    arguments += [f"{k}={v!r}" for k, v in (_arguments(question) | {"top": top}).items()]
    arguments += [f"method={code}"] if (code := _METHODS[question.method][1]) else []
    lines = ["import shapegrep as sg", "", "matches = sg.search("]
    lines += [*(f"    {argument}," for argument in arguments), ")"]
    lines += ["chance = matches.chance()"] * extras.chance
    percent = ", percent=True" * extras.percent
    lines += [f"outcomes = matches.outcomes({extras.horizon!r}{percent})"] * bool(extras.horizon)
    return "\n".join(lines) + "\n"


def _arguments(question: Question) -> dict[str, Any]:
    source, data = question.source, question.source.data
    value = source.columns if source.columns[1:] else source.columns[0]
    options = {
        "time": data.time,
        "value": value if data.needs_value and source.series.names else None,
    }
    options |= {"by": data.by or None, "only": source.only, "each": source.is_one_of_each or None}
    every = {**options, **data.reading, **question.options}
    return {name: given for name, given in every.items() if given is not None}


def _option(name: str, given: Any) -> list[str]:
    flag = f"--{name.replace('_', '-')}"
    if isinstance(given, bool):
        return [flag] if given else ["--month-first"] * (name == "day_first")
    return [f"{flag}={given}"] if str(given).startswith("-") else [flag, str(given)]

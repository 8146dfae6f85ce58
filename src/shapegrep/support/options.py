"""How an option is declared once, for Python, the command line and the explorer.

A group of options is a `TypedDict` whose fields are each annotated with an `Option`. A public
function takes a group as `**options`. Its signature, its docstring and its command all follow from
that declaration.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar, cast, get_args

from .errors import ShapegrepError, known_keywords, quoted

Function = TypeVar("Function", bound=Callable[..., Any])
Group = TypeVar("Group")

# In a function's docstring, the line that starts like this is replaced by the help of its options.
_PLACEHOLDER = "**options:"
_DOCSTRING_WIDTH = 100


class Section(StrEnum):
    """The headings of a command's `--help-all`, in the order in which they are printed."""

    DATA = "Which data"
    PATTERNS = "More patterns"
    NARROWING = "Narrowing down"
    OUTPUT = "Output"
    CHANCE = "Chance, and what followed"
    COMPARISON = "How to compare"
    READING = "Reading files"
    RUNNING = "Running"


@dataclass(frozen=True)
class Option:
    """What users are told of an option, and how they type it on the command line.

    Attributes:
        help: Its meaning, in words that hold both in Python and on the command line.
        section: The heading under which a command's `--help-all` lists it, unless the command
            counts it among its common options.
        metavar: What stands for its value in a command's help. A switch has none.
        in_python: What only callers in Python need to know, such as the other types it takes.
        default: Its value if it is left out. A switch is off by default.
        typed_as: The type to which the command line converts its text.
        parse: Turns that into the value for Python, where the two differ.
        repeats: Whether the command line takes it several times, which gives a list.
        flags: Its spellings on the command line, if they do not follow from its name.
    """

    help: str
    section: Section
    metavar: str | None = None
    in_python: str = ""
    default: Any = None
    typed_as: type = str
    parse: Callable[[Any], Any] | None = None
    repeats: bool = False
    flags: tuple[str, ...] = ()

    def flag(self, name: str) -> str:
        """The usual spelling on the command line of this option, given its name in Python."""
        if self.flags:
            return self.flags[0]
        return "--" + name.replace("_", "-")


def switch(help: str, section: Section) -> Option:
    """An option that is either on or, by default, off."""
    return Option(help, section, default=False, typed_as=bool)


def check_switch(name: str, given: object) -> None:
    """Refuse a switch that is neither True nor False. None counts as leaving it out."""
    if given not in (None, True, False):
        raise ShapegrepError(f"`{name}` must be True or False, not {quoted(given)}")


def declared_in(group: type) -> dict[str, Option]:
    """The options of a group, by name."""
    return {name: get_args(annotation)[1] for name, annotation in group.__annotations__.items()}


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """The options of a function that is decorated with `takes_options`, by name."""
    options = {}
    for name, parameter in inspect.signature(function).parameters.items():
        for metadata in getattr(parameter.annotation, "__metadata__", ()):
            options[name] = metadata
    return options


def subset_of(options: Mapping[str, Any], group: type[Group]) -> Group:
    """Those of some options that belong to a smaller group."""
    part = {name: value for name, value in options.items() if name in group.__annotations__}
    return cast(Group, part)


def check_names(options: Iterable[str], function: Callable[..., Any]) -> None:
    """Refuse an option that a function does not have, and suggest the nearest one that it has."""
    signature = function.__dict__["__signature__"]  # `takes_options` has put it there.
    known_keywords(options, signature.parameters.keys() - {"self"})


def takes_options(function: Function) -> Function:
    """Show each of a function's `**options` in its signature and its docstring.

    The function itself is returned, so a call costs nothing more and warnings point at the caller.
    """
    signature = inspect.signature(function)
    *parameters, packed = signature.parameters.values()
    [group] = get_args(packed.annotation)
    for name, option in declared_in(group).items():
        annotation = group.__annotations__[name]
        keyword = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation
        )
        parameters.append(keyword)
    function.__dict__["__signature__"] = signature.replace(parameters=parameters)
    if function.__doc__:
        function.__doc__ = _with_help(function.__doc__, options_of(function))
    return function


def _with_help(docstring: str, options: Mapping[str, Option]) -> str:
    """The docstring with an entry for each option in place of its placeholder."""
    lines = []
    for line in docstring.splitlines():
        if not line.lstrip().startswith(_PLACEHOLDER):
            lines.append(line)
            continue
        indent = line[: line.index(_PLACEHOLDER)]
        for name, option in options.items():
            entry = f"{name}: {option.help} {option.in_python}"
            lines += textwrap.wrap(
                entry, _DOCSTRING_WIDTH, initial_indent=indent, subsequent_indent=indent + "    "
            )
    return "\n".join(lines)

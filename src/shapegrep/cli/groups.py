"""Gives a command whole groups of options, so that it need not list them one by one.

Typer reads a command's options from its signature. The decorators here add parameters to that, and
hand the command their values gathered into one argument.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Annotated, Any, TypeAlias

import typer

from ..io.options import FileOptions
from ..support.options import Option, declared_in
from .help_layout import HelpAll
from .methods import chosen_method

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]


def gathering(name: str, gather: Callable[..., Any]) -> Decorator:
    """Give a command the parameters of `gather`, and its result as the argument `name`."""
    return _adding(name, inspect.signature(gather).parameters, gather)


def with_options(name: str, declared: Mapping[str, Option]) -> Decorator:
    """Give a command some of the library's options, and those that were typed as a dictionary."""
    # The library's `method` is made from several options. Each of the rest is one option.
    plain = {key: option for key, option in declared.items() if key != "method"}
    parameters = {key: _parameter(key, option) for key, option in plain.items()}
    method_parameters = inspect.signature(chosen_method).parameters if "method" in declared else {}

    def gather(**arguments: Any) -> dict[str, Any]:
        options = {}
        if method_parameters:
            options["method"] = chosen_method(
                **{key: arguments.pop(key) for key in method_parameters}
            )
        for key, given in arguments.items():
            option = plain[key]
            if given is not _when_left_out(option) and given != []:
                options[key] = option.parse(given) if option.parse else given
        return options

    return _adding(name, {**parameters, **method_parameters}, gather)


def with_help_all(command: Command) -> Command:
    """Give a command `--help-all`. Its callback does the work, so the command is not told of it."""

    @wraps(command)
    def with_option(help_all: bool, **arguments: Any) -> None:
        command(**arguments)

    parameters = inspect.signature(command).parameters.values()
    help_all = inspect.Parameter(
        "help_all", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=HelpAll
    )
    _set_parameters(with_option, [*parameters, help_all])
    return with_option


def typer_option(group: type, name: str) -> Any:
    """One option of a group, for a command that does not take them all."""
    return _as_typer_option(name, declared_in(group)[name])


def _as_typer_option(name: str, option: Option) -> Any:
    # With its flag spelled out, a switch gets no opposite such as --no-log.
    return typer.Option(
        *(option.flags or [option.flag(name)]),
        metavar=option.metavar,
        help=f"{option.help} Repeatable." if option.repeats else option.help,
        show_default=False,
        rich_help_panel=option.section,
    )


def _parameter(name: str, option: Option) -> inspect.Parameter:
    typed_as: Any = list[str] if option.repeats else option.typed_as
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=_when_left_out(option),
        annotation=Annotated[typed_as | None, _as_typer_option(name, option)],
    )


def _when_left_out(option: Option) -> bool | None:
    """What Typer gives for an option that was not typed. The library then uses its own default."""
    return False if option.default is False else None


def _adding(
    name: str, parameters: Mapping[str, inspect.Parameter], gather: Callable[..., Any]
) -> Decorator:
    def decorate(command: Command) -> Command:
        kept = dict(inspect.signature(command).parameters)
        del kept[name]
        # A command's own option replaces a group's of that name, such as `step` in `align`.
        added = {
            key: parameter.replace(kind=parameter.KEYWORD_ONLY)
            for key, parameter in parameters.items()
            if key not in kept
        }

        @wraps(command)
        def with_group(**arguments: Any) -> None:
            gathered = gather(**{key: arguments.pop(key) for key in added})
            command(**arguments, **{name: gathered})

        _set_parameters(with_group, [*kept.values(), *added.values()])
        return with_group

    return decorate


def _set_parameters(command: Command, parameters: list[inspect.Parameter]) -> None:
    """Make Typer take these for the command's parameters. It reads the annotations too."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


reads_files = with_options("reading", declared_in(FileOptions))

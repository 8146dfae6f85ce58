"""The command line: its commands, and how errors become one line and an exit code.

No command loads any heavy library but NumPy until it runs, so that `--help` is quick.
"""

import gc
import logging
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated, NamedTuple, NoReturn

import typer

from .. import __version__
from ..model.pattern import SKETCH_TEXT
from ..support.addresses import without_password
from ..support.errors import ShapegrepError, quoted
from ..support.temporary import remove_temporary_files
from .groups import with_help_all
from .help_layout import CommandWithShortHelp
from .help_pages import PAGES, WELCOME
from .output import ERROR, FOUND, INTERRUPTED, tell
from .pipes import discard_unwritten


class _Command(NamedTuple):
    """Where a command is defined."""

    module: str
    function: str


_COMMANDS = {
    "search": _Command("search", "search"),
    "learn": _Command("learn", "learn"),
    "review": _Command("review", "review"),
    "watch": _Command("watch", "watch"),
    "backtest": _Command("backtest", "backtest"),
    "motifs": _Command("discover", "motifs"),
    "anomalies": _Command("discover", "anomalies"),
    "align": _Command("align", "align"),
    "explore": _Command("explore", "explore"),
    "patterns": _Command("patterns", "patterns"),
    "query": _Command("tspatternquery", "query"),
    "pips": _Command("tspatternquery", "pips"),
    "variance": _Command("tspatternquery", "variance"),
    "compile": _Command("compile", "compile_ahead"),
}


def _app(arguments: list[str]) -> typer.Typer:
    """The program. If the arguments name a command, it has just that one, which starts sooner."""
    app = typer.Typer(
        add_completion=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        epilog="Each command has its own --help. For three commands to try, run shapegrep alone.",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_top_level)
    names = arguments[:1] if arguments and arguments[0] in _COMMANDS else list(_COMMANDS)
    for name in names:
        _add_command(app, name)
    return app


def _add_command(app: typer.Typer, name: str) -> None:
    command = _COMMANDS[name]
    module = import_module(f".{command.module}", __name__)
    function = getattr(module, command.function)
    # Typer would otherwise shorten the summary to one line in the list of commands.
    summary = function.__doc__
    if name in PAGES:
        ending = PAGES[name].full_ending
        register = app.command(name, cls=CommandWithShortHelp, short_help=summary, epilog=ending)
        register(with_help_all(function))
    else:
        register = app.command(name, short_help=summary)
        register(function)


def _top_level(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """grep for time series: sketch a shape or point at an example, and find where it occurs."""
    if version:
        print(f"shapegrep {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(WELCOME, file=sys.stderr)
        raise typer.Exit(ERROR)


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit code."""
    arguments = [_never_an_option(word) for word in arguments]
    try:
        app = _app(arguments)
        return app(arguments, prog_name="shapegrep", standalone_mode=False) or FOUND
    except ShapegrepError as error:
        tell(f"error: {error}")
    except typer.TyperException as error:
        tell(f"error: {without_password(error.format_message())} (see --help)")
    except MemoryError:
        tell("error: out of memory: search fewer rows, or ask for fewer matches")
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        where = f"{quoted(error.filename)}: " if error.filename else ""
        tell(f"error: {where}{error.strerror or error}")
    except Exception as error:  # Python would exit with 1, which means that nothing was found.
        cause = without_password(repr(error.__cause__ or error))
        tell(f"error: shapegrep failed unexpectedly, with {cause}")
    return ERROR


def _never_an_option(word: str) -> str:
    """A leading space keeps a sketch like -1,0,1 from being taken for an option."""
    is_negative_sketch = word.startswith("-") and SKETCH_TEXT.fullmatch(word)
    return f" {word}" if is_negative_sketch else word


def main() -> NoReturn:
    """The entry point of the `shapegrep` program."""
    gc.set_threshold(100_000)  # Importing and compiling make many objects that stay.
    logging.basicConfig(format="shapegrep: %(message)s")
    warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    code = run(sys.argv[1:])
    if code == ERROR:
        discard_unwritten(sys.stdout)
    if code == INTERRUPTED:
        sys.stderr.flush()
        remove_temporary_files()
        os._exit(code)  # Does not wait for a thread that is still compiling.
    gc.freeze()  # Collecting garbage at exit would take a seventh of a short run.
    sys.exit(code)

"""Lays out the two lengths of a command's help: `--help` on one screen, and `--help-all`.

Only the layout differs. No option is hidden, so shell completion and the manual's reference see
them all in the command's `params`.
"""

from collections import defaultdict
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..support.options import Section
from .help_pages import PAGES, Page

# These are the names of the parameters that ask for help. They end both lengths of it.
_HELP_OPTIONS = ("help_all", "help")


class CommandWithShortHelp(TyperCommand):
    """A command that has a `Page`. Typer's types for its methods are private, hence `Any`."""

    @property
    def page(self) -> Page:
        return PAGES[str(self.name)]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Name the arguments plainly. Typer would write `{PATTERN} [FILE...]...`."""
        return ["[OPTIONS]", *(argument.metavar for argument in self._arguments())]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """Write what `--help` shows: the common options, and the first examples."""
        options = self._options(ctx)
        listed = [options[name] for name in (*self.page.common_options, *_HELP_OPTIONS)]
        self._write_start(ctx, formatter)
        _write_options("Common options", listed, ctx, formatter)
        _write_ending(self.page.short_ending, formatter)

    def full_help(self, ctx: Any) -> str:
        """What `--help-all` shows: the common options, the rest by section, and every example."""
        options = self._options(ctx)
        common = [options.pop(name) for name in self.page.common_options]
        help_options = [options.pop(name) for name in _HELP_OPTIONS]
        by_section = defaultdict(list)
        for option in options.values():
            by_section[Section(option.rich_help_panel)].append(option)

        formatter = ctx.make_formatter()
        self._write_start(ctx, formatter)
        _write_options("Common options", common + help_options, ctx, formatter)
        for section in Section:
            if section in by_section:
                _write_options(section, by_section[section], ctx, formatter)
        _write_ending(self.page.full_ending, formatter)
        return str(formatter.getvalue()).rstrip("\n")

    def _arguments(self) -> list[Any]:
        return [parameter for parameter in self.params if parameter.param_type_name == "argument"]

    def _options(self, ctx: Any) -> dict[str | None, Any]:
        """Every option by its name in Python, with `--help` itself."""
        parameters = self.get_params(ctx)
        return {option.name: option for option in parameters if option.param_type_name == "option"}

    def _write_start(self, ctx: Any, formatter: Any) -> None:
        """Write the usage line, what the command does, and its arguments."""
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        rows = [(argument.metavar, argument.help) for argument in self._arguments()]
        with formatter.section("Arguments"):
            formatter.write_dl(rows)


def _write_options(title: str, options: list[Any], ctx: Any, formatter: Any) -> None:
    rows = [option.get_help_record(ctx) for option in options]
    with formatter.section(title):
        formatter.write_dl(rows)


def _write_ending(ending: str, formatter: Any) -> None:
    formatter.write_paragraph()
    formatter.write_text(ending)


def _show_full_help(context: typer.Context, is_asked: bool) -> None:
    if is_asked and not context.resilient_parsing:
        assert isinstance(context.command, CommandWithShortHelp)
        print(context.command.full_help(context))
        raise typer.Exit


# The option is eager, so that it is obeyed before a missing argument is refused.
HelpAll = Annotated[
    bool,
    typer.Option(
        "--help-all", help="Show every option and exit.", is_eager=True, callback=_show_full_help
    ),
]

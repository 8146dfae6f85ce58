"""Lays out a long list of options in sections, with those that matter most at the top."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand

from ..support.options import Section

_ARGUMENTS = "Arguments"
_MAIN = "Main options"
# These commands have sections in their help, which starts with these options.
MAIN_OPTIONS = {
    "search": ("duration", "top", "min_score", "value", "plot"),
    "watch": ("duration", "min_score", "delay", "value", "by"),
    "backtest": ("duration", "min_score", "delay", "horizon", "plot"),
    "motifs": ("duration", "top", "value", "plot", "output"),
    "anomalies": ("duration", "since", "every", "top", "min_score", "value", "plot"),
    "review": ("like", "output", "questions", "duration", "value"),
    "learn": ("output", "like", "unlike", "duration", "min_score"),
}


class Sectioned(TyperCommand):
    """A command whose help lists each option under the `Section` that it names as its panel."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters: dict[Any, Any] = {
            parameter.name: parameter for parameter in self.get_params(ctx)
        }
        sections = defaultdict(list)
        sections[_MAIN] = [parameters.pop(name) for name in MAIN_OPTIONS[str(self.name)]]
        for parameter in parameters.values():
            if parameter.param_type_name == "argument":
                sections[_ARGUMENTS].append(parameter)
            else:
                sections[parameter.rich_help_panel or Section.RUNNING].append(parameter)
        for title in (_ARGUMENTS, _MAIN, *Section):
            if sections[title]:
                with formatter.section(title):
                    formatter.write_dl([entry.get_help_record(ctx) for entry in sections[title]])

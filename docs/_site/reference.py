"""Generates the reference: a page for each public name and for each command.

mkdocstrings renders the Python pages from the docstrings. The commands' pages come from the objects
that parse the command line, so they hold every option, also those that the short help leaves out.
"""

import html
import inspect
import re
from collections import defaultdict
from typing import NamedTuple

import typer.main

import shapegrep as sg
from shapegrep.cli import _app
from shapegrep.support.options import Section

# Users make these classes themselves. The others are results, whose constructors are internal.
CONSTRUCTED = ("DTW", "PIP", "Label", "Review", "Series", "Watcher")
# These are the members that users call. A class's docstring describes its plain attributes.
MEMBERS = {
    "AnyOf": ["save"],
    "Backtest": ["plot"],
    "Exploration": ["matches", "pattern", "wait", "close"],
    "Learned": ["save"],
    "Match": ["is_forming"],
    "Matches": [
        "plot",
        "to_polars",
        "to_pandas",
        "to_numpy",
        "labels",
        "counts",
        "measure",
        "evaluate",
        "chance",
        "suggest_min_score",
        "outcomes",
    ],
    "Motif": ["plot"],
    "Motifs": ["plot"],
    "Outcomes": ["plot"],
    "Review": ["question", "answer", "matches", "pattern"],
    "SequencePattern": ["save"],
    "Series": ["between", "time_at"],
    "Sketch": ["save"],
    "VarianceDensity": ["variance_of", "plot"],
    "Watcher": ["push", "close", "delay", "skipped", "skipped_samples", "restarts"],
    "dtw.Alignment": ["plot"],
    "dtw.Distances": ["to_dict", "to_pandas"],
}


class Page(NamedTuple):
    title: str
    address: str
    text: str


def _python_text(name):
    members = ", ".join(MEMBERS.get(name, []))
    lines = [f"::: shapegrep.{name}", "    options:", f"      members: [{members}]"]
    if name in CONSTRUCTED:
        lines.append("      merge_init_into_class: true")
    if name == "dtw.distance":  # Its docstring describes each of its `**options` by name.
        lines += ["      docstring_options:", "        warnings: false"]
    return "\n".join(lines)


def _command_text(name, command):
    context = command.context_class(command, info_name=f"shapegrep {name}")
    usage = " ".join(["shapegrep", name, *command.collect_usage_pieces(context)])
    lines = [f"# shapegrep {name}", "", _escaped(command.help), "", f"```text\n{usage}\n```"]

    rows = defaultdict(list)
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            title = "Arguments"
        else:
            title = parameter.rich_help_panel or "Options"
        rows[title].append(_row(parameter, context))
    for title in dict.fromkeys(["Arguments", "Options", *Section, *rows]):
        if rows[title]:
            lines += ["", f"## {title}", "", "| Write | Meaning |", "| --- | --- |", *rows[title]]

    if command.epilog:
        examples = inspect.cleandoc(command.epilog.replace("\b\n", ""))
        lines += ["", "## Examples", "", f"```text\n{examples.removeprefix('Examples:')}\n```"]
    return "\n".join(lines)


def _row(parameter, context):
    parameter.hidden = False  # A hidden option would have no help record.
    if parameter.param_type_name == "argument":
        spelling, meaning = parameter.metavar or parameter.name.upper(), parameter.help or ""
    else:
        spelling, meaning = parameter.get_help_record(context)
    return f"| <code>{_escaped(spelling)}</code> | {_escaped(meaning)} |"


def _escaped(text):
    """Plain text in a form that Markdown shows as it is, also in a table."""
    text = html.escape(text.replace("\b\n", ""), quote=False)
    return re.sub(r"[|*_\[\]]", lambda mark: f"&#{ord(mark[0])};", text)


def pages_by_section():
    sections = {"Functions": [], "Classes": [], "Whole series": [], "Commands": []}
    for name in sg.__all__:
        if name != "dtw":
            # Classes have their own folder, since Sketch.md and sketch.md are one file on a Mac.
            section = "Classes" if inspect.isclass(getattr(sg, name)) else "Functions"
            address = f"reference/{section.lower()}/{name}.md"
            sections[section].append(Page(f"sg.{name}", address, _python_text(name)))
    for name in sg.dtw.__all__:
        text = _python_text(f"dtw.{name}")
        sections["Whole series"].append(Page(f"sg.dtw.{name}", f"reference/dtw/{name}.md", text))
    for name, command in typer.main.get_command(_app([])).commands.items():
        address = f"reference/commands/{name}.md"
        sections["Commands"].append(
            Page(f"shapegrep {name}", address, _command_text(name, command))
        )
    return sections

"""Runs the examples of a page of the manual, in the order in which a reader meets them.

`test_docs.py` compares what they print with what the page shows. Run as a program, this module
instead writes what they print into the page:

    python tests/manual_examples.py [--pictures] [PAGE ...]
"""

import argparse
import doctest
import io
import logging
import re
import runpy
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from shapegrep.cli import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_BLOCK = re.compile(r"^```(?P<language>\w+)\n(?P<body>.*?)^```", re.S | re.M)
# An example is what the reader types, and then the lines up to the next prompt.
_EXAMPLES = {
    "console": re.compile(r"^\$ (?P<typed>.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.M),
    "pycon": re.compile(
        r"^>>> (?P<typed>.*\n(?:\.\.\.(?: .*)?\n)*)(?P<shown>(?:(?!>>> ).*\n)*)", re.M
    ),
}


class Example(NamedTuple):
    """A command or a Python statement. What the page shows it to print starts at `position`."""

    language: str
    typed: str
    shown: str
    position: int

    def shows(self, printed: str) -> bool:
        """Whether the page shows this output. In a command's output, `...` stands for anything."""
        flags = doctest.ELLIPSIS if self.language == "console" else 0
        return doctest.OutputChecker().check_output(self.shown, printed, flags)


def examples_in(page: Path) -> list[Example]:
    text = page.read_text("utf-8")
    examples = []
    for block in _BLOCK.finditer(text):
        language = block["language"]
        if language in _EXAMPLES:
            for found in _EXAMPLES[language].finditer(text, *block.span("body")):
                example = Example(language, found["typed"], found["shown"], found.start("shown"))
                examples.append(example)
    return examples


def outputs_of(page: Path, folder: Path) -> Iterator[tuple[Example, str]]:
    """Run a page's examples as if `folder` were a fresh clone, and yield what each prints."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    for block in _BLOCK.finditer(page.read_text("utf-8")):
        if block["language"] == "toml":  # The page asks the reader to save this catalogue.
            (folder / "mine.toml").write_text(block["body"])
    namespace = {}
    for example in examples_in(page):
        output = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n")
        notes = io.StringIO()
        with chdir(folder), redirect_stdout(output), redirect_stderr(notes):
            if example.language == "console":
                _run_command(example.typed)
            else:
                _run_statement(example.typed, namespace)
        output.seek(0)
        yield example, output.read() + notes.getvalue()


def _run_command(command: str) -> None:
    program, *arguments = shlex.split(command)
    if program == "python":
        runpy.run_path(*arguments, run_name="__main__")
        return
    assert program == "shapegrep"
    with ExitStack() as cleanup:
        if "<" in arguments:
            *arguments, _, path = arguments
            lines = cleanup.enter_context(open(path))
            cleanup.enter_context(patch.object(sys, "stdin", lines))
        run(arguments)


def _run_statement(typed: str, namespace: dict) -> None:
    source = re.sub(r"^\.\.\. ?", "", typed, flags=re.M)
    with patch.object(sys, "displayhook", sys.__displayhook__):
        exec(compile(source, "<the manual>", "single"), namespace)


def refresh(page: Path, with_pictures: bool) -> None:
    """Write into a page what its examples print now, and perhaps the pictures that they draw."""
    text = page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        outputs = list(outputs_of(page, Path(folder)))
        for target in re.findall(r"\]\((\S+\.png)\)", text):
            drawn = Path(folder, Path(target).name)
            if with_pictures and drawn.exists():
                shutil.copy(drawn, page.parent / target)
    for example, printed in reversed(outputs):
        if not example.shows(printed):
            end = example.position + len(example.shown)
            text = text[: example.position] + printed + text[end:]
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=refresh.__doc__)
    parser.add_argument("pages", nargs="*", type=Path, default=PAGES, help="by default, all")
    parser.add_argument("--pictures", action="store_true", help="draw the pictures again too")
    options = parser.parse_args()
    # The notice that a kernel is being compiled is logged, and belongs in no page.
    logging.getLogger("shapegrep").addHandler(logging.NullHandler())
    for page in options.pages:
        refresh(page, options.pictures)

"""The examples in the README and the manual run, and print what they show."""

import doctest
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from cases import ROOT

from shapegrep.cli import run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands(page):
    """Each command, with what the page shows it to print."""
    examples = (re.split(r"^\$ ", block, flags=re.M)[1:] for block in blocks(page, "console"))
    return [example.partition("\n")[::2] for some in examples for example in some]


def execute(command, monkeypatch):
    program, *arguments = shlex.split(command)
    if program == "python":
        runpy.run_path(*arguments, run_name="__main__")
        return
    assert program == "shapegrep"
    if "<" not in arguments:
        run(arguments)
        return
    with open(arguments[-1]) as lines, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", lines)
        run(arguments[:-2])


@pytest.fixture(autouse=True)
def in_a_fresh_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "mine.toml").write_text(blocks(ROOT / "docs" / "catalogue.md", "toml")[0])
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) or blocks(p, "pycon")], ids=lambda page: page.name
)
def test_a_pages_commands_and_then_its_python(page, capsys, monkeypatch):
    for command, shown in commands(page):
        execute(command, monkeypatch)
        printed = "".join(capsys.readouterr())
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed
        for picture in re.findall(r"--plot (\S+)", command):
            assert Path(picture).read_bytes().startswith(b"\x89PNG")
    text = "\n".join(blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
    assert doctest.DocTestRunner().run(examples) == (0, text.count(">>> "))


def test_make_demo_is_the_readmes_first_search():
    assert commands(PAGES[0])[0][0] in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

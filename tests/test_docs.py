"""The examples in the README and the manual run, and print what they show."""

import doctest
import re
import shlex
import shutil

import pytest
from cases import ROOT

from shapegrep.cli import run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


COMMANDS = [
    example.partition("\n")[::2]
    for page in PAGES
    for block in blocks(page, "console")
    for example in re.split(r"^\$ ", block, flags=re.M)[1:]
]


@pytest.fixture(autouse=True)
def in_a_fresh_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "mine.toml").write_text(blocks(ROOT / "docs" / "catalogue.md", "toml")[0])
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_python_examples(page):
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed


@pytest.mark.parametrize(("command", "shown"), COMMANDS, ids=[command for command, _ in COMMANDS])
def test_commands(command, shown, capsys):
    program, *arguments = shlex.split(command)
    assert program == "shapegrep"
    run(arguments)
    printed = "".join(capsys.readouterr())
    assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


def test_make_demo_is_the_readmes_first_search():
    assert COMMANDS[0][0] in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

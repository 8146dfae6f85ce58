"""The two lengths of help, and what the program says when it is given nothing."""

import re
import shlex
import shutil

import pytest
from cases import ROOT
from typer.main import get_command

from shapegrep.cli import _app
from shapegrep.cli.help_pages import PAGES

COMMANDS = get_command(_app([])).commands
SCREEN_COLUMNS = 80
SCREEN_LINES = 40


@pytest.fixture(autouse=True)
def on_a_standard_screen(monkeypatch):
    monkeypatch.setenv("COLUMNS", str(SCREEN_COLUMNS))


def listed_flags(help_text):
    """The flags in the left column of a help text, in order."""
    left_columns = re.findall(r"^  (-.*?)(?:  |$)", help_text, re.MULTILINE)
    return re.findall(r"(?:^| )(--?[a-z][\w-]*)", " ".join(left_columns))


def flags_of(name):
    """Every flag that a command accepts."""
    flags = ["-h", "--help"]
    for parameter in COMMANDS[name].params:
        if parameter.param_type_name == "option":
            flags += parameter.opts + parameter.secondary_opts
    return flags


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)], ids=" ".join)
def test_help_fits_on_one_screen(shapegrep, words):
    code, out, _ = shapegrep(*words, "--help")
    lines = out.splitlines()
    assert code == 0
    assert len(lines) <= SCREEN_LINES
    assert max(map(len, lines)) <= SCREEN_COLUMNS


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_every_option_or_leads_to_help_that_does(shapegrep, name):
    code, out, _ = shapegrep(name, "--help")
    if "--help-all" in listed_flags(out):
        code, out, _ = shapegrep(name, "--help-all")
    assert code == 0
    assert sorted(listed_flags(out)) == sorted(flags_of(name))


def test_the_short_help_of_search_starts_with_what_a_first_search_needs(shapegrep):
    flags = listed_flags(shapegrep("search", "--help")[1])
    assert flags[:3] == ["--duration", "--top", "--min-score"]
    assert "--plot" in flags
    assert "--encoding" not in flags


@pytest.mark.parametrize("name", COMMANDS)
def test_a_reference_can_read_every_option_from_the_command(name):
    for parameter in COMMANDS[name].params:
        assert parameter.help, parameter.name
        assert not parameter.hidden, parameter.name


def test_full_help_comes_before_any_complaint_about_the_other_words(shapegrep):
    expected = shapegrep("search", "--help-all")
    assert shapegrep("search", "peak", "--format", "xml", "--help-all") == expected


@pytest.mark.parametrize("name", PAGES)
def test_the_examples_in_full_help_are_valid_commands(shapegrep, name):
    examples = re.findall(r"^  (?:.*\| )?shapegrep (.*)", shapegrep(name, "--help-all")[1], re.M)
    assert len(examples) == len(PAGES[name].examples + PAGES[name].more_examples)
    for example in examples:
        without_redirection = example.removesuffix(" > occurrences.csv")
        command, *words = shlex.split(without_redirection)
        # This parses the words, and raises if one is wrong. It does not run the command.
        COMMANDS[command].make_context(command, words)


def test_the_list_of_commands_gives_each_summary_whole(shapegrep):
    words = " ".join(shapegrep("--help")[1].split())
    for name, command in COMMANDS.items():
        assert f"{name} {command.help}" in words


def test_the_program_alone_gives_three_commands_that_work_in_a_clone(
    shapegrep, tmp_path, monkeypatch
):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    code, out, welcome = shapegrep()
    commands = re.findall(r"^  shapegrep (.*)", welcome, re.MULTILINE)
    assert (code, out) == (2, "")
    assert max(map(len, welcome.splitlines())) <= SCREEN_COLUMNS
    assert [shapegrep(*shlex.split(command))[0] for command in commands] == [0, 0, 0]
    assert (tmp_path / "peaks.png").read_bytes().startswith(b"\x89PNG")

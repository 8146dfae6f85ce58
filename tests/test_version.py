"""Every place that states the version states the same one.

The package's metadata takes it from `shapegrep.__version__`, which `.ci/check-install` checks.
"""

import re

from cases import ROOT

import shapegrep as sg
from shapegrep.cli import run


def test_the_command_prints_the_version(capsys):
    assert run(["--version"]) == 0
    assert capsys.readouterr().out == f"shapegrep {sg.__version__}\n"


def test_the_citation_is_of_this_version():
    citation = (ROOT / "CITATION.cff").read_text("utf-8")
    assert re.findall(r"^version: (.+)", citation, re.MULTILINE) == [sg.__version__]


def test_the_changelogs_latest_release_is_this_version():
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    releases = re.findall(r"^## (\d[\w.]*)", changelog, re.MULTILINE)
    assert releases[0] == sg.__version__
    assert sg.__version__ not in releases[1:]

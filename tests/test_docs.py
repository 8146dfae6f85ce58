"""The examples in the README and the manual run, and print what they show.

`make docs` also checks the anchors of links.
"""

import re

import pytest
from manual_examples import PAGES, ROOT, examples_in, outputs_of, refresh

import shapegrep as sg


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=name_of)
def test_a_pages_examples_print_what_it_shows(page, tmp_path):
    for example, printed in outputs_of(page, tmp_path):
        assert example.shows(printed), f"{example.typed}\n{printed}"
        for picture in re.findall(r"--plot (\S+)", example.typed):
            assert (tmp_path / picture).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_example_is_left_out(page):
    prompts = re.findall(r"^\s*(?:\$|>>>) ", page.read_text("utf-8"), re.M)
    assert len(examples_in(page)) == len(prompts)


def test_stale_output_is_noticed_and_can_be_refreshed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```pycon\n>>> 1 + 1\n3\n>>> 2 + 2\n```\n")
    outputs = outputs_of(page, tmp_path / "clone")
    assert [example.shows(printed) for example, printed in outputs] == [False, False]
    refresh(page, with_pictures=False)
    assert page.read_text() == "```pycon\n>>> 1 + 1\n2\n>>> 2 + 2\n4\n```\n"


def test_make_demo_is_the_readmes_first_search():
    assert examples_in(ROOT / "README.md")[0].typed in (ROOT / "Makefile").read_text()


def test_the_reference_lists_every_public_name():
    index = (ROOT / "docs" / "reference.md").read_text("utf-8")
    names = [*sg.__all__, *(f"dtw.{name}" for name in sg.dtw.__all__)]
    assert [name for name in names if f"`sg.{name}`" not in index] == []


@pytest.mark.parametrize("page", PAGES[1:], ids=name_of)
def test_the_readme_and_the_site_list_every_page(page):
    assert f"]({name_of(page)})" in (ROOT / "README.md").read_text("utf-8")
    address = name_of(page).removeprefix("docs/")
    assert f" {address}\n" in (ROOT / "mkdocs.yml").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

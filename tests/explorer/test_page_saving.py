"""A saved file finds just what the page showed, and can be opened there again."""

import pytest
from browsing import answer, counts, downloaded, drag, enter, members, pick, saved, settle
from playwright.sync_api import expect
from recording import event

from shapegrep.cli import run


@pytest.fixture
def page(labelling):
    """A page that seeks two named patterns."""
    pick(labelling, *event("swing", 2))
    enter(labelling, "#patterns .name", "swing")
    labelling.click("#add-pattern")
    pick(labelling, *event("humps", 2))
    enter(labelling, "#patterns .name >> nth=1", "humps")
    return labelling


@pytest.fixture
def save_and_compare(page, recording, tmp_path, capsys):
    """Saves the patterns, checks that the command finds what is shown, and gives the file."""

    def compare():
        file = saved(page, tmp_path / "both.shape")
        assert run(["search", str(file), str(recording), "--top", "all", "--format", "csv"]) == 0
        assert capsys.readouterr().out == downloaded(page, "#download").decode()
        return file

    return compare


def test_two_patterns_are_one_file_with_their_cuts_and_answers(page, save_and_compare):
    assert counts(page) == [10, 10]
    save_and_compare()
    drag(page, "#scores", (0.5, 0.5), (0.9, 0.5))
    assert counts(page)[1] < 10
    save_and_compare()
    answer(page, page.locator("#cards li").first, "n")
    assert members(page) == ["Like", "Not"]
    save_and_compare()


def test_the_file_keeps_to_at_most(page, save_and_compare):
    page.fill("#top", "7")
    assert sum(counts(page)) == 7
    save_and_compare()


def test_a_saved_pattern_is_opened_and_refined(page, save_and_compare):
    file = save_and_compare()
    shown = downloaded(page, "#download")
    page.click("#clear")
    page.click("#clear")
    page.set_input_files("#pattern-file", file)
    expect(page.locator("#patterns .name >> nth=1")).to_have_value("humps")
    settle(page)
    assert downloaded(page, "#download") == shown

    answer(page, page.locator("#cards li").first, "n")
    assert counts(page)[0] < 10
    save_and_compare()


def test_a_file_that_is_no_pattern_changes_nothing(page, recording):
    page.set_input_files("#pattern-file", recording)
    expect(page.locator("#notice")).to_contain_text("recording.csv was not opened")
    assert "shapegrep-" not in page.inner_text("#notice")  # That would be the temporary copy.
    assert counts(page) == [10, 10]

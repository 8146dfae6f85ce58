"""What an answer in the page does: on a card, by a key, or by a drag across the series."""

import pytest
from browsing import (
    answer,
    best,
    cards,
    counts,
    drag,
    enter,
    held_back,
    listed,
    members,
    pick,
    settle,
    status,
)
from playwright.sync_api import expect
from recording import event, kinds_of


@pytest.fixture
def page(labelling):
    """A page that seeks the swings, from one example."""
    pick(labelling, *event("swing", 2))
    assert kinds_of(listed(labelling)) == ["swing"] * 10
    return labelling


def card(page, index):
    return page.locator("#cards li").nth(index)


def add_humps(page):
    enter(page, "#patterns .name", "swing")
    page.click("#add-pattern")
    pick(page, *event("humps", 2))
    enter(page, "#patterns .name >> nth=1", "humps")
    assert counts(page) == [10, 10]


@pytest.mark.parametrize("view", ["#show-cut", "#show-best"])
def test_more_like_this_loses_no_occurrence(page, view):
    page.click(view)
    card(page, 1).get_by_text("More like this").click()
    assert kinds_of(listed(page)).count("swing") == 10
    assert members(page) == ["Like", "Like"]


def test_a_drag_adds_a_missed_event_and_keeps_the_answers(page):
    answer(page, card(page, 5), "n")
    pick(page, *event("ripple", 4))
    assert members(page) == ["Like", "Not", "Like"]
    assert "ripple" in kinds_of(listed(page))

    page.click("#notice >> text=Start again from it")
    assert kinds_of(listed(page)) == ["ripple"] * 10
    expect(page.locator("#notice")).to_contain_text("1 answer went with it")
    page.click("#notice >> text=Undo")
    assert members(page) == ["Like", "Not"]


def test_a_card_is_moved_to_another_pattern(page):
    add_humps(page)
    best(page, "when")
    moved = page.locator("#cards li.of-0").last
    start = moved.locator(".when").inner_text()
    moved.get_by_text("→ humps").click()
    settle(page)
    assert members(page) == ["Like", "Like"]
    row = int(start.removeprefix("row ").replace(",", ""))
    assert listed(page).filter(start_row=row)["pattern"].to_list() == ["humps"]


def test_each_pattern_has_its_own_cut(page):
    add_humps(page)
    expect(page.locator("#cut-text")).to_contain_text("The cut of humps")
    drag(page, "#scores", (0.5, 0.5), (0.9, 0.5))
    swings, humps = counts(page)
    assert swings == 10
    assert 0 < humps < 10
    page.check("#patterns [type=radio] >> nth=0")
    expect(page.locator("#cut-text")).to_contain_text("The cut of swing")
    expect(page.locator("#min_score")).to_have_value("")


def test_keys_that_are_pressed_during_a_search_all_count(page):
    card(page, 1).locator(".zoom").focus()
    with held_back(page, "search"):
        for key in "yynn":
            page.keyboard.press(key)
        expect(page.locator("#status")).to_have_text("Searching…")
    assert status(page) == "10 matches"
    assert members(page) == ["Like", "Like", "Like", "Not", "Not"]


def test_the_card_that_is_being_judged_stays_when_the_search_returns(page):
    judged = page.locator("#cards li:focus-within .when")
    card(page, 1).locator(".zoom").focus()
    with held_back(page, "search"):
        page.keyboard.press("y")
        before = judged.inner_text()
    settle(page)
    assert judged.inner_text() == before


def test_a_key_away_from_the_cards_marks_one_and_answers_nothing(page):
    page.keyboard.press("y")
    expect(card(page, 0).locator(".zoom")).to_be_focused()
    assert members(page) == ["Like"]
    page.keyboard.press("y")
    assert members(page) == ["Like", "Like"]


def test_a_skipped_window_is_not_asked_about_again(page):
    skipped = cards(page, "when")[2]
    answer(page, card(page, 2), "s")
    assert skipped not in cards(page, "when")
    assert status(page) == "10 matches"


def test_an_answer_keeps_a_cut_that_was_dragged(page):
    drag(page, "#scores", (0.5, 0.5), (0.7, 0.5))
    cut = page.input_value("#min_score")
    answer(page, card(page, 5), "n")
    assert members(page) == ["Like", "Not"]
    expect(page.locator("#cut-text")).to_contain_text(f"{cut}, as you set it")


def test_answers_about_the_examples_own_card(page):
    example = best(page, "when")[0]
    answer(page, card(page, 0), "y")
    expect(page.locator("#notice")).to_contain_text("one of the examples already")
    answer(page, card(page, 0), "n")
    expect(page.locator("#notice")).to_contain_text("the only example")
    assert members(page) == ["Like"]

    answer(page, card(page, 1), "y")
    answer(page, page.locator("#cards li").filter(has=page.get_by_text(example, exact=True)), "n")
    assert members(page) == ["Like", "Not"]
    assert example not in best(page, "when")


def test_undo_in_a_text_field_leaves_the_answers_alone(page):
    answer(page, card(page, 5), "n")
    page.focus("#rules")
    page.keyboard.press("Control+z")
    assert members(page) == ["Like", "Not"]
    page.focus("#chart")
    page.keyboard.press("Control+z")
    assert members(page) == ["Like"]

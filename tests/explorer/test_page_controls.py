"""The page's fields, suggestions and buttons say what they mean, and survive a reload."""

import polars as pl
import pytest
from browsing import downloaded, held_back, members, settle, shown_range, status, zoom_to
from playwright.sync_api import expect


def test_a_length_without_a_unit_is_quoted_as_it_was_typed(page):
    page.click("[aria-label=peak]")
    page.fill("#longest", "90")
    expect(page.locator("#duration-error")).to_contain_text("90")
    assert "0.9" not in page.inner_text("#duration-error")


def test_a_length_in_time_stands_beside_the_steps_that_the_page_filled_in(page):
    page.click("[aria-label=rectangle]")
    page.click("#flip")
    assert page.input_value("#longest").endswith("steps")
    page.fill("#shortest", "3 months")
    assert status(page).endswith("matches")
    expect(page.locator("#duration-error")).to_be_empty()


def test_suggestions_keep_to_the_lengths_and_explain_themselves(labelling):
    page = labelling
    page.fill("#shortest", "120")
    page.fill("#longest", "160")
    settle(page)
    for kind in ("motifs", "anomalies"):
        page.wait_for_selector(f"#{kind}[aria-busy=false]")
        lengths = page.locator(f"#{kind} .facts").all_inner_texts()
        assert {120 <= int(length.split()[0]) <= 160 for length in lengths} == {True}
    expect(page.locator("#anomalies .description").first).to_contain_text("It ")
    expect(page.locator("#welcome")).to_contain_text("dashed line")


def test_the_focus_goes_from_a_suggestion_to_the_cards(labelling):
    labelling.focus("#motifs .zoom >> nth=0")
    labelling.keyboard.press("Enter")
    settle(labelling)
    expect(labelling.locator("#cards .zoom").first).to_be_focused()
    labelling.keyboard.press("n")
    assert members(labelling)[-1] == "Not"


def test_chance_shows_its_progress_and_holds_up_no_download(page):
    page.click("[aria-label=peak]")
    page.fill("#top", "3")
    settle(page)
    with held_back(page, "chance"):
        page.click("#chance")
        expect(page.locator("#chance-progress")).to_be_visible()
        assert "chance" not in pl.read_csv(downloaded(page, "#download")).columns
        expect(page.locator("#notice")).to_contain_text("no column for the chance")
    expect(page.locator("#chance-progress")).to_be_hidden()
    assert "chance" in pl.read_csv(downloaded(page, "#download")).columns


def test_a_reload_keeps_the_zoom_the_theme_and_what_followed(labelling):
    page = labelling
    page.click("[aria-label=peak]")
    page.click("#next")
    page.fill("#horizon", "17rows")
    expect(page.locator("#summary")).to_contain_text("17 rows")
    page.click("#theme")
    zoom_to(page, 500, 900)
    assert shown_range(page) == pytest.approx([500, 900], abs=5)

    page.reload()
    expect(page.locator("#summary")).to_contain_text("17 rows")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    settle(page)
    assert shown_range(page) == pytest.approx([500, 900], abs=5)

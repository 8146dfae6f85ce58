"""The page never shows what is not so, and takes a slip of the hand in its stride."""

import numpy as np
import polars as pl
import pytest
from browsing import best, drag, opened, settle, status
from cases import walk
from playwright.sync_api import expect

import shapegrep as sg


@pytest.fixture(scope="module")
def logger():
    """Two machines' readings, with a long gap in the middle."""
    minutes = np.arange(30_000) + 5000 * (np.arange(30_000) >= 15_000)
    times = np.datetime64("2024-01-01", "ms") + 60_000 * np.tile(minutes, 2)
    names = np.repeat(["first", "a machine whose name goes on and on and on"], 30_000)
    table = pl.DataFrame({"time": times, "machine": names, "value": walk(60_000).round(2)})
    with sg.explore(table, browser=False) as explored:
        yield explored.url, table


def heights(page):
    return [float(one.get_attribute("cy")) for one in page.locator("#sketch circle").all()]


def test_the_readout_is_a_row_of_the_data(browser, logger):
    url, table = logger
    rows = {str(time): value for time, _, value in table.head(30_000).rows()}
    with opened(browser, url) as page:
        box, read = page.locator(".u-over").bounding_box(), set()
        for share in np.linspace(0.02, 0.4, 25):
            page.mouse.move(box["x"] + share * box["width"], box["y"] + 20)
            read.add(page.text_content("#readout"))
    pairs = [text.split(":  ") for text in read if text]
    assert len(pairs) > 20
    assert [rows[time] for time, _ in pairs] == [float(value) for _, value in pairs]


def test_nothing_stays_up_under_another_name(browser, logger):
    with opened(browser, logger[0]) as page:
        page.uncheck("#everywhere")
        page.click("[aria-label=double-top]")
        assert best(page, "when")
        page.evaluate("() => { window.fetch = () => new Promise(() => {}); }")
        page.select_option("#key", index=1)
        expect(page.locator(".u-over, #cards li")).to_have_count(0)
        for button in ("#open-repeat", "#open-save", "#download"):
            expect(page.locator(button)).to_be_disabled()
        page.evaluate("() => { window.fetch = () => Promise.reject(); }")
        page.select_option("#key", index=0)
        expect(page.locator("#general-error")).to_contain_text("No answer came")
        expect(page.locator(".u-over, #cards li")).to_have_count(0)


def test_an_example_at_a_gap_and_long_keys(browser, logger):
    with opened(browser, logger[0], 1366, 650) as page:
        drag(page, ".u-over", (0.42, 0.5), (0.5, 0.5))
        line, box = page.locator("#sketch path"), page.locator("#sketch").bounding_box()
        expect(page.locator("#sketch-help")).to_contain_text("An example")
        assert line.count() == 1
        assert line.bounding_box()["width"] > 0.85 * box["width"]
        page.click("[aria-label=double-top]")
        assert len({*best(page, "key")}) == 2
        overflows = "(all) => all.some((one) => one.scrollWidth > one.parentNode.clientWidth)"
        assert not page.locator("#cards .when").evaluate_all(overflows)


def test_errors_are_in_sight_and_in_the_pages_words(browser, sunspots):
    with opened(browser, sunspots, 1366, 650) as page:
        page.click("#use-view")
        expect(page.locator("#pattern-error")).to_contain_text("over half of the data")
        drag(page, "#sketch", (0.05, 0.9), (0.35, 0.1), (0.95, 0.9))
        page.fill("#rules", "p9 > 1")
        expect(page.locator("#rules-error")).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#open-save")).to_be_disabled()
        page.fill("#rules", "")
        page.fill("#min_score", "0.9999")
        expect(page.locator("#notes")).to_contain_text("lower “Minimum score”")
        page.fill("#min_score", "")
        page.select_option("#method", "pip")
        assert best(page, "score")
        expect(page.get_by_role("button", name="Not this")).to_have_count(0)


def test_strokes_mean_what_was_drawn(page):
    drag(page, "#sketch", (0.95, 0.1), (0.5, 0.9), (0.05, 0.1))
    left, middle, right = heights(page)
    assert middle > max(left, right) + 50
    drag(page, "#sketch", (0.035, 0.1), (0.3, 0.9), (0.6, 0.1), (0.95, 0.9))
    assert len(heights(page)) == 4
    drag(page, "#sketch", (0.15, 0.86), (0.5, 0.85), (0.8, 0.84))
    assert len({*heights(page)}) == 1
    expect(page.locator("#pattern-error")).to_contain_text("a level line")


def test_a_name_shows_its_settings_and_keeps_them(page):
    named = sg.catalogue()["double-top"]
    expect(page.locator("[aria-label=double-top]")).to_have_text("double top")
    page.click("[aria-label=double-top]")
    found = status(page)
    page.click("#named-summary")
    expect(page.locator("#named")).to_contain_text("0.85")
    assert page.locator("#named-rules li").all_inner_texts() == list(named.rules)
    drag(page, "#sketch circle >> nth=2", (0.5, 0.5), (0.6, 0.6))
    assert (page.inner_text("#members span"), status(page)) == ("double-top", found)
    drag(page, "#sketch circle >> nth=2", (0.5, 0.5), (0.5, 1.2))
    assert page.input_value("#rules").splitlines() == list(named.rules)
    assert page.get_attribute("#min_score", "placeholder") == "0.85"
    expect(page.locator("#cut-text")).to_contain_text("0.8500, the pattern's own")
    drag(page, ".u-over", (0.788, 0.5), (0.829, 0.5))
    settle(page)
    assert [page.input_value(f"#{name}") for name in ("rules", "shortest", "longest")] == [""] * 3

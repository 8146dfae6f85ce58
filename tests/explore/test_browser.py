"""The explorer's page, end to end in headless Chromium."""

import os
import shlex
import shutil
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from cases import SUNSPOTS, drawn, walk
from exploring import explorer
from playwright.sync_api import expect, sync_playwright

import shapegrep as sg
from shapegrep.cli import run

PATIENCE_MS = 120_000  # The server may have to compile.
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = os.environ.get("SHAPEGREP_BROWSER") or next(
        filter(None, map(shutil.which, names)), None
    )
    if program is None:
        pytest.skip("needs Chromium on the PATH, or named by SHAPEGREP_BROWSER")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, url):
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page, faults, origins = context.new_page(), [], set()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: origins.add(request.url.split("/")[2]))
        page.goto(url)
        settle(page)
        yield page
        assert faults == []
        assert origins == {url.split("/")[2]}


@pytest.fixture(scope="module")
def sunspots():
    with explorer(SUNSPOTS) as url:
        yield url


@pytest.fixture
def page(browser, sunspots):
    with opened(browser, sunspots) as page:
        yield page


def settle(page):
    page.wait_for_selector("#cards[aria-busy=false]", state="attached")


def drag(page, selector, *shares):
    box = page.locator(selector).bounding_box()
    first, *rest = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares)
    page.mouse.move(*first)
    page.mouse.down()
    for place in rest:
        page.mouse.move(*place, steps=6)
    page.mouse.up()
    settle(page)


def cards(page, part):
    settle(page)
    return page.locator(f"#cards .{part}").all_inner_texts()


def downloaded(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path()


def shown_range(page):
    return np.array(page.get_attribute("#chart", "data-range").split(","), float)


def test_drag_refine_and_download(page, capsys):
    drag(page, ".u-over", (0.788, 0.5), (0.829, 0.5))
    assert cards(page, "score")[0] == "1.0000"
    assert cards(page, "when")[0][:3] == "195"
    liked = cards(page, "when")[1]
    page.locator("#cards li", has_text=liked).get_by_text("More like this").click()
    assert cards(page, "score")[:2] == ["1.0000"] * 2
    unliked = cards(page, "when")[2]
    page.locator("#cards li", has_text=unliked[:4] + "-").get_by_text("Not this").click()
    assert unliked[:4] not in [when[:4] for when in cards(page, "when")]
    assert page.locator("#members b").all_inner_texts() == ["Like", "Like", "Not"]

    file = downloaded(page, "#download")
    assert pl.read_csv(file)["start"].to_list() == cards(page, "when")
    page.click("#open-repeat")
    page.click("text=Copy command")
    expect(page.locator("#copied")).to_have_text("Copied.")
    command = page.evaluate("navigator.clipboard.readText()")
    assert run([*shlex.split(command)[1:], "--format", "csv"]) == 0
    assert capsys.readouterr().out == file.read_text()


def test_draw_edit_and_save_a_sketch(page):
    drag(page, "#sketch", (0.05, 0.9), (0.35, 0.1), (0.95, 0.9))
    assert page.locator("#sketch circle").count() == 3
    before = cards(page, "when")
    assert len(before) == 12
    drag(page, "#sketch circle >> nth=1", (0.5, 0.5), (9, 0.5))
    assert cards(page, "when") != before
    page.click("#open-save")
    page.fill("#name", "2 bad")
    page.keyboard.press("Enter")
    expect(page.locator("#name-error")).to_contain_text("starts with a letter")
    page.fill("#name", "late-peak")
    saved = sg.catalogue(downloaded(page, "#save .primary"))["late-peak"]
    assert saved.spacing[0] > saved.spacing[1]
    found = sg.search(SUNSPOTS, saved, top=12)
    assert [str(match.start.date()) for match in found] == cards(page, "when")


def test_the_catalogue_controls_errors_and_meaning(page):
    page.click("[aria-label=rectangle]")
    page.fill("#shortest", "22y")
    page.fill("#longest", "30y")
    page.fill("#rules", "p3 > p7")
    expect(page.locator("#rules-error")).to_contain_text("p7")
    expect(page.locator("#download")).to_be_disabled()
    page.fill("#rules", "p3 <= p1")
    expected = sg.search(SUNSPOTS, "rectangle", duration="22y..30y", rules="p3 <= p1", top=12)
    assert cards(page, "when") == [str(match.start.date()) for match in expected]
    expect(page.locator("#rules-error")).to_be_empty()

    page.click("#chance")
    expect(page.locator("#cards .chance")).to_have_text([f"p {p:.3f}" for p in expected.chance()])
    page.click("#next")
    page.fill("#horizon", "3y")
    expect(page.locator("#verdict")).to_have_text(expected.outcomes("3y").verdict)
    page.check("#percent")
    expect(page.locator("#percent-error")).to_contain_text("0 or less")

    page.click("#cards .zoom >> nth=0")
    assert np.ptp(shown_range(page)) == pytest.approx(3 * expected[0].window.elapsed[-1])


def test_the_keyboard_alone_and_the_dark_theme(page):
    whole = shown_range(page)
    page.focus("#chart")
    for key in ["+"] * 7 + ["ArrowRight", "Enter"]:
        page.keyboard.press(key)
    assert np.ptp(shown_range(page)) < np.ptp(whole) / 15
    assert shown_range(page).mean() > whole.mean()
    assert cards(page, "score")[0] == "1.0000"
    page.focus("#catalogue button >> nth=0")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#members")).to_contain_text("double-top")
    page.focus("#sketch circle >> nth=0")
    for key in ("Enter", "ArrowUp", "Tab", "Tab", "Delete", "Delete"):
        page.keyboard.press(key)
    assert page.locator("#sketch circle").count() == 4
    assert cards(page, "score")

    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 27)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 247)")


def test_columns_and_groups_whose_names_look_like_markup(browser, tmp_path):
    keys, column = ["<b>bold</b>", "=1+1"], "<img src=x onerror=alert(1)>"
    values = walk(1000)
    values[:700] += np.arange(-699, 1).clip(-80)  # A trend to reverse.
    values[700:760] += 30 * drawn([0, 6, 2.5, 6, 0], 60)
    table = {"<i>who</i>": np.repeat(keys, 500), "close": walk(1000, 1), column: values}
    pl.DataFrame(table).write_csv(tmp_path / "long.csv")
    with explorer(tmp_path / "long.csv", "--by", "<i>who</i>") as url, opened(browser, url) as page:
        assert page.locator("#key option").all_inner_texts() == keys
        page.select_option("#column", column)
        page.click("[aria-label=double-top]")
        expect(page.locator("#cards .when").first).to_have_text("row 700")
        assert cards(page, "key")[0] == keys[1]
        page.click("#cards .zoom >> nth=0")
        expect(page.locator("#key")).to_have_value(keys[1])
        assert "'=1+1" in downloaded(page, "#download").read_text()
        page.select_option("#key", keys[0])
        page.uncheck("#everywhere")
        expect(page.locator("#cards .key", has_text=keys[1])).to_have_count(0)
        assert page.locator("img[src=x], header i, select b").count() == 0

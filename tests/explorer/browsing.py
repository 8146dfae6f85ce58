"""Drives the explorer's page."""

from contextlib import contextmanager

import numpy as np
import polars as pl
from playwright.sync_api import expect

PATIENCE_MS = 120_000  # The server may have to compile.
expect.set_options(timeout=PATIENCE_MS)
# The browsers run in a zone that is not UTC and changes its clocks, where slips with dates show.
ZONE = "America/New_York"


@contextmanager
def opened(browser, url, width=1366, height=768):
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        page, faults, origins = context.new_page(), [], set()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda fault: faults.append(fault))
        page.on("request", lambda request: origins.add(request.url.split("/")[2]))
        page.goto(url)
        settle(page)
        yield page
        assert faults == []
        assert origins == {url.split("/")[2]}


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


def pick(page, first, last):
    """Drag across the series between two places on its axis."""
    start, stop = shown_range(page)
    ends = [((place - start) / (stop - start), 0.5) for place in (first, last)]
    drag(page, ".u-over >> nth=0", *ends)


def zoom_to(page, first, last):
    """Drag across the strip under the chart, which must be showing all of the series."""
    start, stop = shown_range(page)
    ends = [((place - start) / (stop - start), 0.5) for place in (first, last)]
    drag(page, "#overview", *ends)


def enter(page, selector, text):
    """Type over a field's text. Firefox reports no change for a text that a script filled in."""
    page.locator(selector).select_text()
    page.focus(selector)
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    settle(page)


def answer(page, card, key):
    """Press a key on a card."""
    card.locator(".zoom").focus()
    page.keyboard.press(key)
    settle(page)


@contextmanager
def held_back(page, action):
    """Within the block, the page's requests for an action do not reach the server."""
    page.evaluate(
        """(action) => {
          const { fetch } = window;
          const gate = new Promise((open) => {
            window.release = () => { window.fetch = fetch; open(); };
          });
          window.fetch = async (path, options) => {
            if (path === `/api/${action}`) await gate;
            return fetch(path, options);
          };
        }""",
        action,
    )
    yield
    page.evaluate("window.release()")


def cards(page, part):
    settle(page)
    return page.locator(f"#cards .{part}").all_inner_texts()


def downloaded(page, selector):
    """The bytes of the file that a click gives."""
    if is_chromium(page):
        with page.expect_download() as download:
            page.click(selector)
        return download.value.path().read_bytes()
    # Firefox's downloads cannot be followed, so the file is caught on its way there.
    page.evaluate("""() => { window.file = new Promise((give) => {
      URL.createObjectURL = (blob) => { give(blob.text()); };
      HTMLAnchorElement.prototype.click = () => {};
    }); }""")
    page.click(selector)
    return page.evaluate("window.file").encode()


def saved(page, file):
    """Save the page's patterns as a file, and give its path."""
    settle(page)
    page.click("#open-save")
    file.write_bytes(downloaded(page, "#save .primary"))
    return file


def listed(page):
    """The table of the matches that the page shows."""
    settle(page)
    return pl.read_csv(downloaded(page, "#download"))


def members(page):
    """The word before each of the chosen pattern's examples and answers."""
    return page.locator("#members b").all_inner_texts()


def counts(page):
    """Each pattern's number of matches."""
    settle(page)
    return [int(text) for text in page.locator("#patterns .count").all_inner_texts()]


def is_chromium(page):
    return page.context.browser.browser_type.name == "chromium"


def shown_range(page):
    return np.array(page.get_attribute("#chart", "data-range").split(","), float)


def best(page, part):
    """One part of the best matches' cards."""
    settle(page)
    if page.is_visible("#show-best"):
        page.click("#show-best")
    return cards(page, part)


def starts(matches):
    return [str(match.start.date()) for match in matches]


def status(page):
    settle(page)
    return page.inner_text("#status")

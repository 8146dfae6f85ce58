"""Drives the explorer's page."""

from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect

PATIENCE_MS = 120_000  # The server may have to compile.
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def opened(browser, url, width=1400, height=900):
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

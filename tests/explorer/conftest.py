import os
import shutil

import pytest
from browsing import opened
from cases import SUNSPOTS
from exploring import explorer
from playwright.sync_api import sync_playwright

PROGRAMS = {
    "chromium": ("SHAPEGREP_BROWSER", "chromium", "chromium-browser", "google-chrome"),
    "firefox": ("SHAPEGREP_FIREFOX", "firefox-esr"),
}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    variable, *names = PROGRAMS[request.param]
    program = os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip(f"needs {names[0]} on the PATH, or named by {variable}")
    # That channel drives an ordinary Firefox, rather than Playwright's own build.
    channel = "moz-firefox" if request.param == "firefox" else None
    with sync_playwright() as driver:
        launched = getattr(driver, request.param).launch(executable_path=program, channel=channel)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def sunspots():
    with explorer(SUNSPOTS) as url:
        yield url


@pytest.fixture
def page(browser, sunspots):
    with opened(browser, sunspots) as page:
        yield page

import os
import shutil

import pytest
from browsing import ZONE, opened
from cases import SUNSPOTS
from exploring import explorer
from playwright.sync_api import sync_playwright
from recording import write_recording

PROGRAMS = {
    "chromium": ("SHAPEGREP_BROWSER", "chromium", "chromium-browser", "google-chrome"),
    "firefox": ("SHAPEGREP_FIREFOX", "firefox-esr"),
}


@pytest.fixture(scope="session", autouse=True)
def _work_is_kept_apart(tmp_path_factory):
    """Keeps the tests' work out of the user's own folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    variable, *names = PROGRAMS[request.param]
    program = os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip(f"needs {names[0]} on the PATH, or named by {variable}")
    # That channel drives an ordinary Firefox, rather than Playwright's own build.
    channel = "moz-firefox" if request.param == "firefox" else None
    with sync_playwright() as driver:
        launched = getattr(driver, request.param).launch(
            executable_path=program, channel=channel, env={**os.environ, "TZ": ZONE}
        )
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def sunspots():
    with explorer(SUNSPOTS) as url:
        yield url


@pytest.fixture
def page(browser, sunspots):
    with opened(browser, sunspots) as page:
        yield page


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    """The path of a made-up recording, whose events are known."""
    return write_recording(tmp_path_factory.mktemp("recording"))


@pytest.fixture(scope="session")
def recording_url(recording):
    with explorer(recording) as url:
        yield url


@pytest.fixture
def labelling(browser, recording_url):
    """A page on that recording."""
    with opened(browser, recording_url) as page:
        yield page

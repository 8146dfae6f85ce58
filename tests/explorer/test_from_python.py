"""The explorer as a guest in another program: a notebook, a debugger or a web server."""

import asyncio
import logging
import subprocess
import sys
import threading
from urllib.request import ProxyHandler, build_opener

import pytest
from cases import walk

import shapegrep as sg
from shapegrep.explorer import opening, server

PATIENCE_SECONDS = 120

NEST_ASYNCIO = """
import nest_asyncio
nest_asyncio.apply()
"""
# PyCharm's debugger builds on nest_asyncio, and also replaces these two functions.
DEBUGGER = f"""
{NEST_ASYNCIO}
import asyncio

plain_ensure_future = asyncio.ensure_future

def new_current_loop():
    loop = asyncio.get_event_loop_policy().new_event_loop()
    asyncio.set_event_loop(loop)
    return loop

def ensure_future_on_current_loop(awaitable, loop=None):
    current_loop = asyncio.get_event_loop_policy().get_event_loop()
    return plain_ensure_future(awaitable, loop=loop or current_loop)

asyncio.new_event_loop = new_current_loop
asyncio.ensure_future = ensure_future_on_current_loop
"""
# Uvicorn calls the replaced `asyncio.run` only from Python 3.12. This makes it do so on 3.11 too.
NEWER_PYTHON = """
import asyncio, uvicorn.server
uvicorn.server.asyncio_run = asyncio.run
"""
# No search is made, so the kernels are left alone. Compiling them would print a notice.
IMPORT = """
import shapegrep as sg
sg.explorer.opening._load_kernels = lambda: None
"""
OPEN = f"""
{IMPORT}
explored = sg.explore([0, 1, 3, 1] * 50, browser=False)
"""
USE_AND_CLOSE = """
import json
from urllib.request import ProxyHandler, build_opener

opener = build_opener(ProxyHandler({}))
print(opener.open(explored.url).status)
about = opener.open(explored.url.replace("/?", "/api/about?"), b"{}")
print(len(json.load(about)["columns"]))
explored.close()
"""


def status_of(url):
    with build_opener(ProxyHandler({})).open(url) as response:
        return response.status


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([NEST_ASYNCIO, NEWER_PYTHON, OPEN], id="nest_asyncio first"),
        pytest.param([OPEN, NEST_ASYNCIO], id="nest_asyncio later"),
        pytest.param([DEBUGGER, NEWER_PYTHON, OPEN], id="debugger"),
    ],
)
def test_it_answers_and_closes_when_asyncio_is_patched(steps):
    program = "".join([*steps, USE_AND_CLOSE])
    finished = subprocess.run(
        [sys.executable, "-W", "ignore::DeprecationWarning", "-c", program],
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert finished.stderr == ""
    assert finished.stdout.split() == ["200", "1"]
    assert finished.returncode == 0


def test_the_host_s_access_log_goes_on_and_never_holds_the_token(caplog, monkeypatch):
    access_log = logging.getLogger("uvicorn.access")
    host_handler = logging.NullHandler()
    monkeypatch.setattr(access_log, "handlers", [host_handler])
    caplog.set_level(logging.DEBUG)

    with sg.explore(walk(400), browser=False) as explored:
        assert status_of(explored.url) == 200
        access_log.info("a request to the host")

    assert access_log.handlers == [host_handler]
    logged = [record.message for record in caplog.records if record.name == access_log.name]
    assert logged == ["a request to the host"]
    _, token = explored.url.split("token=")
    assert token not in caplog.text


@pytest.fixture
def browser_tabs(monkeypatch):
    """The addresses that would have been opened in the browser."""
    addresses = []
    monkeypatch.setattr(opening, "open_in_browser", addresses.append)
    return addresses


async def crash(*_, **__):
    raise RuntimeError("the loop is broken")


async def hang(explorer, *_, **__):
    while not explorer.should_exit:
        await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    ("method", "fault", "cause"),
    [
        ("startup", crash, "the loop is broken"),
        ("_guard", crash, "500 Internal Server Error"),
        ("startup", hang, "timed out"),
    ],
)
def test_a_server_that_does_not_give_its_page_is_an_error(
    method, fault, cause, monkeypatch, browser_tabs
):
    monkeypatch.setattr(server.Explorer, method, fault)
    if fault is hang:
        monkeypatch.setattr(server, "_MOST_STARTING_SECONDS", 0.2)

    with pytest.raises(sg.ShapegrepError, match=f"did not start.*{cause}"):
        sg.explore(walk(400))

    assert browser_tabs == []
    assert "explorer" not in [thread.name for thread in threading.enumerate()]


def test_an_interrupted_start_leaves_no_server_behind(monkeypatch):
    threads = []

    def interrupt(_):
        threads.extend(thread for thread in threading.enumerate() if thread.name == "explorer")
        raise KeyboardInterrupt

    monkeypatch.setattr(server.Explorer, "fetch_page", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sg.explore(walk(400), browser=False)

    [serving] = threads
    serving.join(PATIENCE_SECONDS)
    assert not serving.is_alive()

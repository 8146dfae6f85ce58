"""The explorer as a guest in another program: a notebook, a debugger or a web server."""

import logging
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
from cases import walk

import shapegrep as sg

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

"""The explorer as a guest in another program: a notebook, a debugger or a web server."""

import asyncio
import json
import logging
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import ProxyHandler, build_opener

import pytest
from cases import SUNSPOTS, walk
from jupyter_client.manager import start_new_kernel
from playwright.sync_api import expect

import shapegrep as sg
from shapegrep.explorer import opening, quoting, server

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


def post(url, action, fields):
    address = url.replace("/?", f"/api/{action}?")
    with build_opener(ProxyHandler({})).open(address, json.dumps(fields).encode()) as response:
        return json.load(response)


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


def test_a_program_that_only_imports_ipykernel_is_no_notebook(browser_tabs, capsys):
    import ipykernel  # noqa: F401

    with sg.explore(walk(400)) as explored:
        assert browser_tabs == [explored.url]
    assert capsys.readouterr().out == ""


NOTEBOOK_SETUP = f"""
{IMPORT}
import polars as pl

frame = pl.DataFrame(dict(level=[0, 1, 3, 1] * 50))
browser_tabs = []
sg.explorer.opening.open_in_browser = browser_tabs.append
"""


@pytest.fixture(scope="module")
def run_cell(tmp_path_factory):
    """A function that runs a cell in a real kernel, and gives each output by its media types."""
    with pytest.MonkeyPatch.context() as patch:
        # The user's own kernels and start-up files are kept out of the tests.
        for variable in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("jupyter")))
        manager, client = start_new_kernel(startup_timeout=PATIENCE_SECONDS)

    def run(code, **options):
        messages = []
        reply = client.execute_interactive(
            code, output_hook=messages.append, timeout=PATIENCE_SECONDS, **options
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        contents = [message["content"] for message in messages]
        return [content["data"] for content in contents if "data" in content]

    try:
        run(NOTEBOOK_SETUP)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def address_in(output):
    return re.search(r"http://\S+", output["text/plain"])[0]


@pytest.mark.parametrize(
    "cell",
    [
        "explored = sg.explore(frame)",
        "sg.explore(frame)",
        "explored = sg.explore(frame)\nexplored",
        "explored = sg.explore(frame)\ndisplay(explored)",
        "explored = sg.explore(frame, browser=False)",
    ],
)
def test_a_cell_shows_the_page_once_with_a_link_and_a_line_of_text(cell, run_cell):
    [output] = run_cell(cell)
    url = address_in(output)
    assert status_of(url) == 200
    assert f'<iframe src="{url}"' in output["text/html"]
    assert f'<a href="{url}"' in output["text/html"]
    assert run_cell("browser_tabs") == [{"text/plain": "[]"}]


@pytest.mark.parametrize("store_history", [True, False])
def test_a_later_cell_shows_the_page_again(store_history, run_cell):
    [first] = run_cell("explored = sg.explore(frame)", store_history=store_history)
    assert run_cell("explored", store_history=store_history) == [first]
    assert run_cell("explored", store_history=store_history) == [first]


def test_two_explorers_in_a_cell_are_both_shown(run_cell):
    first, second = run_cell("sg.explore(frame)\nsg.explore(frame)")
    assert address_in(first) != address_in(second)


def test_a_closed_explorer_says_so_and_shows_no_frame(run_cell):
    run_cell("explored = sg.explore(frame)")
    [output] = run_cell("explored.close()\nexplored")
    assert "is closed" in output["text/plain"]
    assert "is closed" in output["text/html"]
    assert "<iframe" not in output["text/html"]


@pytest.fixture
def site(tmp_path):
    """The address of a server for `tmp_path`, which stands in for the notebook's own."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever).start()
        yield f"http://127.0.0.1:{files.server_port}/"
        files.shutdown()


def test_the_frame_and_the_link_both_lead_to_the_page(browser, run_cell, site, tmp_path):
    [output] = run_cell("explored = sg.explore(frame)")
    (tmp_path / "index.html").write_text(output["text/html"])

    with browser.new_context() as context:
        notebook = context.new_page()
        notebook.goto(site)
        expect(notebook.frame_locator("iframe").locator("#chart canvas").first).to_be_visible()

        with context.expect_page() as opened:
            notebook.click("text=Open the explorer")
        expect(opened.value.locator("#chart canvas").first).to_be_visible()


def test_a_kernel_with_nest_asyncio_shows_a_page_that_answers(run_cell):
    [output] = run_cell(NEST_ASYNCIO + "explored = sg.explore(frame)")
    assert status_of(address_in(output)) == 200


WORDS_FOR_CMD = {
    "--top": "--top",
    r"C:\data\été.csv": r"C:\data\été.csv",
    "": '""',
    "newest first.csv": '"newest first.csv"',
    "0@0,100@30": '"0@0,100@30"',
    "it's $a": '"it\'s $a"',
    "p1>p0": '"p1>p0"',
    "(a|b)&c^2<d": '"(a|b)&c^2<d"',
    "my data\\": r'"my data\\"',
    "%PATH%": '%"PATH"%',
    "rise > 5%": '"rise > 5"%',
    '5" pipe & valve': '"5"" pipe & valve"',
    r"a\"b": r'"a\\""b"',
}


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(quoting, "_IS_WINDOWS", True)


@pytest.mark.usefixtures("windows")
@pytest.mark.parametrize(("word", "written"), WORDS_FOR_CMD.items())
def test_a_word_is_quoted_for_cmd_on_windows(word, written):
    assert quoting.command_line(["shapegrep", word]) == f"shapegrep {written}"


@pytest.mark.usefixtures("windows")
@pytest.mark.parametrize(
    "word", ["two\nlines", "two\rlines", "0," * 5000], ids=["LF", "CR", "long"]
)
def test_no_command_is_given_that_cmd_would_cut_short(word):
    assert quoting.command_line(["shapegrep", word]) is None


def test_this_machine_s_shell_passes_on_every_word_unchanged():
    words = list(WORDS_FOR_CMD)
    echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
    line = quoting.command_line([sys.executable, "-c", echo, *words])
    assert json.loads(subprocess.check_output(line, shell=True)) == words


@pytest.mark.parametrize(("is_windows", "written"), [(True, '"p1 > p0"'), (False, "'p1 > p0'")])
def test_copy_as_code_quotes_for_the_platform(is_windows, written, monkeypatch):
    monkeypatch.setattr(quoting, "_IS_WINDOWS", is_windows)
    pattern = {"like": [{"name": "peak"}], "rules": "p1 > p0"}
    question = {"column": "sunspots", "key": "", "patterns": [pattern]}
    with sg.explore(SUNSPOTS, browser=False) as explored:
        answer = post(explored.url, "search", question)
        texts = post(explored.url, "repeat", {"id": answer["id"]})
    assert f" --rule {written} " in texts["command"]

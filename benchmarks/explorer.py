"""From an edit in a real browser to the next frame with its results, beside the bare search."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from common import best_time, finish, judge, random_walk
from playwright.sync_api import sync_playwright

import shapegrep as sg

TIMED = """async (edit) => {
  const node = document.querySelector("#results"), start = performance.now();
  await new Promise((done) => {
    new MutationObserver(() => !node.classList.contains("busy") && done())
      .observe(node, { attributeFilter: ["class"] });
    document.querySelector(edit).click();
  });
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const seconds = (performance.now() - start) / 1000;
  while (document.querySelector("#cards[aria-busy=true]")) await new Promise(requestAnimationFrame);
  return seconds;
}"""
LINE = """async (stop) => {
  const { ask } = await import("/static/api.js"), start = performance.now();
  const fields = { column: "column_1", key: "", start: 0, stop, pixels: 2000 };
  await ask("line", fields, "general", "timed");
  return performance.now() - start;
}"""


@contextmanager
def page_on(browser, values):
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder, "walk.npy"), values)
        command = [sys.executable, "-m", "shapegrep", "explore", file, "--no-browser"]
        # The page's work is kept in the temporary folder, and not among the user's own.
        env = {**os.environ, "XDG_STATE_HOME": folder}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
            try:
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                page.goto(server.stdout.readline().strip())
                page.wait_for_selector("#cards[aria-busy=false]", state="attached")
                page.wait_for_selector("#motifs[aria-busy=false]", state="attached")
                yield page
            finally:
                server.terminate()


def searched(values, pattern):
    return sg.search(values, pattern, top=None)


def reviewed(values, pattern, accepted):
    review = sg.Review(values, pattern)
    review.answer(accepted, True)
    return review.matches


def compare(name, page, edit, bare_call, before=()):
    times = []
    for _ in range(4):
        for step in before:
            page.evaluate(TIMED, step)
        times.append(page.evaluate(TIMED, edit))
    bare, _ = best_time(bare_call)
    seconds = np.median(times[1:])
    print(f"{name}: {seconds * 1000:.0f} ms; the bare call {bare * 1000:.0f} ms")
    judge(f"{name}, share of the time allowed", seconds / max(3 * bare, 0.3), at_most=1)


if not (program := shutil.which("chromium")):
    raise SystemExit(print("skipped: needs chromium"))
with sync_playwright() as driver:
    browser, values = driver.chromium.launch(executable_path=program), random_walk(10**6, seed=10)
    with page_on(browser, values) as page:
        named, other = "[aria-label=double-top]", "[aria-label=double-bottom]"
        compare("a name", page, named, partial(searched, values, "double-top"), [other])
        # A name that is flipped keeps its lengths and its rules, as its inverse has them.
        inverse = partial(searched, values, "double-bottom")
        compare("an edited sketch", page, "#flip", inverse, [other, named])
        page.evaluate(TIMED, named)
        page.click("#show-best")
        # An answer in the page is an answer in a review, which also chooses the cut again.
        refined = partial(reviewed, values, "double-top", sg.search(values, "double-top")[0])
        compare("more like this", page, "#cards .quiet", refined, [other, named])
    with page_on(browser, random_walk(10**7, seed=11)) as page:
        slowest = max(
            np.median([page.evaluate(LINE, stop) for _ in range(5)])
            for stop in 10.0 ** np.arange(3, 8)
        )
        print(f"a view of 10 million points, at the slowest zoom: {slowest:.0f} ms")
finish()

"""The chart shows the data's own times and values, whatever the browser's zone."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from browsing import ZONE, best, opened, pick, settle, shown_range, zoom_to
from cases import walk

import shapegrep as sg

# This draws the chart again, and gives each text on it, with the place at which it stands.
TEXTS = """async () => {
  const texts = new Map();
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    texts.set(`${x} ${y}`, { text, x: x / devicePixelRatio, align: this.textAlign });
    fillText.call(this, text, x, y);
  };
  document.querySelector("#theme").click();
  await new Promise(requestAnimationFrame);
  CanvasRenderingContext2D.prototype.fillText = fillText;
  return [...texts.values()];
}"""
# This gives the most ink in each column of pixels of a pane's plot, where the grid has none.
INK = """(plot) => {
  const canvas = plot.parentNode.querySelector("canvas");
  const box = [plot.offsetLeft, plot.offsetTop, plot.offsetWidth, plot.offsetHeight];
  const { data, width } = canvas.getContext("2d").getImageData(...box);
  const ink = Array(width).fill(0);
  for (let pixel = 0; pixel < data.length / 4; pixel += 1) {
    const darkness = Math.max(200 - data[4 * pixel], 0) * data[4 * pixel + 3] / 255;
    ink[pixel % width] = Math.max(ink[pixel % width], darkness);
  }
  return ink;
}"""


def readout_at(page, x):
    """The time and the value that are read out, some pixels from the chart's left edge."""
    box = page.locator("#chart canvas").first.bounding_box()
    page.mouse.move(box["x"] + x, box["y"] + box["height"] / 2)
    time, value = page.text_content("#readout").split(":  ")
    return time, int(value)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", ZONE])
@pytest.mark.parametrize("day", [datetime(2014, 11, 2), datetime(2015, 3, 8)], ids=["back", "on"])
def test_times_around_the_browsers_own_clock_change(browser, day, zone):
    instants = [day + timedelta(minutes=30 * row) for row in range(-1, 20)]
    times = pl.Series(instants)
    if zone:
        times = times.dt.replace_time_zone(str(UTC)).dt.convert_time_zone(zone)
    written = times.dt.strftime("%Y-%m-%d %H:%M:%S").to_list()
    table = pl.DataFrame({"time": times, "value": range(len(times))})

    with sg.explore(table, browser=False) as explored, opened(browser, explored.url) as page:
        assert page.evaluate("Intl.DateTimeFormat().resolvedOptions().timeZone") == ZONE
        ticks = [text for text in page.evaluate(TEXTS) if ":" in text["text"]]
        assert len(ticks) == 10
        for tick in ticks:
            time, row = readout_at(page, tick["x"])
            assert time == written[row]
            assert tick["text"] == time[11:16]


def test_zeros_are_drawn_in_stacked_panes(browser):
    table = pl.DataFrame({"level": walk(600), "light": 400.0 * (np.arange(600) // 100 % 2)})
    with sg.explore(table, browser=False) as explored, opened(browser, explored.url) as page:
        page.select_option("#column", "light")
        page.select_option("#add-column", "level")
        page.wait_for_selector(".u-over >> nth=1")
        settle(page)
        ink = page.locator(".u-over").first.evaluate(INK)
    assert min(ink[2:-2]) > 20


def test_a_zoomed_log_axis_has_round_labels(browser):
    values = 100 * np.exp(np.linspace(0, 0.05, 1000))
    with sg.explore(values, browser=False) as explored, opened(browser, explored.url) as page:
        page.check("#log")
        settle(page)
        zoom_to(page, 100, 300)
        assert np.ptp(shown_range(page)) < 210
        labels = [text["text"] for text in page.evaluate(TEXTS) if text["align"] == "right"]
    assert len(labels) >= 3
    assert max(map(len, labels)) <= len("100.25")


def test_a_card_gives_its_place_in_seconds_if_the_axis_does(browser, recording):
    with (
        sg.explore(recording, rate=10, browser=False) as explored,
        opened(browser, explored.url) as page,
    ):
        pick(page, 93, 98)
        expected = [f"{match.start_row / 10:g} s" for match in explored.matches]
        assert best(page, "when") == expected != []

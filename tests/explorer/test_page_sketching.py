"""The sketch box takes a stroke as it was meant, and rules follow the corners that they name."""

import numpy as np
import polars as pl
import pytest
from browsing import drag, listed, members, opened, settle, starts, status
from cases import SUNSPOTS
from playwright.sync_api import expect

import shapegrep as sg


def corners(page):
    """The place of each point across the box, as a share of the sketch's width."""
    across = [float(point.get_attribute("cx")) for point in page.locator("#sketch circle").all()]
    return (np.array(across) - across[0]) / np.ptp(across)


def share_of_box(page, index):
    """Where a point lies, as `drag` takes it."""
    box = page.locator("#sketch").bounding_box()
    point = page.locator("#sketch circle").nth(index).bounding_box()
    across = (point["x"] + point["width"] / 2 - box["x"]) / box["width"]
    down = (point["y"] + point["height"] / 2 - box["y"]) / box["height"]
    return across, down


def rules(page):
    return page.input_value("#rules").splitlines()


def test_a_v_that_fills_the_box_has_three_corners_and_finds_the_minima(page):
    drag(page, "#sketch", (0.02, 0.04), (0.5, 0.96), (0.98, 0.04))
    assert page.locator("#sketch text").all_text_contents() == ["p0", "p1", "p2"]
    assert 20 <= len(listed(page)) <= 24  # The record has 23 minima.


def test_drawing_from_the_end_of_a_line_draws(page):
    page.click("[aria-label=fall]")
    drag(page, "#sketch", share_of_box(page, 0), (0.5, 0.85), (0.9, 0.15))
    assert corners(page) == pytest.approx([0, 0.52, 1], abs=0.03)


def test_a_narrow_spike_that_is_drawn_slowly_stays_narrow(page):
    up = [(0.49 + 0.01 * share, 0.8 - 0.6 * share) for share in np.linspace(0, 1, 8)]
    down = [(0.5 + 0.01 * share, 0.2 + 0.6 * share) for share in np.linspace(0, 1, 8)]
    drag(page, "#sketch", (0.1, 0.8), *up, *down, (0.9, 0.8))
    _, left, _, right, _ = corners(page)
    assert right - left < 0.04


def test_a_double_click_on_a_thumbnail_picks_that_one(page):
    page.locator("[aria-label=triple-top]").dblclick(delay=150)
    settle(page)
    expect(page.locator("#members span")).to_have_text("triple-top")


def test_rules_follow_their_corners_when_a_point_comes_or_goes(page):
    page.click("[aria-label=double-top]")
    page.fill("#rules", "p3 > p1")
    page.focus("#sketch circle >> nth=1")
    page.keyboard.press("Enter")
    assert len(rules(page)) == len(sg.catalogue()["double-top"].rules) + 1
    assert rules(page)[0] == "p1 > p3 + 0.3 * height and p4 > p3 + 0.3 * height"
    assert rules(page)[-1] == "p4 > p1"

    page.keyboard.press("Delete")
    assert rules(page) == [*sg.catalogue()["double-top"].rules, "p3 > p1"]
    page.focus("#sketch circle >> nth=3")
    page.keyboard.press("Delete")
    expect(page.locator("#notice")).to_contain_text("p3 > p1")
    assert "p3 > p1" not in rules(page)


@pytest.mark.parametrize("name", ["rounded-bottom", "head-and-shoulders"])
def test_a_flipped_name_finds_in_flipped_data_what_the_name_found(browser, name):
    expected = sg.search(SUNSPOTS, name, rules="max - first > 0.5 * height", top=None)
    assert expected
    flipped = pl.read_csv(SUNSPOTS, try_parse_dates=True).with_columns(-pl.col("sunspots"))
    with sg.explore(flipped, browser=False) as explored, opened(browser, explored.url) as page:
        page.click(f"[aria-label={name}]")
        page.fill("#rules", "max - first > 0.5 * height")
        page.click("#flip")
        assert listed(page)["start"].to_list() == starts(expected)


def test_drawing_again_keeps_what_was_typed_and_drops_what_a_name_brought(page):
    page.click("[aria-label=double-top]")
    page.fill("#rules", "height > 100")
    page.fill("#longest", "14y")
    page.click("#flip")
    drag(page, "#sketch", (0.2, 0.3), (0.5, 0.05), (0.8, 0.9))
    assert members(page) == ["Like"]
    assert rules(page) == ["height > 100"]
    assert page.input_value("#longest") == "14y"
    assert status(page) != "Not searched"


def test_the_rules_box_shows_every_rule(page):
    page.click("[aria-label=head-and-shoulders]")
    page.click("#flip")
    assert len(rules(page)) == len(sg.catalogue()["head-and-shoulders"].rules)
    assert page.locator("#rules").evaluate("(box) => box.scrollHeight <= box.clientHeight")

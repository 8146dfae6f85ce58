"""The explorer's page, end to end in a headless browser."""

import shlex

import numpy as np
import polars as pl
import pytest
from browsing import (
    best,
    cards,
    downloaded,
    drag,
    is_chromium,
    opened,
    settle,
    shown_range,
    starts,
    status,
)
from cases import SUNSPOTS, drawn, walk
from exploring import explorer
from playwright.sync_api import expect

import shapegrep as sg
from shapegrep.cli import run


def test_drag_refine_and_download(page, capsys, tmp_path, monkeypatch):
    drag(page, ".u-over", (0.788, 0.5), (0.829, 0.5))
    assert best(page, "score")[0] == "1.0000"
    assert cards(page, "when")[0][:3] == "195"
    liked = cards(page, "when")[1]
    page.locator("#cards li", has_text=liked).get_by_text("More like this").click()
    assert cards(page, "score")[:2] == ["1.0000"] * 2
    unliked = cards(page, "when")[2]
    page.locator("#cards li", has_text=unliked[:4] + "-").get_by_text("Not this").click()
    assert unliked[:4] not in [when[:4] for when in cards(page, "when")]
    assert page.locator("#members b").all_inner_texts() == ["Like", "Like", "Not"]

    file = downloaded(page, "#download")
    assert pl.read_csv(file)["start"].to_list() == cards(page, "when")
    page.click("#open-repeat")
    page.click("text=Copy command")
    expect(page.locator("#copied")).to_have_text("Copied.")
    command = page.inner_text("#command")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my-shape.shape").write_bytes(downloaded(page, "#repeat-file"))
    assert run([*shlex.split(command)[1:], "--format", "csv"]) == 0
    assert capsys.readouterr().out == file.decode()


def test_draw_edit_and_save_a_sketch(page, tmp_path):
    drag(page, "#sketch", (0.05, 0.9), (0.35, 0.1), (0.95, 0.9))
    assert page.locator("#sketch circle").count() == 3
    page.fill("#top", "12")
    before = cards(page, "when")
    assert len(before) == 12
    drag(page, "#sketch circle >> nth=1", (0.5, 0.5), (9, 0.5))
    assert cards(page, "when") != before
    page.click("#open-save")
    page.fill("#name", "2 bad")
    page.click("#save-entry")
    expect(page.locator("#name-error")).to_contain_text("starts with a letter")
    page.fill("#name", "late-peak")
    (tmp_path / "mine.toml").write_bytes(downloaded(page, "#save-entry"))
    saved = sg.catalogue(tmp_path / "mine.toml")["late-peak"]
    assert saved.spacing[0] > saved.spacing[1]
    found = sg.search(SUNSPOTS, saved, top=12)
    assert [str(match.start.date()) for match in found] == cards(page, "when")


def test_the_catalogue_controls_errors_and_meaning(page):
    page.click("[aria-label=rectangle]")
    page.fill("#shortest", "22y")
    page.fill("#longest", "30y")
    page.fill("#rules", "p3 > p7")
    expect(page.locator("#rules-error")).to_contain_text("p7")
    expect(page.locator("#download")).to_be_disabled()
    page.fill("#rules", "p3 <= p1")
    expected = sg.search(SUNSPOTS, "rectangle", duration="22y..30y", rules="p3 <= p1")
    assert best(page, "when") == [str(match.start.date()) for match in expected]
    expect(page.locator("#rules-error")).to_be_empty()

    page.click("#chance")
    expect(page.locator("#cards .chance")).to_have_text([f"p {p:.3f}" for p in expected.chance()])
    page.click("#next")
    page.fill("#horizon", "3y")
    expect(page.locator("#verdict")).to_have_text(expected.outcomes("3y").verdict)
    page.check("#percent")
    expect(page.locator("#percent-error")).to_contain_text("0 or less")

    page.click("#cards .zoom >> nth=0")
    assert np.ptp(shown_range(page)) == pytest.approx(3 * expected[0].window.elapsed[-1])


def test_the_keyboard_alone_and_the_dark_theme(page):
    whole = shown_range(page)
    page.focus("#chart")
    for key in ["+"] * 7 + ["ArrowRight", "Enter"]:
        page.keyboard.press(key)
    assert np.ptp(shown_range(page)) < np.ptp(whole) / 15
    assert shown_range(page).mean() > whole.mean()
    assert best(page, "score")[0] == "1.0000"
    page.focus("#catalogue button >> nth=0")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#members")).to_contain_text("double-top")
    page.focus("#sketch circle >> nth=0")
    for key in ("Enter", "ArrowUp", "Tab", "Tab", "Delete", "Delete"):
        page.keyboard.press(key)
    assert page.locator("#sketch circle").count() == 4
    page.fill("#top", "3")
    assert cards(page, "score")

    if is_chromium(page):  # Firefox's system theme cannot be set.
        page.emulate_media(color_scheme="dark")
    else:
        page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 27)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 247)")


def test_columns_and_groups_whose_names_look_like_markup(browser, tmp_path):
    keys, column = ["<b>bold</b>", "=1+1"], "<img src=x onerror=alert(1)>"
    values = walk(1000)
    values[:700] += np.arange(-699, 1).clip(-80)  # A trend to reverse.
    values[700:760] += 30 * drawn([0, 6, 2.5, 6, 0], 60)
    table = {"close": walk(1000, 1), "<i>who</i>": np.repeat(keys, 500), column: values}
    pl.DataFrame(table).write_csv(tmp_path / "long.csv")
    with explorer(tmp_path / "long.csv", "--by", "<i>who</i>") as url, opened(browser, url) as page:
        assert page.locator("#key option").all_inner_texts() == keys
        page.select_option("#column", column)
        page.click("[aria-label=double-top]")
        best(page, "when")
        expect(page.locator("#cards .when").first).to_have_text("row 700")
        assert cards(page, "key")[0] == keys[1]
        page.click("#cards .zoom >> nth=0")
        expect(page.locator("#key")).to_have_value(keys[1])
        assert "'=1+1" in downloaded(page, "#download").decode()
        page.select_option("#key", keys[0])
        page.uncheck("#everywhere")
        expect(page.locator("#cards .key", has_text=keys[1])).to_have_count(0)
        assert page.locator("img[src=x], header i, select b").count() == 0


def test_from_no_pattern_to_a_checked_list_and_a_saved_pattern(page, tmp_path):
    expect(page.locator("#anomalies li")).to_have_count(4)
    page.click("#motifs .zoom >> nth=0")
    motif = sg.motifs(SUNSPOTS)[0]
    assert status(page) == f"{len(motif.matches)} matches"
    rejected = cards(page, "when")[0]
    page.focus("#cards .zoom >> nth=0")
    page.keyboard.press("n")
    settle(page)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("y")
    settle(page)
    assert page.locator("#members b").all_inner_texts() == ["Like"] * 5 + ["Not", "Like"]
    page.click("#open-save")
    (tmp_path / "cycle.shape").write_bytes(downloaded(page, "#save .primary"))
    found = starts(sg.search(SUNSPOTS, tmp_path / "cycle.shape", top=None))
    assert found == best(page, "when")
    assert rejected not in found

    page.click("#clear")
    page.click("#anomalies .zoom >> nth=0")
    assert best(page, "when")[0] == starts(sg.anomalies(SUNSPOTS, "8rows..", top=4))[0]


def test_the_cut_is_dragged_and_the_cards_are_those_beside_it(page):
    drag(page, ".u-over", (0.788, 0.5), (0.829, 0.5))
    automatic = status(page)
    drag(page, "#scores", (0.3, 0.5), (0.5, 0.5))
    cut = float(page.input_value("#min_score"))
    assert int(status(page).split()[0]) < int(automatic.split()[0])
    sides = [rank != "Left out" for rank in cards(page, "rank")]
    assert sides == [float(score) >= cut for score in cards(page, "score")]
    assert {*sides} == {True, False}
    page.click("#automatic")
    assert status(page) == automatic


def test_the_address_back_and_undo_keep_the_question(page):
    page.click("[aria-label=peak]")
    page.fill("#shortest", "9y")
    first, address = best(page, "when"), page.url
    assert first == starts(sg.search(SUNSPOTS, "peak", duration="9y..", top=48))
    page.click("[aria-label=valley]")
    second = best(page, "when")
    assert page.input_value("#shortest") == "9y"
    page.keyboard.press("Control+z")
    assert best(page, "when") == first != second
    page.click("#redo")
    assert best(page, "when") == second
    page.evaluate("history.back()")
    expect(page.locator("#members span")).to_have_text("peak")
    page.reload()
    assert best(page, "when") == first

    page.click("#chance")
    other = page.context.new_page()
    other.goto(address)
    assert best(other, "when") == first
    for name in ("rise", "fall", "spike", "double-top"):
        other.click(f"[aria-label={name}]")
        settle(other)
    other.goto(address.partition("#")[0] + '#{"patterns":[[null]],"columns":[1]}')
    expect(other.locator("#welcome")).to_be_visible()
    other.close()
    expect(page.locator("#cards .chance").first).to_contain_text("p 0.")
    assert pl.read_csv(downloaded(page, "#download"))["chance"].is_finite().all()


def test_channels_patterns_and_a_range_in_a_long_table(browser):
    values = 300 + walk((1600, 2))
    table = pl.DataFrame(
        {"ticker": np.repeat(["x", "y"], 800), "a": values[:, 0], "b": values[:, 1]}
    )
    with sg.explore(table, browser=False) as explored, opened(browser, explored.url) as page:
        page.click("[aria-label=peak]")
        page.click("#add-pattern")
        page.click("[aria-label=valley]")
        page.check("#log")
        page.fill("#until", "1200rows")
        settle(page)
        both = sg.any_of(peak="peak", valley="valley")
        asked = {"by": "ticker", "log": True, "until": "1200rows", "top": None}
        assert explored.matches == sg.search(table, both, value="a", **asked)
        page.click("#clear")
        page.select_option("#add-column", "b")
        expect(page.locator("#pattern-error")).to_contain_text("a sketch has one line")
        expect(page.locator(".u-over")).to_have_count(2)
        drag(page, ".u-over >> nth=1", (0.3, 0.5), (0.36, 0.5))
        assert explored.matches[0].window.values.shape[1] == 2
        assert explored.matches == sg.search(table, explored.pattern, value=["a", "b"], **asked)
        page.check("#ending")
        page.fill("#top", "2")
        settle(page)
        assert [match.end_row % 800 >= 395 for match in explored.matches] == [True, True]

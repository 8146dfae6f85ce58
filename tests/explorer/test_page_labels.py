"""A file of labels shows what the page has missed, and what is false."""

import polars as pl
from browsing import answer, cards, listed, pick, settle
from playwright.sync_api import expect
from recording import event, kinds_of


def test_missed_and_false_are_shown_and_can_be_answered(labelling, tmp_path):
    page = labelling
    events = [event("swing", number) for number in range(9)] + [event("ripple", 3)]
    table = pl.DataFrame(events, ["first_row", "last_row"], orient="row")
    table.write_csv(tmp_path / "&lt;mine.csv")
    pick(page, *event("swing", 2))
    page.set_input_files("#labels-file", tmp_path / "&lt;mine.csv")
    expect(page.locator("#agreement")).to_contain_text("found 9 of 10 labels, with 1 false")
    expect(page.locator("#labels-title")).to_have_text("&lt;mine.csv")

    page.click("#show-false")
    [start] = cards(page, "when")
    assert abs(int(start.removeprefix("row ").replace(",", "")) - event("swing", 9)[0]) < 10
    page.click("#show-missed")
    assert cards(page, "when") == [f"row {event('ripple', 3)[0]:,}"]
    answer(page, page.locator("#cards li"), "y")
    expect(page.locator("#missed-count")).to_have_text("0")

    page.click("#drop-labels")
    expect(page.locator("#show-missed")).to_be_hidden()


def test_a_kind_of_label_starts_a_pattern(labelling, recording):
    page = labelling
    page.set_input_files("#labels-file", recording.with_name("labels.csv"))
    expect(page.locator("#agreement")).to_have_text("30 labels")
    page.click("#labelled .zoom:has-text('humps')")
    assert kinds_of(listed(page)) == ["humps"] * 10
    expect(page.locator("#agreement")).to_contain_text("F1 1.000")
    page.select_option("#kind", "ripple")
    expect(page.locator("#missed-count")).to_have_text("10")


def test_labels_of_other_data_are_refused(labelling, tmp_path):
    (tmp_path / "other.csv").write_text("first_row,last_row\n9000,9050\n")
    labelling.set_input_files("#labels-file", tmp_path / "other.csv")
    expect(labelling.locator("#notice")).to_contain_text("none of those labels lies in this data")
    settle(labelling)
    expect(labelling.locator("#labels")).to_be_hidden()

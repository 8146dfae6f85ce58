"""A sequence can be typed in the page, and each match shows its parts."""

from browsing import best, enter, listed, status
from playwright.sync_api import expect

import shapegrep as sg


def test_each_match_shows_its_parts(labelling, recording):
    text = "(value > 2) for 5rows.. then (value < -2) for 5rows.. within 15rows"
    enter(labelling, "#sequence", text)
    expected = sg.search(recording, text, top=None)
    assert len(expected) == 10
    assert listed(labelling)["start_row"].to_list() == [match.start_row for match in expected]
    parts = [part for match in expected for part in match.parts]
    shown = [text.split("\n") for text in best(labelling, "part")]
    assert shown == [[part.pattern, f"{len(part.window)} rows"] for part in parts]
    expect(labelling.get_by_role("button", name="Not this")).to_have_count(0)


def test_a_slip_is_pointed_at_and_no_file_is_opened(labelling, tmp_path):
    enter(labelling, "#sequence", "rise then fal")
    expect(labelling.locator("#pattern-error")).to_contain_text("'fall'")
    sg.sketch([0, 1, 0]).save(tmp_path / "mine.shape")
    enter(labelling, "#sequence", f"rise then {tmp_path / 'mine.shape'}")
    expect(labelling.locator("#pattern-error")).to_contain_text("opens no file")
    assert status(labelling) == "Not searched"

"""Jobs on real recordings that once went wrong in the page."""

import json
from datetime import UTC, datetime
from urllib.parse import quote

from browsing import counts, downloaded, enter, listed, opened, pick, saved
from cases import shared
from exploring import explorer
from playwright.sync_api import expect

from shapegrep.cli import run


def zoomed(url, start, stop, **question):
    return f"{url}#{quote(json.dumps({**question, 'view': {'range': [start, stop]}}))}"


def test_more_like_this_keeps_the_beats_of_an_ecg(browser):
    file = shared("data/ecg/mitdb_106.parquet")
    with explorer(file) as url, opened(browser, zoomed(url, 0, 2500)) as page:
        pick(page, 1331, 1499)
        assert len(listed(page)) > 1400  # The record has 1,507 normal beats.
        page.locator("#cards li").first.get_by_text("More like this").click()
        assert len(listed(page)) > 1400


def test_forehands_and_backhands_are_saved_as_they_are_shown(browser, tmp_path, capsys):
    file = shared("data/events/gesture_s1.parquet")
    columns = ["acc_hand_x", "acc_hand_y", "acc_hand_z"]
    with explorer(file) as url, opened(browser, zoomed(url, 3000, 4400, columns=columns)) as page:
        pick(page, 3481, 3568)
        enter(page, "#patterns .name", "forehand")
        page.click("#add-pattern")
        pick(page, 3607, 3690)
        enter(page, "#patterns .name >> nth=1", "backhand")
        assert min(counts(page)) > 1  # Each finds more than its own example.
        pattern = saved(page, tmp_path / "strokes.shape")
        shown = downloaded(page, "#download").decode()
    values = [word for column in columns for word in ("--value", column)]
    assert run(["search", str(pattern), str(file), *values, "--top", "all", "--format", "csv"]) == 0
    assert capsys.readouterr().out == shown


def test_the_taxis_at_new_yorks_clock_change(browser):
    moment = datetime(2014, 11, 2, 1, tzinfo=UTC).timestamp()
    file = shared("data/sensors/nyc_taxi.csv")
    with explorer(file) as url, opened(browser, zoomed(url, moment - 9000, moment + 9000)) as page:
        page.wait_for_load_state("networkidle")  # The detail of the line comes last.
        page.hover(".u-over")
        expect(page.locator("#readout")).to_have_text("2014-11-02 01:00:00: 39,197")

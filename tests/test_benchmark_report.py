"""When a benchmark's figure counts as a failure."""

import importlib.util
import json
from pathlib import Path

import pytest

COMMON = Path(__file__).parents[1] / "benchmarks" / "common.py"


@pytest.fixture
def common(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("common", COMMON)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.RECORD_FILE = tmp_path / "recorded.json"
    module.RECORD_FILE.write_text(json.dumps({"demo": {"known": 4}}))
    monkeypatch.setattr("sys.argv", ["benchmarks/demo.py"])
    monkeypatch.delenv("SHAPEGREP_RECORD", raising=False)
    return module


@pytest.mark.parametrize(
    ("name", "figure", "options", "fails"),
    [
        ("known", 5, {"at_most": 1}, False),
        ("known", 7, {"at_most": 10}, True),
        ("known", 1, {}, False),
        ("known", 2, {"higher_is_better": True}, True),
        ("known", 9, {"at_least": 20}, False),
        ("known", 3.9, {"at_least": 1, "margin": 0.02}, True),
        ("known", 9, {"at_least": 1, "at_most": 10}, False),
        ("known", 11, {"at_least": 1, "at_most": 10}, True),
        ("known", float("nan"), {}, True),
        ("new", 2, {"at_most": 1}, True),
        ("new", 1, {"at_most": 1}, False),
    ],
)
def test_a_figure_fails_if_it_is_clearly_worse_than_its_record(
    common, name, figure, options, fails
):
    common.judge(name, figure, **options)
    assert common.failures == ([name] if fails else [])


def test_a_failure_ends_the_run_unless_it_is_being_recorded(common, monkeypatch):
    common.judge("known", 8)
    with pytest.raises(SystemExit, match="demo failed: known"):
        common.finish()

    monkeypatch.setenv("SHAPEGREP_RECORD", "1")
    common.finish()
    assert common.read_records() == {"demo": {"known": 8}}

"""Answers the page's requests. Each action takes plain fields, and gives plain fields."""

import base64
import binascii
import threading
from dataclasses import replace
from functools import partial

import numpy as np

from ..io.catalogues import as_toml
from ..model.pattern import Sketch
from ..model.saving import as_json
from ..model.series import Array
from ..output.exports import as_csv, match_records
from ..support.errors import ShapegrepError
from . import suggestions
from .cards import json_numbers
from .chart import Chart
from .dataset import Dataset
from .descriptions import described_name, described_result, described_saved
from .doubts import doubts_of
from .fields import Fields, ends_in, field_of, for_the_page, text_in
from .kept_work import KeptWork
from .labels import PlacedLabels
from .lengths import duration_in
from .opened_files import OpenedFiles
from .question import MOST_MATCHES, MOST_PATTERNS, Question
from .repeating import Extras, code_for, command_for, needs_file
from .results import Result, result_of
from .selection import Selection
from .slots import Catalogue
from .tabs import Tab

# The page may call these methods of a `Session`, and no others.
ACTIONS = (
    "about",
    "series",
    "line",
    "range",
    "motifs",
    "anomalies",
    "search",
    "clear",
    "doubts",
    "chance",
    "chance_progress",
    "stop_chance",
    "outcomes",
    "csv",
    "repeat",
    "pattern",
    "entry",
    "open",
    "saved",
    "labels",
    "evaluation",
    "kept",
    "keep",
    "forget",
)

# A line is thinned to at most this many pixels, however wide the page says that it is.
_MOST_PIXELS = 4000
# The results of this many open pages are kept.
_MOST_TABS = 32
# The page may ask for this many cards from around a cut.
_MOST_DOUBTS = 24
# The paths after this many matches are drawn.
_MOST_PATHS = 48


class Session:
    """One run of the explorer, which any number of pages may share.

    Attributes:
        latest: The latest result of any page, unless that page has since asked anew.
    """

    def __init__(self, data: Dataset, catalogue: Catalogue) -> None:
        self.data = data
        self.catalogue = catalogue
        self.latest: Result | None = None
        self._kept_work = KeptWork(data)
        self._files = OpenedFiles(self._kept_work)
        self._latest_tab: Tab | None = None
        self._tabs: dict[str, Tab] = {}
        self._lock = threading.Lock()

    def about(self, _: Fields) -> Fields:
        """What the data holds, and which named patterns there are."""
        data = self.data
        key_columns = data.by
        if data.has_keys and not key_columns:
            key_columns = ["Series"]
        named = self.catalogue.patterns.items()
        return {
            "file": data.title,
            "columns": [{"name": name, "keys": list(keys)} for name, keys in data.columns.items()],
            "column": data.usual_column,
            "by": key_columns,
            "notes": [for_the_page(note) for note in data.notes],
            "patterns": [
                described_name(name, pattern)
                for name, pattern in named
                if isinstance(pattern, Sketch) and pattern.values.ndim == 1
            ],
        }

    def series(self, fields: Fields) -> Fields:
        """What the page needs to set up the chart of a series."""
        return self._chart(fields).about()

    def line(self, fields: Fields) -> Fields:
        """The points that draw a range of a series."""
        chart = self._chart(fields)
        start, stop = sorted(ends_in(fields))
        pixels = min(max(field_of(fields, "pixels", int), 1), _MOST_PIXELS)
        places, values = chart.line(start, stop, pixels)
        return {"x": places.tolist(), "y": json_numbers(values)}

    def range(self, fields: Fields) -> Fields:
        """The texts that name the ends of a range."""
        chart = self._chart(fields)
        _, text = chart.span(chart.series, *ends_in(fields))
        since, _, until = text.partition("..")
        if until.endswith("rows"):
            since += "rows"
        return {"since": since, "until": until}

    def motifs(self, fields: Fields) -> Fields:
        selection = Selection(fields, self.data)
        work = partial(suggestions.recurring, selection, duration_in(fields, selection.chart))
        return self._tab(fields).in_turn("motifs", work)

    def anomalies(self, fields: Fields) -> Fields:
        selection = Selection(fields, self.data)
        work = partial(suggestions.odd, selection, duration_in(fields, selection.chart))
        return self._tab(fields).in_turn("anomalies", work)

    def clear(self, fields: Fields) -> Fields:
        """Stop whatever a page has asked for."""
        tab = self._tab(fields)
        tab.cancel()
        if tab is self._latest_tab:
            self.latest = None
        return {}

    def search(self, fields: Fields) -> Fields:
        """The places of all matches, with cards for the best."""
        self.clear(fields)
        tab = self._tab(fields)
        question = Question(fields, self.data, self.catalogue, self._files)
        result = tab.in_turn("search", partial(result_of, question, earlier=tab.last_result))
        self.latest = result
        self._latest_tab = tab
        return {"id": tab.keep(result), **described_result(result)}

    def doubts(self, fields: Fields) -> Fields:
        """The windows under one pattern's cut, and cards for those that are worth an answer."""
        result = self._result(fields)
        name = result.question.name_of(field_of(fields, "number", int, 0))
        skipped = field_of(fields, "skipped", list, [])
        count = min(max(field_of(fields, "count", int, _MOST_DOUBTS), 1), _MOST_DOUBTS)
        left_out = self._tab(fields).in_turn("doubts", result.left_out)
        return doubts_of(result, name, left_out, skipped, count)

    def chance(self, fields: Fields) -> Fields:
        """The p-value of each match."""
        return {"p": json_numbers(self._chance(fields, "chance"))}

    def chance_progress(self, fields: Fields) -> Fields:
        """The share of the random series that have been searched."""
        return {"share": self._tab(fields).shares_done.get("chance", 0.0)}

    def stop_chance(self, fields: Fields) -> Fields:
        self._tab(fields).cancel("chance")
        return {}

    def outcomes(self, fields: Fields) -> Fields:
        """What followed the matches."""
        horizon = field_of(fields, "horizon", str)
        percent = bool(fields.get("percent"))
        outcomes = self._result(fields).matches.outcomes(horizon, percent=percent)
        changes = outcomes.changes
        return {
            "span": outcomes.span,
            "verdict": outcomes.verdict,
            "table": outcomes.table,
            "remarks": [for_the_page(remark) for remark in outcomes.remarks],
            "changes": [
                None if np.isnan(change) else outcomes.written(change) for change in changes
            ],
            "paths": outcomes.paths[np.isfinite(changes)][:_MOST_PATHS].tolist(),
            "median": json_numbers(outcomes.matched_fan[2]),
            "fan": [json_numbers(quantile) for quantile in outcomes.baseline_fan],
        }

    def csv(self, fields: Fields) -> Fields:
        """The matches as the command would export them."""
        matches = self._result(fields).matches
        extras = _extras(fields)
        columns = {}
        if extras.chance:
            columns["chance"] = self._chance(fields, "csv")
        if extras.horizon:
            columns["next"] = matches.outcomes(extras.horizon, percent=extras.percent).changes
        records = match_records(matches, columns.items())
        return {"text": as_csv([records.names, *records.rows])}

    def repeat(self, fields: Fields) -> Fields:
        """The command and the Python that give the same result, and any file that they read."""
        result = self._result(fields)
        question = result.question
        extras = _extras(fields)
        top = MOST_MATCHES if len(result.matches) == MOST_MATCHES else question.top
        pattern_file = None
        if needs_file(question):
            pattern_file = f"./{text_in(fields, 'name') or 'my-shape'}.shape"
        return {
            "command": command_for(question, top, extras, pattern_file),
            "code": code_for(question, top, extras, pattern_file),
            "file": pattern_file,
        }

    def pattern(self, fields: Fields) -> Fields:
        """The file that holds all of the patterns, and finds just the matches that are shown."""
        return {"text": as_json(self._result(fields).pattern).decode()}

    def entry(self, fields: Fields) -> Fields:
        """A lone sketch as the file of a catalogue."""
        result = self._result(fields)
        question = result.question
        slot, *other_slots = question.slots.values()
        sketch, *others = [example.pattern for example in slot.examples]
        if other_slots or others or question.answers or not isinstance(sketch, Sketch):
            raise ShapegrepError("only a lone sketch can be saved in a catalogue")
        sketch = replace(
            sketch,
            duration=slot.duration or sketch.duration,
            min_score=result.final_cuts.get(None),
            rules=(*sketch.rules, *slot.rules),
        )
        return {"text": as_toml(field_of(fields, "name", str), sketch)}

    def open(self, fields: Fields) -> Fields:
        """Take the content of a file, and give the name by which the page may refer to it."""
        try:
            content = base64.b64decode(field_of(fields, "content", str), validate=True)
        except (binascii.Error, ValueError):
            raise ShapegrepError("the file did not arrive whole: open it again") from None
        if not content:
            raise ShapegrepError("that file is empty")
        return {"file": self._files.add(content)}

    def saved(self, fields: Fields) -> Fields:
        """What the patterns of an opened file are."""
        patterns = self._files.patterns(text_in(fields, "file"))
        if len(patterns) > MOST_PATTERNS:
            raise ShapegrepError(
                f"that file has {len(patterns)} patterns, and the explorer takes {MOST_PATTERNS}"
            )
        return {"patterns": [described_saved(name, saved) for name, saved in patterns.items()]}

    def labels(self, fields: Fields) -> Fields:
        """Where the labels of an opened file lie, and what kinds they have."""
        table = self._files.labels(text_in(fields, "file"))
        return PlacedLabels(table, Selection(fields, self.data)).overview()

    def evaluation(self, fields: Fields) -> Fields:
        """Which of those labels were missed, and which matches are false."""
        result = self._result(fields)
        table = self._files.labels(text_in(fields, "file"))
        labels = PlacedLabels(table, result.question.selection)
        return labels.evaluation(result, text_in(fields, "kind") or None)

    def kept(self, _: Fields) -> Fields:
        """The earlier work on this data."""
        return {"pieces": self._kept_work.pieces()}

    def keep(self, fields: Fields) -> Fields:
        """Keep the state of a page for a later run."""
        state = field_of(fields, "state", dict)
        self._kept_work.keep(text_in(fields, "name"), state, dict(self._files.contents))
        return {}

    def forget(self, fields: Fields) -> Fields:
        """Remove one piece of earlier work."""
        self._kept_work.forget(text_in(fields, "name"))
        return {}

    def cancel(self) -> None:
        """Stop the work of every page."""
        for tab in list(self._tabs.values()):
            tab.cancel()

    def _chance(self, fields: Fields, kind: str) -> Array:
        """The p-values of a result, which are worked out once.

        A download is of another `kind` than the cards' request, so neither cancels the other.
        """
        result = self._result(fields)
        if result.chance is None:
            result.chance = self._tab(fields).in_turn(
                kind, lambda report: result.matches.chance(progress=report)
            )
        return result.chance

    def _chart(self, fields: Fields) -> Chart:
        return self.data.chart(fields.get("column"), fields.get("key"))

    def _tab(self, fields: Fields) -> Tab:
        """The page that asks. The one that has been silent longest makes room for a new one."""
        name = text_in(fields, "tab")
        with self._lock:
            tab = self._tabs.pop(name, None) or Tab()
            self._tabs[name] = tab
            if len(self._tabs) > _MOST_TABS:
                del self._tabs[next(iter(self._tabs))]
        return tab

    def _result(self, fields: Fields) -> Result:
        return self._tab(fields).result(field_of(fields, "id", int))


def _extras(fields: Fields) -> Extras:
    return Extras(
        chance=bool(fields.get("chance")),
        horizon=text_in(fields, "horizon"),
        percent=bool(fields.get("percent")),
    )

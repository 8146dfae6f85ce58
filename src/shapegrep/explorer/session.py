"""Answers the page's requests. Each action takes plain fields, and gives plain fields."""

import threading
from dataclasses import replace
from functools import partial

import numpy as np

from ..api.matches import Matches
from ..io.catalogues import as_toml
from ..model.notes import NoteKind, note_kind
from ..model.pattern import Sketch
from ..model.saving import as_json
from ..model.series import Array
from ..output.exports import as_csv, match_records
from ..output.tables import format_score, remarks
from ..support.errors import ShapegrepError
from . import suggestions
from .cards import cards_of, json_numbers, span_of
from .chart import Chart
from .dataset import Dataset
from .fields import Fields, ends_in, field_of, for_the_page, text_in
from .question import MOST_MATCHES, Catalogue, Question
from .repeating import Extras, code_for, command_for
from .selection import Selection
from .tabs import Answer, Tab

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
    "left_out",
    "chance",
    "outcomes",
    "csv",
    "repeat",
    "pattern",
    "entry",
)

# A line is thinned to at most this many pixels, however wide the page says that it is.
_MOST_PIXELS = 4000
# The answers of this many open pages are kept.
_MOST_TABS = 32
# This many of the best matches get a card.
_BEST_CARDS = 48
# This many windows on each side of the cut get a card too.
_CARDS_AT_THE_CUT = 6
# A lower cut is shown as this, which fits its place on the page.
_LOWEST_SHOWN_CUT = -9.0


class Session:
    """One run of the explorer, which any number of pages may share.

    Attributes:
        latest: The latest answer to any page, unless that page has since asked anew.
    """

    def __init__(self, data: Dataset, catalogue: Catalogue) -> None:
        self.data = data
        self.catalogue = catalogue
        self.latest: Answer | None = None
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
                _described(name, sketch) for name, sketch in named if sketch.values.ndim == 1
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
        work = partial(suggestions.recurring, Selection(fields, self.data))
        return self._tab(fields).in_turn("motifs", work)

    def anomalies(self, fields: Fields) -> Fields:
        work = partial(suggestions.odd, Selection(fields, self.data))
        return self._tab(fields).in_turn("anomalies", work)

    def clear(self, fields: Fields) -> Fields:
        """Stop whatever a page has asked for."""
        tab = self._tab(fields)
        tab.cancel()
        if tab is self._latest_tab:
            self.latest = None
        return {}

    def search(self, fields: Fields) -> Fields:
        """The places of all matches, with cards for the best and for the last before the cut."""
        self.clear(fields)
        tab = self._tab(fields)
        question = Question(fields, self.data, self.catalogue)
        matches = tab.in_turn("search", question.answer)
        answer = Answer(question, matches)
        self.latest = answer
        self._latest_tab = tab

        def cards_at(indices: list[int]) -> list[Fields]:
            return cards_of(question.selection, matches[indices], [index + 1 for index in indices])

        finds = [index for index, match in enumerate(matches) if not match.is_example]
        cut = matches.min_score
        return {
            "id": tab.keep(answer),
            "spans": [span_of(question.selection, match) for match in matches],
            "best": cards_at(np.arange(len(matches))[:_BEST_CARDS].tolist()),
            "last": cards_at(finds[-_CARDS_AT_THE_CUT:]),
            "cut": None if cut is None else format_score(max(cut, _LOWEST_SHOWN_CUT)),
            "is_automatic": matches.cut is not None,
            "notes": [for_the_page(note) for note in self._notes_on(matches)],
            "like": [[example.text for example in slot] for slot in question.slots],
            "unlike": [example.text for example in question.unlike],
        }

    def left_out(self, fields: Fields) -> Fields:
        """The scores under an answer's cut, and cards for the best of those windows."""
        answer = self._answer(fields)
        work = partial(answer.question.left_out, answer.matches)
        under = self._tab(fields).in_turn("left_out", work)
        best = under[:_CARDS_AT_THE_CUT]
        cards = cards_of(answer.question.selection, best, [None] * len(best))
        return {"scores": [match.score for match in under], "cards": cards}

    def chance(self, fields: Fields) -> Fields:
        """The p-value of each match."""
        return {"p": json_numbers(self._chance(fields, "chance"))}

    def outcomes(self, fields: Fields) -> Fields:
        """What followed the matches."""
        horizon = field_of(fields, "horizon", str)
        percent = bool(fields.get("percent"))
        outcomes = self._answer(fields).matches.outcomes(horizon, percent=percent)
        changes = outcomes.changes
        return {
            "span": outcomes.span,
            "verdict": outcomes.verdict,
            "table": outcomes.table,
            "remarks": [for_the_page(remark) for remark in outcomes.remarks],
            "changes": [
                None if np.isnan(change) else outcomes.written(change) for change in changes
            ],
            "paths": outcomes.paths[np.isfinite(changes)][:_BEST_CARDS].tolist(),
            "median": json_numbers(outcomes.matched_fan[2]),
            "fan": [json_numbers(quantile) for quantile in outcomes.baseline_fan],
        }

    def csv(self, fields: Fields) -> Fields:
        """The matches as the command would export them."""
        matches = self._answer(fields).matches
        extras = _extras(fields)
        columns = {}
        if extras.chance:
            columns["chance"] = self._chance(fields, "csv")
        if extras.horizon:
            columns["next"] = matches.outcomes(extras.horizon, percent=extras.percent).changes
        records = match_records(matches, columns.items())
        return {"text": as_csv([records.names, *records.rows])}

    def repeat(self, fields: Fields) -> Fields:
        """The command and the Python that give the same answer."""
        answer = self._answer(fields)
        extras = _extras(fields)
        top = MOST_MATCHES if len(answer.matches) == MOST_MATCHES else answer.question.top
        return {
            "command": command_for(answer.question, top, extras),
            "code": code_for(answer.question, top, extras),
        }

    def pattern(self, fields: Fields) -> Fields:
        """The file of one of the patterns."""
        answer = self._answer(fields)
        learned = answer.question.learned(field_of(fields, "number", int, 0), answer.matches)
        return {"text": as_json(learned).decode()}

    def entry(self, fields: Fields) -> Fields:
        """A lone sketch as the file of a catalogue."""
        answer = self._answer(fields)
        question = answer.question
        examples = [example for slot in question.slots for example in slot]
        sketch = examples[0].pattern
        if len(examples) > 1 or question.unlike or not isinstance(sketch, Sketch):
            raise ShapegrepError("only a lone sketch can be saved in a catalogue")
        sketch = replace(
            sketch,
            duration=question.options.get("duration", sketch.duration),
            min_score=answer.matches.min_score,
            rules=(*sketch.rules, *question.selection.rules),
        )
        return {"text": as_toml(field_of(fields, "name", str), sketch)}

    def cancel(self) -> None:
        """Stop the work of every page."""
        for tab in list(self._tabs.values()):
            tab.cancel()

    def _notes_on(self, matches: Matches) -> list[str]:
        """The notes of a search. The page shows the cut, and the data's own notes, elsewhere."""
        notes = [
            note
            for note in remarks(matches)
            if note not in self.data.notes and note_kind(note) is not NoteKind.CUT
        ]
        if len(matches) == MOST_MATCHES:
            notes.append(f"these are the best {MOST_MATCHES:,}")
        return notes

    def _chance(self, fields: Fields, kind: str) -> Array:
        """The p-values of an answer, which are worked out once.

        A download is of another `kind` than the cards' request, so neither cancels the other.
        """
        answer = self._answer(fields)
        if answer.chance is None:
            answer.chance = self._tab(fields).in_turn(
                kind, lambda report: answer.matches.chance(progress=report)
            )
        return answer.chance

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

    def _answer(self, fields: Fields) -> Answer:
        return self._tab(fields).answer(field_of(fields, "id", int))


def _extras(fields: Fields) -> Extras:
    return Extras(
        chance=bool(fields.get("chance")),
        horizon=text_in(fields, "horizon"),
        percent=bool(fields.get("percent")),
    )


def _described(name: str, sketch: Sketch) -> Fields:
    points = zip(sketch.offsets.tolist(), sketch.values.tolist(), strict=True)
    return {
        "name": name,
        "points": [{"x": x, "y": y} for x, y in points],
        "description": sketch.description,
        "rules": sketch.rules,
        "min_score": sketch.min_score,
        "duration": sketch.duration,
    }

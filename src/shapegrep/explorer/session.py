"""The page's requests, each from plain fields to plain fields."""

import threading
from dataclasses import replace
from functools import partial

import numpy as np

from ..io.catalogues import as_toml
from ..model.match import FIELDS, LATER_FIELDS
from ..model.pattern import Sketch
from ..model.saving import as_json
from ..model.series import Array
from ..output.records import as_csv, records_with
from ..output.tables import format_score, remarks
from ..support.errors import ShapegrepError
from . import suggestions
from .cards import cards_of, plain, span_of
from .dataset import Dataset
from .fields import Fields, field_of, for_the_page, number_in, text_in
from .question import MOST_MATCHES, Catalogue, Question
from .repeating import Extras, code_for, command_for
from .source import Source
from .tabs import Answer, Tab

ACTIONS = (
    *("about", "series", "line", "range", "motifs", "anomalies", "search", "clear", "left_out"),
    *("chance", "outcomes", "csv", "repeat", "pattern", "entry"),
)
_MOST_PIXELS, _MOST_TABS = 4000, 32
_BEST_CARDS, _CARDS_AT_THE_CUT = 48, 6


class Session:
    def __init__(self, data: Dataset, catalogue: Catalogue) -> None:
        self.data, self.catalogue = data, catalogue
        self.latest: Answer | None = None  # Of any page, unless that page has asked anew.
        self._latest_tab: Tab | None = None
        self._tabs: dict[str, Tab] = {}
        self._lock = threading.Lock()

    def about(self, _: Fields) -> Fields:
        return {
            "file": self.data.title,
            "columns": [
                {"name": name, "keys": list(own)} for name, own in self.data.columns.items()
            ],
            "column": self.data.usual_column,
            "by": self.data.by or ["Series"] * self.data.has_keys,
            "notes": [for_the_page(note) for note in self.data.notes],
            "patterns": [
                _described(name, one)
                for name, one in self.catalogue.patterns.items()
                if one.values.ndim == 1
            ],
        }

    def series(self, fields: Fields) -> Fields:
        return self.data.view(fields.get("column"), fields.get("key")).about()

    def line(self, fields: Fields) -> Fields:
        view = self.data.view(fields.get("column"), fields.get("key"))
        start, stop = sorted(number_in(fields, end) for end in ("start", "stop"))
        x, y = view.line(start, stop, min(max(field_of(fields, "pixels", int), 1), _MOST_PIXELS))
        return {"x": x.tolist(), "y": plain(y)}

    def range(self, fields: Fields) -> Fields:
        """The texts that name the ends of a view."""
        view = self.data.view(fields.get("column"), fields.get("key"))
        _, text = view.span(view.series, *(number_in(fields, end) for end in ("start", "stop")))
        since, _, until = text.partition("..")
        return {"since": since + "rows" * until.endswith("rows"), "until": until}

    def motifs(self, fields: Fields) -> Fields:
        work = partial(suggestions.recurring, Source(fields, self.data))
        return self._tab(fields).in_turn("motifs", work)

    def anomalies(self, fields: Fields) -> Fields:
        return self._tab(fields).in_turn(
            "anomalies", partial(suggestions.odd, Source(fields, self.data))
        )

    def clear(self, fields: Fields) -> Fields:
        (tab := self._tab(fields)).cancel()
        if tab is self._latest_tab:
            self.latest = None
        return {}

    def search(self, fields: Fields) -> Fields:
        self.clear(fields)
        tab, question = self._tab(fields), Question(fields, self.data, self.catalogue)
        matches, source = tab.in_turn("search", question.answer), question.source
        answer = Answer(question, matches)
        self.latest, self._latest_tab = answer, tab
        finds = [rank for rank, match in enumerate(matches) if not match.is_example]
        best, last = np.arange(len(matches))[:_BEST_CARDS].tolist(), finds[-_CARDS_AT_THE_CUT:]
        notes = [n for n in remarks(matches) if n not in self.data.notes and "cut is at" not in n]
        notes += [f"these are the best {MOST_MATCHES:,}"] * (len(matches) == MOST_MATCHES)
        return {
            "id": tab.keep(answer),
            "spans": [span_of(source, match) for match in matches],
            "best": cards_of(source, matches[best], [rank + 1 for rank in best]),
            "last": cards_of(source, matches[last], [rank + 1 for rank in last]),
            "cut": None
            if matches.min_score is None
            else format_score(max(matches.min_score, -9.0)),
            "is_automatic": matches.cut is not None,
            "notes": [for_the_page(note) for note in notes],
            "like": [[member.text for member in side] for side in question.sides],
            "unlike": [member.text for member in question.unlike],
        }

    def left_out(self, fields: Fields) -> Fields:
        """The scores under an answer's cut, and cards for the best of those windows."""
        answer = self._answer(fields)
        under = self._tab(fields).in_turn(
            "left_out", partial(answer.question.left_out, answer.matches)
        )
        best = under[:_CARDS_AT_THE_CUT]
        cards = cards_of(answer.question.source, best, [None] * len(best))
        return {"scores": [match.score for match in under], "cards": cards}

    def chance(self, fields: Fields) -> Fields:
        return {"p": plain(self._chance(fields, "chance"))}

    def _chance(self, fields: Fields, kind: str) -> Array:
        """A download is of another `kind` than the cards' request, so neither cancels the other."""
        if (answer := self._answer(fields)).chance is None:
            measure = answer.matches.chance
            answer.chance = self._tab(fields).in_turn(kind, lambda report: measure(progress=report))
        return answer.chance

    def outcomes(self, fields: Fields) -> Fields:
        horizon, percent = field_of(fields, "horizon", str), bool(fields.get("percent"))
        found = self._answer(fields).matches.outcomes(horizon, percent=percent)
        return {
            "span": found.span,
            "verdict": found.verdict,
            "table": found.table,
            "remarks": [for_the_page(remark) for remark in found.remarks],
            "changes": [None if np.isnan(c) else found.written(c) for c in found.changes],
            "paths": found.paths[np.isfinite(found.changes)][:_BEST_CARDS].tolist(),
            "median": plain(found.matched_fan[2]),
            "fan": [plain(quantile) for quantile in found.baseline_fan],
        }

    def csv(self, fields: Fields) -> Fields:
        answer, extras, columns = self._answer(fields), _extras(fields), {}
        if extras.chance:
            columns["chance"] = self._chance(fields, "csv")
        if extras.horizon:
            columns["next"] = answer.matches.outcomes(
                extras.horizon, percent=extras.percent
            ).changes
        rows = records_with(answer.matches, FIELDS, columns.values())
        return {"text": as_csv([[*FIELDS, *columns, *LATER_FIELDS], *rows])}

    def repeat(self, fields: Fields) -> Fields:
        answer, extras = self._answer(fields), _extras(fields)
        top = MOST_MATCHES if len(answer.matches) == MOST_MATCHES else answer.question.top
        return {
            "command": command_for(answer.question, top, extras),
            "code": code_for(answer.question, top, extras),
        }

    def pattern(self, fields: Fields) -> Fields:
        answer = self._answer(fields)
        learned = answer.question.learned(field_of(fields, "number", int, 0), answer.matches)
        return {"text": as_json(learned).decode()}

    def entry(self, fields: Fields) -> Fields:
        """A lone sketch as a catalogue."""
        answer = self._answer(fields)
        [(first, *like), *others], options = (
            answer.question.patterns.values(),
            answer.question.options,
        )
        if (
            like
            or others
            or answer.question.unlike
            or not isinstance(drawn := first.pattern, Sketch)
        ):
            raise ShapegrepError("only a lone sketch can be saved in a catalogue")
        rules, duration = (*drawn.rules, *options.get("rules", ())), options.get("duration")
        drawn = replace(
            drawn, duration=duration or drawn.duration, min_score=answer.matches.min_score
        )
        return {"text": as_toml(field_of(fields, "name", str), replace(drawn, rules=rules))}

    def cancel(self) -> None:
        for tab in [*self._tabs.values()]:
            tab.cancel()

    def _tab(self, fields: Fields) -> Tab:
        """The page that asks. The one that has been silent longest makes room for a new one."""
        with self._lock:
            tab = self._tabs.pop(name := text_in(fields, "tab"), None) or Tab()
            self._tabs = dict([*self._tabs.items(), (name, tab)][-_MOST_TABS:])
        return tab

    def _answer(self, fields: Fields) -> Answer:
        return self._tab(fields).answer(field_of(fields, "id", int))


def _extras(fields: Fields) -> Extras:
    return Extras(
        bool(fields.get("chance")), text_in(fields, "horizon"), bool(fields.get("percent"))
    )


def _described(name: str, drawn: Sketch) -> Fields:
    pairs = zip(drawn.offsets.tolist(), drawn.values.tolist(), strict=True)
    own = {key: getattr(drawn, key) for key in ("description", "rules", "min_score", "duration")}
    return {"name": name, "points": [{"x": x, "y": y} for x, y in pairs], **own}

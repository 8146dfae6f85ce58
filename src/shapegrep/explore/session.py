"""The page's requests, each from plain fields to plain fields."""

import itertools
import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..api.matches import Matches
from ..io.catalogues import as_toml
from ..model.match import FIELDS, LATER_FIELDS, Match
from ..model.moments import time_writer
from ..model.pattern import Sketch
from ..model.series import Array
from ..output.records import as_csv, records_of
from ..output.tables import format_length, format_score, remarks
from ..output.thinning import visible_samples
from ..scoring.overlay import overlay_of
from ..support.errors import ShapegrepError
from ..support.progress import Report
from .dataset import Dataset
from .question import Catalogue, Question, field_of, number_in

MOST_SECONDS = 120
_MOST_PIXELS = 4000
_CARD_COLUMNS = 100
_KEPT_ANSWERS = 4

Fields = dict[str, Any]


class Superseded(Exception):
    """A newer request has taken this one's place."""


class Session:
    def __init__(self, data: Dataset, catalogue: Catalogue) -> None:
        self.data, self.catalogue = data, catalogue
        self._answers: dict[int, Matches] = {}
        self._numbers, self._latest = itertools.count(1), dict[str, int]()
        self._working = threading.Lock()  # One long job at a time, since each takes every core.

    def about(self, _: Fields) -> Fields:
        return {
            "file": "standard input" if self.data.file == "-" else os.path.basename(self.data.file),
            "columns": [
                {"name": name, "keys": list(own)} for name, own in self.data.columns.items()
            ],
            "column": self.data.usual_column,
            "by": self.data.by,
            "notes": self.data.notes,
            "patterns": [
                {"name": name, "description": one.description, "points": _points(one)}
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
        return {"x": x.tolist(), "y": _plain(y)}

    def search(self, fields: Fields) -> Fields:
        question = Question(fields, self.data, self.catalogue)
        number, matches = self._in_turn("search", question.answer)
        self._answers = dict([*self._answers.items(), (number, matches)][-_KEPT_ANSWERS:])
        write_time = time_writer([match.window for match in matches])
        return {
            "id": number,
            "matches": [self._card(question, match, write_time) for match in matches],
            "notes": [note for note in remarks(matches) if note not in self.data.notes],
            "like": [member.text for member in question.like],
            "unlike": [member.text for member in question.unlike],
            "command": question.command(),
            "code": question.code(),
        }

    def _card(self, question: Question, match: Match, write_time: Any) -> Fields:
        key = match.key if self.data.by else ""
        view, window = self.data.view(question.column, key), match.window
        shares, pattern, *_ = overlay_of(match)
        return {
            "key": key,
            **dict(zip(("start", "stop"), view.ends_of(window, match.start_row), strict=True)),
            "when": f"row {match.start_row:,}" if match.start is None else write_time(match.start),
            "length": format_length(match) + " rows" * (match.start is None),
            "score": format_score(match.score),
            "line": _thinned(match.outline.shares_of(window), window.values),
            "pattern": _thinned(shares, pattern[:, 0]),
        }

    def chance(self, fields: Fields) -> Fields:
        matches = self._answer(fields)
        return {
            "p": _plain(self._in_turn("chance", lambda report: matches.chance(progress=report))[1])
        }

    def outcomes(self, fields: Fields) -> Fields:
        horizon, percent = field_of(fields, "horizon", str), bool(fields.get("percent"))
        found = self._answer(fields).outcomes(horizon, percent=percent)
        return {
            "span": found.span,
            "verdict": found.verdict,
            "table": found.table,
            "remarks": found.remarks,
            "changes": [None if np.isnan(c) else found.written(c) for c in found.changes],
            "paths": found.paths[np.isfinite(found.changes)].tolist(),
            "median": _plain(found.matched_fan[2]),
            "fan": [_plain(quantile) for quantile in found.baseline_fan],
        }

    def csv(self, fields: Fields) -> Fields:
        names = (*FIELDS, *LATER_FIELDS)
        return {"text": as_csv([names, *records_of(self._answer(fields), names)])}

    def entry(self, fields: Fields) -> Fields:
        question = Question(fields, self.data, self.catalogue)
        if not question.like or not isinstance(drawn := question.like[0].pattern, Sketch):
            raise ShapegrepError("only a sketch can be saved: draw one, or pick one by name")
        rules = (*drawn.rules, *question.options.get("rules", ()))
        least = question.options.get("min_score", drawn.min_score)
        return {
            "text": as_toml(
                field_of(fields, "name", str), replace(drawn, rules=rules, min_score=least)
            )
        }

    def _answer(self, fields: Fields) -> Matches:
        if (matches := self._answers.get(field_of(fields, "id", int))) is None:
            raise ShapegrepError("those matches are no longer kept: search again")
        return matches

    def _in_turn(self, kind: str, work: Callable[[Report], Any]) -> tuple[int, Any]:
        """A search cancels whatever is older, and anything else only its own kind."""
        number, deadline = next(self._numbers), time.monotonic() + MOST_SECONDS
        self._latest[kind] = number

        def check(_: float) -> None:
            if max(self._latest[kind], self._latest.get("search", 0)) > number:
                raise Superseded
            if time.monotonic() > deadline:
                raise ShapegrepError(
                    f"stopped after {MOST_SECONDS} s: ask for less, or use the command line"
                )

        with self._working:
            check(0)
            return number, work(check)

    def cancel(self) -> None:
        self._latest["search"] = next(self._numbers)


def _points(drawn: Sketch) -> list[Fields]:
    return [
        {"x": x, "y": y} for x, y in zip(drawn.offsets.tolist(), drawn.values.tolist(), strict=True)
    ]


def _plain(values: Array) -> list[float | None]:
    return list(np.where(np.isfinite(values), values, None))  # type: ignore[call-overload]


def _thinned(shares: Array, values: Array) -> Fields:
    kept = np.flatnonzero(np.isfinite(values))
    kept = kept[visible_samples(values[kept], _CARD_COLUMNS)]
    return {"x": shares[kept].round(4).tolist(), "y": values[kept].astype(float).tolist()}

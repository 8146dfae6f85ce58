"""Describes results and patterns in the plain fields that the page shows."""

from ..api.answers import Name
from ..model.learned_pattern import Learned
from ..model.notes import NoteKind, note_kind
from ..model.pattern import Sketch
from ..model.sequence import SequencePattern
from ..model.series import Series
from ..output.tables import format_score, remarks
from ..output.thinning import visible_samples
from ..support.errors import count
from .cards import cards_of, json_numbers, span_of
from .fields import Fields, for_the_page
from .question import METHODS, MOST_MATCHES
from .results import Result

# This many of the best matches get a card.
_BEST_CARDS = 48
# A lower cut is shown as this, which fits its place on the page.
_LOWEST_SHOWN_CUT = -9.0
# The picture of a saved example is thinned to what this many columns of pixels can show.
_EXAMPLE_PIXELS = 300


def described_result(result: Result) -> Fields:
    """The places of all matches, cards for the best, and how each pattern has fared."""
    question = result.question
    selection = question.selection
    numbers = question.numbers
    best = result.matches[:_BEST_CARDS]
    return {
        "spans": [span_of(selection, match, numbers) for match in result.matches],
        "best": cards_of(selection, best, range(1, len(best) + 1), numbers),
        "patterns": [_standing_of(result, name) for name in question.slots],
        "answers": [answer.span for answer in question.answers],
        "notes": [for_the_page(note) for note in _notes_on(result)],
    }


def _standing_of(result: Result, name: Name) -> Fields:
    slot = result.question.slots[name]
    cut = result.cuts.get(name)
    if slot.min_score is not None:
        cut_source = "given"
    elif result.review:
        cut_source = "answers"
    elif slot.known_cut is not None:
        cut_source = "own"
    else:
        cut_source = "automatic"
    return {
        "number": slot.number,
        "count": sum(match.pattern == name for match in result.matches),
        "cut": None if cut is None else format_score(max(cut, _LOWEST_SHOWN_CUT)),
        "cut_source": cut_source,
        "like": [example.text for example in slot.examples],
    }


def _notes_on(result: Result) -> list[str]:
    """The notes of a search. The page shows the cut, and the data's own notes, elsewhere."""
    notes = [
        note
        for note in remarks(result.matches)
        if note not in result.question.selection.data.notes and note_kind(note) is not NoteKind.CUT
    ]
    if len(result.matches) == MOST_MATCHES:
        notes.append(f"these are the best {MOST_MATCHES:,}")
    return notes


def described_name(name: str, sketch: Sketch) -> Fields:
    """An entry of the catalogue."""
    return {
        "name": name,
        "points": _points_of(sketch),
        "description": sketch.description,
        "rules": sketch.rules,
        "min_score": sketch.min_score,
        "duration": sketch.duration,
    }


def described_saved(name: str, pattern: Learned | SequencePattern) -> Fields:
    """A saved pattern, with the columns, the scale and the method that it asks of the page."""
    duration = pattern.duration
    described = {
        "name": name,
        "rules": pattern.rules,
        "min_score": pattern.min_score,
        "duration": None if duration is None else f"{duration[0]} to {duration[1]}",
        "log": pattern.log,
    }
    if isinstance(pattern, SequencePattern):
        return described | {"is_sequence": True, "description": pattern.text, "points": []}

    first = pattern.like[0]
    description = count(len(pattern.like), "example")
    if pattern.unlike:
        description += f" and {count(len(pattern.unlike), 'counter-example')}"
    return described | {
        "description": description,
        "points": _points_of(first),
        "columns": first.names if isinstance(first, Series) else (),
        "method": next((name for name in METHODS if METHODS[name] == pattern.method), "dtw"),
    }


def _points_of(shape: Sketch | Series) -> list[Fields]:
    """The line of a sketch or of an example, in its first channel."""
    heights = shape.values.reshape(len(shape.values), -1)[:, 0].astype(float)
    places = shape.offsets if isinstance(shape, Sketch) else shape.elapsed
    shown = visible_samples(heights, _EXAMPLE_PIXELS)
    points = zip(places[shown].tolist(), json_numbers(heights[shown]), strict=True)
    return [{"x": x, "y": y} for x, y in points]

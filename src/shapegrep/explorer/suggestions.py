"""What the page offers before there is a pattern: what recurs, and what is odd."""

from ..api.anomalies import anomalies
from ..api.motif_results import Motif
from ..api.motifs import motifs
from ..io.view import View
from ..model.notes import NoteKind, note_kind
from ..model.series import Groups, Series
from ..output.motif_table import typical
from ..output.tables import format_score
from ..support.progress import Report
from .cards import cards_of
from .fields import Fields, for_the_page
from .selection import Selection

# Suggestions come from at most this many samples, so that nobody has long to wait for them.
MOST_SAMPLES = 200_000
# The page has room for this many suggestions of each kind.
_COUNT = 4
# A click on an anomaly searches for more like it, so even a spike comes with samples around it.
_LONG_ENOUGH_FOR_AN_EXAMPLE = "8rows.."


def recurring(selection: Selection, duration: str | None, progress: Report) -> Fields:
    """Each motif's card, with the pattern that finds its occurrences."""
    data, notes = _offered(selection)
    found = motifs(data, duration, top=_COUNT, log=selection.log, progress=progress)
    cards = [_motif_card(selection, motif, is_of_all_data=not notes) for motif in found]
    reasons = [note for note in found.notes if note_kind(note) is NoteKind.NOTHING_FOUND]
    return {"cards": cards, "notes": [*notes, *map(for_the_page, reasons)]}


def _motif_card(selection: Selection, motif: Motif, is_of_all_data: bool) -> Fields:
    like = [selection.place_of(key, example, example.row_at(0)) for key, example in motif.examples]
    # A cut holds only for the data that it was chosen on.
    own_score = format_score(motif.matches.min_score or 0.0) if is_of_all_data else ""
    pattern: Fields = {"like": like, "own_score": own_score}
    if motif.pattern.duration:
        shortest, longest = motif.pattern.duration
        pattern |= {"shortest": str(shortest), "longest": str(longest)}
    [card] = cards_of(selection, [typical(motif.matches)], [None], {})
    return card | {"count": len(motif.matches), "pattern": pattern}


def odd(selection: Selection, duration: str | None, progress: Report) -> Fields:
    """A card for each of the oddest stretches."""
    data, notes = _offered(selection)
    duration = duration or _LONG_ENOUGH_FOR_AN_EXAMPLE
    found = anomalies(data, duration, top=_COUNT, log=selection.log, progress=progress)
    already_shown = selection.data.notes + selection.series.notes
    notes += [for_the_page(note) for note in found.notes if note not in already_shown]
    cards = cards_of(selection, found, range(1, len(found) + 1), {})
    for card, anomaly in zip(cards, found, strict=True):
        card["description"] = anomaly.description
    return {"cards": cards, "notes": notes}


def _offered(selection: Selection) -> tuple[Series | Groups, list[str]]:
    """The data in its range or, with a note if that is too much, the end of the series shown."""
    view = View(selection.since, selection.until)
    notes = []
    searched = selection.searched()
    if isinstance(searched, Groups) and selection.only is None:
        in_range = [(key, view.of(series)) for key, series in searched.members]
        members = [(key, series) for key, series in in_range if len(series)]
        if 0 < sum(len(series) for _, series in members) <= MOST_SAMPLES:
            return Groups(members, ()), []
        notes = ["in the series shown"]
    series = view.of(selection.series)
    if len(series) > MOST_SAMPLES:
        series = series.numbered(len(series) - MOST_SAMPLES, len(series) - 1)
        notes = [f"in the last {MOST_SAMPLES:,} samples of the series shown"]
    if selection.data.has_keys:
        return Groups([(selection.key, series)], ()), notes
    return series, notes

"""Applies an automatic cut to a search, and tells the user where it fell."""

from collections.abc import Mapping
from dataclasses import replace

from ..model.match import Cut, MatchList
from ..model.notes import Note, NoteKind, note_kind
from ..model.query import QuerySet
from ..output.tables import format_score
from ..support.errors import quoted


def with_cuts(queries: QuerySet, cuts: Mapping[str | None, float]) -> QuerySet:
    """The queries, each with its pattern's cut as its lowest score."""
    return queries.mapped(lambda query: replace(query, min_score=cuts[query.name]))


def with_cut_explained(found: MatchList, cut: Cut) -> MatchList:
    """The matches with their cut, and a note on where it lies or on why nothing reached it."""
    has_finds = not all(match.is_example for match in found)
    if has_finds or not (found or cut.runners_up):
        notes = (_note_on_scores(cut), *found.notes)
    elif found:
        notes = (*found.notes, _note_on_nothing("nothing else", cut))
    else:
        # The search's own reason says to lower `min_score`, which the user did not give.
        others = [note for note in found.notes if note_kind(note) is not NoteKind.NOTHING_FOUND]
        notes = (*others, _note_on_nothing("nothing", cut))
    return replace(found, cut=cut, notes=notes)


def _note_on_scores(cut: Cut) -> str:
    scores = []
    for name, score in cut.by_pattern.items():
        scores.append(f"{score:g}" if name is None else f"{score:g} for {quoted(name)}")
    return Note(f"the cut is at a score of {', '.join(scores)}", NoteKind.CUT)


def _note_on_nothing(subject: str, cut: Cut) -> str:
    note = f"{subject} stands apart from the rest"
    if cut.runners_up:
        note += f": the best window scores {format_score(cut.runners_up[0].score)}"
    return Note(note, NoteKind.NOTHING_FOUND)

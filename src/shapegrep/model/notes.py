"""Notes on a result that code can tell apart by their kind, without reading their text."""

from enum import Enum, auto
from typing import Self


class NoteKind(Enum):
    """What a note is about."""

    CUT = auto()  # The note says where the automatic cut lies.
    NOTHING_FOUND = auto()  # The note says why the result is empty.
    OTHER = auto()


class Note(str):
    """The text of a note, with its kind. It prints, compares and hashes as the text alone."""

    kind: NoteKind

    def __new__(cls, text: str, kind: NoteKind) -> Self:
        note = super().__new__(cls, text)
        note.kind = kind
        return note

    def __reduce__(self) -> tuple[type[Self], tuple[str, NoteKind]]:
        # Pickle would otherwise call `__new__` with the text alone.
        return type(self), (str(self), self.kind)


def note_kind(note: str) -> NoteKind:
    """Return the kind of any note. Plain text is of the kind `OTHER`.

    Text that is built from a `Note` is plain again, so `Note(text, note_kind(note))` is the way to
    reword one.
    """
    return note.kind if isinstance(note, Note) else NoteKind.OTHER

"""Parses XML in one pass, and keeps its texts in columns rather than in a tree.

All elements that have the same path, such as gpx/trk/trkseg/trkpt, are one `Elements`. Each
element is known by its *position*, which counts the start tags before it. So whatever lies within
an element comes after its position, and before that of the next one with its path.

Expat does the parsing. It opens no file or address of itself, and here it expands no entity.
"""

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

import polars as pl

from ...support.errors import ShapegrepError, quoted
from .unpack import MAX_LINE_BYTES

# An element's own text is kept under this name, beside its attributes.
TEXT = ""

# The file is parsed in blocks of this many bytes.
_BLOCK_BYTES = 1 << 22
# A document may have at most this many different paths and attributes.
_MAX_NAMES = 5000
# Elements may lie at most this deep within each other.
_MAX_DEPTH = 100


class Field:
    """The texts of one attribute, and the positions of the elements that have it."""

    def __init__(self) -> None:
        self.positions = array("q")
        self.new_texts: list[str] = []
        self.texts = pl.Series(dtype=pl.String)

    def compact(self) -> None:
        """Move the new texts into the column, where they take far less memory."""
        if self.new_texts:
            self.texts.append(pl.Series(self.new_texts, dtype=pl.String))
            self.new_texts.clear()


class Elements:
    """All the elements of a document that have one path.

    Attributes:
        path: Their tags from the root down, without the prefixes of namespaces.
        parent: The elements that hold them. The document, which holds the root, is its own parent.
        positions: The position of each, in order.
        fields: Their attributes by name, and their `TEXT`.
        children: The elements directly within them, by tag.
    """

    def __init__(self, path: tuple[str, ...], parent: "Elements | None") -> None:
        self.path = path
        self.parent: Elements = parent or self
        self.positions = array("q")
        self.fields: dict[str, Field] = {}
        self.children: dict[str, Elements] = {}


def parse_xml(file: Path, encoding: str | None) -> Elements:
    """Return the root, from which all else is reached. Raises EOFError if the XML is not valid."""
    collector = _Collector()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    # A DTD's default for an attribute would be copied to each element, just as an entity is.
    parser.specified_attributes = True
    parser.EntityDeclHandler = _refuse_entity
    parser.SkippedEntityHandler = _refuse_entity
    parser.AttlistDeclHandler = collector.count_name
    parser.StartElementHandler = collector.start
    parser.CharacterDataHandler = collector.text_pieces.append
    parser.EndElementHandler = collector.end

    size_so_far = 0
    try:
        for block in _blocks(file, encoding):
            parser.Parse(block)
            collector.compact()
            size_so_far += len(block)
            # Expat goes over an unfinished tag again with each block.
            if size_so_far - parser.CurrentByteIndex > MAX_LINE_BYTES:
                raise ShapegrepError(
                    f"its XML has a tag of more than {MAX_LINE_BYTES / 1e6:.0f} MB, the limit"
                )
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise EOFError(error) from None
    except ShapegrepError:
        raise
    except (LookupError, ValueError):
        raise ShapegrepError("its XML cannot be decoded: name the right `encoding`") from None
    collector.compact()
    (root,) = collector.current.children.values()
    return root


def without_prefix(name: str) -> str:
    """Drop the prefix of a namespace, as in gpxtpx:hr."""
    return name.rpartition(":")[2]


def _blocks(file: Path, encoding: str | None) -> Iterator[bytes | str]:
    """Yield the file as text if the user names its encoding. Expat decodes bytes by itself."""
    with file.open("r" if encoding else "rb", encoding=encoding) as stream:
        while block := stream.read(_BLOCK_BYTES):
            yield block


def _refuse_entity(name: str, *_: object) -> NoReturn:
    raise ShapegrepError(
        f"its XML has an entity, {quoted(name)}, and those are never expanded: "
        "write the text in its place"
    )


class _Collector:
    """Receives Expat's events, and files each text under the path of its element."""

    def __init__(self) -> None:
        self.current = Elements((), None)
        self.text_pieces: list[str] = []
        self._position = 0
        self._name_count = 0
        self._all_fields: list[Field] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        elements = self.current.children.get(tag) or self._new_child(tag)
        self.current = elements
        position = self._position
        self._position += 1
        elements.positions.append(position)
        for name, text in attributes.items():
            field = elements.fields.get(name) or self._new_field(name)
            field.positions.append(position)
            field.new_texts.append(text)
        self.text_pieces.clear()

    def end(self, _tag: str) -> None:
        elements = self.current
        if text := "".join(self.text_pieces).strip():
            field = elements.fields.get(TEXT) or self._new_field(TEXT)
            field.positions.append(elements.positions[-1])
            field.new_texts.append(text)
        self.text_pieces.clear()
        self.current = elements.parent

    def compact(self) -> None:
        for field in self._all_fields:
            field.compact()

    def count_name(self, *_: object) -> None:
        self._name_count += 1
        if self._name_count > _MAX_NAMES:
            raise ShapegrepError(
                f"its XML has more than {_MAX_NAMES:,} different tags and attributes, the limit"
            )

    def _new_child(self, tag: str) -> Elements:
        self.count_name()
        parent = self.current
        if len(parent.path) == _MAX_DEPTH:
            raise ShapegrepError("its XML is nested too deeply to be a table")
        child = Elements((*parent.path, without_prefix(tag)), parent)
        parent.children[tag] = child
        return child

    def _new_field(self, name: str) -> Field:
        self.count_name()
        field = Field()
        self.current.fields[name] = field
        self._all_fields.append(field)
        return field

"""Sorts a command's words into the pattern that is sought and the files that are searched."""

import glob
import os
from dataclasses import dataclass, replace
from typing import Annotated

from typer import Argument

from ..api.examples import examples
from ..api.sequence_patterns import sequence
from ..api.watch_queries import ANOMALY, is_anomaly
from ..io.catalogues import NAME, catalogue
from ..io.inputs import several_paths
from ..io.options import FileOptions
from ..model.pattern import AnyOf, Examples, Sketch, any_of, name_of
from ..model.sequence import SequencePattern
from ..model.sequence_parser import KEYWORDS, is_sequence_text
from ..support.addresses import is_address
from ..support.errors import ShapegrepError, quoted
from ..support.options import Section
from .options import FILES_HELP, Catalogue, check_plot, option

Pattern = Annotated[
    str,
    Argument(
        metavar="PATTERN",
        help="A name (see shapegrep patterns), a sketch (0,4,2,6,2,4,0), a span of the data "
        "(2008..2009, 100..200rows or 'last 60rows'), a sequence ('rise then flat then fall'), "
        "a saved pattern, or an example file.",
    ),
]
Files = Annotated[list[str] | None, Argument(metavar="FILE...", help=FILES_HELP)]
_Alternatives = Annotated[
    list[str] | None,
    option(
        Section.PATTERNS,
        "One of several patterns that compete. Repeat a NAME to give it more examples.",
        "-e",
        "--any-of",
        metavar="[NAME=]PATTERN",
    ),
]
_Like = Annotated[
    list[str] | None,
    option(
        Section.PATTERNS,
        "An example, or a file of labels. Repeatable; PATTERN may then be left out.",
        metavar="PATTERN",
    ),
]
_Unlike = Annotated[
    list[str] | None, option(Section.PATTERNS, "A counter-example. Repeatable.", metavar="PATTERN")
]


@dataclass(frozen=True)
class Sought:
    """What a command's options say of its pattern."""

    alternatives: list[str]
    like: list[str]
    unlike: list[str]
    own_catalogue: str | None

    @classmethod
    def of(
        cls,
        alternatives: _Alternatives = None,
        like: _Like = None,
        unlike: _Unlike = None,
        own_catalogue: Catalogue = None,
    ) -> "Sought":
        return cls(alternatives or [], like or [], unlike or [], own_catalogue)

    def with_first_example(self, word: str) -> "Sought":
        return replace(self, like=[word, *self.like])

    def data_and_pattern(
        self, first_word: str, more_words: list[str] | None, plot: str | None = None
    ) -> tuple[list[str] | str, Examples | AnyOf]:
        """The files and the pattern of a command that takes both, and may save a picture."""
        more_words = more_words or []
        if self._is_a_file(first_word, is_only_word=not more_words):
            sought = self
            files = [first_word, *more_words]
        elif more_words:
            sought = self.with_first_example(first_word)
            files = more_words
        else:
            raise ShapegrepError("give a PATTERN and then a FILE (see --help)")
        data = data_in(files, plot)
        check_plot(plot, *sought._possible_files())
        return data, sought.pattern(data_is_piped="-" in files)

    def pattern(self, data_is_piped: bool) -> Examples | AnyOf:
        """The examples or, given any, the alternatives. Those of one NAME= are examples of it."""
        if not self.alternatives:
            return self._examples(self.like, data_is_piped)
        if self.like:
            raise ShapegrepError("-e takes the place of PATTERN and `like`: write -e NAME=EXAMPLE")
        words_by_name: dict[str, list[str]] = {}
        for word in self.alternatives:
            name, equals_sign, example = word.partition("=")
            if not (equals_sign and NAME.fullmatch(name)) or os.path.exists(word):
                name = name_of(word.strip(), 0)
                example = word
                if name in words_by_name:
                    raise ShapegrepError(
                        f"two patterns are named {quoted(name)}: write -e NAME=PATTERN"
                    )
            words_by_name.setdefault(name, []).append(example)
        patterns = {
            name: self._examples(words, data_is_piped) for name, words in words_by_name.items()
        }
        return any_of(**patterns)

    def _is_a_file(self, first_word: str, is_only_word: bool) -> bool:
        """As in grep, -e makes every word a file. `--like` makes the first one so, if it can be."""
        if self.alternatives:
            return True
        if not self.like:
            return False
        path = os.path.expanduser(first_word)
        if is_only_word or path == "-" or is_address(path):
            return True
        return os.path.exists(path) or bool(glob.glob(path))

    def _possible_files(self) -> list[str | None]:
        """All its words that may name a file, which a picture must not overwrite."""
        after_names = [word.partition("=")[2] for word in self.alternatives]
        return [*self.like, *self.unlike, *self.alternatives, *after_names, self.own_catalogue]

    def _examples(self, words: list[str], data_is_piped: bool) -> Examples | AnyOf:
        if not words:
            raise ShapegrepError("give a PATTERN, or examples with `like` (see --help)")
        like = [resolved(word, data_is_piped, self.own_catalogue) for word in words]
        unlike = [resolved(word, data_is_piped, self.own_catalogue) for word in self.unlike]
        return examples(like, unlike)


def resolved(
    word: str, data_is_piped: bool, own_catalogue: str | None
) -> Sketch | SequencePattern | str:
    """A user's own pattern of that name comes before anything else that the word could mean.

    The same holds for each word of a sequence.
    """
    if word == "-" and data_is_piped:
        raise ShapegrepError("standard input cannot be both PATTERN and FILE: put one in a file")
    if not own_catalogue:
        return word
    own_patterns = catalogue(own_catalogue)
    if word in own_patterns:
        return own_patterns[word]
    if not is_sequence_text(word, [*own_patterns, *catalogue()]):
        return word
    # A name that is also a word of the grammar, like "times", keeps that meaning in a sequence.
    usable = {name: own for name, own in own_patterns.items() if name.lower() not in KEYWORDS}
    return sequence(word, **usable)


def data_in(files: list[str], plot: str | None) -> list[str] | str:
    """One path, or a list of several with any globs expanded. None of them may be the picture."""
    paths = several_paths(files[0] if len(files) == 1 else files)
    check_plot(plot, *(paths or files))
    return paths or files[0]


def reading_beside(word: str, other_word: str, reading: FileOptions) -> FileOptions:
    """The options for one of two inputs. If only the other is a database, the query is for that."""
    if "sql" not in reading:
        return reading
    from ..io.formats.files import is_database  # Loads Polars.

    if is_database(other_word) and not is_database(word):
        return {**reading, "sql": None}
    return reading


def asks_for_anomalies(pattern: Examples | AnyOf) -> bool:
    """Whether a pattern is just the word "anomaly". A user's file of that name comes first."""
    if isinstance(pattern, AnyOf) or pattern.unlike or len(pattern.like) > 1:
        return False
    return is_anomaly(pattern.like[0]) and not os.path.isfile(ANOMALY)

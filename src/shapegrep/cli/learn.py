"""`shapegrep learn`."""

from typing import Annotated, Any

from typer import Argument, Option

from ..api import learn as learning
from ..model.pattern import AnyOf
from ..model.saving import check_destination
from ..model.sequence import SequencePattern
from ..support.errors import count, listed
from ..support.options import options_of
from .groups import gathering, with_options
from .output import tell
from .words import Files, Sought


@with_options("options", options_of(learning.learn))
@gathering("sought", Sought.of)
def learn(
    pattern: Annotated[
        str, Argument(metavar="PATTERN", help="An example, or anything else that search takes.")
    ],
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Where to save it, like beat.shape.")
    ],
    files: Files = None,
    *,
    sought: Sought,
    options: dict[str, Any],
) -> None:
    """Learn a pattern from examples in one recording, and save it to use on others."""
    check_destination(output)
    data, like = sought.data_and_pattern(pattern, files)
    learned = learning.learn(data, like, **options)
    learned.save(output)
    if isinstance(learned, AnyOf):
        tell(f"saved the patterns {listed(learned.patterns)} as {output}")
    elif isinstance(learned, SequencePattern):
        tell(f"saved the sequence as {output}")
    else:
        examples = count(len(learned.like), "example")
        tell(f"saved {examples} as {output}; their cut is {learned.cut:g}")

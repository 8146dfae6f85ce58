"""What all pictures share: their colours and style, and how a figure is made and saved."""

import io
import math
import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from ..output.tables import printable
from ..support.errors import ShapegrepError, quoted
from ..support.temporary import write_atomically

# This grey is for the background: data outside the matches, baselines and the axes themselves.
MUTED_COLOUR = "#8a919c"

# This darker grey is for a column that was kept beside the data, but was not searched.
OTHER_COLUMN_COLOUR = "#4b5563"

# This orange is for what is laid over the data: a pattern, a warping path or a cut.
PATTERN_COLOUR = "#d95f02"

# Each channel has one of these colours, and a picture draws no more channels than there are.
CHANNEL_COLOURS = ("#1f5fa8", "#1b9e77", "#7570b3", "#b8336a")

# The colour of the first channel also stands for the matches as a whole.
MATCH_COLOUR = CHANNEL_COLOURS[0]

# A picture with several parts side by side is this many inches wide.
FULL_WIDTH = 13.0

# A picture is saved with this many pixels to an inch.
_SAVED_DPI = 130


class _PyplotFigure(Figure):
    """A figure of pyplot that a notebook shows only once."""

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        # A notebook calls this as it shows the figure as a cell's result. Closing the figure keeps
        # pyplot from showing it again after the cell.
        import matplotlib.pyplot as plt

        if plt.get_backend().endswith("inline"):
            plt.close(self)
        return {}


def new_figure(width: float, height: float, for_pyplot: bool) -> Figure:
    """Make a figure of a size in inches. One that stays out of pyplot needs no screen."""
    if for_pyplot:
        import matplotlib.pyplot as plt

        return plt.figure(figsize=(width, height), layout="constrained", FigureClass=_PyplotFigure)
    return Figure(figsize=(width, height), layout="constrained")


class PanelGrid(NamedTuple):
    """How many rows and columns some small panels are laid out in."""

    rows: int
    columns: int


def panel_grid(panels: int, most_per_row: int) -> PanelGrid:
    """Spread panels evenly over as few rows as will hold them."""
    rows = math.ceil(panels / most_per_row)
    if rows > 1:
        return PanelGrid(rows, math.ceil(panels / rows))
    return PanelGrid(rows, max(panels, 3))  # One or two panels are not stretched to the full width.


def style_axes(axes: Axes) -> None:
    """Give axes the common look: two muted edges, and small labels."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED_COLOUR)
    axes.tick_params(labelsize=8, color=MUTED_COLOUR)


def set_heading(axes: Axes, text: str, **options: Any) -> None:
    """Put a bold title over axes. A dollar sign in a name is not taken for mathematics."""
    axes.set_title(text, loc="left", fontsize=11, fontweight="bold", parse_math=False, **options)


def shortened(name: str, most_characters: int) -> str:
    """Fit a name into a title. A long one keeps its end, which is where paths differ."""
    if len(name) > most_characters:
        name = "…" + name[1 - most_characters :]
    return printable(name)


def check_destination(path: str | os.PathLike[str]) -> Path:
    """Return the path with `~` expanded. Raises if no picture can be saved there."""
    target = Path(path).expanduser()
    if _file_format(target) not in FigureCanvasBase.get_supported_filetypes():
        raise ShapegrepError(
            f"cannot save a picture as {quoted(os.fspath(path))}: end it in .png, .svg or .pdf"
        )
    if not target.parent.is_dir():
        raise ShapegrepError(
            f"cannot save {quoted(os.fspath(path))}: its folder does not exist, so make it first"
        )
    return target


def _file_format(path: Path) -> str:
    return path.suffix.removeprefix(".").lower()


def save_if_asked(figure: Figure, path: str | os.PathLike[str] | None) -> Figure:
    """Save a figure if there is a path, and return the figure.

    The file is written whole or not at all, so an older picture survives a failure or Ctrl-C.
    """
    if path is None:
        return figure

    target = check_destination(path)
    picture = io.BytesIO()
    with warnings.catch_warnings():
        # The font may lack the letters of a name in another script.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format=_file_format(target), dpi=_SAVED_DPI)
    try:
        write_atomically(target, picture.getvalue())
    except OSError as error:
        raise ShapegrepError(f"cannot save {quoted(os.fspath(path))}: {error.strerror}") from None
    return figure

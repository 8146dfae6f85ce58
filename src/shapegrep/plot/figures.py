"""What all pictures share: the figure, colours, long lines and saving."""

import io
import os
import warnings
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from ..support.errors import ShapegrepError, quoted
from ..support.temporary import write_atomically

MUTED = "#8a919c"
OTHER = "#4b5563"  # A column that is not searched.
PATTERN = "#d95f02"
CHANNELS = ("#1f5fa8", "#1b9e77", "#7570b3", "#b8336a")


class _PyplotFigure(Figure):
    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        """A notebook is showing it as a result, so pyplot must not show it again after the cell."""
        import matplotlib.pyplot as plt

        if plt.get_backend().endswith("inline"):
            plt.close(self)
        return {}


def new_figure(width: float, height: float, for_pyplot: bool) -> Figure:
    """A figure that is only saved stays out of pyplot, and so needs no screen."""
    if for_pyplot:
        import matplotlib.pyplot as plt

        return plt.figure(figsize=(width, height), layout="constrained", FigureClass=_PyplotFigure)
    return Figure(figsize=(width, height), layout="constrained")


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(labelsize=8, color=MUTED)


def check_destination(path: str | os.PathLike[str]) -> Path:
    target = Path(path).expanduser()
    if target.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise ShapegrepError(
            f"cannot save a picture as {quoted(os.fspath(path))}: end it in .png, .svg or .pdf"
        )
    if not target.parent.is_dir():
        raise ShapegrepError(
            f"cannot save {quoted(os.fspath(path))}: its folder does not exist, so make it first"
        )
    return target


def finished(figure: Figure, path: str | os.PathLike[str] | None) -> Figure:
    if path is not None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # A name in another script.
            _save(figure, path)
    return figure


def _save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Whole or not at all: an older picture survives a failure or Ctrl-C."""
    target, picture = check_destination(path), io.BytesIO()
    figure.savefig(picture, format=target.suffix[1:].lower(), dpi=130)
    try:
        write_atomically(target, picture.getvalue())
    except OSError as error:
        raise ShapegrepError(f"cannot save {quoted(os.fspath(path))}: {error.strerror}") from None

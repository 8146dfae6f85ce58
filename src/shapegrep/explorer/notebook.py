"""Shows the explorer in a notebook, or in any other front end of an IPython kernel."""

import sys
from html import escape
from typing import Any

# In a notebook, the page is this many pixels high.
_FRAME_HEIGHT = 760


def is_in_kernel() -> bool:
    """Whether an IPython kernel runs this program. Importing ipykernel does not make it so."""
    return hasattr(_shell(), "kernel")


def running_cell() -> str | None:
    """The id of the kernel's current request, which is new each time that any cell is run."""
    if not is_in_kernel():
        return None
    header = _shell().kernel.get_parent().get("header", {})
    request_id: str | None = header.get("msg_id")
    return request_id


def display(html: str, text: str) -> None:
    """Add to the cell's output. A console that cannot show the HTML shows the text."""
    _shell().display_pub.publish({"text/html": html, "text/plain": text})


def framed_page(url: str) -> str:
    """The page in a frame, under a link for the notebooks that leave the frame blank."""
    address = escape(url)
    style = f"width: 100%; height: {_FRAME_HEIGHT}px; border: 0"
    return (
        f'<p><a href="{address}" target="_blank" rel="noopener noreferrer">'
        "Open the explorer in its own tab</a> if it does not appear below. "
        "It needs the kernel to be running, on the same machine as your browser.</p>"
        f'<iframe src="{address}" title="The shapegrep explorer" style="{style}" '
        'allow="clipboard-write"></iframe>'
    )


def _shell() -> Any:
    """IPython's shell, or None. IPython is optional, and slow to import where it is not in use."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None

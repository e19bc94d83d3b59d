"""Computed prose, captions and source code, as Markdown outputs that nbval compares."""

import inspect
import textwrap
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import display

from partbook.figures.style import FIGURE_DPI, SCREEN_DPI, png

RECORD_TYPE = "application/vnd.partbook+json"
"""The MIME type under which an output carries its record; `records.py` reads them."""


def publish(markdown: str, **record: str) -> None:
    """Show Markdown, after any figure drawn so far. A record goes with it, for the book's pages."""
    for number in plt.get_fignums():
        figure = plt.figure(number)
        width = {"width": round(figure.get_figwidth() * SCREEN_DPI)}
        picture = {"image/png": png(figure, FIGURE_DPI), "text/plain": "<Figure>"}
        display(picture, metadata={"image/png": width}, raw=True)
        plt.close(figure)
    display({"text/markdown": markdown} | ({RECORD_TYPE: record} if record else {}), raw=True)


def say(text: str) -> None:
    """Show prose that holds computed numbers."""
    publish(inspect.cleandoc(text))


def caption(name: str, text: str = "") -> None:
    """Show the figure just drawn, if any, and a caption.

    `caption("Fig. 7", "Perfect detections.")` for a figure or table of the papers, which the
    index then leads to; `caption("The plane of two activations.")` for one of our own.
    """
    name, text = (name, inspect.cleandoc(text)) if text else ("", inspect.cleandoc(name))
    publish(f"**{name or 'Figure'}.** {text}", kind="caption", name=name, text=text)


def headline(text: str) -> None:
    """As `say`, and the front page repeats it."""
    publish(inspect.cleandoc(text), kind="headline", name="", text=inspect.cleandoc(text))


def front_picture(text: str) -> None:
    """As `caption`, and the front page repeats the figure."""
    publish(
        f"**Figure.** {inspect.cleandoc(text)}",
        kind="picture",
        name="",
        text=inspect.cleandoc(text),
    )


def show_source(*definitions: Any) -> None:
    """Show the library's own text of functions, compiled kernels, properties or classes."""
    plain = (getattr(each, "fget", each) for each in definitions)
    code = "\n\n".join(textwrap.dedent(inspect.getsource(each)) for each in plain)
    publish(f"```python\n{code}```")

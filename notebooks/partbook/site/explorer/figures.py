"""The explorer's three Bokeh plots, empty. `explorer.js` fills their sources by name."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, LinearColorMapper, NumeralTickFormatter, Range1d
from bokeh.palettes import Greys256, Magma256
from bokeh.plotting import figure

from partbook.figures.style import BOXES, VERMILION

_EDGES = {"left": "x0", "top": "y0", "right": "x1", "bottom": "y1"}
# On a thick line, Bokeh's own dashes are as short as its dots.
_DASHES = {"solid": "solid", "dashed": "12 6", "dotted": "3 3"}


def plots(detector_names: Iterable[str]) -> dict[str, Any]:
    """Each plot as Bokeh's static export, by the id of the element that holds it."""
    built = {"photo": _photo(), "map": _map(), "curve": _curve(detector_names)}
    return {f"explorer-{target}": json_item(plot) for target, plot in built.items()}


def _source(name: str, *columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns}, name=name)


def _plot(**options: Any) -> Any:
    return figure(sizing_mode="stretch_both", tools="", toolbar_location=None, **options)


def _picture(name: str, colours: LinearColorMapper) -> Any:
    ranges = {f"{axis}_range": Range1d(start=0, end=1, name=f"{name}-{axis}") for axis in "xy"}
    plot = _plot(min_border=0, background_fill_color=None, border_fill_color=None, **ranges)
    plot.axis.visible = plot.grid.visible = False
    plot.outline_line_color = None
    source = _source(name, "image", "width", "height")
    plot.image("image", x=0, y=0, dw="width", dh="height", color_mapper=colours, source=source)
    return plot


def _photo() -> Any:
    plot = _picture("photo", LinearColorMapper(palette=Greys256, low=0, high=255))
    chosen = _source("chosen", *_EDGES.values())
    plot.quad(source=chosen, fill_color="white", fill_alpha=0.2, line_color=None, **_EDGES)
    for kind, (colour, dashes) in reversed(BOXES.items()):
        source = _source(kind, *_EDGES.values(), "label", "labelX")
        boxes = {"source": source, "fill_color": None, **_EDGES}
        plot.quad(line_color="black", line_width=5, line_alpha=0.7, **boxes)
        plot.quad(line_color=colour, line_width=3, line_dash=_DASHES[dashes], **boxes)
        # Inside the box, since the box may touch the edge of the plot.
        y, anchor = ("y1", "bottom_left") if kind == "missed" else ("y0", "top_left")
        plot.text("labelX", y, "label", anchor=anchor, source=source, **_tag(colour))
    relations = _source("relations", *_EDGES.values(), "width")
    plot.segment("x0", "y0", "x1", "y1", line_width="width", color=VERMILION, source=relations)
    parts = _source("parts", "x", "y", "side", "label")
    plot.rect("x", "y", "side", "side", fill_color=None, line_color="white", source=parts)
    plot.text("x", "y", "label", anchor="center", source=parts, **_tag("white"))
    return plot


def _tag(colour: str) -> dict[str, Any]:
    """Small text on a ground of its own, which reads on any photograph."""
    return {"text_font_size": "11px", "text_color": "black", "background_fill_color": colour}


def _map() -> Any:
    # The darkest colours are left out, so that the weakest window stands out from none.
    palette = Magma256[70:]
    colours = LinearColorMapper(palette=palette, low=0, high=1, low_color="black", name="colours")
    plot = _picture("map", colours)
    centres = _source("centres", "x", "y", "marker")
    plot.scatter(
        marker="marker",
        x="x",
        y="y",
        size=14,
        line_width=2,
        source=centres,
        line_color="cyan",
        fill_color=None,
    )
    return plot


def _curve(names: Iterable[str]) -> Any:
    labels = {"x_axis_label": "1 − precision", "y_axis_label": "Recall"}
    plot = _plot(x_range=(-0.03, 1.03), y_range=(-0.03, 1.03), **labels)
    plot.axis.formatter = NumeralTickFormatter(format="0%")
    plot.axis.axis_label_text_font_style = "normal"
    for name, dashes in zip(names, cycle(("solid", "dashed", "dotted", "dashdot"))):
        source = _source(f"curve-{name}", "x", "y")
        plot.line("x", "y", line_dash=dashes, legend_label=name, name=f"line-{name}", source=source)
    plot.legend.update(location="bottom_right", spacing=0, padding=4, glyph_width=36)
    point = _source("point", "x", "y")
    plot.scatter("x", "y", size=13, fill_color=VERMILION, line_color="black", source=point)
    return plot

"""The explorer's three Bokeh plots, empty. `explorer.js` fills their sources by name."""

from typing import Any

from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, LinearColorMapper, NumeralTickFormatter, Range1d
from bokeh.palettes import Greys256, Magma256
from bokeh.plotting import figure

from partbook.figures.style import BLUE, BOXES, VERMILION

_EDGES = {"left": "x0", "top": "y0", "right": "x1", "bottom": "y1"}


def plots() -> dict[str, Any]:
    """Each plot as Bokeh's static export, by the id of the element that holds it."""
    built = {"explorer-photo": _photo(), "explorer-map": _map(), "explorer-curve": _curve()}
    return {target: json_item(plot) for target, plot in built.items()}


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
    for kind, (colour, dashes) in reversed(BOXES.items()):
        boxes = {"source": _source(kind, *_EDGES.values()), "fill_color": None, **_EDGES}
        plot.quad(line_color="black", line_width=5, line_alpha=0.7, **boxes)
        plot.quad(line_color=colour, line_width=3, line_dash=dashes, **boxes)
    return plot


def _map() -> Any:
    # The darkest colours are left out, so that the weakest window stands out from none.
    palette = Magma256[70:]
    colours = LinearColorMapper(palette=palette, low=0, high=1, low_color="black", name="colours")
    return _picture("map", colours)


def _curve() -> Any:
    labels = {"x_axis_label": "1 − precision", "y_axis_label": "Recall"}
    plot = _plot(x_range=(-0.03, 1.03), y_range=(-0.03, 1.03), **labels)
    plot.axis.formatter = NumeralTickFormatter(format="0%")
    plot.axis.axis_label_text_font_style = "normal"
    others = _source("others", "xs", "ys")
    plot.multi_line("xs", "ys", color="#bbbbbb", line_width=1.5, source=others)
    plot.line("x", "y", color=BLUE, line_width=2.5, source=_source("curve", "x", "y"))
    point = _source("point", "x", "y")
    plot.scatter("x", "y", size=13, fill_color=VERMILION, line_color="black", source=point)
    return plot

"""The one style of the book's figures."""

from io import BytesIO

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure
from PIL import Image

# Okabe and Ito's colours. Each line also has its own dashes, for print in grey.
BLUE, VERMILION, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
ORANGE, SKY, YELLOW, GREY = "#e69f00", "#56b4e9", "#f0e442", "#555555"
COLOURS = BLUE, VERMILION, GREEN, PURPLE, ORANGE, GREY
DASHES = "-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5)), (0, (8, 3))
MARKERS = "o", "s", "^", "D", "v", "P"

# On photographs: the colour and dashes of each kind of box.
BOXES = {"correct": (SKY, "solid"), "false": (ORANGE, "dashed"), "missed": (YELLOW, "dotted")}

WIDTH = 7.5
"""Inches. A figure this wide fills the book's column."""
SCREEN_DPI, FIGURE_DPI = 96, 130


def use_style() -> None:
    """Set Matplotlib's defaults. The white ground keeps a figure legible on a dark page."""
    mpl.rcParams.update(
        {
            "figure.figsize": (5.5, 3.8),
            "figure.dpi": SCREEN_DPI,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "font.size": 10,
            "axes.titlesize": 10,
            "axes.prop_cycle": cycler(color=COLOURS) + cycler(linestyle=DASHES),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.axisbelow": True,
            "grid.color": "0.9",
            "legend.fontsize": 9,
            "legend.edgecolor": "none",
            "legend.handlelength": 2.8,
            "image.cmap": "gray",
            "image.interpolation": "nearest",
        }
    )


def png(figure: Figure, dpi: int) -> bytes:
    """The figure as a palette PNG, which is a third of the size of a true-colour one."""
    raw, small = BytesIO(), BytesIO()
    figure.savefig(raw, format="png", dpi=dpi, pil_kwargs={"compress_level": 0})
    Image.open(raw).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(small, "png")
    return small.getvalue()

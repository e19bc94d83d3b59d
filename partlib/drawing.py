"""Pictures with their boxes: on Matplotlib axes to look at, and in files of their own size."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from partlib.arrays import Floats
from partlib.boxes import Detections, as_boxes
from partlib.errors import PartlibError
from partlib.io.files import refuse_overwriting, replacing
from partlib.io.folders import absolute
from partlib.io.pictures import DRAWN, ImageLike, is_drawing, read_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_YELLOW = "#ffd600"
# Okabe and Ito's colours, which the colour-blind can tell apart, with white in place of black.
_COLOURS = "#f0e442", "#56b4e9", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#ffffff", "#0072b2"
_STYLE: dict[str, Any] = {"color": _YELLOW, "linewidth": 1.8, "clip_on": False, "in_layout": False}
_JPEG = (".jpg", ".jpeg")


def show(
    image: ImageLike, found: Detections | ArrayLike = (), *, ax: "Axes | None" = None
) -> "Axes":
    """Show a picture with boxes on it.

    In a notebook the figure appears once, under the cell. In a script a window opens, where
    there is a screen; `show(image, found).figure.savefig(path)` saves the figure.

    Parameters
    ----------
    image : path, PIL image or array
        Grey or colour, as for `Detector.detect`.
    found : Detections or (n, 4) array, optional
        Plain `x0, y0, x1, y1` boxes, or detections. Those are shown with their scores and, if
        their detector has several classes, with each one's name and colour.
    ax : matplotlib.axes.Axes, optional
        Where to draw, with no window opened. Left out, a new figure.

    Returns
    -------
    ax : matplotlib.axes.Axes
        In box coordinates: pixel (0, 0) spans 0 to 1 each way.
    """
    import matplotlib.pyplot as plt

    picture = read_picture(image)
    axes = ax or plt.subplots(layout="constrained")[1]
    axes.imshow(picture, cmap="gray", vmin=0, vmax=255, extent=(0, *picture.size, 0))
    axes.set_axis_off()
    if isinstance(found, Detections):
        for box, caption, colour in _tagged(found):
            draw_boxes(axes, box, [caption], color=colour)
    else:
        draw_boxes(axes, found)
    if ax is None and axes.figure.canvas.required_interactive_framework and not plt.isinteractive():
        plt.show()
    return axes


def draw_boxes(ax: "Axes", boxes: ArrayLike, captions: Sequence[str] = (), **style: Any) -> None:
    """Draw boxes, outlined in black so that they show on any picture. The first lies on top.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        Its limits stay as they are, though a box may overhang them.
    boxes : (n, 4) array
        `x0, y0, x1, y1`.
    captions : sequence of str, optional
        A text to stand above each box.
    **style
        For `matplotlib.patches.Rectangle`, such as `color`, `linestyle` and `linewidth`.
    """
    from matplotlib.patches import Rectangle
    from matplotlib.patheffects import withStroke

    style = _STYLE | style
    outline = [withStroke(linewidth=style["linewidth"] + 1.4, foreground="black")]
    tag = {"facecolor": style["color"], "linewidth": 0, "pad": 1}
    for (x0, y0, x1, y1), caption in reversed([*zip_longest(as_boxes(boxes), captions)]):
        box = Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, path_effects=outline, **style)
        ax.add_artist(box)
        if caption:
            ax.text(max(x0, 0), max(y0, 0), caption, va="bottom", bbox=tag, parse_math=False)


def save_drawing(picture: Image.Image, found: Detections, path: Path) -> None:
    """Save a picture with its detections, as JPEG or PNG by the path's suffix.

    This paints with Pillow: Matplotlib takes longer to import and to draw than detection does.
    """
    canvas = picture.convert("RGB")
    canvas.info.clear()  # the original's metadata
    pen = ImageDraw.Draw(canvas)
    line = max(1, round(max(canvas.size) / 500))
    font = ImageFont.load_default(8 + 4 * line)
    if len(found.classes) > 1:  # Pillow's own font has little more than ASCII
        fonts = Path(getattr(find_spec("matplotlib"), "origin", "")).parent / "mpl-data/fonts/ttf"
        with suppress(OSError):
            font = ImageFont.truetype(fonts / "DejaVuSans.ttf", 6 + 4 * line)
    for box, caption, colour in _tagged(found):
        x0, y0, x1, y1 = (round(value) for value in box)
        x1, y1 = max(x1 - 1, x0), max(y1 - 1, y0)
        pen.rectangle((x0 - 1, y0 - 1, x1 + 1, y1 + 1), outline="black", width=line + 2)
        pen.rectangle((x0, y0, x1, y1), outline=colour, width=line)
        width, height = (side + 2 * line for side in font.getbbox(caption)[2:])
        left, top = max(min(x0, canvas.width - width), 0), max(y0 - height, 0)
        pen.rectangle((left, top, left + width, top + height), fill=colour)
        pen.text((left + line, top), caption, fill="black", font=font)
    notes = PngImagePlugin.PngInfo()
    notes.add_text("comment", DRAWN)
    options: dict[str, Any] = {"format": "PNG", "compress_level": 1, "pnginfo": notes}
    if path.suffix.lower() in _JPEG:
        options = {"format": "JPEG", "quality": 92, "subsampling": 0, "comment": DRAWN}
    profile = picture.info.get("icc_profile") or b""
    with replacing(path) as scratch:
        path.parent.mkdir(parents=True, exist_ok=True)
        canvas.save(scratch, icc_profile=profile if profile[16:19] == b"RGB" else None, **options)


def drawing_paths(images: Sequence[Path], folder: Path) -> list[Path]:
    """A distinct path for each image's drawing, in subfolders like those that the images are in.

    JPEG and PNG keep their names, and the rest become PNG. Anything in the way is an error,
    unless it is an earlier drawing.
    """
    root = Path(os.path.commonpath([absolute(image).parent for image in images]))
    if folder.resolve() == root.resolve():
        raise PartlibError(f"{folder}: drawings would overwrite the images; use another folder")
    places = [folder / absolute(image).relative_to(root) for image in images]
    # Where `x.bmp` has a namesake, it is drawn as `x.bmp.png`. Some file systems ignore case.
    namesakes = Counter(str(place.with_suffix("")).casefold() for place in places)
    targets = []
    for place in places:
        kept = place.suffix if namesakes[str(place.with_suffix("")).casefold()] > 1 else ""
        is_ready = place.suffix.lower() in (*_JPEG, ".png")
        targets.append(place if is_ready else place.with_suffix(f"{kept}.png"))
    if len(set(targets)) < len(set(places)):
        raise PartlibError(f"{Counter(targets).most_common(1)[0][0]}: two drawings have this name")
    refuse_overwriting(targets, images)
    for parent in {parent for target in targets for parent in target.parents}:
        if os.path.lexists(parent) and not parent.is_dir():
            raise PartlibError(f"{parent}: not a folder")
    for target in targets:
        if os.path.lexists(target) and not is_drawing(target):
            raise PartlibError(f"{target}: a drawing would overwrite it; use another folder")
    return targets


def _tagged(found: Detections) -> Iterator[tuple[Floats, str, str]]:
    """Each box with its caption and colour. The first comes last, to lie on top."""
    for box, score, name in zip(
        found.xyxy[::-1], found.scores[::-1], found.labels[::-1], strict=True
    ):
        if len(found.classes) > 1:
            yield box, f"{name} {score:.2f}", _COLOURS[found.classes.index(name) % len(_COLOURS)]
        else:
            yield box, f"{score:.2f}", _YELLOW

"""A second class of object that the book draws itself: toy robots on stock photographs."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from partbook.experiments.stock import stock_photograph
from partlib.arrays import Gray
from partlib.boxes import as_boxes, intersection
from partlib.cascade import augmentation
from partlib.scenes import Scene

# Photographs that ship with scikit-image. No backdrop serves both training and testing.
TRAINING_BACKDROPS = "astronaut", "brick", "coins", "gravel", "rocket"
TEST_BACKDROPS = "camera", "coffee", "chelsea", "grass"

_FRAME = 300, 220
_FINE = 3  # figures are drawn this many times too large, for smooth edges
_PIECES = 4


def robot_scenes(count: int, backdrops: Sequence[str], seed: int) -> list[Scene]:
    """Pictures of up to three figures, of which about a third are unlabelled decoys.

    A robot is a head, a chest, a belly and legs, in that order. A decoy has the same four pieces
    in another order.
    """
    rng, photographs = np.random.default_rng(seed), [*map(stock_photograph, backdrops)]
    return [_scene(photographs[n % len(photographs)], rng) for n in range(count)]


def save_labelled(scenes: Sequence[Scene], labels: Path) -> None:
    """Write the pictures into a folder named after the label file, and the label file."""
    labels.with_suffix("").mkdir(exist_ok=True)
    rows: list[list[object]] = [["image", "x0", "y0", "x1", "y1"]]
    for number, scene in enumerate(scenes):
        name = f"{labels.stem}/{number:03}.png"
        Image.fromarray(scene.image).save(labels.parent / name, compress_level=1)
        rows += [[name, *box] for box in scene.boxes.astype(int).tolist() or [[""] * 4]]
    with labels.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def _scene(photograph: Gray, rng: np.random.Generator) -> Scene:
    left, top = rng.integers(np.subtract(photograph.shape[::-1], _FRAME))
    canvas = Image.fromarray(photograph[top : top + _FRAME[1], left : left + _FRAME[0]])
    placed: list[tuple[int, ...]] = []
    objects: list[tuple[int, ...]] = []
    for _ in range(3):
        height = int(rng.uniform(100, 190))
        size = int(height * rng.uniform(0.3, 0.5)), height
        x, y = (int(each) for each in rng.integers(np.subtract(_FRAME, size)))
        box = x, y, x + size[0], y + size[1]
        if intersection(as_boxes(box), as_boxes(placed)).any():
            continue
        is_object, order = rng.random() < 2 / 3, np.arange(_PIECES)
        while not is_object and (order == np.arange(_PIECES)).sum() > 1:
            order = rng.permutation(_PIECES)
        figure = _figure(size, order, rng)
        canvas.paste(figure, (x, y), figure)
        placed.append(box)
        objects += [box] * is_object
    softened = np.array(canvas.filter(ImageFilter.GaussianBlur(0.6)))
    return Scene(augmentation.noise(softened, 3, rng), as_boxes(objects))


def _figure(size: tuple[int, int], order: np.ndarray, rng: np.random.Generator) -> Image.Image:
    width, height = _FINE * size[0], _FINE * size[1]
    sheet = Image.new("LA", (width, height))
    light, dark = int(rng.integers(150, 240)), int(rng.integers(10, 90))
    paint, ink = (light, dark) if rng.random() < 0.5 else (dark, light)
    shares = rng.uniform(0.8, 1.2, _PIECES)
    edges = 0.04 + 0.92 * np.r_[0, np.cumsum(shares)] / shares.sum()
    for piece, top, bottom in zip(order, edges[:-1], edges[1:], strict=True):
        tile = _piece(piece, (int(0.88 * width), int((bottom - top) * height)), paint, ink)
        corner = (0.06 + rng.uniform(-0.04, 0.04)) * width, top * height
        sheet.paste(tile, (int(corner[0]), int(corner[1])), tile)
    return sheet.rotate(rng.uniform(-3, 3), Image.Resampling.BILINEAR).reduce(_FINE)


# Each piece's shapes: whether it is round, whether it is in ink, and its box in tenths of the tile.
_SHAPES = (
    [(1, 0, 1.5, 0, 8.5, 10), (1, 1, 3, 3, 4.5, 5), (1, 1, 5.5, 3, 7, 5)],
    [(0, 0, 0, 0, 10, 10), (1, 1, 3, 2, 7, 8), (1, 0, 4.3, 4, 5.7, 6)],
    [(0, 0, 1.8, 0, 8.2, 10), (0, 1, 3, 2, 7, 3.5), (0, 1, 3, 6, 7, 7.5)],
    [(0, 0, 2, 0, 4, 10), (0, 0, 6, 0, 8, 10), (0, 1, 1, 8, 4, 10), (0, 1, 6, 8, 9, 10)],
)


def _piece(number: int, size: tuple[int, int], paint: int, ink: int) -> Image.Image:
    tile = Image.new("LA", size)
    pen = ImageDraw.Draw(tile)
    for is_round, in_ink, *box in _SHAPES[number]:
        corners = np.multiply(box, np.tile(np.subtract(size, 1), 2) / 10).tolist()
        draw = pen.ellipse if is_round else pen.rectangle
        draw(corners, (ink if in_ink else paint, 255), (ink, 255), _FINE)
    return tile

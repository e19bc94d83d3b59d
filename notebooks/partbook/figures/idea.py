"""The README's picture: `python -m partbook.figures.idea book/static/idea.png`.

The detector learns from drawn cars and searches a drawn street, so no pixel is the database's.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Rectangle
from PIL import Image, ImageDraw, ImageFilter

from partbook.figures.photos import draw_boxes, plot_image
from partbook.figures.style import FIGURE_DPI, WIDTH, YELLOW, png, use_style
from partlib import Detector, PartClassifier
from partlib.arrays import Gray
from partlib.boxes import centres

HEIGHT, LENGTH = 140, 250
_BODY = 9, 31, 9, 20, 22, 17, 33, 7, 63, 7, 76, 17, 90, 21, 90, 31
_WINDOWS = (27, 17, 35, 9, 46, 9, 46, 17), (50, 17, 50, 9, 61, 9, 70, 17)


def street(cars: list[tuple[int, int]], rng: np.random.Generator) -> Gray:
    """Houses, trees and a road, with a car at each of these top left corners."""
    image = Image.new("L", (LENGTH, HEIGHT), 225)
    pen, left = ImageDraw.Draw(image), -10
    while left < LENGTH:
        width, top, wall = map(int, rng.integers((45, 10, 130), (75, 40, 200)))
        pen.rectangle((left, top, left + width, 80), wall)
        for x in range(left + 8, left + width - 12, 19):
            for y in range(top + 8, 62, 22):
                pen.rectangle((x, y, x + 8, y + 11), wall - 12)
        left += width + 22
        pen.rectangle((left - 13, 55, left - 10, 80), 70)
        pen.ellipse((left - 25, 30, left + 2, 60), 105)
    pen.rectangle((0, 80, LENGTH, HEIGHT), 150)
    for x, y in cars:
        pen.polygon(_moved(_BODY, x, y), int(rng.choice([75, 245])))
        for window in _WINDOWS:
            pen.polygon(_moved(window, x, y), 170)
        for axle in 27, 73:
            pen.circle((x + axle, y + 30), 8, 15)
            pen.circle((x + axle, y + 30), 3, 215)
    return np.asarray(image.filter(ImageFilter.GaussianBlur(0.6)))


def _moved(outline: tuple[int, ...], x: int, y: int) -> list[int]:
    return np.add(np.reshape(outline, (-1, 2)), (x, y)).ravel().tolist()


def drawn_detector(rng: np.random.Generator) -> Detector:
    """The paper's detector, trained on crops of drawn streets."""
    cars, others = [], []
    for x, y in rng.integers((0, 62), (LENGTH - 100, HEIGHT - 40), (150, 2)).tolist():
        scene = street([(x, y)], rng)
        cars.append(scene[y : y + 40, x : x + 100])
        for left, top in rng.integers(0, (LENGTH - 100, HEIGHT - 40), (3, 2)):
            if abs(left - x) > 25 or abs(top - y) > 15:
                others.append(scene[top : top + 40, left : left + 100])
    # Drawings have no noise, and sharper corners than photographs.
    points = {"integration_sigma": 2.5, "box": False, "spacing": 5, "relative_strength": False}
    parts = PartClassifier(relocate=False, patches_per_image=7, order="shuffled").set_params(
        **points
    )
    return Detector(method=parts, threshold=0, random_state=0).fit(cars, others)


def plot_idea(detector: Detector, scene: Gray, boxes: int) -> None:
    """The scene with its points, its parts, the map and its best boxes."""
    classifier = detector.classifier_
    assert isinstance(classifier, PartClassifier)
    titles = (
        "1. Find interest points",
        "2. Match them to known parts",
        "3. Score every window",
        "4. Keep the peaks",
    )
    axes = plt.subplots(2, 2, figsize=(WIDTH, 4.7))[1].ravel()
    for ax, title in zip(axes, titles, strict=True):
        plot_image(scene, title, ax=ax)
    prepared, side = classifier.prepare(scene), classifier.patch_size
    places = classifier.find_points(prepared, classifier.strength_threshold_).places
    axes[0].scatter(*places.T + 0.5, s=22, color=YELLOW, edgecolor="black", linestyle="-")
    for corner in classifier.find_parts(prepared)[:, :2] - side // 2:
        axes[1].add_patch(Rectangle(corner, side, side, fill=False, edgecolor=YELLOW, lw=1.5))
    grid = classifier.grid(prepared)
    scores = classifier.confidence(classifier.activation_map(prepared, grid))
    x, y = centres(grid.boxes()).T.reshape(2, *grid.shape)
    axes[2].pcolormesh(x, y, scores, cmap="magma", alpha=0.7)
    axes[2].set(xlim=(0, LENGTH), ylim=(HEIGHT, 0))
    draw_boxes(axes[3], detector.detect(scene, (100, 100)).xyxy[:boxes])


if __name__ == "__main__":
    use_style()
    random, parked = np.random.default_rng(0), [(15, 88), (135, 68)]
    plot_idea(drawn_detector(random), street(parked, random), len(parked))
    Path(sys.argv[1]).write_bytes(png(plt.gcf(), FIGURE_DPI))

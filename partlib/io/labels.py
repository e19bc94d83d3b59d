"""Labelled images of one class, from any format."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from partlib.arrays import Floats
from partlib.boxes import as_boxes
from partlib.errors import PartlibError
from partlib.io.files import StrPath
from partlib.io.listing import Listing, Mark
from partlib.io.pictures import read_image
from partlib.io.reading import read_listing
from partlib.scenes import Scene

_CLASSES_SHOWN = 100


@dataclass(frozen=True, eq=False)
class Labels:
    """What `read_labels` gives: parallel lists with one item per image."""

    images: list[Path]
    """The files need not exist until `scenes` is called."""
    boxes: list[Floats]
    """Shape `(n, 4)`: `x0, y0, x1, y1` of each object."""
    ignored: list[Floats]
    """Regions that count neither as object nor as background."""
    label: str
    """The name of the class, or empty if the file gives none."""
    source: Path
    listing: Listing = field(repr=False)

    def scenes(self) -> Sequence[Scene]:
        """The images with their boxes, for `Detector.fit_scenes`. Each is read when indexed."""
        if not any(map(len, self.boxes)):
            raise PartlibError(f"{self.source}: no boxes to learn from")
        if missing := [image for image in self.images if not os.path.isfile(image)]:  # noqa: PTH113
            others = f", as are {len(missing) - 1} more" if len(missing) > 1 else ""
            if len(missing) == len(self.images) and len(self.listing.folders) > 1:
                others += "; put the images beside the file, or in a folder named images"
            raise PartlibError(f"{self.source}: the image {missing[0]} is missing{others}")
        if max(boxes.max(initial=0) for boxes in self.boxes) <= 1:
            raise PartlibError(f"{self.source}: boxes must be in pixels, but all lie in 0..1")
        return _Scenes(self)


def read_labels(path: StrPath, label: str | None = None) -> Labels:
    """Read our CSV, COCO JSON, imglab XML, a UIUC location file, or a Pascal VOC or YOLO folder.

    Args:
        path: The file or folder.
        label: The class to keep, by name in any letter case or by number. Objects of other
            classes become background. It is needed only if there are several.
    """
    source = Path(path)
    listing = read_listing(source)
    if not listing.marks:
        raise PartlibError(f"{source}: no images and no boxes are listed")
    chosen = _choose_class(listing, label, source)
    key = class_key(chosen)
    by_image: dict[Path, list[Mark]] = {}
    spellings: dict[Path, Path] = {}
    for name, marks in listing.marks.items():
        image = _locate(name, listing.folders)
        kept = by_image.setdefault(spellings.setdefault(resolve(image), image), [])
        # An ignored region with no class is ignored for every class.
        kept += [m for m in marks if class_key(m.label) == key or (m.ignored and not m.label)]
    boxes = [boxes_of([m for m in marks if not m.ignored]) for marks in by_image.values()]
    ignored = [as_boxes([m.box for m in marks if m.ignored]) for marks in by_image.values()]
    return Labels(list(by_image), boxes, ignored, chosen, source, listing)


@lru_cache(maxsize=4096)
def class_key(label: str) -> str:
    """What all spellings of one class have in common."""
    return unicodedata.normalize("NFC", label.strip()).casefold()


def boxes_of(marks: list[Mark]) -> Floats:
    """The marks' boxes, each of which must have an area."""
    for mark in marks:
        x0, y0, x1, y1 = mark.box
        if x1 <= x0 or y1 <= y0:
            raise PartlibError(
                f"{mark.place}: the box from ({x0:g}, {y0:g}) to ({x1:g}, {y1:g}) has no area"
            )
    return as_boxes([mark.box for mark in marks])


def _choose_class(listing: Listing, label: str | None, source: Path) -> str:
    marks = (mark for marks in listing.marks.values() for mark in marks)
    present = {class_key(m.label): m.label for m in marks if m.label or not m.ignored}
    names = [repr(name) for name in sorted(present.values())]
    shown = ", ".join(names[:_CLASSES_SHOWN]) + (", ..." if names[_CLASSES_SHOWN:] else "")
    if label is None:
        if len(present) > 1:
            raise PartlibError(f"{source}: several classes; choose one with --label: {shown}")
        return next(iter(present.values()), "")
    declared = {class_key(name): name for name in listing.class_names.values()}
    known = {**listing.class_names, **declared, **present}
    if present and class_key(label) not in known:
        have = f"the classes are {shown}" if any(present) else "its boxes have no labels"
        raise PartlibError(f"{source}: no class {label!r}; {have}")
    return known.get(class_key(label), label)


def resolve(path: Path) -> Path:
    """The one spelling of an image's path, whether or not the file exists."""
    return Path(os.path.realpath(path))


def _locate(name: str, folders: list[Path]) -> Path:
    # Unlike `Path.exists`, this is false for a name that is too long, too.
    there = (folder for folder in folders if os.path.exists(folder / name))  # noqa: PTH110
    return next(there, folders[0]) / name


class _Scenes(Sequence[Scene]):
    def __init__(self, labels: Labels) -> None:
        self._labels = labels

    def __len__(self) -> int:
        return len(self._labels.images)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        labels = self._labels
        image, boxes = read_image(labels.images[index]), labels.boxes[index]
        height, width = image.shape
        if ((boxes[:, :2] >= (width, height)) | (boxes[:, 2:] <= 0)).any():
            raise PartlibError(
                f"{labels.source}: a box lies wholly outside {labels.images[index]}, "
                f"which is {width} wide and {height} high when upright"
            )
        return Scene(image, boxes, labels.ignored[index])

"""Labelled images of one class, from any format."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from partlib.arrays import Floats
from partlib.boxes import as_boxes
from partlib.errors import PartlibError
from partlib.evaluation.matching import TrueBoxes
from partlib.io.files import StrPath
from partlib.io.listing import Listing, Mark, fold
from partlib.io.pictures import read_image, read_shape
from partlib.io.sources import TRAINING, read_truth
from partlib.scenes import Scene

_CLASSES_SHOWN = 100


@dataclass(frozen=True, eq=False)
class Labels:
    """What `read_labels` gives: parallel lists with one item per image."""

    images: list[Path]
    """The files need not exist until `scenes` is called."""
    boxes: TrueBoxes
    """A list of `(n, 4)` arrays: `x0, y0, x1, y1` of each object."""
    ignored: TrueBoxes
    """Regions that count neither as object nor as background."""
    label: str
    """The name of the class, or empty if the file gives none."""
    classes: list[str]
    """The file's classes that it stands for: one, unless several were merged."""
    is_chosen: bool
    """Whether they were asked for by name."""
    listing: Listing = field(repr=False)

    @property
    def source(self) -> Path:
        """The file or folder that was read."""
        return self.listing.source

    @property
    def split(self) -> str:
        """Which split was read, or empty if the source declares none."""
        return self.listing.split

    def scenes(self) -> Sequence[Scene]:
        """The images with their boxes, for `Detector.fit_scenes`. Each is read when indexed."""
        if not any(map(len, self.boxes)):
            raise PartlibError(f"{self.listing}: no boxes to learn from")
        self.require_images()
        if in_unit_square(self.listing):
            raise PartlibError(f"{self.listing}: boxes must be in pixels, but all lie in 0..1")
        return _Scenes(self)

    def require_images(self) -> None:
        """Fail unless every image's file is there."""
        if missing := [image for image in self.images if not os.path.isfile(image)]:  # noqa: PTH113
            others = f", as are {len(missing) - 1} more" if len(missing) > 1 else ""
            if len(missing) == len(self.images):
                others += "; put the images beside the labels, or in a folder named images"
            raise PartlibError(f"{self.listing}: the image {missing[0]} is missing{others}")


def read_labels(
    path: StrPath,
    label: str | int | Iterable[str | int] | None = None,
    *,
    split: str | None = None,
    merge: bool = False,
) -> Labels:
    """Read a file or a folder of labels, in any format that `partlib train` takes.

    Parameters
    ----------
    path : str or Path
        A CSV, COCO, imglab or UIUC file, YOLO's YAML, or a Pascal VOC, YOLO or LabelMe folder.
    label : str, int or a list of them, optional
        The classes to keep, by name in any letter case or by number. Objects of other classes
        become background. Left out, all.
    split : str, optional
        One of the splits that the data set declares. Left out, `trainval`, or else `train`.
    merge : bool
        Make the chosen classes one. Without it, more than one is an error.

    Returns
    -------
    Labels
        The images, with the boxes and the ignored regions of each.
    """
    if not isinstance(path, str | os.PathLike):
        raise PartlibError(f"read_labels takes the path of one file or folder, not {path!r:.60}")
    one = isinstance(label, str) or not isinstance(label, Iterable)
    wanted: Any = [] if label is None else [label] if one else label
    listing = read_truth(Path(path), split, TRAINING)
    return only_class(choose_classes(listing, list(map(str, wanted)), merge))


def choose_classes(listing: Listing, wanted: Sequence[str], merge: bool) -> list[Labels]:
    """The labels of each class that is wanted, or of all if none is named. `merge` makes one."""
    _check_sizes(listing)
    present = classes_of(listing)
    chosen = dict.fromkeys(_class_named(name, present, listing) for name in wanted)
    names = list(chosen) or sorted(present.values()) or [""]
    images = [Path(name) for name in listing.records]
    groups = {name: [name] for name in names}
    if merge and len(names) > 1:
        groups = {"+".join(names) if wanted else "object": names}
    return [
        Labels(images, *_boxes(listing, group), label, group, bool(wanted), listing)
        for label, group in groups.items()
    ]


def only_class(classes: list[Labels]) -> Labels:
    """The labels of the one class that was chosen."""
    if len(classes) > 1:
        raise PartlibError(
            f"{classes[0].listing}: several classes; make them one with --merge, or choose one "
            f"with --label: {quoted(each.label for each in classes)}"
        )
    return classes[0]


def classes_of(listing: Listing) -> dict[str, str]:
    """The classes that have objects, by their folded names."""
    names = dict.fromkeys(m.label for m in listing.marks if not m.ignored and not m.is_flat)
    return {fold(name): name for name in names}


def quoted(names: Iterable[str]) -> str:
    """Names of classes, for a message."""
    shown = [repr(name) for name in sorted(names)]
    return ", ".join(shown[:_CLASSES_SHOWN]) + (", ..." if shown[_CLASSES_SHOWN:] else "")


def in_unit_square(listing: Listing) -> bool:
    """Whether there are boxes, and they look like shares of an image's size."""
    return 0 < max((max(mark.box) for mark in listing.marks), default=0) <= 1


def boxes_of(marks: list[Mark]) -> Floats:
    """The marks' boxes, none of which may end before it begins."""
    for mark in marks:
        x0, y0, x1, y1 = mark.box
        if x1 < x0 or y1 < y0:
            raise PartlibError(
                f"{mark.place}: the box from ({x0:g}, {y0:g}) to ({x1:g}, {y1:g}) has no area: "
                "it ends before it begins"
            )
    return as_boxes([mark.box for mark in marks])


def _class_named(name: str, present: dict[str, str], listing: Listing) -> str:
    for spelling in (name, listing.class_names.get(name.strip(), name)):
        if fold(spelling) in present:
            return present[fold(spelling)]
    have = f"the classes are {quoted(present.values())}" if any(present) else "no box has a class"
    is_declared = fold(name) in map(fold, [*listing.class_names, *listing.class_names.values()])
    problem = "no boxes of the class" if is_declared else "no class"
    raise PartlibError(f"{listing}: {problem} {name!r}; {have}")


def _boxes(listing: Listing, classes: list[str]) -> tuple[TrueBoxes, TrueBoxes]:
    """Each image's objects of these classes, and its ignored regions."""
    keys, boxes, ignored = set(map(fold, classes)), TrueBoxes(), TrueBoxes()
    boxes.criterion, ignored.difficult = listing.criterion, listing.difficult
    for record in listing.records.values():
        # An ignored region with no class is ignored for every class.
        marks = [m for m in record.marks if fold(m.label) in keys or (m.ignored and not m.label)]
        boxes.append(boxes_of([mark for mark in marks if not mark.ignored and not mark.is_flat]))
        ignored.append(as_boxes([mark.box for mark in marks if mark.ignored and not mark.is_flat]))
    return boxes, ignored


def _check_sizes(listing: Listing) -> None:
    for name, record in listing.records.items():
        try:
            height, width = read_shape(name) if record.sizes else (0, 0)
        except PartlibError:  # it is reported if its pixels are needed
            continue
        for stated in record.sizes - {(width, height)}:
            cause = "turned, as by its EXIF tag," if stated == (height, width) else "resized"
            raise PartlibError(
                f"{listing}: {name} is {width} x {height} pixels, but its labels state "
                f"{stated[0]:g} x {stated[1]:g}; was it {cause} since they were drawn?"
            )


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

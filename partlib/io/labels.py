"""Labelled images, from any format."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np

from partlib.arrays import Floats
from partlib.boxes import as_boxes
from partlib.errors import PartlibError
from partlib.evaluation.matching import TrueBoxes
from partlib.io.files import StrPath
from partlib.io.folders import fold
from partlib.io.listing import Listing, Mark
from partlib.io.pictures import read_image, read_shape
from partlib.io.sources import TRAINING, read_truth
from partlib.scenes import Scene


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
    """The name of the only class. It is empty if there are several, or the file gives none."""
    classes: list[str]
    """The file's classes that were read."""
    is_chosen: bool
    """Whether they were asked for by name."""
    is_merged: bool
    """Whether they were made one, which is called `label`."""
    listing: Listing = field(repr=False)

    @property
    def labels(self) -> Sequence[Any]:
        """A list of arrays of `str`: the class of each of `boxes`."""
        return self.boxes.labels

    @property
    def source(self) -> Path:
        """The file or folder that was read."""
        return self.listing.source

    def scenes(self) -> Sequence[Scene]:
        """The images with their boxes, for `Detector.fit_scenes`. Each is read when indexed."""
        if not any(map(len, self.boxes)):
            raise PartlibError(f"{self.listing}: no boxes to learn from")
        if missing := next((image for image in self.images if not os.path.isfile(image)), None):  # noqa: PTH113
            places = "images are looked for beside the labels, and in a folder named images"
            raise PartlibError(f"{self.listing}: the image {missing} is missing; {places}")
        if self.listing.in_unit_square:
            raise PartlibError(f"{self.listing}: boxes must be in pixels, but all lie in 0..1")
        return _Scenes(self)

    def classes_for(self, names: Collection[str], any_name: bool = True) -> dict[str, str]:
        """The class that detections of each name count as. Classes not chosen are left out.

        With `any_name`, a lone name that the file does not know stands for the only class.
        """
        own = {fold(name): self.label or name for name in self.classes}
        if is_one := self.is_merged or len(own) == 1:
            own |= {"": self.label, fold(self.label): self.label}
        elif "" in names:
            remedy = "make them one with --merge, or choose one with --label"
            problem = f"{self.listing} has several classes, and some detections have none"
            raise PartlibError(f"{problem}; {remedy}: {quoted(self.classes)}")
        known = self.listing.known_classes | own.keys()
        are_strange = bool(names) and known.isdisjoint(map(fold, names))
        takes_all = (self.is_merged and not self.is_chosen) or not any(map(len, self.boxes))
        if takes_all or (are_strange and is_one and any_name and len(names) == 1):
            return dict.fromkeys(names, self.label)
        if are_strange:
            raise no_class(self.listing, min(names))
        return {n: own.get(fold(n), n) for n in names if fold(n) in own or not self.is_chosen}


@dataclass
class _Scenes(Sequence[Scene]):
    labels: Labels

    def __len__(self) -> int:
        return len(self.labels.images)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        path, boxes = self.labels.images[index], self.labels.boxes[index]
        height, width = (image := read_image(path)).shape[:2]
        if ((boxes[:, :2] >= (width, height)) | (boxes[:, 2:] <= 0)).any():
            picture = f"{path}, which is {width} wide and {height} high when upright"
            raise PartlibError(f"{self.labels.source}: a box lies wholly outside {picture}")
        return Scene(image, boxes, self.labels.ignored[index], self.labels.labels[index])


def read_labels(
    path: StrPath, label: Any = None, *, split: str | None = None, merge: bool = False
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
        Make the chosen classes one.

    Returns
    -------
    Labels
        The images, with the boxes, their classes and the ignored regions of each.
    """
    if not isinstance(path, str | os.PathLike):
        raise PartlibError(f"read_labels takes the path of one file or folder, not {path!r:.60}")
    if isinstance(label, str) or not isinstance(label, Iterable):
        label = [] if label is None else [label]
    listing = read_truth(Path(path), split, TRAINING)
    return choose_classes(listing, list(map(str, label)), merge)


def choose_classes(listing: Listing, wanted: Sequence[str], merge: bool) -> Labels:
    """The labels of the classes that are wanted, or of all if none is named. `merge` makes one."""
    _check_sizes(listing)
    present, images = classes_of(listing), list(map(Path, listing.images))
    chosen = dict.fromkeys(_class_named(name, present, listing) for name in wanted)
    names = list(chosen) or sorted(present.values()) or [""]
    label = names[0] if len(names) == 1 else ""
    if merge and len(names) > 1:
        label = "+".join(names) if wanted else "object"
    elif "" in names and len(names) > 1:
        place = next(m.place for m in listing.marks if not (m.label or m.ignored or m.is_flat))
        remedy = "name it, make all one with --merge, or choose with --label"
        raise PartlibError(f"{place}: the box has no class; {remedy}: {quoted(names)}")
    boxes, ignored = _boxes(listing, {fold(name): label or name for name in names})
    return Labels(images, boxes, ignored, label, names, bool(wanted), merge, listing)


def no_class(truth: Listing, name: str) -> PartlibError:
    """The error for detections of a class that the truth does not know."""
    problem = f"{truth} has no class {name!r}; its classes are {quoted(truth.known_classes)}"
    return PartlibError(f"{problem}. Rename it, or make all one with --merge")


def classes_of(listing: Listing) -> dict[str, str]:
    """The classes that have objects, by their folded names."""
    names = dict.fromkeys(m.label for m in listing.marks if not m.ignored and not m.is_flat)
    return {fold(name): name for name in names}


def quoted(names: Iterable[str]) -> str:
    """Names of classes, for a message."""
    return shorten(", ".join(repr(name) for name in sorted(names) if name), 1000) or "not named"


def boxes_of(marks: list[Mark]) -> Floats:
    """The marks' boxes, none of which may end before it begins."""
    for mark in marks:
        if mark.box[2] < mark.box[0] or mark.box[3] < mark.box[1]:
            raise PartlibError(f"{mark.place}: the box has no area: it ends before it begins")
    return as_boxes([mark.box for mark in marks])


def _class_named(name: str, present: dict[str, str], listing: Listing) -> str:
    for spelling in (name, listing.class_names.get(name.strip(), name)):
        if fold(spelling) in present:
            return present[fold(spelling)]
    have = quoted(present.values())
    raise PartlibError(f"{listing}: no boxes of the class {name!r}; the classes are {have}")


def _boxes(listing: Listing, names: dict[str, str]) -> tuple[TrueBoxes, TrueBoxes]:
    """Each image's objects and ignored regions, of the classes whose folded names are given."""
    marks = defaultdict(list)
    for mark in listing.marks:
        # An ignored region with no class is ignored for every class.
        if (fold(mark.label) in names or (mark.ignored and not mark.label)) and not mark.is_flat:
            marks[mark.image, mark.ignored].append(mark)
    boxes = TrueBoxes(boxes_of(marks[image, False]) for image in listing.images)
    ignored = TrueBoxes(as_boxes([m.box for m in marks[image, True]]) for image in listing.images)
    boxes.labels, ignored.labels = (
        [
            np.array([names.get(fold(m.label), "") for m in marks[i, flag]], str)
            for i in listing.images
        ]
        for flag in (False, True)
    )
    boxes.criterion, ignored.difficult = listing.criterion, listing.difficult
    return boxes, ignored


def _check_sizes(listing: Listing) -> None:
    for name, sizes in listing.images.items():
        try:
            height, width = read_shape(name) if sizes else (0, 0)
        except PartlibError:  # it is reported if its pixels are needed
            continue
        for stated in sizes - {(width, height)}:
            cause = "turned, as by its EXIF tag," if stated == (height, width) else "resized"
            raise PartlibError(
                f"{listing}: {name} is {width} x {height} pixels, but its labels state "
                f"{stated[0]:g} x {stated[1]:g}; was it {cause} since they were drawn?"
            )

"""How data sets are laid out: their splits, their label files, and where the images are."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml

from partlib.errors import PartlibError
from partlib.io.folders import ImageFinder, absolute, child_named, files_under, is_unreadable, stem
from partlib.io.formats import read_file, yolo_marks
from partlib.io.listing import Listing, read_bytes, read_lines
from partlib.io.pictures import is_drawing

SPLITS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
"""The names of folders that are splits, and what each means."""
TRAINING, TESTING = ("trainval", "train"), ("test", "val")
LABEL_SUFFIXES, YAML_SUFFIXES = (".csv", ".tsv", ".json", ".xml"), (".yaml", ".yml")

_IMAGE_FOLDERS = ("jpegimages", "images")
_ROLES = ("annotations", "labels", *_IMAGE_FOLDERS)
_UIUC_FOLDERS = {"ellipse": "TestImages", "ellipsoid": "TestImages_Scale"}
_NAME_FILES = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt", "obj.names", "classes.names")
_SIGNS = {
    ".xml": rb"(?i)<(\w+:)?annotation[\s>]",
    ".json": rb'"shapes"\s*:',
    ".txt": rb"^(\xef\xbb\xbf)?(\s*[-\d.e]+\s){4}\s*[-\d.]",
    ".yaml": rb"(?m)^(\xef\xbb\xbf)?names\s*:",
}
"""What shows a file to be VOC's, LabelMe's or YOLO's, and not a stray."""

Splits = dict[str, Callable[[], Listing]]
Texts = dict[Path, Path | None]
"""Each image's YOLO file, if it has one."""


def read_truth(path: Path, split: str | None, usual: tuple[str, ...] = ()) -> Listing:
    """Read labels and look for their images: those of `split`, else of the first `usual` split."""
    if not (splits := splits_of(path)):
        if split is not None and path.exists():
            raise PartlibError(f"{path}: declares no splits, so --split does not apply")
        return _checked(_read_whole(path))
    by_meaning = {_meaning(name): name for name in splits}
    if len(splits) == 1 and not by_meaning.keys() & set(TESTING):
        usual = tuple(splits)
    for wanted in usual if split is None else [split]:
        if name := wanted if wanted in splits else by_meaning.get(_meaning(wanted)):
            listing = _checked(replace(splits[name](), source=path, split=name))
            if split or listing.marks:
                return listing
    problem = "choose a split" if split is None else f"no split {split!r}; choose one"
    raise PartlibError(f"{path}: {problem} with --split: {', '.join(splits)}")


def _meaning(split: str) -> str:
    return SPLITS.get(split.lower(), split.lower())


def _checked(listing: Listing) -> Listing:
    if listing.is_results:
        raise PartlibError(f"{listing}: a list of COCO results, not labels; the truth comes first")
    if not listing.images:
        raise PartlibError(f"{listing}: no images and no boxes are listed")
    return listing


def _read_whole(path: Path) -> Listing:
    if path.suffix.lower() in YAML_SUFFIXES and path.is_file():
        return _read_yolo(_texts_under(absolute(path.parent)), path, path)
    if not path.is_dir():
        return _read_files([path], path)
    if reader := folder_reader(path):
        return reader()
    _complete({}, path)
    files = ", ".join(map(str, files_under(path, LABEL_SUFFIXES)[:4]))
    hint = f"; to use a label file, name it: {files}" if files else ""
    raise PartlibError(f"{path}: no Pascal VOC or YOLO labels in it, nor LabelMe's{hint}")


def folder_reader(folder: Path) -> Callable[[], Listing] | None:
    """The reader of the format that labels the most images, so that a stray file cannot decide."""
    inner = child_named(folder, "annotations") or folder
    xml, json = (_sidecars(inner if inner.is_dir() else folder, s) for s in (".xml", ".json"))
    texts = _texts_under(absolute(folder))
    paired = [text for text in texts.values() if text]

    def read_yolo() -> Listing:
        return _read_yolo(_complete(texts, folder), folder)

    options: list[tuple[int, Callable[[], Listing]]] = [
        (len(xml), partial(_read_files, xml, folder)),
        (len(paired) if any(_is_label(text, ".txt") for text in paired) else 0, read_yolo),
        (len(json), partial(_read_files, json, folder)),
    ]
    if folder.resolve().name.lower() in SPLITS and (whole := _only_label_file(folder)):
        options.append((len(whole.images), lambda: whole))
    options.append((bool(paired), read_yolo))  # all empty, or not as YOLO's should be
    count, reader = max(options, key=lambda option: option[0])
    return reader if count else None


def _sidecars(folder: Path, suffix: str) -> list[Path]:
    """The VOC or LabelMe files. Empty ones among them are damaged labels, and not strays."""
    files = files_under(folder, [suffix])
    labels = [file for file in files if _is_label(file, suffix)]
    return labels and labels + [file for file in files if not read_bytes(file).strip(b"\0 \r\n")]


def _is_label(file: Path, kind: str) -> bool:
    return bool(re.search(_SIGNS[kind], read_bytes(file).replace(b"\0", b"")))


def _only_label_file(folder: Path) -> Listing | None:
    """The file that labels all of a split's folder, such as Roboflow's `_annotations.coco.json`."""
    images, listings = {image.stem for image in files_under(folder)}, []
    for file in folder.glob("[!.]*"):
        if file.suffix.lower() in LABEL_SUFFIXES and file.stem not in images:
            with suppress(PartlibError):
                listings.append(_checked(_read_files([file], file)))
    listings = [each for each in listings if not each.scored and not each.is_sidecar]
    return listings[0] if len(listings) == 1 else None


def _read_files(files: list[Path], source: Path) -> Listing:
    """Label files as one listing, by the path of each image, or by where a missing one belongs."""
    whole, finder, beside = Listing(source), ImageFinder(), cache(_sidecar_folders)
    owners: dict[str, tuple[Path, str, Path]] = {}
    for index, file in enumerate(files):
        part, paths = read_file(file), {}
        if index == 0:
            whole = replace(part, source=source, images={}, marks=[], files=files)
        folders = beside(file.parent) if part.is_sidecar else _listed_folders(part)
        for name, sizes in part.images.items():
            names = _sidecar_names(file, name) if part.is_sidecar else _spellings(name)
            path = finder.find(names, folders) or folders[0] / name
            its_file, its_name, path = owners.setdefault(os.path.realpath(path), (file, name, path))
            if its_file != file:
                raise PartlibError(f"{file}: another label file describes {path.name} too")
            if its_name != name and len(names) > 1 and not finder.find([name], folders):
                raise PartlibError(f"{file}: both {its_name} and {name} would be {path}")
            paths[name] = str(path)
            whole.images.setdefault(str(path), set()).update(sizes)
        whole.marks += [mark._replace(image=paths[mark.image]) for mark in part.marks]
        whole.image_ids = {key: paths[name] for key, name in part.image_ids.items()}
    return whole


def _sidecar_names(file: Path, stated: str) -> list[str]:
    """The file's own name first: tools leave the stated one stale when images are renamed."""
    names = [stated, Path(stated).name]
    return [*names, file.stem] if Path(stated).stem == file.stem else [file.stem, *names]


def _sidecar_folders(folder: Path) -> list[Path]:
    here = absolute(folder)
    return [here, *_twins(here, _IMAGE_FOLDERS), *_twins(here.parent, _IMAGE_FOLDERS)]


def _listed_folders(listing: Listing) -> list[Path]:
    """Where the images that one file lists may be, likeliest first."""
    here, name = listing.source.parent, listing.source.stem
    # instances_val2017.json describes val2017, and train_labels.csv describes train.
    splits = [name.rpartition("_")[2], name.partition("_")[0]]
    places = ["", "images", *splits, *(f"images/{split}" for split in splits), "data", "JPEGImages"]
    places.append(_UIUC_FOLDERS.get(listing.criterion, ""))
    folders = dict.fromkeys(root / place for root in (here, here / "..") for place in places)
    return list(filter(os.path.isdir, folders))


def _spellings(name: str, is_foreign: bool = False) -> list[str]:
    """A path that leads out of the data set may hold only its last folders on this computer.

    >>> _spellings("../store/0.png")
    ['../store/0.png', 'store/0.png', '0.png']
    """
    parts = name.replace("\\", "/").split("/")
    is_foreign = is_foreign or parts[0] == ".." or bool(PureWindowsPath(name).anchor)
    return ["/".join(parts[start:]) for start in range(len(parts) if is_foreign else 1)]


def _twins(folder: Path, names: tuple[str, ...]) -> list[Path]:
    """The folders that stand to `folder` as `labels/val` to `images/val`, under one of `names`."""
    twins = []
    for top in (folder, *folder.parents[:5]):
        inner, other = folder.relative_to(top).parts, child_named(top, *names)
        if inner and inner[0].lower() in _ROLES:
            twins += [root.joinpath(*inner[1:]) for root in (other, top) if root]
            break
        twins += [other.joinpath(*inner)] if other else []
    return [twin for twin in twins if twin.is_dir()]


def _texts_of(images: list[Path]) -> Texts:
    """A YOLO file stands under `labels` as its image is under `images`, or beside it."""

    @cache
    def near(folder: Path) -> dict[str, Path]:
        places = reversed([*_twins(folder, ("labels",)), folder])
        return {text.stem: text for place in places for text in place.glob("*.[tT][xX][tT]")}

    # A raw file beside its JPEG is the same picture.
    readable = {image.with_suffix("") for image in images if not is_unreadable(image)}
    images = [i for i in images if not is_unreadable(i) or i.with_suffix("") not in readable]
    return {image: near(image.parent).get(image.stem) for image in images}


def _texts_under(folder: Path) -> Texts:
    """The images of a folder of images, of labels or of both, without those that strayed there."""
    if child_named(folder, "labels") or not files_under(folder):
        folder = next(iter(_twins(folder, _IMAGE_FOLDERS)), folder)
    # YOLO's own plots and predictions go to `runs`.
    texts = _texts_of([i for i in files_under(folder) if "runs" not in i.relative_to(folder).parts])
    labelled = {image.parent for image, text in texts.items() if text}

    def is_background(image: Path) -> bool:
        way = {part.lower() for part in image.relative_to(folder.parent.parent).parts}
        return (image.parent in labelled or "images" in way) and not is_drawing(image)

    return {image: text for image, text in texts.items() if text or is_background(image)}


def _complete(texts: Texts, folder: Path) -> Texts:
    """The same texts, once it is clear that no YOLO file of the folder has lost its image."""
    folder, used = absolute(folder), {text for text in texts.values() if text}
    files = [file for place in {folder, *(t.parent for t in used)} for file in place.glob("*.txt")]
    for twin in _twins(folder, ("labels",))[:1]:
        files += files_under(twin, {".txt"}) if "labels" in str(twin).lower() else []
    for file in sorted(set(files) - used):
        if _is_label(file, ".txt"):
            raise PartlibError(f"{file}: the image that these labels describe is missing")
    return texts


def _read_yolo(texts: Texts, source: Path, names: Path | None = None) -> Listing:
    """An image with no YOLO file has no objects. `names` is the file that lists the classes."""
    files = [text for text in texts.values() if text]
    if files and not names:  # they may be up to two folders above `labels`, or above the file's
        way = [folder.name.lower() for folder in files[0].parents[:5]]
        folders = files[0].parents[: 3 + (way.index("labels") if "labels" in way else 0)]
        names = next(filter(None, map(_names_file, folders)), None)
    settings = _read_settings(names) if names else {"names": {}}
    listing = Listing(source, files=[*files, names or source], class_names=settings["names"])
    for image, text in texts.items():
        listing.images[str(image)] = set()
        if text:
            listing.marks += yolo_marks(text, image, settings["names"], "kpt_shape" in settings)
    return listing


def _names_file(folder: Path) -> Path | None:
    """A file with a usual name, or else the only YAML that lists classes, as `coco8.yaml` does."""
    files = (file for file in folder.glob("[!.]*.y*ml") if os.access(file, os.R_OK))
    named = [file for file in files if file.is_file() and _is_label(file, ".yaml")]
    only = named[0] if len(named) == 1 else None
    return child_named(folder, *_NAME_FILES[:3]) or only or child_named(folder, *_NAME_FILES[3:])


def _read_settings(path: Path) -> dict[str, Any]:
    """What YOLO's YAML or list of classes holds, with its `names` by number."""
    if path.suffix.lower() not in YAML_SUFFIXES:
        lines = read_lines(path)
        return {"names": {str(index - min(lines)): name for index, name in lines.items()}}
    try:
        # The base loader keeps every name as text: a class may be called "no".
        settings = yaml.load(read_bytes(path), yaml.BaseLoader)
        names = settings["names"]
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return settings | {"names": {str(index): name.strip() for index, name in pairs}}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise PartlibError(f"{path}: expected YAML that lists the classes under `names`") from None


def splits_of(path: Path) -> Splits:
    """The reader of each split that a data set declares. It is empty if there are none."""
    if path.suffix.lower() in YAML_SUFFIXES and path.is_file():
        return _yaml_splits(path) or splits_of(path.parent)
    splits = _own_splits(absolute(path)) if path.is_dir() else {}
    # An archive often unpacks to a folder around the data set, as VOCdevkit is around VOC2007.
    if not splits and not child_named(path, "annotations", "labels"):
        for folder in sorted(path.glob("[!.]*/")):
            if folder.name != "runs" and _own_splits(absolute(folder)):
                raise PartlibError(f"{path}: holds a set with splits; give its folder, {folder}")
    return splits


def _own_splits(folder: Path) -> Splits:
    root = folder.parent if folder.name.lower() in _ROLES else folder
    names = _names_file(root)
    return _voc_splits(root) or (names and _yaml_splits(names)) or _folder_splits(folder)


def _voc_splits(root: Path) -> Splits:
    sets, annotations = child_named(root, "imagesets"), child_named(root, "annotations")
    if not sets or not annotations:
        return {}
    lists = {file.stem: file for file in sorted((child_named(sets, "main") or sets).glob("*.txt"))}

    def read(file: Path) -> Listing:
        names = dict.fromkeys(stem(line) for line in read_lines(file).values())
        listing = _read_files([annotations / f"{name}.xml" for name in names], root)
        return replace(listing, files=[file, *listing.files])

    # A list such as `car_train` says which images of `train` hold a car.
    per_class = [name for name in lists if "_" in name and name.rpartition("_")[2] in lists]
    return {name: partial(read, file) for name, file in lists.items() if name not in per_class}


def _yaml_splits(file: Path) -> Splits:
    settings, here, finder = _read_settings(file), absolute(file.parent), ImageFinder()
    roots = [here / str(settings.get("path", "")), here]

    def listed_image(line: str, list_file: Path) -> Path:
        # Darknet's lists start from the folder above the set's, which they call `data`.
        if image := finder.find(_spellings(line, is_foreign=True), [list_file.parent, *roots]):
            return absolute(image)
        raise PartlibError(f"{list_file}: the image {line} is missing")

    def read(entries: str | list[str]) -> Listing:
        texts: Texts = {}
        for entry in map(str, entries if isinstance(entries, list) else [entries]):
            # Roboflow writes `../train/images` for a folder beside the file.
            places = (absolute(root / name) for name in _spellings(entry) for root in roots)
            if not (place := next(filter(os.path.exists, places), None)):
                raise PartlibError(f"{file}: {entry} is missing")
            if place.is_file():
                texts |= _texts_of([listed_image(x, place) for x in read_lines(place).values()])
            else:
                texts |= _complete(_texts_of(files_under(place)), place)
        return _read_yolo(texts, file, file)

    declared = [name for name in SPLITS if settings.get(name) not in (None, [], "", "null", "~")]
    return {name: partial(read, settings[name]) for name in declared}


def _folder_splits(folder: Path) -> Splits:
    found: dict[str, Path] = {}
    parents = [child_named(folder, name) for name in _ROLES]
    for parent in filter(None, [*parents[:2], folder, *parents[2:]]):  # labels before images
        for child in sorted(parent.glob("*/")):
            if child.name.lower() in SPLITS:
                found.setdefault(child.name, child)

    def read(child: Path) -> Listing:
        if files_under(child, (*LABEL_SUFFIXES, ".txt")) or folder_reader(child):
            return _read_whole(child)
        # Test images are often published without labels, and can still be searched.
        return _read_yolo(dict.fromkeys(files_under(child)), child)

    has_labels = any(map(folder_reader, found.values()))
    return {name: partial(read, child) for name, child in found.items() if has_labels}

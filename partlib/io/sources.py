"""Telling which format a file or folder is in, and which splits a data set declares."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath

from partlib.errors import PartlibError
from partlib.io import uiuc, yolo
from partlib.io.folders import child_named, files_under
from partlib.io.json_formats import read_json, read_labelme
from partlib.io.listing import ROLES, SPLITS, ImageFinder, Listing, read_bytes, read_lines, stem
from partlib.io.table import read_table
from partlib.io.xml_formats import read_voc, read_xml

TRAINING, TESTING = ("trainval", "train"), ("test", "val")
LABEL_SUFFIXES = (".csv", ".tsv", ".json", ".xml")
_NULL = ("", "null", "~")  # how YAML leaves a split out

Reader = Callable[[], Listing]


def read_truth(path: Path, split: str | None, usual: tuple[str, ...] = ()) -> Listing:
    """Read labels and look for their images: those of `split`, else of the first `usual` split."""
    if not (splits := splits_of(path)):
        if split is not None and path.exists():
            raise PartlibError(f"{path}: declares no splits, so --split does not apply")
        return _located(read_listing(path))
    by_meaning = {_meaning(name): name for name in splits}
    if split is None and len(splits) == 1 and not by_meaning.keys() & set(TESTING):
        usual = tuple(splits)
    for wanted in usual if split is None else [split]:
        if name := wanted if wanted in splits else by_meaning.get(_meaning(wanted)):
            listing = _located(replace(splits[name](), source=path, split=name))
            if split or any(listing.marks):
                return listing
    problem = "choose a split" if split is None else f"no split {split!r}; choose one"
    raise PartlibError(f"{path}: {problem} with --split: {', '.join(splits)}")


def _meaning(split: str) -> str:
    return SPLITS.get(split.lower(), split.lower())


def read_listing(path: Path, scored: bool = False) -> Listing:
    """Read a file or a whole folder of labels or, if `scored`, of detections."""
    if path.suffix.lower() in yolo.YAML_SUFFIXES and path.is_file():
        return yolo.read_yolo(yolo.texts_under(_absolute(path.parent)), path, path)
    if path.is_dir():
        if reader := folder_reader(path):
            return reader()
        yolo.without_orphans({}, _absolute(path))
        files = ", ".join(map(str, files_under(path, LABEL_SUFFIXES)[:4]))
        hint = f"; to use a label file, name it: {files}" if files else ""
        raise PartlibError(f"{path}: no Pascal VOC or YOLO labels in it, nor LabelMe's{hint}")
    data = read_bytes(path)
    # By content, since a pipe has no suffix and `--output` takes any.
    start = data[:4096].replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    is_json = path.suffix.lower() == ".json" and not scored
    if is_json or re.match(r'\{\s*["}]|\[\s*(\{|\]|$)', start):
        return read_json(data, path)
    if start.startswith("<"):
        return read_xml(data, path)
    if re.match(r"\d+\s*:\s*(\(|$)", start, re.MULTILINE):
        return uiuc.read_uiuc(data, path)
    return read_table(data, path, scored)


def folder_reader(folder: Path) -> Reader | None:
    """The reader of the format that labels the most images, so that a stray file cannot decide."""
    inner = child_named(folder, "annotations") or folder
    xml, json = (files_under(inner if inner.is_dir() else folder, {s}) for s in (".xml", ".json"))
    texts = yolo.texts_under(_absolute(folder))
    paired = [text for text in texts.values() if text]

    def read_texts() -> Listing:
        return yolo.read_yolo(yolo.without_orphans(texts, _absolute(folder)), folder)

    options: list[tuple[int, Reader]] = [
        (_holding(rb"(?i)<(\w+:)?annotation[\s>]", xml), partial(read_voc, xml, folder)),
        (len(paired) if any(map(yolo.is_label_text, paired)) else 0, read_texts),
        (_holding(rb'"shapes"\s*:', json), partial(read_labelme, json, folder)),
    ]
    if folder.resolve().name.lower() in SPLITS and (whole := _only_label_file(folder)):
        options.append((len(whole.records), lambda: whole))
    options.append((bool(paired), read_texts))  # all empty, or not as YOLO's should be
    count, reader = max(options, key=lambda option: option[0])
    return reader if count else None


def _holding(pattern: bytes, files: list[Path]) -> int:
    return sum(bool(re.search(pattern, read_bytes(file).replace(b"\0", b""))) for file in files)


def _only_label_file(folder: Path) -> Listing | None:
    """The file that labels all of a split's folder, such as Roboflow's `_annotations.coco.json`."""
    files = [path for path in folder.glob("[!.]*") if path.suffix.lower() in LABEL_SUFFIXES]
    images = {image.stem for image in files_under(folder)}
    listings = []
    for file in (file for file in files if file.stem not in images):
        with suppress(PartlibError):
            if not (listing := read_listing(file)).scored and not listing.files:
                listings.append(_located(listing))
    return listings[0] if len(listings) == 1 else None


def splits_of(path: Path) -> dict[str, Reader]:
    """The reader of each split that a data set declares. It is empty if there are none."""
    if path.suffix.lower() in yolo.YAML_SUFFIXES and path.is_file():
        return _yaml_splits(path) or splits_of(path.parent)
    if not path.is_dir():
        return {}
    if splits := _own_splits(_absolute(path)):
        return splits
    # An archive often unpacks to a folder around the data set, as VOCdevkit is around VOC2007.
    for folder in [] if child_named(path, "annotations", "labels") else sorted(path.glob("[!.]*/")):
        if folder.name != "runs" and _own_splits(_absolute(folder)):
            raise PartlibError(f"{path}: holds a data set with splits; give its folder, {folder}")
    return {}


def _own_splits(folder: Path) -> dict[str, Reader]:
    root = folder.parent if folder.name.lower() in ROLES else folder
    names_file = yolo.names_file_in(root)
    declared = _voc_splits(root) or (_yaml_splits(names_file) if names_file else {})
    return declared or _folder_splits(folder)


def _voc_splits(root: Path) -> dict[str, Reader]:
    sets, annotations = child_named(root, "imagesets"), child_named(root, "annotations")
    if not sets or not annotations:
        return {}
    lists = {file.stem: file for file in sorted((child_named(sets, "main") or sets).glob("*.txt"))}

    def read(file: Path) -> Listing:
        names = dict.fromkeys(stem(line) for line in read_lines(file).values())
        listing = read_voc([annotations / f"{name}.xml" for name in names], root)
        return replace(listing, files=[file, *listing.files])

    # A list such as `car_train` says which images of `train` hold a car.
    per_class = [name for name in lists if "_" in name and name.rpartition("_")[2] in lists]
    return {name: partial(read, file) for name, file in lists.items() if name not in per_class}


def _yaml_splits(file: Path) -> dict[str, Reader]:
    settings, here = yolo.read_settings(file), _absolute(file.parent)
    roots = [here / str(settings.get("path", "")), here]

    def read(entries: str | list[str]) -> Listing:
        texts: yolo.Texts = {}
        for entry in map(str, entries if isinstance(entries, list) else [entries]):
            # Roboflow writes `../train/images` for a folder beside the file.
            places = (_absolute(root / name) for name in _spellings(entry) for root in roots)
            if not (place := next((each for each in places if each.exists()), None)):
                raise PartlibError(f"{file}: {entry} is missing")
            more = yolo.texts_of(_listed(place, roots) if place.is_file() else files_under(place))
            texts |= more if place.is_file() else yolo.without_orphans(more, place)
        return yolo.read_yolo(texts, file, file)

    return {n: partial(read, settings[n]) for n in SPLITS if (settings.get(n) or "") not in _NULL}


def _listed(file: Path, roots: list[Path]) -> list[Path]:
    finder, images = ImageFinder(), []
    for index, line in read_lines(file).items():
        # Darknet's lists start from the folder above the set's, which they call `data`.
        if not (image := finder.find(_spellings(line, True), [file.parent, *roots])):
            raise PartlibError(f"{file}, line {index}: the image {line} is missing")
        images.append(_absolute(image))
    return images


def _folder_splits(folder: Path) -> dict[str, Reader]:
    found: dict[str, Path] = {}
    parents = [child_named(folder, name) for name in ROLES]
    for parent in filter(None, [*parents[:2], folder, *parents[2:]]):  # labels before images
        for child in sorted(parent.glob("*/")):
            if child.name.lower() in SPLITS:
                found.setdefault(child.name, child)
    if not any(map(folder_reader, found.values())):
        return {}

    def read(child: Path) -> Listing:
        is_bare = not files_under(child, (*LABEL_SUFFIXES, ".txt")) and not folder_reader(child)
        # Test images are often published without labels, and can still be searched.
        return (
            yolo.read_yolo(dict.fromkeys(files_under(child)), child)
            if is_bare
            else read_listing(child)
        )

    return {name: partial(read, child) for name, child in found.items()}


def _located(listing: Listing) -> Listing:
    """The listing by the path of each image, or by where it should be if it is missing."""
    if listing.is_results:
        raise PartlibError(f"{listing}: a list of COCO results, not labels; the truth comes first")
    if not listing.records:
        raise PartlibError(f"{listing}: no images and no boxes are listed")
    if listing.files:  # the readers of folders find the images themselves
        return listing
    finder, folders = ImageFinder(), _image_folders(listing)
    located = replace(listing, records={}, files=[listing.source])
    spellings: dict[str, tuple[str, Path]] = {}
    for name, record in listing.records.items():
        names = _spellings(name)
        path = finder.find(names, folders) or folders[0] / name
        first_name, path = spellings.setdefault(os.path.realpath(path), (name, path))
        if first_name != name and len(names) > 1 and not finder.find([name], folders):
            raise PartlibError(f"{listing}: both {first_name} and {name} would be {path}")
        merged = located.image(str(path))
        merged.marks += record.marks
        merged.sizes |= record.sizes
        merged.ids += record.ids
    return located


def _image_folders(listing: Listing) -> list[Path]:
    """Where the images of a label file may be, likeliest first."""
    here, name = listing.source.parent, listing.source.stem
    # instances_val2017.json describes val2017, and train_labels.csv describes train.
    splits = [name.rpartition("_")[2], name.partition("_")[0]]
    places = ["", "images", *splits, *(f"images/{split}" for split in splits), "data", "JPEGImages"]
    places += [uiuc.FOLDERS[listing.criterion]] if listing.criterion in uiuc.FOLDERS else []
    folders = dict.fromkeys(root / place for root in (here, here / "..") for place in places)
    return [here, *(folder for folder in folders if folder != here and folder.is_dir())]


def _spellings(name: str, is_foreign: bool = False) -> list[str]:
    """A path that leads out of the data set may hold only its last folders on this computer.

    >>> _spellings("../store/0.png")
    ['../store/0.png', 'store/0.png', '0.png']
    """
    parts = name.replace("\\", "/").split("/")
    is_foreign = is_foreign or parts[0] == ".." or bool(PureWindowsPath(name).anchor)
    return ["/".join(parts[start:]) for start in range(len(parts) if is_foreign else 1)]


def _absolute(path: Path) -> Path:
    """Links are not followed: `images` may be one, with `labels` beside it."""
    return Path(os.path.abspath(path))  # noqa: PTH100

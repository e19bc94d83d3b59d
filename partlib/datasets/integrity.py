"""Checking that a folder holds the UIUC database, whole and unchanged."""

import hashlib
from pathlib import Path

from partlib.errors import PartlibError
from partlib.io.uiuc import read_locations

_COUNTS = {
    "TrainImages/pos": 550,
    "TrainImages/neg": 500,
    "TestImages/test": 170,
    "TestImages_Scale/test": 108,
}
IMAGES = sorted(f"{stem}-{n}.pgm" for stem, count in _COUNTS.items() for n in range(count))
LABELS = ["trueLocations.txt", "trueLocations_Scale.txt"]

IMAGES_DIGEST = "d8ce799730a31aa5a09e1f0c396f678a4ee5d4672535c85ad5c445c60a643824"
LABELS_DIGEST = "425e936fafc60b53546a80700a0b7664ef0d1287bdd74c34bb19cc1aedd259c7"


def verify(folder: Path) -> None:
    """Raise a PartlibError that says what is wrong, if anything. Other files do not matter."""
    if missing := [name for name in IMAGES + LABELS if not (folder / name).is_file()]:
        others = f" and {len(missing) - 1:,} other files" if missing[1:] else ""
        raise PartlibError(f"it lacks {missing[0]}{others}")
    try:
        images, labels = images_digest(folder), labels_digest(folder)
    except (OSError, ValueError) as error:
        raise PartlibError(f"a file cannot be read: {error}") from error
    if images != IMAGES_DIGEST:
        raise PartlibError("an image differs from the published one")
    if labels != LABELS_DIGEST:
        raise PartlibError(f"{' or '.join(LABELS)} differs from the published one")


def images_digest(folder: Path) -> str:
    """The SHA-256 of what `sha256sum` prints for the images, sorted by name."""
    lines = (f"{_sha256((folder / name).read_bytes())}  {name}\n" for name in IMAGES)
    return _sha256("".join(lines).encode())


def labels_digest(folder: Path) -> str:
    """The SHA-256 of the labels' values, since copies differ in their line endings."""
    values = [
        (name, number, boxes[:, :3].round().astype(int).tolist())
        for name in LABELS
        for number, boxes in read_locations(folder / name).items()
    ]
    return _sha256(repr(values).encode())


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

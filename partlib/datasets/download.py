"""Finding the UIUC database on this computer or fetching it once, and checking that it is whole."""

import os
import shutil
import sys
import tarfile
import tempfile
import zlib
from functools import cache
from hashlib import sha256
from pathlib import Path

from partlib.errors import PartlibError
from partlib.io.formats import read_locations

_COMMIT = "a7ec771f3b601c4e5a2e885e58efd31dbf37a1fe"
ADDRESSES = (
    "https://cogcomp.seas.upenn.edu/Data/Car/CarData.tar.gz",
    f"https://github.com/gcr/arc-evaluator/raw/{_COMMIT}/CarData.tar.gz",
    f"https://github.com/gcr/arc-evaluator/archive/{_COMMIT}.tar.gz",
)

_CROPS = {"TrainImages/pos": 550, "TrainImages/neg": 500}
_COUNTS = _CROPS | {"TestImages/test": 170, "TestImages_Scale/test": 108}
IMAGES = sorted(f"{stem}-{n}.pgm" for stem, count in _COUNTS.items() for n in range(count))
LABELS = ["trueLocations.txt", "trueLocations_Scale.txt"]
IMAGES_DIGEST = "d8ce799730a31aa5a09e1f0c396f678a4ee5d4672535c85ad5c445c60a643824"
LABELS_DIGEST = "425e936fafc60b53546a80700a0b7664ef0d1287bdd74c34bb19cc1aedd259c7"
_LARGEST_FILE = 2**20
_REMEDY = "Set PARTLIB_DATA to an unpacked CarData folder"


class DatabaseUnavailableError(PartlibError):
    """The database is neither here nor to be had."""


def database_folder() -> Path:
    """The unpacked `CarData` folder, whose content is checked once in each process.

    It is the folder that `PARTLIB_DATA` names, or else one in the user's cache, downloaded on
    first use. `PARTLIB_DATA_URL` replaces the download addresses; spaces separate several.
    """
    if named := os.environ.get("PARTLIB_DATA"):
        return _supplied(Path(named).expanduser().absolute())
    import platformdirs

    addresses = tuple(os.environ.get("PARTLIB_DATA_URL", "").split()) or ADDRESSES
    return _cached(platformdirs.user_cache_path("partlib") / "CarData", addresses)


def digests(folder: Path) -> tuple[str, ...]:
    """The SHA-256 of what `sha256sum` prints for the images, and that of the labels' values.

    Copies of the label files differ in their line endings.
    """
    images = (f"{sha256((folder / name).read_bytes()).hexdigest()}  {name}\n" for name in IMAGES)
    labels = [
        (name, number, boxes[:, :3].round().astype(int).tolist())
        for name in LABELS
        for number, boxes in read_locations(folder / name).items()
    ]
    return tuple(sha256(text.encode()).hexdigest() for text in ("".join(images), repr(labels)))


def _fault(folder: Path) -> str | None:
    """What keeps a folder from being the database, if anything. Other files do not matter."""
    try:
        is_whole = digests(folder) == (IMAGES_DIGEST, LABELS_DIGEST)
    except (OSError, ValueError) as error:
        return f"a file cannot be read: {error}"
    return None if is_whole else "its images or labels differ from the published ones"


@cache
def _supplied(folder: Path) -> Path:
    found = folder / "CarData" if os.access(folder / "CarData", os.F_OK) else folder
    if fault := _fault(found):
        problem = f"{folder} is not the UIUC car database: {fault}"
        raise DatabaseUnavailableError(f"{problem}. {_REMEDY}, or unset it to download.")
    return found


@cache
def _cached(folder: Path, addresses: tuple[str, ...]) -> Path:
    from filelock import FileLock

    try:
        if _fault(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if _fault(folder):  # another process may have fetched it while this one waited
                    _fetch(folder, addresses)
    except OSError as error:
        problem = f"{folder}: cannot keep the UIUC car database: {error.strerror or error}"
        raise DatabaseUnavailableError(f"{problem}. {_REMEDY}.") from error
    return folder


def _fetch(folder: Path, addresses: tuple[str, ...]) -> None:
    """Try each address. The folder appears only when all of it has been checked."""
    failures = []
    for address in addresses:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            files = Path(scratch, "CarData")
            if not (fault := _download(address, files) or _fault(files)):
                shutil.rmtree(folder, ignore_errors=True)
                files.rename(folder)
                return
        failures.append(f"{address}: {fault}")
    raise DatabaseUnavailableError(
        f"cannot download the UIUC car database ({'; '.join(failures)}). "
        f"{_REMEDY}, or PARTLIB_DATA_URL to the address of a CarData.tar.gz."
    )


def _download(address: str, folder: Path) -> str | None:
    """Fetch an archive and unpack it. Returns what went wrong, if anything."""
    import pooch
    import requests

    print(f"Downloading the UIUC car database from {address}", file=sys.stderr)
    archive = folder.with_suffix(".tar.gz")
    try:
        pooch.HTTPDownloader(progressbar=True, chunk_size=2**14, timeout=20)(address, archive, None)
        _unpack(archive, folder)
    except (requests.ConnectionError, requests.Timeout):
        return "the server does not answer, or not securely"
    except (tarfile.TarError, EOFError, zlib.error):
        return "what it sent is not a whole .tar.gz archive"
    except (OSError, ValueError) as error:  # the rest of requests' errors are among these
        return str(error).partition(" for url")[0]
    return None


def _unpack(archive: Path, folder: Path) -> None:
    """Copy out the known files under their known names, so no member chooses where it goes."""
    with tarfile.open(archive) as members:
        for member in members:
            name = member.name.rpartition("CarData/")[2].removeprefix("./")
            if name in IMAGES + LABELS and member.isfile() and member.size <= _LARGEST_FILE:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(members.extractfile(member).read())  # type: ignore[union-attr]

"""Finding a data set on this computer or fetching it once, and checking that it is whole."""

import os
import shutil
import sys
import tarfile
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from partlib.errors import PartlibError
from partlib.io.formats import read_locations

_LARGEST_FILE = 2**20


class DatabaseUnavailableError(PartlibError):
    """A data set is neither here nor to be had."""


@dataclass(frozen=True, eq=False)
class DataSet:
    """Where a published data set is to be had, and how to recognise it."""

    name: str
    folder: str  # in an archive, and in the cache
    variable: str  # names a copy; with _URL after it, other addresses
    addresses: tuple[str, ...]
    files: list[str]  # the only ones that are taken from an archive
    contents: Callable[[Path], tuple[list[str], object]]  # its images' names, its labels' values
    digests: tuple[str, ...]

    @property
    def remedy(self) -> str:
        return f"Set {self.variable} to an unpacked {self.folder} folder"

    def locate(self) -> Path:
        """The folder that `variable` names, or a copy beside the cars, or the one in the cache."""
        if named := os.environ.get(self.variable):
            return _supplied(self, Path(named).expanduser().absolute())
        if named := os.environ.get(CARS.variable):
            cars = Path(named).expanduser().absolute()  # or the folder that holds them
            for place in cars.parent, cars:
                for name in self.folder, self.folder.lower():
                    with suppress(DatabaseUnavailableError):
                        return _supplied(self, place / name)
        import platformdirs

        addresses = tuple(os.environ.get(f"{self.variable}_URL", "").split()) or self.addresses
        return _cached(self, platformdirs.user_cache_path("partlib") / self.folder, addresses)

    def digests_of(self, folder: Path) -> tuple[str, ...]:
        """The SHA-256 of what `sha256sum` prints for the images, and that of the labels' values.

        Copies of the label files differ in their line endings.
        """
        names, labels = self.contents(folder)
        images = (f"{sha256((folder / name).read_bytes()).hexdigest()}  {name}\n" for name in names)
        return tuple(sha256(text.encode()).hexdigest() for text in ("".join(images), repr(labels)))


_CROPS = {"TrainImages/pos": 550, "TrainImages/neg": 500}
_COUNTS = _CROPS | {"TestImages/test": 170, "TestImages_Scale/test": 108}
IMAGES = sorted(f"{stem}-{n}.pgm" for stem, count in _COUNTS.items() for n in range(count))
LABELS = ["trueLocations.txt", "trueLocations_Scale.txt"]
_SPLITS = [f"ImageSets/Main/{split}.txt" for split in ("train", "val", "trainval", "test")]
_CELL_IMAGE, _CELL_LABEL = "JPEGImages/{}.jpg".format, "Annotations/{}.xml".format
_CELL_STEMS = [f"BloodImage_{n:05}" for n in range(411)]  # some numbers are not used


def _cars(folder: Path) -> tuple[list[str], object]:
    return IMAGES, [
        (name, number, boxes[:, :3].round().astype(int).tolist())
        for name in LABELS
        for number, boxes in read_locations(folder / name).items()
    ]


def _cells(folder: Path) -> tuple[list[str], object]:
    splits = [(folder / name).read_text("utf-8").split() for name in _SPLITS]
    stems = sorted(set(_CELL_STEMS) & set().union(*splits))
    labels = [(folder / _CELL_LABEL(stem)).read_text("utf-8").split() for stem in stems]
    return [*map(_CELL_IMAGE, stems)], splits + labels


_CARS_COMMIT = "a7ec771f3b601c4e5a2e885e58efd31dbf37a1fe"
CARS = DataSet(
    name="the UIUC car database",
    folder="CarData",
    variable="PARTLIB_DATA",
    addresses=(
        "https://cogcomp.seas.upenn.edu/Data/Car/CarData.tar.gz",
        f"https://github.com/gcr/arc-evaluator/raw/{_CARS_COMMIT}/CarData.tar.gz",
        f"https://github.com/gcr/arc-evaluator/archive/{_CARS_COMMIT}.tar.gz",
    ),
    files=IMAGES + LABELS,
    contents=_cars,
    digests=(
        "d8ce799730a31aa5a09e1f0c396f678a4ee5d4672535c85ad5c445c60a643824",
        "425e936fafc60b53546a80700a0b7664ef0d1287bdd74c34bb19cc1aedd259c7",
    ),
)
_CELLS_COMMIT = "d272fb14cdff6e473fafeeeba32aba5f560e9e43"
BLOOD_CELLS = DataSet(
    name="the BCCD data set",
    folder="BCCD",
    variable="PARTLIB_BCCD",
    addresses=(f"https://github.com/Shenggan/BCCD_Dataset/archive/{_CELLS_COMMIT}.tar.gz",),
    files=[*_SPLITS, *map(_CELL_IMAGE, _CELL_STEMS), *map(_CELL_LABEL, _CELL_STEMS)],
    contents=_cells,
    digests=(
        "4ee43cbc652934bcdb711870cd9ec225ae733e89a785b2c248a044c7c468c2e0",
        "7cdba2108399be3c0d4d25266d465536199495c50ffaf4596457c1c6a3cba0f2",
    ),
)


def database_folder() -> Path:
    """The unpacked `CarData` folder, whose content is checked once in each process.

    It is the folder that `PARTLIB_DATA` names, or else one in the user's cache, downloaded on
    first use. `PARTLIB_DATA_URL` replaces the download addresses; spaces separate several.
    """
    return CARS.locate()


def blood_cells_folder() -> Path:
    """The `BCCD` folder: blood cells of three classes in Pascal VOC's layout (shenggan; MIT).

    As `database_folder`, with `PARTLIB_BCCD` and `PARTLIB_BCCD_URL`. A whole `BCCD` or `bccd`
    folder beside the cars of `PARTLIB_DATA` spares the download.
    """
    return BLOOD_CELLS.locate()


def _fault(data: DataSet, folder: Path) -> str | None:
    """What keeps a folder from being the data set, if anything. Other files do not matter."""
    try:
        is_whole = data.digests_of(folder) == data.digests
    except (OSError, ValueError) as error:
        return f"a file cannot be read: {error}"
    return None if is_whole else "its images or labels differ from the published ones"


@cache
def _supplied(data: DataSet, folder: Path) -> Path:
    found = folder / data.folder if os.access(folder / data.folder, os.F_OK) else folder
    if fault := _fault(data, found):
        problem = f"{folder} is not {data.name}: {fault}"
        raise DatabaseUnavailableError(f"{problem}. {data.remedy}, or unset it to download.")
    return found


@cache
def _cached(data: DataSet, folder: Path, addresses: tuple[str, ...]) -> Path:
    from filelock import FileLock

    try:
        if _fault(data, folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if _fault(data, folder):  # another process may have fetched it meanwhile
                    _fetch(data, folder, addresses)
    except OSError as error:
        problem = f"{folder}: cannot keep {data.name}: {error.strerror or error}"
        raise DatabaseUnavailableError(f"{problem}. {data.remedy}.") from error
    return folder


def _fetch(data: DataSet, folder: Path, addresses: tuple[str, ...]) -> None:
    """Try each address. The folder appears only when all of it has been checked."""
    failures = []
    for address in addresses:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            files = Path(scratch, data.folder)
            if not (fault := _download(data, address, files) or _fault(data, files)):
                shutil.rmtree(folder, ignore_errors=True)
                files.rename(folder)
                return
        failures.append(f"{address}: {fault}")
    raise DatabaseUnavailableError(
        f"cannot download {data.name} ({'; '.join(failures)}). "
        f"{data.remedy}, or {data.variable}_URL to the address of a {data.folder}.tar.gz."
    )


def _download(data: DataSet, address: str, folder: Path) -> str | None:
    """Fetch an archive and unpack it. Returns what went wrong, if anything."""
    import pooch
    import requests

    print(f"Downloading {data.name} from {address}", file=sys.stderr)
    archive = folder.with_suffix(".tar.gz")
    try:
        pooch.HTTPDownloader(progressbar=True, chunk_size=2**14, timeout=20)(address, archive, None)
        _unpack(data, archive, folder)
    except (requests.ConnectionError, requests.Timeout):
        return "the server does not answer, or not securely"
    except (tarfile.TarError, EOFError, zlib.error):
        return "what it sent is not a whole .tar.gz archive"
    except (OSError, ValueError) as error:  # the rest of requests' errors are among these
        return str(error).partition(" for url")[0]
    return None


def _unpack(data: DataSet, archive: Path, folder: Path) -> None:
    """Copy out the known files under their known names, so no member chooses where it goes."""
    with tarfile.open(archive) as members:
        for member in members:
            name = member.name.rpartition(f"{data.folder}/")[2].removeprefix("./")
            if name in data.files and member.isfile() and member.size <= _LARGEST_FILE:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(members.extractfile(member).read())  # type: ignore[union-attr]

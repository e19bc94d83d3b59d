"""Finding the UIUC database on this computer, or fetching it once."""

import gzip
import os
import shutil
import sys
import tarfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from partlib.datasets.integrity import IMAGES, LABELS, verify
from partlib.errors import PartlibError

ADDRESSES = (
    "https://cogcomp.seas.upenn.edu/Data/Car/CarData.tar.gz",
    "https://github.com/gcr/arc-evaluator/raw/a7ec771f3b601c4e5a2e885e58efd31dbf37a1fe/CarData.tar.gz",
)
_LARGEST_FILE = 2**20
_REMEDY = (
    "Set PARTLIB_DATA to an unpacked CarData folder, "
    "or PARTLIB_DATA_URL to the address of a CarData.tar.gz."
)


class DatabaseUnavailableError(PartlibError):
    """The database is neither here nor to be had."""


def database_folder() -> Path:
    """The unpacked `CarData` folder, whose content is checked once in each process.

    It is the folder that `PARTLIB_DATA` names, or else one in the user's cache, downloaded on
    first use. `PARTLIB_DATA_URL` replaces the download addresses; spaces separate several.
    """
    if named := os.environ.get("PARTLIB_DATA"):
        folder = _supplied(Path(named).expanduser().absolute())
        # Kernels that this process starts have another working directory.
        os.environ["PARTLIB_DATA"] = str(folder)
        return folder
    import pooch

    addresses = tuple(os.environ.get("PARTLIB_DATA_URL", "").split()) or ADDRESSES
    return _cached(pooch.os_cache("partlib") / "CarData", addresses)


@cache
def _supplied(folder: Path) -> Path:
    try:
        if not folder.is_dir():
            raise PartlibError("it is not a folder")
        found = folder / "CarData" if (folder / "CarData").is_dir() else folder
        verify(found)
    except (OSError, PartlibError) as error:
        raise DatabaseUnavailableError(
            f"{folder} is not the UIUC car database: {error}. "
            "Set PARTLIB_DATA to an unpacked CarData folder, or unset it to download one."
        ) from error
    return found


@cache
def _cached(folder: Path, addresses: tuple[str, ...]) -> Path:
    from filelock import FileLock

    try:
        if not _is_whole(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                # Another process may have fetched it while this one waited.
                if not _is_whole(folder):
                    _fetch(folder, addresses)
    except OSError as error:
        raise DatabaseUnavailableError(
            f"{folder}: cannot keep the UIUC car database here: {error.strerror or error}. "
            "Set PARTLIB_DATA to an unpacked CarData folder."
        ) from error
    return folder


def _is_whole(folder: Path) -> bool:
    with suppress(PartlibError):
        verify(folder)
        return True
    return False


def _fetch(folder: Path, addresses: tuple[str, ...]) -> None:
    """Try each address. The folder appears only when all of it has been checked."""
    scratch = folder.with_suffix(".partial")
    failures = []
    for address in addresses:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            _download(address, scratch / "archive")
            _unpack(scratch / "archive", scratch / "files")
            verify(scratch / "files")
        except PartlibError as error:
            failures.append(f"{address}: {error}")
        else:
            shutil.rmtree(folder, ignore_errors=True)
            (scratch / "files").rename(folder)
            return
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    raise DatabaseUnavailableError(
        f"cannot download the UIUC car database ({'; '.join(failures)}). {_REMEDY}"
    )


def _download(address: str, archive: Path) -> None:
    import pooch
    import requests

    print(f"Downloading the UIUC car database from {address}", file=sys.stderr)
    try:
        pooch.HTTPDownloader(progressbar=True, chunk_size=2**14, timeout=20)(address, archive, None)
    except requests.HTTPError as error:
        raise PartlibError(f"the server answered {str(error).partition(' for url')[0]}") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise PartlibError("the download was cut off") from error
    except requests.exceptions.SSLError as error:
        raise PartlibError("no secure connection could be made") from error
    except (requests.ConnectionError, requests.Timeout) as error:
        raise PartlibError("the server does not answer") from error
    except (requests.RequestException, ValueError) as error:
        raise PartlibError(str(error)) from error


def _unpack(archive: Path, folder: Path) -> None:
    """Copy out the known files under their known names, so no member chooses where it goes."""
    wanted = set(IMAGES + LABELS)
    try:
        with tarfile.open(archive) as members:
            for member in members:
                name = member.name.rpartition("CarData/")[2].removeprefix("./")
                if name in wanted and member.isfile() and member.size <= _LARGEST_FILE:
                    content = members.extractfile(member)
                    assert content is not None
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(content.read())
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise PartlibError("what it sent is not a whole .tar.gz archive") from error

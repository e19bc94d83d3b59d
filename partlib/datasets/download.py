"""Finding the UIUC database on this computer, or fetching it once."""

import os
from pathlib import Path

from partlib.base.errors import PartlibError


class DatabaseUnavailableError(PartlibError):
    """The database is neither here nor to be had."""


def database_folder() -> Path:
    """The unpacked `CarData` folder."""
    if "PARTLIB_DATA" not in os.environ:
        raise DatabaseUnavailableError("set PARTLIB_DATA to an unpacked CarData folder")
    return Path(os.environ["PARTLIB_DATA"])

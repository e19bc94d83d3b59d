"""Hiding a dependency's warnings, safely among threads."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def ignoring_warnings(package: str) -> Iterator[None]:
    """Ignore the warnings of one package's modules, in all threads, until the block ends.

    `catch_warnings` puts back all filters as it found them, so threads that leave it out of turn
    undo each other. This adds one filter and takes that one away.
    """
    filters: Any = warnings.filters
    entry = "ignore", None, Warning, re.compile(rf"{package}\."), 0
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):  # the program has reset its filters
            filters.remove(entry)

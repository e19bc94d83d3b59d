"""The chapters with their outputs: executed, by way of Jupyter Book's cache, or as stored."""

import hashlib
import shutil
import sys
from importlib.metadata import distributions
from pathlib import Path

from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from nbformat import NotebookNode

import partbook
import partlib
from partbook.site import chapters
from partbook.site.data import Folders, data_for
from partbook.site.execution import execute_chapters


def fingerprint(book: Path) -> str:
    """A digest of what the outputs depend on besides the cells, which the cache alone goes by.

    That is the library, partbook, any other file beside the chapters, and all installed versions.
    """
    versions = sorted({f"{each.name} {each.version}" for each in distributions()})
    digest = hashlib.sha256(f"{sys.version} {versions}".encode())
    scripts = set(book.glob(chapters.SCRIPTS))
    for folder in Path(partlib.__path__[0]), Path(partbook.__path__[0]), book / "notebooks":
        for path in sorted(set(folder.rglob("*")) - scripts):
            name = path.relative_to(folder)
            is_litter = any(part.startswith((".", "__pycache__")) for part in name.parts)
            if path.is_file() and path.suffix != ".ipynb" and not is_litter:
                digest.update(bytes(name) + path.read_bytes())
    return digest.hexdigest()[:16]


def current_cache(book: Path, build_folder: Path) -> Path:
    """The cache's folder, named by the `fingerprint`. A new one replaces its outdated siblings."""
    folder = build_folder / ".jupyter_cache" / fingerprint(book)
    if not folder.exists():
        shutil.rmtree(folder.parent, ignore_errors=True)
        folder.mkdir(parents=True)
    return folder


def executed_chapters(book: Path, cache_folder: Path, folders: Folders) -> dict[Path, NotebookNode]:
    """The notebook of each script whose data is here. Those that the cache lacks are executed."""
    cache = get_cache(cache_folder)
    blank = {script: chapters.read_script(script) for script in chapters.slowest_first(book)}
    blank = {script: blank[script] for script in blank if data_for(blank[script]) in folders}
    known = {record.hashkey for record in cache.list_cache_records()}
    new = [each for each in blank if cache.create_hashed_notebook(blank[each])[1] not in known]
    for script, executed in execute_chapters(new, folders):
        bundle = CacheBundleIn(executed, str(script))
        cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
    return {each: cache.merge_match_into_notebook(blank[each])[1] for each in blank}


def stored_chapters(book: Path) -> dict[Path, NotebookNode]:
    """Each script's stored notebook."""
    return {script: chapters.read_stored(script) for script in chapters.find_chapters(book)}

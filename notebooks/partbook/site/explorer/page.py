"""Writing the explorer's files: `python -m partbook.site.explorer.page FOLDER`.

Data is written as scripts, because a page opened from disk may load those and may not fetch.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import Any

from bokeh.resources import Resources

from partbook.figures.style import BOXES
from partbook.site.data import Folders
from partbook.site.execution import worker_environment
from partbook.site.explorer.figures import plots
from partbook.site.explorer.searches import Detectors
from partbook.site.explorer.views import explore, pack
from partlib.datasets import Benchmark, multi_scale, single_scale
from partlib.errors import PartlibError

FOLDER = "_explorer"
_HERE = Path(__file__).parent


def panel(address: str) -> str:
    """The HTML for a page that reaches the explorer's files by this relative address."""
    keys = (
        f'<span><i style="outline: 2px {dashes} {colour}"></i> {kind}</span>'
        for kind, (colour, dashes) in BOXES.items()
    )
    template = Template((_HERE / "explorer.html").read_text(encoding="utf-8"))
    return template.substitute(address=address, legend=" ".join(keys))


@contextmanager
def computing(cache: Path, target: Path, folders: Folders) -> Iterator[None]:
    """Fill `cache` in another process while the block runs, unless it is full; then copy it."""
    if (cache / "start.js").exists():
        yield
    else:
        command = [sys.executable, "-m", "partbook.site.explorer.page", str(cache)]
        with subprocess.Popen(command, env=worker_environment(folders)) as process:
            try:
                yield
                if process.wait():
                    raise PartlibError("the explorer could not be computed; see the error above")
            finally:
                process.kill()
    shutil.copytree(cache, target, dirs_exist_ok=True)


def write_explorer(detectors: Detectors, benchmarks: Sequence[Benchmark], folder: Path) -> None:
    """Fill the folder. `start.js` comes last, and so shows that the rest is there."""
    folder.mkdir(parents=True, exist_ok=True)
    sets = [_write_set(detectors, each, place, folder) for place, each in enumerate(benchmarks)]
    (bokeh,) = Resources(mode="absolute", components=["bokeh"]).js_files
    shutil.copy(bokeh, folder / "bokeh.js")
    shutil.copy(_HERE / "explorer.js", folder)
    _write_call(folder / "start.js", "start", plots(detectors.names), sets)


def _write_set(
    detectors: Detectors, benchmark: Benchmark, place: int, folder: Path
) -> dict[str, Any]:
    searches = [detectors.search(image, benchmark.widths) for image in benchmark.images]
    sliders, views = {}, {}
    for name in detectors.names:
        sliders[name], views[name] = explore([each[name] for each in searches], benchmark)
    for number, (image, truth) in enumerate(zip(benchmark.images, benchmark.truth, strict=True)):
        own = {name: each[number] for name, each in views.items()}
        content = {"photo": pack(image), "truth": truth.tolist(), "views": own}
        _write_call(folder / f"{place}-{number}.js", "receive", f"{place}-{number}", content)
    return {"name": benchmark.name, "images": len(benchmark.images), "sliders": sliders}


def _write_call(path: Path, function: str, *arguments: Any) -> None:
    text = json.dumps(arguments, separators=(",", ":"))
    path.write_text(f"explorer.{function}(...{text});\n", encoding="utf-8")


if __name__ == "__main__":
    write_explorer(Detectors(), [single_scale(), multi_scale()], Path(sys.argv[1]))

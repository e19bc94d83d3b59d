"""Writing the explorer's files.

Data is written as scripts, because a page opened from disk may load those and may not fetch.
"""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

from bokeh.resources import Resources
from joblib import Parallel, cpu_count, delayed

from partbook.figures.style import BOXES
from partbook.site.explorer.figures import plots
from partbook.site.explorer.views import explore, pack
from partlib.datasets.benchmark import Benchmark
from partlib.detector import Detector

_HERE = Path(__file__).parent


def write_explorer(
    detectors: Mapping[str, Detector], benchmarks: Sequence[Benchmark], folder: Path, address: str
) -> str:
    """Fill `folder`, and return the HTML for a page that reaches it by the relative `address`."""
    folder.mkdir(parents=True, exist_ok=True)
    sets = [_write_set(detectors, each, place, folder) for place, each in enumerate(benchmarks)]
    (bokeh,) = Resources(mode="absolute", components=["bokeh"]).js_files
    for script in bokeh, _HERE / "explorer.js":
        shutil.copy(script, folder)
    _write_call(folder / "start.js", "start", address, plots(), sets)
    keys = (
        f'<span><i style="outline: 2px {dashes} {colour}"></i> {kind}</span>'
        for kind, (colour, dashes) in BOXES.items()
    )
    template = Template((_HERE / "explorer.html").read_text(encoding="utf-8"))
    return template.substitute(address=address, bokeh=Path(bokeh).name, legend=" ".join(keys))


def _write_set(
    detectors: Mapping[str, Detector], benchmark: Benchmark, place: int, folder: Path
) -> dict[str, Any]:
    jobs = (delayed(explore)(detector, benchmark) for detector in detectors.values())
    results = dict(zip(detectors, Parallel(min(cpu_count(), len(detectors)))(jobs), strict=True))
    for number, (image, truth) in enumerate(zip(benchmark.images, benchmark.truth, strict=True)):
        views = {name: result.views[number] for name, result in results.items()}
        content = {"photo": pack(image), "truth": truth.tolist(), "views": views}
        _write_call(folder / f"{place}-{number}.js", "receive", f"{place}-{number}", content)
    sliders = {name: result.slider for name, result in results.items()}
    return {"name": benchmark.name, "images": len(benchmark.images), "sliders": sliders}


def _write_call(path: Path, function: str, *arguments: Any) -> None:
    text = json.dumps(arguments, separators=(",", ":"))
    path.write_text(f"explorer.{function}(...{text});\n", encoding="utf-8")

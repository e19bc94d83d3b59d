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

from partbook.experiments import run
from partbook.explorer.figures import plots
from partbook.explorer.views import pack, slider, stop_places, view
from partbook.style import BOXES
from partlib.datasets.benchmark import Benchmark
from partlib.detectors.detector import Detector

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
        f'<span><i style="border: 3px {dashes} {colour}"></i> {kind}</span>'
        for kind, (colour, dashes) in BOXES.items()
    )
    template = Template((_HERE / "explorer.html").read_text(encoding="utf-8"))
    return template.substitute(address=address, bokeh=Path(bokeh).name, legend=" ".join(keys))


def _write_set(
    detectors: Mapping[str, Detector], benchmark: Benchmark, place: int, folder: Path
) -> dict[str, Any]:
    sliders = {}
    views: list[dict[str, Any]] = [{} for _ in benchmark.images]
    for name, detector in detectors.items():
        result = run(detector, benchmark)
        curve = result.evaluation.curve()
        sliders[name], thresholds = slider(curve), curve.thresholds[stop_places(curve)]
        for number, by_detector in enumerate(views):
            by_detector[name] = view(detector, result, number, thresholds)
    for number, (image, truth) in enumerate(zip(benchmark.images, benchmark.truth, strict=True)):
        content = {"photo": pack(image), "truth": truth.tolist(), "views": views[number]}
        _write_call(folder / f"{place}-{number}.js", "receive", f"{place}-{number}", content)
    return {"name": benchmark.name, "images": len(views), "sliders": sliders}


def _write_call(path: Path, function: str, *arguments: Any) -> None:
    text = json.dumps(arguments, separators=(",", ":"))
    path.write_text(f"explorer.{function}(...{text});\n", encoding="utf-8")

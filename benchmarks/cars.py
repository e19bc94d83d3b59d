"""Every method and both settings of the OpenCV HOG peer, on the UIUC car database.

Accuracy is the mean of seeds 0 to 4 by the 2004 paper's criteria; the peer has no seed. The
mosaic is one 1920x1080 frame of test set II images, searched over the same widths as that set.
Detection time is the processor time of the whole `detect` call, from array to boxes, on one
thread, with images in memory and compiled code warm. Detectors take turns, the best of five
rounds counts, and the ratio is to the peer at stride 4 in the same run. Training is the whole
`fit`, threshold included: the median over seeds of its wall time on all cores, and of its
processor time, which is what one thread would take. Name methods as arguments to measure only
those, and the cascade.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import ROUNDS, show, show_method, timed
from PIL import Image

from partbook.experiments import (
    HogPeer,
    car_free_photographs,
    changed_sets,
    mosaic,
    run,
    seconds_per_image,
)
from partlib import Detector
from partlib.datasets import Benchmark, multi_scale, single_scale, training_crops
from partlib.methods import METHODS

SEEDS = range(5)
PEER = "HOG, stride 4"
FIRST = "detect, small, the first time"

Models = dict[str, list[Detector] | list[HogPeer]]


def train_all(methods: list[str]) -> Models:
    crops, models, rows = training_crops(), {}, []
    makers = {name: [Detector(method=name, random_state=n) for n in SEEDS] for name in methods}
    makers |= {f"HOG, stride {stride}": [HogPeer(stride=stride)] for stride in (4, 8)}
    for name, detectors in makers.items():
        fits = [timed(lambda detector=detector: detector.fit(*crops)) for detector in detectors]
        wall, cpu = np.median([fit[1:] for fit in fits], axis=0)
        models[name] = detectors
        rows.append({"Detector": name, "Wall": f"{wall:.1f} s", "Processor": f"{cpu:.1f} s"})
    show("Training", rows)
    return models


def accuracy(detectors: list[Detector] | list[HogPeer], benchmark: Benchmark) -> dict[str, str]:
    results = []
    for detector in detectors:
        evaluation = run(detector, benchmark).evaluation
        curve, own = evaluation.curve(), evaluation.at(detector.threshold_)
        results.append([curve.equal_error_recall, curve.best_f_measure, own.f_measure])
    names = "Recall at equal error", "Best F", "F at own threshold"
    return {name: f"{mean:.1%}" for name, mean in zip(names, np.mean(results, 0), strict=True)}


def compare(models: Models, benchmark: Benchmark) -> None:
    scores = {name: accuracy(detectors, benchmark) for name, detectors in models.items()}
    seconds = seconds_per_image({name: each[0] for name, each in models.items()}, benchmark, ROUNDS)
    rows = [
        {"Detector": name, **scores[name], "Per image": f"{1000 * time:.2f} ms"}
        | {"Speed": f"{seconds[PEER] / time:.2f}x"}
        for name, time in seconds.items()
    ]
    show(f"On {benchmark.name} ({sum(map(len, benchmark.truth))} cars)", rows)


def outside(models: Models, test_sets: list[Benchmark]) -> None:
    rows: dict[str, dict[str, str]] = {}
    for test_set in test_sets:
        for change, changed in changed_sets(test_set).items():
            row = rows.setdefault(change, {"Change": change})
            for name in "cascade", PEER:
                recall = accuracy(models[name], changed)["Recall at equal error"]
                row[f"{name}, {test_set.name}"] = recall
    show("Recall at equal error on worse pictures", [*rows.values()])
    photographs = car_free_photographs().values()
    megapixels, rates = sum(image.size for image in photographs) / 1e6, {}
    for name in "cascade", PEER:
        counts = [len(d.detect(i, (83, i.shape[1]))) for d in models[name] for i in photographs]
        rates[name] = f"{sum(counts) / len(models[name]) / megapixels:.2f}"
    show("False detections per megapixel on car-free photographs", [rates])


def command_line(frame: Benchmark) -> None:
    """Whole processes, started by a small parent so that its peak memory is the child's alone."""
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    pictures = {
        "small": (150, 200),
        "12 megapixels": (3000, 4000),
        "120 megapixels": (10000, 12000),
    }
    rows = []
    with TemporaryDirectory() as folder:
        commands = {"--help": ["--help"]}
        for name, (height, width) in pictures.items():
            path = Path(folder, f"{name}.jpg")
            pixels = np.tile(frame.images[0], (height // 1080 + 1, width // 1920 + 1))
            Image.fromarray(pixels[:height, :width]).convert("RGB").save(path, quality=90)
            commands[f"detect, {name}"] = ["detect", str(path)]
        Path(folder, "many").mkdir()
        for number in range(500):
            piece = frame.images[0][number % 300 :, number:][:768, :1024]
            Image.fromarray(piece).convert("RGB").save(Path(folder, "many", f"{number}.jpg"))
        for jobs in "12":
            commands[f"detect, 500 pictures, --jobs {jobs}"] = [
                "detect",
                f"{folder}/many",
                "-j",
                jobs,
            ]
        commands[FIRST] = commands["detect, small"]
        for name, arguments in commands.items():
            command = [sys.executable, "-c", measure, sys.executable, "-m", "partlib", *arguments]
            empty_cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"} if name == FIRST else {}
            rounds, env = range(1 if empty_cache else 2), os.environ | empty_cache
            tries = [subprocess.check_output(command, env=env).split() for _ in rounds]
            seconds, peak = np.array(tries, float).min(axis=0)
            megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
            rows.append(
                {"partlib": name, "Wall": f"{seconds:.2f} s", "Memory": f"{megabytes:.0f} MB"}
            )
    show("The command line, on colour JPEGs full of cars, at all sizes", rows)


def main() -> None:
    show_method(__doc__)
    models, test_sets = (
        train_all([*dict.fromkeys(["cascade", *sys.argv[1:]])] if sys.argv[1:] else [*METHODS]),
        [single_scale(), multi_scale()],
    )
    frame = mosaic(test_sets[1])
    for benchmark in test_sets:
        compare(models, benchmark)
    compare({name: models[name] for name in ("cascade", PEER, "HOG, stride 8")}, frame)
    outside(models, test_sets)
    if sys.platform != "win32":
        command_line(frame)


if __name__ == "__main__":
    main()

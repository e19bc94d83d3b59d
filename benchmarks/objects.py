"""Training on one's own objects, beside dlib's `train_simple_object_detector` (C=5, mirrored).

Both use their default options. Our training is the whole `partlib train` command on two cores, with
compiled code warm; dlib's is its training call, with two threads. Detection is the processor time
on one thread, images in memory, at each model's own threshold and default sizes; the best of three
rounds counts. AP is at an intersection over union of 0.5, as the mean over classes. Ours is the
mean of seeds 0 to 2.

dlib learns one class, and slowly, so on the sets of several classes both also learn a single class
from a few pictures. It refuses varied shapes, so its training boxes get their median shape.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from measuring import show, show_method, timed
from threadpoolctl import threadpool_limits

import partlib
from partlib import Labels, Scene, read_labels
from partlib.boxes import best_overlap, centres, from_centres, sizes

SEEDS, ROUNDS = range(3), 3


class Task(NamedTuple):
    """Labels, and the numbers of the pictures to take from each."""

    train: Labels
    test: Labels
    trained_on: slice = slice(None)
    tested_on: slice = slice(None)


def tasks(data: Path) -> dict[str, Task]:
    def published(name: str, train: str, test: str, label: str | None = None) -> list[Labels]:
        return [read_labels(data / name, label, split=split) for split in (train, test)]

    def files(*names: str) -> list[Labels]:
        return [read_labels(data / name) for name in names]

    cells, chess = ("bccd", "trainval", "test"), ("chess", "train", "valid")
    return {
        "BCCD": Task(*published(*cells)),
        "Chess": Task(*published(*chess)),
        "Raccoon": Task(*files(*(f"raccoon/data/{n}_labels.csv" for n in ("train", "test")))),
        "dlib-faces": Task(*files("dlib-faces/training.xml", "dlib-faces/testing.xml")),
        "Caltech faces": Task(
            *files("caltech-faces/boxes.csv") * 2, slice(0, 200, 4), slice(235, None)
        ),
        "BCCD, red cells": Task(*published(*cells, "RBC"), slice(None, None, 15)),
        "BCCD, platelets": Task(*published(*cells, "Platelets"), slice(None, None, 15)),
        "Chess, white pawns": Task(*published(*chess, "white-pawn"), slice(None, None, 15)),
    }


def write_csv(task: Task, path: Path) -> None:
    columns = task.train.images, task.train.boxes, task.train.labels
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "x0", "y0", "x1", "y1", "label"])
        for image, boxes, names in zip(*(each[task.trained_on] for each in columns), strict=True):
            rows = [[*box, name] for box, name in zip(boxes, names, strict=True)] or [[""] * 5]
            table.writerows([image.resolve(), *row] for row in rows)


def ours(task: Task, test: list[Scene], seed: int) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        labels, model = Path(folder, "labels.csv"), Path(folder, "model.npz")
        write_csv(task, labels)
        command = [sys.executable, "-m", "partlib", "train", labels, "-o", model, f"--seed={seed}"]
        start = time.perf_counter()
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            memory = os.wait4(process.pid, 0)[2].ru_maxrss / 1e6
        cost = {"wall": time.perf_counter() - start, "GB": memory, "MB": model.stat().st_size / 1e6}
        detector = partlib.load_model(model)

    def judged(as_gray: bool) -> partlib.evaluation.Evaluation:
        images = (partlib.read_image(scene.image, as_gray) for scene in test)
        return partlib.evaluate(test, [detector.detect(image, threshold=0) for image in images])

    def overlaps(scene: Scene) -> np.ndarray:
        levels, cascade = detector.levels(scene.image), detector.classifier_
        proposed = np.vstack([cascade.propose(image)[0] / scale for image, scale in levels])
        return best_overlap(scene.boxes, proposed)[0]

    result, some = judged(as_gray=False), test[:40]
    rounds = [timed(lambda: [detector.detect(s.image) for s in some])[2] for _ in range(ROUNDS)]
    return cost | {
        "AP": result.average_precision,
        "F": result.at(detector.threshold_).f_measure,
        "grey": judged(as_gray=True).average_precision,
        "proposed": np.mean(np.concatenate([*map(overlaps, test)]) >= 0.5),
        "detection": min(rounds) / len(some),
    }


def theirs(task: Task, test: list[Scene], python: str) -> dict[str, float]:
    boxes = task.train.boxes[task.trained_on]
    width, height = sizes(np.vstack(boxes)).T
    shape = np.median(width / height) ** np.array([0.5, -0.5])
    sides = (np.sqrt(sizes(each).prod(axis=1, keepdims=True)) for each in boxes)
    shaped = [from_centres(centres(b), side * shape) for b, side in zip(boxes, sides, strict=True)]
    job = {
        "train": [str(path) for path in task.train.images[task.trained_on]],
        "boxes": [each.round().astype(int).tolist() for each in shaped],
        "test": [str(path) for path in task.test.images[task.tested_on]],
        "rounds": ROUNDS,
    }
    command = [python, str(Path(__file__).with_name("dlib_peer.py"))]
    reply = json.loads(subprocess.check_output(command, input=json.dumps(job), text=True))
    result = partlib.evaluate(test, [partlib.Detections(*each) for each in reply.pop("found")])
    return reply | {"AP": result.average_precision}


def row(name: str, task: Task, python: str | None) -> dict[str, object]:
    test = task.test.scenes()[task.tested_on]
    runs = [ours(task, test, seed) for seed in SEEDS]
    own = {key: np.mean([run[key] for run in runs]) for key in runs[0]}
    peer = theirs(task, test, python) if python and len(task.test.classes) == 1 else None
    return {
        "Set": name,
        "Pictures": len(task.train.images[task.trained_on]),
        "AP": f"{100 * own['AP']:.1f}",
        "Seeds": " to ".join(f"{100 * f([run['AP'] for run in runs]):.1f}" for f in (min, max)),
        "dlib AP": f"{100 * peer['AP']:.1f}" if peer else "",
        "F at own threshold": f"{100 * own['F']:.1f}",
        "AP in grey": f"{100 * own['grey']:.1f}",
        "Proposed": f"{100 * own['proposed']:.1f}",
        "Training": f"{own['wall']:.0f} s",
        "dlib training": f"{peer['wall']:.0f} s" if peer else "",
        "Memory": f"{own['GB']:.1f} GB",
        "Model": f"{own['MB']:.2f} MB",
        "Per image": f"{1000 * own['detection']:.1f} ms",
        "Speed": f"{peer['detection'] / own['detection']:.1f}x" if peer else "",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets")
    parser.add_argument("names", nargs="*", help="the rows to measure; left out, all")
    parser.add_argument("--dlib-python", help="a Python that has dlib; left out, dlib is not run")
    options = parser.parse_args()
    show_method(__doc__)
    chosen = {n: task for n, task in tasks(options.data).items() if n in (options.names or [n])}
    with threadpool_limits(1):
        rows = []
        for name, task in chosen.items():
            rows.append(row(name, task, options.dlib_python))
            print(*rows[-1].values(), sep=" | ", file=sys.stderr)
    show("Objects", rows)


if __name__ == "__main__":
    main()

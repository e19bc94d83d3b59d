"""Training on one's own objects, beside dlib's `train_simple_object_detector` (C=5, mirrored).

Both learn from the same imglab file with their default options, and training is timed from that
file to a saved model, with up to two threads and compiled code warm. Detection is timed on one
thread, images in memory, at each model's own threshold and default sizes; the best of several
rounds counts. AP is at an intersection over union of 0.5. Ours is the mean of seeds 0 to 4.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import numpy as np
from measuring import ROUNDS, show, show_method, timed

import partlib
from partlib.arrays import Floats

SEEDS = range(5)

Split = tuple[list[Path], list[Floats]]


def splits(data: Path) -> dict[str, tuple[Split, Split]]:
    """The training and test images of both face sets."""
    train, test = (
        partlib.read_labels(data / "dlib-faces" / f"{n}.xml") for n in ("training", "testing")
    )
    caltech = partlib.read_labels(data / "caltech-faces" / "boxes.csv")
    return {
        "dlib-faces": ((train.images, train.boxes), (test.images, test.boxes)),
        "caltech-faces": (
            (caltech.images[:200:4], caltech.boxes[:200:4]),
            (caltech.images[235:], caltech.boxes[235:]),
        ),
    }


def write_imglab(split: Split, path: Path) -> None:
    root = ElementTree.Element("dataset")
    images = ElementTree.SubElement(root, "images")
    for file, boxes in zip(*split, strict=True):
        image = ElementTree.SubElement(images, "image", file=str(file.resolve()))
        for x0, y0, x1, y1 in boxes.astype(int):
            box = {"left": x0, "top": y0, "width": x1 - x0, "height": y1 - y0}
            ElementTree.SubElement(image, "box", {key: str(value) for key, value in box.items()})
    ElementTree.ElementTree(root).write(path)


def ours(labels: Path, test: Split, seed: int) -> list[float]:
    def train() -> partlib.Detector:
        detector = partlib.Detector(random_state=seed).fit_scenes(
            partlib.read_labels(labels).scenes()
        )
        detector.save(labels.with_suffix(".npz"))
        return detector

    detector, wall, cpu = timed(train)
    images = [partlib.read_image(path) for path in test[0]]
    rounds = [timed(lambda: [*map(detector.detect, images)])[2] for _ in range(ROUNDS)]
    result = partlib.evaluate(test[1], [detector.detect(image, threshold=0) for image in images])
    own = result.at(detector.threshold_).f_measure
    return [result.curve().average_precision, own, wall, cpu, min(rounds) / len(images)]


def theirs(labels: Path, test: Split, python: str) -> list[float]:
    images = [str(path) for path in test[0]]
    job = {"labels": str(labels), "model": f"{labels}.svm", "images": images, "rounds": ROUNDS}
    command = [python, str(Path(__file__).with_name("dlib_peer.py"))]
    reply = json.loads(subprocess.check_output(command, input=json.dumps(job), text=True))
    result = partlib.evaluate(test[1], [partlib.Detections(*each) for each in reply["found"]])
    accuracy = [result.curve().average_precision, result.at(0).f_measure]
    return [*accuracy, reply["wall"], reply["cpu"], reply["detection"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that holds dlib-faces and caltech-faces"
    )
    parser.add_argument("--dlib-python", default=sys.executable, help="a Python that has dlib")
    options = parser.parse_args()
    show_method(__doc__)
    for name, (train, test) in splits(options.data).items():
        with TemporaryDirectory() as folder:
            labels = Path(folder, "training.xml")
            write_imglab(train, labels)
            ours(labels, test, 0)  # compiles
            peer = theirs(labels, test, options.dlib_python)
            results = {"dlib": peer, "partlib": np.mean([ours(labels, test, s) for s in SEEDS], 0)}
        rows = [
            {
                "Detector": detector,
                "AP": f"{precision:.2%}",
                "F at own threshold": f"{own:.1%}",
                "Training": f"{wall:.1f} s ({peer[2] / wall:.1f}x)",
                "Processor time": f"{cpu:.1f} s ({peer[3] / cpu:.1f}x)",
                "Per image": f"{1000 * seconds:.1f} ms ({peer[4] / seconds:.1f}x)",
            }
            for detector, (precision, own, wall, cpu, seconds) in results.items()
        ]
        show(name, rows)


if __name__ == "__main__":
    main()

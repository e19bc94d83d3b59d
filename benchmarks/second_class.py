"""The 2004 paper's detector on a second class of real objects: the Caltech faces.

It learns from the first 335 photographs, which with their mirror images is about as many examples
as the cars have, and is tested on the last 100. Nothing is set for faces. As in test set II, it
searches over the range of sizes that training showed, and the paper's ellipsoid judges it. The
best F-measure of each of the book's seeds is written to the file that the book reads.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from measuring import show_method

import partlib
from partbook.experiments import SEEDS, estimate
from partbook.experiments.specifications import FACES_FILE
from partlib.boxes import sizes
from partlib.datasets import Benchmark
from partlib.evaluation import Ellipsoid, Evaluation

TRAINING_IMAGES = 335


def try_seed(folder: Path, seed: int) -> Evaluation:
    scenes = partlib.read_labels(folder / "boxes.csv").scenes()
    training, test = scenes[:TRAINING_IMAGES], scenes[TRAINING_IMAGES:]
    widths = sizes(np.concatenate([scene.boxes for scene in training]))[:, 0]
    images, truth = [scene.image for scene in test], [scene.boxes for scene in test]
    faces = Benchmark("faces", images, truth, (widths.min(), widths.max()), Ellipsoid())
    detector = partlib.Detector(method="parts", threshold=0, random_state=seed)
    return faces.run(detector.fit_scenes(training))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="caltech-faces, with its boxes.csv")
    folder = parser.parse_args().folder
    show_method(__doc__)
    best = estimate(Parallel(-1)(delayed(try_seed)(folder, seed) for seed in SEEDS))
    print(f"Best F-measure: {best}; {best.with_spread}")
    values = {"runs": best.runs.round(4).tolist(), "redrawn": best.redrawn.round(4).tolist()}
    FACES_FILE.write_text(json.dumps(values) + "\n")


if __name__ == "__main__":
    main()

"""The 2004 paper's main results under many readings of it, for the book's specification curve.

The first reading is the library's. Each of the others draws every open choice anew with a chance
of one half, and is kept whatever it scores. Results are means over three seeds that played no part
in finding the reading. They are written to the table that the book reads.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measuring import show_method

from partbook.experiments import estimate, run, train
from partbook.experiments.readings import FINDING, LEARNING, draw
from partbook.experiments.specifications import CURVE_FILE, CURVE_SEEDS, measure_readings
from partbook.experiments.tuning import tuned_on_validation
from partlib import PartClassifier
from partlib.datasets import single_scale
from partlib.parts import NeighbourClassifier, PixelClassifier

OPERATORS, LEARNERS = 12, 3


def redrawn(choices: dict, rng: np.random.Generator) -> dict:
    ours = PartClassifier().get_params()
    names = [name for name in choices if rng.random() < 0.5]
    return {name: ours[name] for name in choices} | draw(choices, names, rng)


def baselines() -> dict[str, float]:
    pixels = train(tuned_on_validation(PixelClassifier())[0], CURVE_SEEDS)
    detectors = {"pixels": pixels, "neighbour": train(NeighbourClassifier(), [0])}
    return {
        name: estimate([run(detector, single_scale()) for detector in each]).value
        for name, each in detectors.items()
    }


def main() -> None:
    show_method(__doc__)
    rng, ours = np.random.default_rng(0), PartClassifier().get_params()
    families = [[{name: ours[name] for name in FINDING | LEARNING}]]
    for operator in [redrawn(FINDING, rng) for _ in range(OPERATORS)]:
        families.append([operator | redrawn(LEARNING, rng) for _ in range(LEARNERS)])
    jobs = [delayed(baselines)(), *map(delayed(measure_readings), families)]
    theirs, *results = Parallel(-1, verbose=10)(jobs)
    rows = pd.DataFrame([row for family in results for row in family]).assign(**theirs)
    rows.drop_duplicates([*FINDING, *LEARNING]).round(4).to_csv(CURVE_FILE, index=False)


if __name__ == "__main__":
    main()

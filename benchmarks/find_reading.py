"""Search for the reading of the 2004 paper that fits its tables best.

A reading is one value for everything that the paper leaves open. Its misfit is the mean gap to
every row that the paper publishes about the training crops and test set I (Tables 2, 3, 6 and 7).
Neither the best F-measure nor test set II plays any part. The search starts from a few leads,
changes the best ones so far a little at a time, and then measures the
finalists again with new seeds. All its seeds are under 1000, where the book's begin.
"""

import json
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from measuring import show, show_method

from partbook.experiments.readings import FINDING, LEARNING, draw, misfit
from partbook.experiments.trials import survey, survey_crops, try_variants
from partlib import PartClassifier
from partlib.datasets import single_scale, training_crops

GENERATIONS, PARENTS, FINALISTS = 8, 6, 8

Reading = dict[str, Any]

# The best operators of earlier searches over some 500 readings. The first had seen both test sets.
LEADS = [
    [1.0, 3.0, False, 0.4, 2, False, 1.0, False, "overlap"],
    [1.0, 4.0, True, 0.4, 3, True, 1.0, True, "overlap"],
    [1.0, 3.0, False, 0.5, 4, True, 1.0, False, "surroundings"],
    [1.0, 1.5, False, 0.5, 6, True, 1.0, False, "surroundings"],
    [1.0, 2.0, False, 0.5, 4, True, 1.0, False, "overlap"],
    [1.0, 3.0, True, 0.2, 2, False, 1.5, True, "surroundings"],
    [1.0, 3.0, False, 0.4, 2, False, 1.0, False, "zeros"],
    [1.4, 3.0, False, 0.4, 4, False, 1.0, False, "surroundings"],
]
FIRST_LEARNER = dict(zip(LEARNING, [None, 17.0, True, "shuffled", False, 2, 2], strict=True))


def measure(readings: list[Reading], seeds: list[int]) -> list[dict[str, float]]:
    """The misfit of readings that differ only in `LEARNING`."""
    variants = {str(n): PartClassifier().set_params(**each) for n, each in enumerate(readings)}
    surveys = survey_crops(variants["0"], *training_crops()), survey(variants["0"], single_scale())
    on_crops, on_set_i = try_variants(variants, seeds, *surveys)
    return [misfit(on_crops[name], on_set_i[name]) for name in variants]


def changed(reading: Reading, choices: dict[str, list[Any]], rng: np.random.Generator) -> Reading:
    """The reading with one or two of these choices made anew."""
    while True:
        child = reading | draw(choices, rng.choice([*choices], rng.integers(1, 3)).tolist(), rng)
        if child != reading:
            return child


def main() -> None:
    show_method(__doc__)
    rng, parallel = np.random.default_rng(0), Parallel(-1)
    seen: dict[str, list[float]] = {}

    def best(count: int) -> list[Reading]:
        # A reading that has been measured only once may have been lucky.
        merit = {key: np.mean(each) + 0.005 / len(each) for key, each in seen.items()}
        # Only the best reading of each operator, or one family would soon take every place.
        by_operator: dict[tuple, Reading] = {}
        for reading in map(json.loads, sorted(merit, key=merit.__getitem__)):
            by_operator.setdefault(tuple(reading[name] for name in FINDING), reading)
        return [*by_operator.values()][:count]

    operators = [dict(zip(FINDING, each, strict=True)) for each in LEADS]
    others = [
        {"order": order, "vocabulary_start": start}
        for order in ("shuffled", "negatives first")
        for start in LEARNING["vocabulary_start"]
    ]
    families = [[each | FIRST_LEARNER | other for other in others] for each in operators]
    for _ in range(GENERATIONS):
        seeds = [rng.choice(900, 2, replace=False).tolist() for _ in families]
        results = parallel(map(delayed(measure), families, seeds))
        for family, misfits in zip(families, results, strict=True):
            for reading, errors in zip(family, misfits, strict=True):
                seen.setdefault(json.dumps(reading), []).append(errors["total"])
        parents = best(PARENTS)
        print(
            f"{len(seen)} readings; the best so far: {parents[0]}",
            seen[json.dumps(parents[0])],
            flush=True,
        )
        heads = [changed(parents[rank // 2], FINDING, rng) for rank in range(2 * PARENTS)]
        families = [[head, changed(head, LEARNING, rng)] for head in heads]
    finalists = best(FINALISTS)
    results = parallel(delayed(measure)([each], [*range(900, 910)]) for each in finalists)
    rows = [
        reading | {name: f"{100 * gap:.1f}" for name, gap in errors.items()}
        for reading, (errors,) in zip(finalists, results, strict=True)
    ]
    show(
        "The finalists, with their errors in points", sorted(rows, key=lambda r: float(r["total"]))
    )


if __name__ == "__main__":
    main()

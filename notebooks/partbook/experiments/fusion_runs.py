"""The fusion chapters' experiments, arranged so that variants share their slow steps."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from partbook.experiments.bootstrap import Estimate, estimate
from partbook.experiments.runs import Run, run
from partlib.arrays import Bools, Floats, Gray, Ints
from partlib.classifiers.boosting import AdaBoost
from partlib.classifiers.combiner import Combiner
from partlib.classifiers.fixed_rule import FixedRule
from partlib.classifiers.fusion import FusionClassifier
from partlib.classifiers.ica.basis import principal_components, unit_rows
from partlib.classifiers.ica.classifier import IcaClassifier
from partlib.classifiers.ica.correlation import Correlator
from partlib.classifier import Classifier
from partlib.classifiers.signed import SignedClassifier
from partlib.datasets import Benchmark
from partlib.detector import Detector
from partlib.evaluation.criteria import Ellipse
from partlib.evaluation.curves import Curve
from partlib.search.grid import Grid

Result = TypeVar("Result")
Batches = list[tuple[Ints, Floats]]


def _once_per_image(compute: Callable[[Gray, Grid], Result]) -> Callable[[Gray, Grid], Result]:
    results: dict[Any, Result] = {}

    def remembered(image: Gray, grid: Grid) -> Result:
        key = image.shape, grid.shape, image.tobytes()
        if key not in results:
            results[key] = compute(image, grid)
        return results[key]

    return remembered


def run_each(classifiers: Mapping[str, Classifier], benchmark: Benchmark) -> dict[str, Run]:
    """Each fitted classifier's run, by suppression."""
    with threadpool_limits(1, "blas"):  # threads gain nothing here, and stall on a busy machine
        return {
            name: run(Detector.from_fitted(each), benchmark) for name, each in classifiers.items()
        }


def by_name(seeds: list[dict[str, Run]]) -> dict[str, list[Run]]:
    """From the runs of each seed to the seeds of each run."""
    return {name: [runs[name] for runs in seeds] for name in seeds[0]}


def share_maps(fusion: FusionClassifier) -> FusionClassifier:
    """Make the members compute each image's map once, however many detectors ask for it."""
    for member in fusion.members_:
        name = "signed_map" if isinstance(member, SignedClassifier) else "activation_map"
        setattr(member, name, _once_per_image(getattr(member, name)))
    return fusion


def recombined(
    fusion: FusionClassifier, combiner: Combiner | FixedRule, activations: Floats, cars: int
) -> FusionClassifier:
    """The same members under another γ, learned from activations that start with the cars'."""
    other = copy(fusion)
    other.combiner_ = fusion.fit_combiner(combiner, activations, cars)
    return other


def reboosted(
    classifier: IcaClassifier, boosting: AdaBoost, features: Floats, labels: Bools
) -> IcaClassifier:
    """The same basis under another way of boosting."""
    other = copy(classifier)
    other.boosting_ = copy(boosting).fit(features, labels)
    return other


@dataclass(frozen=True)
class _MixingCorrelator:
    shared: Callable[[Gray, Grid], Batches]
    mixture: Floats

    def features(self, image: Gray, grid: Grid) -> Iterator[tuple[Ints, Floats]]:
        return ((places, values @ self.mixture) for places, values in self.shared(image, grid))


def share_features(*classifiers: IcaClassifier) -> None:
    """Slide one set of filters that spans all these bases, and mix each one's features from it."""
    bases, first = [unit_rows(each.basis_.images_) for each in classifiers], classifiers[0]
    span = unit_rows(principal_components(np.concatenate(bases), sum(map(len, bases))))
    correlator = Correlator(span.reshape(-1, *first.window_), first.step)
    shared = _once_per_image(lambda image, grid: list(correlator.features(image, grid)))
    for classifier, basis in zip(classifiers, bases, strict=True):
        vars(classifier)["correlator"] = _MixingCorrelator(shared, span @ basis.T)


def standing(difference: Estimate) -> str:
    """What a paired difference's interval says, to the digits that are printed."""
    low, high = round(difference.low, 3), round(difference.high, 3)
    return "better" if low > 0 else "worse" if high < 0 else "too close to call"


def against(
    runs: Mapping[str, list[Run]], reference: str
) -> tuple[dict[str, Estimate], dict[str, dict[str, Any]]]:
    """Each variant's best F-measure minus the reference's, and a table that shows them."""
    scores = {name: estimate(each) for name, each in runs.items()}
    changes = {name: each - scores[reference] for name, each in scores.items() if name != reference}
    rows: dict[str, dict[str, Any]] = {}
    for name, score in scores.items():
        change = changes.get(name)
        rows[name] = {
            "best F-measure": score,
            "difference": change,
            "verdict": standing(change) if change else "reference",
        }
    return changes, rows


def rejudged(runs: list[Run], tolerance: float) -> list[Curve]:
    """The curves of the same detections under an ellipse of another size."""
    lenient = replace(runs[0].benchmark, criterion=Ellipse(tolerance))
    return [lenient.evaluate(each.found).curve() for each in runs]


def at_best(run: Run) -> Run:
    """A run at the threshold of its best F-measure."""
    return run.at(run.evaluation.curve().best_threshold)


def cars_found(run: Run) -> Bools:
    """For each object of the test set in order, whether it was found."""
    pairs = zip(run.evaluation.matches, run.evaluation.objects, strict=True)
    return np.concatenate([np.isin(np.arange(count), taken) for taken, count in pairs])


def shared_false_detections(run: Run, other: Run) -> Bools:
    """For each false detection, whether the other run has one that the criterion calls the same."""
    shared = []
    for image in range(len(run.found)):
        own, theirs = (r.found[image].xyxy[r.evaluation.matches[image] < 0] for r in (run, other))
        shared.append((run.benchmark.criterion(own, theirs) >= 0).any(axis=1))
    return np.concatenate(shared)

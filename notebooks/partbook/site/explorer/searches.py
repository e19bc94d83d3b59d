"""What each detector makes of an image: the windows that it scores, its boxes and their reasons."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from partbook.experiments.runs import train
from partlib.arrays import Floats, Gray, Ints
from partlib.boxes import Detections
from partlib.classifier import WindowClassifier
from partlib.detector import Detector, load_model
from partlib.fusion import fuse
from partlib.methods import DEFAULT_METHOD, METHODS
from partlib.parts import NO_RELATION, PartClassifier, decode_feature, relation
from partlib.search import Level, suppress
from partlib.search.windows import Widths

_PAPERS = "parts", "ica", "fusion"
_LONE_SPOT = 0.08, 0.2


class Search(NamedTuple):
    """One detector on one image, with no threshold."""

    windows: Floats
    scores: Floats
    spot: tuple[float, float]
    """The width and height that a window covers on the map, as shares of its own."""
    found: Detections
    reasons: list[dict[str, Any]]
    """For each detection of the part-based detector, what its score is made of."""


class Detectors:
    """Every registered method with seed 0. The default method is the bundled model.

    The papers' three share their slow steps, since `ica` and `parts` are the members of `fusion`.
    """

    def __init__(self) -> None:
        self.fusion = train("fusion", [0])[0]
        self.fused: Any = self.fusion.classifier_
        self.ica, self.member = self.fused.members_
        self.parts = copy(self.member).set_params(step=PartClassifier.step)
        snow = self.parts.snow_
        features = map(decode_feature, snow.features_)
        self.weights = dict(zip(features, snow.weights_.round(4).tolist(), strict=True))
        self.others = {
            name: load_model() if name == DEFAULT_METHOD else train(name, [0])[0]
            for name in METHODS
            if name not in _PAPERS
        }
        self.names = [*_PAPERS, *self.others]

    def search(self, image: Gray, widths: Widths) -> dict[str, Search]:
        """Each detector's search of an image, by name."""
        levels = [*self.fusion.levels(image, widths)]
        parts, maps = [], []
        for pixels, _ in levels:
            parts.append(self.parts.find_parts(pixels))
            grid = self.fused.grid(pixels)
            whole = self.ica.activation_map(pixels, grid)
            local = self.member.part_map(parts[-1], grid).activations
            alone = self.parts.part_map(parts[-1], self.parts.grid(pixels)).activations
            maps.append((alone, whole, fuse([whole, local], self.fused.combiner_)))
        searches = {}
        for place, classifier in enumerate([self.parts, self.ica, self.fused]):
            search, origins = _from_maps(classifier, levels, [each[place] for each in maps])
            if classifier is self.parts:
                for box, level in zip(search.found.xyxy, origins, strict=True):
                    search.reasons.append(self._reason(box, parts[level], levels[level].scale))
            searches[_PAPERS[place]] = search
        return searches | {name: _search(each, image, widths) for name, each in self.others.items()}

    def _reason(self, box: Floats, parts: Ints, scale: float) -> dict[str, Any]:
        """The parts in a box, and each feature's two parts, relation and two weights."""
        classifier, (corner, far) = self.parts, (box * scale).round().reshape(2, 2)
        places, margin = parts[:, :2], classifier.margin
        inside = parts[((corner + margin <= places) & (places < far - margin)).all(axis=1)].tolist()
        features = [(n, n, NO_RELATION) for n in range(len(inside))]
        for (a, (x, y, _)), (b, (other_x, other_y, _)) in combinations(enumerate(inside), 2):
            features.append((a, b, relation(other_x - x, other_y - y, classifier.bins)))
        rows, seen = [], Counter[tuple[int, int, int]]()
        for a, b, how in features:
            kind = inside[a][2], inside[b][2], how
            seen[kind] += 1
            if weights := self.weights.get((*kind, seen[kind])):
                rows.append([a, b, how, *weights])
        return {
            "parts": [
                [round((x + 0.5) / scale, 1), round((y + 0.5) / scale, 1), part]
                for x, y, part in inside
            ],
            "side": classifier.patch_size / scale,
            "features": rows,
            "unweighted": len(features) - len(rows),
            "constant": classifier.snow_.bias_.round(4).tolist(),
            "threshold": classifier.snow_.threshold,
        }


def _from_maps(
    classifier: WindowClassifier, levels: Sequence[Level], maps: Sequence[Floats]
) -> tuple[Search, Ints]:
    """The search of maps that are already made, and the level that each detection is from."""
    accepted = [
        classifier.grid(level.image).above(activations, classifier.accepts_above)
        for level, activations in zip(levels, maps, strict=True)
    ]
    origins = np.repeat(range(len(levels)), [len(boxes) for boxes, _ in accepted])
    windows, activations = map(np.concatenate, zip(*accepted, strict=True))
    windows /= np.array([level.scale for level in levels])[origins, None]
    kept = suppress(windows, activations, classifier.neighbourhood)
    scores = classifier.confidence(activations)
    tall, wide = np.divide(classifier.step, classifier.window_)
    found = Detections(windows[kept], scores[kept])
    return Search(windows, scores, (wide, tall), found, []), origins[kept]


def _search(detector: Detector, image: Gray, widths: Widths) -> Search:
    """The search of a detector whose windows need not lie on a grid."""
    classifier, windows, scores = detector.classifier_, [], []
    for pixels, scale in detector.levels(image, widths):
        boxes, activations = classifier.score_windows(pixels)
        windows.append(boxes / scale)
        scores.append(classifier.confidence(activations))
    found = detector.detect(image, widths, 0)
    return Search(np.concatenate(windows), np.concatenate(scores), _LONE_SPOT, found, [])

"""A part classifier for experiments that show the same images to many variants."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from partlib.arrays import Floats, Gray, Ints
from partlib.classifiers.parts.classifier import PartClassifier

_Image = tuple[tuple[int, ...], bytes]
_POINTS: dict[Any, dict[_Image, tuple[Ints, Floats]]] = {}
_PARTS: dict[Any, dict[_Image, Ints]] = {}


@dataclass(kw_only=True, eq=False)
class RememberingParts(PartClassifier):
    """Gives `PartClassifier`'s results, but finds an image's points and parts once per process.

    Variants with the same operator share points. With the same vocabulary they share parts.
    """

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        vars(self).pop("_known_parts", None)
        super()._fit(positives, negatives)

    def points(self, image: Gray) -> Ints:
        known, key = _POINTS.setdefault(self._point_settings(), {}), (image.shape, image.tobytes())
        if key not in known:
            known[key] = self.operator.points(image, 0.0, self.patch_size // 2)
        points, strengths = known[key]
        return points[strengths.astype(float) > self.strength_threshold_]

    def find_parts(self, image: Gray) -> Ints:
        key = image.shape, image.tobytes()
        if key not in self._known_parts:
            self._known_parts[key] = super().find_parts(image)
        return self._known_parts[key]

    def _point_settings(self) -> tuple[str, int]:
        return repr(self.operator), self.patch_size

    @cached_property
    def _known_parts(self) -> dict[_Image, Ints]:
        vocabulary = repr(self.vocabulary_), self.vocabulary_.patches_.tobytes()
        return _PARTS.setdefault((self._point_settings(), self.strength_threshold_, vocabulary), {})

"""The cascade with its later steps left off, to see what each step adds."""

from copy import copy

from partlib.arrays import Floats, Gray
from partlib.classifiers.cascade.classifier import CascadeClassifier
from partlib.classifiers.cascade.template import peaks
from partlib.detector import Detector


class TemplateOnly(CascadeClassifier):
    """The template's peaks, where the grid puts them."""

    def candidates(self, image: Gray) -> tuple[Floats, Floats]:
        boxes, blocks = peaks(image, self.window_, self.proposer_, self.floor_)
        return boxes, self.proposer_(blocks)[:, 0]


class Aligned(CascadeClassifier):
    """The same peaks, moved onto the object."""

    def candidates(self, image: Gray) -> tuple[Floats, Floats]:
        return self.propose(image)


class GlobalJudge(CascadeClassifier):
    """Each aligned box cut out and judged again as a whole."""

    def candidates(self, image: Gray) -> tuple[Floats, Floats]:
        boxes, evidence = self.verify(image, self.propose(image)[0])
        return boxes, evidence[:, 0]


class PartsJudge(CascadeClassifier):
    """Each aligned box judged by its parts alone."""

    def candidates(self, image: Gray) -> tuple[Floats, Floats]:
        boxes, evidence = self.verify(image, self.propose(image)[0])
        return boxes, evidence[:, 1]


def rungs(cascade: Detector) -> dict[str, Detector]:
    """One fitted cascade, stopped after each of its steps."""
    kinds = {
        "gradient template": TemplateOnly,
        "+ alignment": Aligned,
        "+ a second look": GlobalJudge,
        "parts for that look": PartsJudge,
    }
    stopped = {}
    for name, kind in kinds.items():
        classifier = copy(cascade.classifier_)
        classifier.__class__ = kind
        stopped[name] = Detector.from_fitted(classifier)
    return stopped | {"both, fused: the cascade": cascade}

"""The cascade's three steps: propose, verify, combine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from partlib.arrays import Floats, Gray, Shape
from partlib.base.progress import report
from partlib.classifiers.cascade import practice
from partlib.classifiers.cascade.alignment import corrected
from partlib.classifiers.cascade.channels import CELL
from partlib.classifiers.cascade.filters import SPAN, PartFilters, describe
from partlib.classifiers.cascade.learning import learn_proposer, learn_verifier
from partlib.classifiers.cascade.linear import Readout
from partlib.classifiers.cascade.mining import choose_floor
from partlib.classifiers.cascade.template import OVERHANG, propose
from partlib.classifiers.combiner import Combiner
from partlib.classifiers.protocol import Classifier
from partlib.errors import PartlibError
from partlib.estimator import learned
from partlib.scenes import Scene
from partlib.search.grid import Grid
from partlib.search.suppression import Neighbourhood

_BATCH = 4096  # windows at a time in a full map, to bound memory


@dataclass(kw_only=True, eq=False)
class CascadeClassifier(Classifier):
    """A template finds likely places; each is aligned, resampled and judged whole and by parts."""

    step: Shape = (CELL, CELL)
    mirror: bool = True
    wear: bool = True
    """Whether practice scenes get random blur, noise, changes of tone and occlusion."""
    parts: PartFilters = field(default_factory=PartFilters)
    combiner: Combiner = field(default_factory=lambda: Combiner(degree=1, learner="logistic"))
    proposals: float = 250
    """False proposals to allow per megapixel of practice scenes. More is slower and misses less."""

    proposer_: Readout = learned()
    """From a window's blocks: the template's score and four box corrections."""
    floor_: float = learned()
    """Every peak of the template above this is verified, however many there are."""
    parts_: PartFilters = learned()
    verifier_: Readout = learned()
    """From an aligned box's blocks and parts: a global score, a local one, four corrections."""
    combiner_: Combiner = learned()

    neighbourhood: ClassVar[Neighbourhood] = Neighbourhood(0, 0, overlap=0.45, veto=False)
    averages_boxes: ClassVar[bool] = True
    overhang: ClassVar[float] = OVERHANG

    def prepare(self, image: Gray) -> Gray:
        """Nothing: the channels are normalized locally, so no far part of a frame matters."""
        return image

    def _fit(self, positives: Gray, negatives: Gray) -> None:
        rng = np.random.default_rng(self.random_state)
        self._learn(practice.from_crops(positives, negatives, rng), rng)

    def fit_scenes(self, scenes: Sequence[Scene], window: Shape) -> Self:
        rng, self.window_ = np.random.default_rng(self.random_state), window
        self._learn(practice.from_scenes(scenes, window, self.mirror, rng), rng)
        return self

    def _learn(self, scenes: list[Scene], rng: np.random.Generator) -> None:
        window = self.window_
        if min(window) < SPAN * CELL:
            raise PartlibError(f"the window must be at least {SPAN * CELL} pixels on each side")
        if self.wear:
            scenes = [practice.worn(scene, window, rng) for scene in scenes]
        report("learning the template", 0.3)
        self.proposer_ = learn_proposer(scenes, window, rng)
        self.floor_ = choose_floor(scenes, window, self.proposer_, self.proposals)
        report("learning the parts", 0.55)
        self.parts_ = replace(self.parts).fit(scenes, window, rng)
        report("learning to verify", 0.6)
        self.verifier_, self.combiner_ = learn_verifier(
            scenes, window, self.proposer_, self.floor_, self.describe, replace(self.combiner), rng
        )

    def propose(self, image: Gray) -> tuple[Floats, Floats]:
        """The global stage: aligned boxes, and the template's score at each one's peak."""
        return propose(image, self.window_, self.proposer_, self.floor_)

    def describe(self, image: Gray, boxes: Floats) -> Gray:
        """The blocks and the part responses of each box."""
        return describe(image, boxes, self.window_, self.parts_.panels)

    def verify(self, image: Gray, boxes: Floats) -> tuple[Floats, Floats]:
        """The local stage: each box once more aligned, and its global and local scores."""
        outputs = self.verifier_(self.describe(image, boxes))
        return corrected(boxes, outputs), outputs[:, :2].copy()

    def candidates(self, image: Gray) -> tuple[Floats, Floats]:
        boxes, scores = self.propose(image)
        if len(boxes) == 0:
            return boxes, scores
        boxes, evidence = self.verify(image, boxes)
        return boxes, self.combiner_(evidence)

    def activation_map(self, image: Gray, grid: Grid) -> Floats:
        """The fused log-odds of every window. `candidates` computes it for proposals only."""
        boxes = grid.boxes()
        batches = np.array_split(boxes, len(boxes) // _BATCH + 1)
        evidence = np.concatenate([self.verify(image, batch)[1] for batch in batches])
        return self.combiner_(evidence).reshape(grid.shape)

"""The cascade's three steps: propose, verify, combine."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, Self

import numpy as np

from partlib.arrays import Floats, Gray, Shape
from partlib.cascade import augmentation
from partlib.cascade.channels import CELL
from partlib.cascade.filters import SPAN, TAPS, describe, learn_filters, region_count
from partlib.cascade.learning import choose_floor, learn_proposer, learn_verifier
from partlib.cascade.linear import Readout
from partlib.cascade.resampling import FastResampler
from partlib.cascade.template import OVERHANG, block_count, corrected, peaks
from partlib.classifier import Classifier
from partlib.errors import PartlibError
from partlib.estimator import Shapes, all_or_nothing, learned
from partlib.fusion import Combiner
from partlib.progress import report
from partlib.scenes import Scene
from partlib.search import Neighbourhood, Resampler
from partlib.training import Crops, stack_crops, with_mirrors

_NEIGHBOURHOOD = Neighbourhood(0, 0, overlap=0.45, veto=False)


@dataclass(kw_only=True, eq=False)
class CascadeClassifier(Classifier):
    """A template finds likely places; each is aligned, resampled and judged whole and by parts.

    Parameters
    ----------
    degrade : bool
        Whether training scenes get random blur, noise, changes of tone and occlusion.
    parts : int
        How many parts to learn: a multiple of 32.
    combiner : Combiner
        Merges the global and the local score.
    proposals : float
        False proposals to allow per megapixel of training scenes. More is slower and misses less.
    stop_after : {"template", "alignment", "global", "parts", "fusion"}
        The step whose score is reported. The earlier ones show what each step adds.

    Attributes
    ----------
    proposer_ : Readout
        From a window's blocks: the template's score and four box corrections.
    floor_ : float
        Every peak of the template above this is verified, however many there are.
    filters_ : (taps, parts) array
    verifier_ : Readout
        From an aligned box's blocks and parts: a global score, a local one, four corrections.
    combiner_ : Combiner
    """

    degrade: bool = True
    parts: int = 64
    combiner: Combiner = field(default_factory=lambda: Combiner(degree=1, learner="logistic"))
    proposals: float = 250
    stop_after: Literal["template", "alignment", "global", "parts", "fusion"] = "fusion"

    proposer_: Readout = learned()
    floor_: float = learned()
    filters_: Floats = learned()
    verifier_: Readout = learned()
    combiner_: Combiner = learned()

    adjustable: ClassVar[tuple[str, ...]] = ("stop_after",)
    resampler: ClassVar[type[Resampler]] = FastResampler
    overhang: ClassVar[float] = OVERHANG
    averages_boxes: ClassVar[bool] = True

    @all_or_nothing
    def fit(self, positives: Crops, negatives: Crops) -> Self:
        objects, others = stack_crops(positives, negatives)
        if self.mirror is not False:
            objects, others = with_mirrors(objects), with_mirrors(others)
        rng = np.random.default_rng(self.random_state)
        return self._learn(augmentation.from_crops(objects, others, rng), objects[0].shape, rng)

    @all_or_nothing
    def fit_scenes(self, scenes: Sequence[Scene], window: Shape) -> Self:
        rng, mirror = np.random.default_rng(self.random_state), self.mirror is not False
        return self._learn(augmentation.from_scenes(scenes, window, mirror, rng), window, rng)

    def _learn(self, scenes: list[Scene], window: Shape, rng: np.random.Generator) -> Self:
        if min(window) < SPAN * CELL:
            raise PartlibError(f"the window must be at least {SPAN * CELL} pixels on each side")
        if self.parts < 1 or self.parts % 32 or not 0 <= self.proposals < np.inf:
            raise PartlibError("parts must be a multiple of 32, and proposals 0 or more")
        if self.degrade:
            scenes = [augmentation.degrade(scene, window, rng) for scene in scenes]
        report("learning the template", 0.3)
        self.window_, self.proposer_ = window, learn_proposer(scenes, window, rng)
        self.floor_ = choose_floor(scenes, window, self.proposer_, self.proposals)
        report("learning the parts", 0.55)
        self.filters_ = learn_filters(scenes, window, self.parts, rng)
        report("learning to verify", 0.6)
        self.verifier_, self.combiner_ = learn_verifier(
            scenes, window, self.proposer_, self.floor_, self.filters_, replace(self.combiner), rng
        )
        return self

    def propose(self, image: Gray) -> tuple[Floats, Floats]:
        """The global stage: aligned boxes, and the template's score at each one's peak."""
        boxes, outputs, _ = peaks(image, self.window_, self.proposer_, self.floor_)
        return boxes if self.stop_after == "template" else corrected(boxes, outputs), outputs[:, 0]

    def describe(self, image: Gray, boxes: Floats) -> Gray:
        """The blocks and the part responses of each box."""
        return describe(image, boxes, self.window_, np.asarray(self.filters_, np.float32))

    def verify(self, image: Gray, boxes: Floats) -> tuple[Floats, Floats]:
        """The local stage: each box once more aligned, and its global and local scores."""
        outputs = self.verifier_(self.describe(image, boxes))
        return corrected(boxes, outputs), outputs[:, :2]

    def score_windows(self, image: Gray) -> tuple[Floats, Floats]:
        boxes, scores = self.propose(image)
        if len(boxes) == 0 or self.stop_after in ("template", "alignment"):
            return boxes, scores
        boxes, evidence = self.verify(image, boxes)
        if self.stop_after == "fusion":
            return boxes, self.combiner_(evidence)
        return boxes, evidence[:, ("global", "parts").index(self.stop_after)]

    @property
    def neighbourhood(self) -> Neighbourhood:
        return _NEIGHBOURHOOD

    def shapes(self) -> Shapes:
        blocks = block_count(self.window_)
        return {
            "proposer_.weights_": (5, blocks),
            "filters_": (TAPS + 1, self.parts // 32 * 32),
            "verifier_.weights_": (6, blocks + self.parts * region_count(self.window_)),
            "combiner_.form_": (3, 3),
        }

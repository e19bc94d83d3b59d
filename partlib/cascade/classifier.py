"""The cascade's three steps: propose, verify, combine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np

from partlib.arrays import Bytes, Floats, Ints, Pixels, Shape
from partlib.boxes import areas, intersection, sizes
from partlib.cascade import augmentation
from partlib.cascade.channels import CELL, COLOURS, EDGES, GREYS
from partlib.cascade.filters import SPAN, describe, learn_filters, regions
from partlib.cascade.learning import learn_aligner, learn_templates, learn_verifier
from partlib.cascade.network import Network, against_the_rest
from partlib.cascade.resampling import FastResampler
from partlib.cascade.template import OVERHANG, Layout, corrected, peaks
from partlib.cascade.tune import T
from partlib.classifier import Classifier
from partlib.errors import PartlibError
from partlib.estimator import Shapes, all_or_nothing, learned
from partlib.fusion import Combiner
from partlib.images import has_colour
from partlib.progress import report
from partlib.scenes import Scene
from partlib.search import Neighbourhood, Resampler, suppress_and_average
from partlib.training import Crops, stack_crops, with_mirrors

RIGID: dict[str, Any] = {"classes_": ("",), "margin_": 0, "channels_": EDGES, "reach_": 0.35}
RIGID |= {"overlap_": 0.45, "within_frame_": False, "looks_": 1, "support_": 0.0}
"""What a cascade takes for granted if it learns from crops, which all have one shape."""


@dataclass(kw_only=True, eq=False)
class CascadeClassifier(Classifier):
    degrade: bool = True
    parts: int = T["parts"]
    combiner: Combiner = field(default_factory=lambda: Combiner(degree=1, learner="logistic"))
    proposals: float = T["prop"]
    stop_after: Literal["template", "alignment", "global", "parts", "fusion"] = "fusion"

    classes_: tuple[str, ...] = learned()
    margin_: int = learned()
    channels_: int = learned()
    reach_: float = learned()
    overlap_: float = learned()
    within_frame_: bool = learned()
    looks_: int = learned()
    support_: float = learned()
    templates_: Network = learned()
    floor_: float = learned()
    aligner_: Network = learned()
    second_floor_: float = learned()
    filters_: Floats = learned()
    judge_: Network = learned()
    verifier_: Network = learned()
    combiner_: Combiner = learned()

    adjustable: ClassVar[tuple[str, ...]] = ("stop_after",)
    resampler: ClassVar[type[Resampler]] = FastResampler
    overhang: ClassVar[float] = OVERHANG
    general: ClassVar[bool] = True
    window_areas: ClassVar[tuple[int, int]] = T["amin"], T["amax"]

    @all_or_nothing
    def fit(self, positives: Crops, negatives: Crops) -> Self:
        objects, others = stack_crops(positives, negatives, as_gray=False)
        if self.mirror is not False:
            objects, others = with_mirrors(objects), with_mirrors(others)
        rng = np.random.default_rng(self.random_state)
        vars(self).update(RIGID, window_=objects.shape[1:3])
        self.channels_ = COLOURS if objects.ndim == 4 else EDGES
        return self._learn(augmentation.from_crops(objects, others, rng), 1, T.get("chid", 27), rng)

    @all_or_nothing
    def fit_scenes(self, scenes: Sequence[Scene], window: Shape) -> Self:
        rng, mirror = np.random.default_rng(self.random_state), self.mirror is not False
        self.window_, self.margin_ = window, T["margin"]
        self.channels_ = (
            COLOURS if T["colour"] and has_colour([scene.image for scene in scenes]) else GREYS
        )
        self.overlap_, self.looks_ = _crowding(scenes), T["looks"]
        self.within_frame_ = all(map(_is_within_frame, scenes))
        self.reach_, self.support_ = 1.0, float(T["sup"])
        labels = np.concatenate([scene.labels for scene in scenes])
        self.classes_ = tuple(np.unique(labels).tolist())
        templates = min(max(len(labels) // 30, 1), T["K"])
        return self._learn(augmentation.from_scenes(scenes, window, mirror, rng), templates, T["hidden"], rng)

    def _learn(self, scenes: list[Scene], templates: int, hidden: int, rng: np.random.Generator) -> Self:
        if min(self.window_) < SPAN * CELL:
            raise PartlibError(f"the window must be at least {SPAN * CELL} pixels on each side")
        if self.parts < 1 or self.parts % 32 or not 0 <= self.proposals < np.inf:
            raise PartlibError("parts must be a multiple of 32, and proposals 0 or more")
        if self.degrade:
            scenes = [
                augmentation.degrade(scene, self.window_, rng)
                if rng.random() < T["degrade"]
                else scene
                for scene in scenes
            ]
        report("learning the templates", 0.3)
        self.templates_ = learn_templates(scenes, self.layout, templates, rng)
        report("learning to align", 0.4)
        learn_aligner(self, scenes, int(hidden * T.get("ar", 0.4)), rng)
        report("learning the parts", 0.55)
        self.filters_ = learn_filters(scenes, self.layout, self.parts, rng)
        report("learning to verify", 0.6)
        learn_verifier(self, scenes, hidden, rng)
        return self

    @property
    def layout(self) -> Layout:
        """What it sees of a box."""
        return Layout(self.window_, self.margin_, self.channels_)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.classes_

    @property
    def sees_colour(self) -> bool:
        return self.channels_ == COLOURS

    def propose(self, image: Pixels) -> tuple[Floats, Floats]:
        """The global stage: aligned boxes, and a first score for each."""
        boxes, scores, blocks = peaks(image, self.layout, self.templates_, self.floor_)
        if len(boxes) == 0 or self.stop_after == "template":
            return boxes, scores
        outputs = self.aligner_(blocks)
        (kept,) = (outputs[:, 0] > self.second_floor_).nonzero()
        boxes, outputs = boxes.take(kept, axis=0), outputs.take(kept, axis=0)
        return self._corrected(image, boxes, outputs), outputs[:, 0]

    def describe(self, image: Pixels, boxes: Floats) -> Bytes:
        """The blocks, the part responses and the shape of each box."""
        return describe(image, boxes, self.layout, self.filters_)

    def weigh(self, features: Bytes) -> tuple[Floats, Floats]:
        """A global and a local score for each box and class, and four corrections for each box."""
        outputs, evidence = (
            self.verifier_(features),
            np.empty((len(features), len(self.classes_), 2)),
        )
        evidence[..., 0] = against_the_rest(self.judge_(features))
        evidence[..., 1] = against_the_rest(outputs[:, :-4])
        return evidence, outputs

    def verify(self, image: Pixels, boxes: Floats) -> tuple[Floats, Floats, Floats]:
        """The local stage: the boxes aligned again, their evidence, and the boxes that gave it.

        A box that shows promise is looked at again where it has moved to.
        """
        evidence, outputs = self.weigh(self.describe(image, boxes))
        judged, boxes = boxes.copy(), self._corrected(image, boxes, outputs)
        for _ in range(1, self.looks_):
            again = evidence[..., 1].max(axis=1) > T.get("again", -3)
            judged[again] = boxes[again]
            evidence[again], outputs = self.weigh(self.describe(image, boxes[again]))
            boxes[again] = self._corrected(image, boxes[again], outputs)
        return boxes, evidence, judged

    def score_windows(self, image: Pixels) -> tuple[Floats, Floats]:
        boxes, scores = self.propose(image)
        if len(boxes) == 0 or self.stop_after in ("template", "alignment"):
            scores = scores[:, None].repeat(len(self.classes_), axis=1)
        else:
            boxes, evidence, _ = self.verify(image, boxes)
            is_fused = self.stop_after == "fusion"
            scores = (
                self.combiner_(evidence)
                if is_fused
                else evidence[..., int(self.stop_after == "parts")]
            )
        return boxes, scores if len(self.classes_) > 1 else scores[:, 0]

    def suppress(self, boxes: Floats, activations: Floats) -> tuple[Ints, Floats, Floats]:
        kept, means, agreement = suppress_and_average(boxes, activations, self.neighbourhood)
        if not self.support_:
            return kept, means, activations[kept]
        raised = activations[kept] + self.support_ * np.log1p(agreement)
        order = np.argsort(-raised, kind="stable")
        return kept[order], means[order], raised[order]

    def _corrected(self, image: Pixels, boxes: Floats, outputs: Floats) -> Floats:
        frame = (
            (float(image.shape[1]), float(len(image))) if self.within_frame_ else (math.inf,) * 2
        )
        return corrected(boxes, outputs, self.reach_, frame)

    @property
    def neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(0, 0, overlap=self.overlap_, veto=False)

    def shapes(self) -> Shapes:
        return {}


def _crowding(scenes: Sequence[Scene]) -> float:
    """How much of the smaller of two boxes the other may cover, if both are to be reported."""
    covered = []
    for scene in scenes:
        boxes, labels = scene.boxes[:300], scene.labels[:300]
        share = intersection(boxes, boxes) / np.minimum.outer(areas(boxes), areas(boxes))
        is_rival = (labels[:, None] == labels) & ~np.eye(len(boxes), dtype=bool)
        covered.append((share * is_rival).max(axis=1, initial=0))
    return float(np.clip(np.quantile(np.concatenate(covered), 0.95) + 0.1, 0.65, 0.8))


def _is_within_frame(scene: Scene) -> bool:
    slack = 0.05 * sizes(scene.boxes)
    ends = scene.boxes[:, 2:] - scene.image.shape[1::-1]
    return bool((scene.boxes[:, :2] >= -slack).all() and (ends <= slack).all())

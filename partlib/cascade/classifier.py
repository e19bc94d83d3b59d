"""The cascade's three steps: propose, verify, combine."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np

from partlib.arrays import Bytes, Floats, Ints, Pixels, Shape
from partlib.boxes import areas, intersection, sizes
from partlib.cascade import augmentation, views
from partlib.cascade.channels import CELL, COLOURS, EDGES, GREYS
from partlib.cascade.filters import SPAN, describe, learn_filters, regions
from partlib.cascade.learning import Recipe, learn_aligner, learn_templates, learn_verifier
from partlib.cascade.network import Network, against_the_rest
from partlib.cascade.resampling import FastResampler
from partlib.cascade.shortlist import Shortlist, shortlist
from partlib.cascade.template import OVERHANG, Layout, corrected, peaks
from partlib.classifier import Classifier, joined
from partlib.errors import PartlibError
from partlib.estimator import Shapes, all_or_nothing, learned
from partlib.fusion import Combiner
from partlib.images import has_colour
from partlib.progress import report
from partlib.scenes import Scene
from partlib.search import Level, Neighbourhood, Resampler, suppress_and_average
from partlib.training import Crops, stack_crops, with_mirrors

RIGID: dict[str, Any] = {"classes_": ("",), "margin_": 0, "channels_": EDGES, "reach_": 0.35}
RIGID |= {"overlap_": 0.45, "within_frame_": False, "looks_": 1, "support_": 0.0}
"""What a cascade takes for granted if it learns from crops, which all have one shape."""

_FOR_CROPS = Recipe(
    templates=1,
    hidden=59,
    safety=1,
    clutter=2,
    degraded=1,
    dropout=0.15,
    jitter=0.1,
    framing=(0.5, 0.75),
    near=0.5,
)
_PROMISING = -3.0  # log-odds
_NO_FRAME = math.inf, math.inf


@dataclass(kw_only=True, eq=False)
class CascadeClassifier(Classifier):
    """Templates find likely places; each is aligned, resampled and judged whole and by parts.

    Parameters
    ----------
    degrade : bool
        Whether training scenes get random blur, noise, changes of tone and occlusion, and whether
        some lose their colour.
    parts : int
        How many parts to learn: a multiple of 32.
    combiner : Combiner
        Merges the global and the local score.
    proposals : float
        False proposals to allow per megapixel of training scenes, or up to 24 times as many if
        the objects are hard to tell from them. More is slower and misses less.
    stop_after : {"template", "alignment", "global", "parts", "fusion"}
        The step whose score is reported. The earlier ones show what each step adds.

    Attributes
    ----------
    templates_, floor_ : Network, float
        Every peak of the best template's score above the floor goes on, however many there are.
    aligner_, second_floor_ : Network, float
        From a peak's blocks: a better score, which must pass this floor, and four box corrections.
    filters_ : (taps, parts) array
    judge_ : Network
        From an aligned box's blocks: a global score for each class.
    verifier_ : Network
        From its blocks, parts and shape: a local score for each class, and four corrections.
    combiner_ : Combiner
    classes_, margin_, channels_
        The names of the classes, and the `layout`.
    reach_, within_frame_, looks_
        The largest correction, whether boxes end at the image's edge, and how often one is judged.
    overlap_, support_
        How much of a box a better one may cover, and what the agreement of others is worth.
    """

    degrade: bool = True
    parts: int = 64
    combiner: Combiner = field(
        default_factory=lambda: Combiner(degree=1, learner="logistic", penalty=20)
    )
    proposals: float = 60
    stop_after: Literal["template", "alignment", "global", "parts", "fusion"] = "fusion"

    templates_: Network = learned()
    floor_: float = learned()
    aligner_: Network = learned()
    second_floor_: float = learned()
    filters_: Floats = learned()
    judge_: Network = learned()
    verifier_: Network = learned()
    combiner_: Combiner = learned()
    classes_: tuple[str, ...] = learned()
    margin_: int = learned()
    channels_: int = learned()
    reach_: float = learned()
    within_frame_: bool = learned()
    looks_: int = learned()
    overlap_: float = learned()
    support_: float = learned()

    adjustable: ClassVar[tuple[str, ...]] = ("stop_after",)
    resampler: ClassVar[type[Resampler]] = FastResampler
    overhang: ClassVar[float] = OVERHANG
    general: ClassVar[bool] = True
    window_areas: ClassVar[tuple[int, int]] = 900, 1700

    @all_or_nothing
    def fit(self, positives: Crops, negatives: Crops) -> Self:
        objects, others = stack_crops(positives, negatives, as_gray=False)
        if self.mirror is not False:
            objects, others = with_mirrors(objects), with_mirrors(others)
        rng = np.random.default_rng(self.random_state)
        vars(self).update(RIGID, window_=objects.shape[1:3])
        self.channels_ = COLOURS if objects.ndim == 4 else EDGES
        return self._learn(augmentation.from_crops(objects, others, rng), _FOR_CROPS, rng)

    @all_or_nothing
    def fit_scenes(self, scenes: Sequence[Scene], window: Shape) -> Self:
        rng, mirror = np.random.default_rng(self.random_state), self.mirror is not False
        labels = np.concatenate([scene.labels for scene in scenes])
        self.window_, self.classes_ = window, tuple(np.unique(labels).tolist())
        self.channels_ = COLOURS if has_colour([scene.image for scene in scenes]) else GREYS
        self.margin_, self.reach_, self.looks_, self.support_ = 2 * CELL, 1.0, 2, 1.0
        self.overlap_, self.within_frame_ = _crowding(scenes), all(map(_is_within_frame, scenes))
        richness = min(max(len(labels) // 30, 1), 4)
        recipe = Recipe(richness, hidden=32 * richness, safety=0.5 + richness / 2)
        return self._learn(views.from_scenes(scenes, window, mirror, rng), recipe, rng)

    def _learn(self, scenes: list[Scene], recipe: Recipe, rng: np.random.Generator) -> Self:
        if min(self.window_) < SPAN * CELL:
            raise PartlibError(f"the window must be at least {SPAN * CELL} pixels on each side")
        if self.parts < 1 or self.parts % 32 or not 0 <= self.proposals < np.inf:
            raise PartlibError("parts must be a multiple of 32, and proposals 0 or more")
        for index in np.flatnonzero(rng.random(len(scenes)) < recipe.degraded * self.degrade):
            scenes[index] = augmentation.degrade(scenes[index], self.window_, rng)
        report("learning the templates", 0.3)
        self.templates_ = learn_templates(scenes, self.layout, recipe, rng)
        report("learning to align", 0.35)
        learn_aligner(self, scenes, recipe, rng)
        report("learning the parts", 0.45)
        self.filters_ = learn_filters(scenes, self.layout, self.parts, rng)
        report("learning to verify", 0.5)
        learn_verifier(self, scenes, recipe, rng)
        return self

    @property
    def layout(self) -> Layout:
        """What it sees of a box."""
        return Layout.of(self.window_, self.margin_, self.channels_)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.classes_

    @property
    def sees_colour(self) -> bool:
        return self.channels_ == COLOURS

    @property
    def neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(0, 0, self.overlap_, False)

    def propose(self, image: Pixels) -> tuple[Floats, Floats]:
        """The global stage: aligned boxes, and a first score for each."""
        boxes, scores, blocks = peaks(image, self.layout, self.templates_, self.floor_)
        if len(boxes) == 0 or self.stop_after == "template":
            return boxes, scores
        outputs = self.aligner_(blocks)
        (kept,) = (outputs[:, 0] > self.second_floor_).nonzero()
        return self._corrected(image, boxes, outputs).take(kept, axis=0), outputs[:, 0].take(kept)

    def describe(self, image: Pixels, boxes: Floats) -> Bytes:
        """The blocks, the part responses and the shape of each box."""
        return describe(image, boxes, self.layout, self.filters_)

    def weigh(self, features: Bytes) -> tuple[Floats, Floats]:
        """A global and a local score for each box and class, and each box's four corrections."""
        outputs = self.verifier_(features)
        evidence = np.empty((len(features), len(self.classes_), 2))
        evidence[..., 0] = against_the_rest(self.judge_(features))
        evidence[..., 1] = against_the_rest(outputs[:, :-4])
        return evidence, outputs

    def verify(self, image: Pixels, boxes: Floats) -> tuple[Floats, Floats, Floats]:
        """The local stage: the boxes aligned again, their evidence, and the boxes that gave it."""
        evidence, outputs = self.weigh(self.describe(image, boxes))
        judged, boxes = boxes, self._corrected(image, boxes, outputs)
        for _ in range(1, self.looks_):  # a box that shows promise is judged where it has moved to
            again = evidence[..., 1].max(axis=1) > _PROMISING
            if not again.any():
                break
            judged = np.where(again[:, None], boxes, judged)
            evidence[again], outputs = self.weigh(self.describe(image, boxes[again]))
            boxes[again] = self._corrected(image, boxes[again], outputs)
        return boxes, evidence, judged

    def score_windows(self, image: Pixels) -> tuple[Floats, Floats]:
        return self.score_proposals(image, *self.propose(image))

    def score_levels(self, levels: Iterable[Level]) -> tuple[Floats, Floats]:
        if not self.support_:  # no box stands for another, so the levels need not meet
            return super().score_levels(levels)
        chosen, leaders, lags = self.shortlist(levels)
        scored = [(level.scale, *self.score_proposals(level.image, b, s)) for level, b, s in chosen]
        boxes, scores = joined(scored)
        return boxes[leaders], (scores[leaders].T - lags).T

    def shortlist(self, levels: Iterable[Level]) -> Shortlist:
        """The proposals of a whole pyramid that are worth verifying."""
        proposed = [(level, *self.propose(level.image)) for level in levels]
        return shortlist(proposed, may_share=self.support_ > 0)

    def score_proposals(
        self, image: Pixels, boxes: Floats, scores: Floats
    ) -> tuple[Floats, Floats]:
        """Their final boxes and log-odds, or those of the step that it is to stop after."""
        if len(boxes) == 0 or self.stop_after in ("template", "alignment"):
            scores = scores.repeat(len(self.classes_))
        elif self.stop_after == "fusion":
            boxes, evidence, _ = self.verify(image, boxes)
            scores = self.combiner_(evidence.reshape(-1, 2))
        else:
            boxes, evidence, _ = self.verify(image, boxes)
            scores = evidence[..., ("global", "parts").index(self.stop_after)].ravel()
        return boxes, scores.reshape(-1, len(self.classes_)) if len(self.classes_) > 1 else scores

    def suppress(self, boxes: Floats, activations: Floats) -> tuple[Ints, Floats, Floats]:
        if len(boxes) < 2:  # as in most small pictures
            return np.arange(len(boxes)), boxes, activations
        kept, means, agreement = suppress_and_average(boxes, activations, self.neighbourhood)
        if not self.support_:
            return kept, means, activations[kept]
        raised = activations[kept] + self.support_ * np.log1p(agreement)
        order = np.argsort(-raised, kind="stable")
        return kept[order], means[order], raised[order]

    def _corrected(self, image: Pixels, boxes: Floats, outputs: Floats) -> Floats:
        frame = (image.shape[1] + 0.0, len(image) + 0.0) if self.within_frame_ else _NO_FRAME
        return corrected(boxes, outputs, self.reach_, frame)

    def shapes(self) -> Shapes:
        is_known = self.channels_ in (EDGES, GREYS, COLOURS) and self.margin_ % CELL == 0
        is_known &= self.filters_.dtype == np.float32 and self.filters_.flags.c_contiguous
        if not (is_known and self.looks_ <= 2 and 0 < self.reach_ <= 1 and self.classes_):
            raise PartlibError("the model is damaged: no cascade is laid out so")
        layout, classes = self.layout, len(self.classes_)
        return {
            "templates_.weights_": (-1, layout.blocks),
            "aligner_.weights_": (-1, layout.blocks),
            "aligner_.mixing_": (-1, 5),
            "filters_": (self.channels_ * SPAN**2 + 1, self.parts // 32 * 32),
            "judge_.weights_": (classes, layout.blocks),
            "judge_.mixing_": (0, classes),
            "verifier_.weights_": (-1, layout.blocks + self.parts * len(regions(layout.cells)) + 1),
            "verifier_.mixing_": (-1, classes + 4),
            "combiner_.form_": (3, 3),
        }


def _crowding(scenes: Sequence[Scene]) -> float:
    """How much of the smaller of two boxes the other may cover, if both are to be reported."""
    covered = []
    for scene in scenes:
        boxes, labels = scene.boxes[:300], scene.labels[:300]  # all pairs of more would be slow
        share = intersection(boxes, boxes) / np.minimum.outer(areas(boxes), areas(boxes))
        is_rival = (labels[:, None] == labels) & ~np.eye(len(boxes), dtype=bool)
        covered.append((share * is_rival).max(axis=1, initial=0))
    return float(np.clip(np.quantile(np.concatenate(covered), 0.95) + 0.1, 0.6, 0.8))


def _is_within_frame(scene: Scene) -> bool:
    overhangs = np.maximum(-scene.boxes[:, :2], scene.boxes[:, 2:] - scene.image.shape[1::-1])
    return bool((overhangs <= 0.05 * sizes(scene.boxes)).all())

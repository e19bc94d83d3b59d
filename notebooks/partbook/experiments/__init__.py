"""Running detectors and their variants on test sets, and the intervals of what they score."""

# ruff: noqa: F401
from partbook.experiments.bootstrap import (
    RESAMPLES,
    estimate,
    estimate_at,
    exact,
    highest_recall,
    over_seeds,
    precision_at_highest_recall,
    spell,
)
from partbook.experiments.fusion_runs import (
    against,
    at_best,
    by_name,
    cars_found,
    reboosted,
    recombined,
    rejudged,
    run_each,
    share_features,
    share_maps,
    shared_false_detections,
)
from partbook.experiments.ladder import rungs
from partbook.experiments.peaks import (
    equals_never_veto,
    first_of_plateau,
    fixed_neighbourhood,
    run_rules,
    within_plateau,
)
from partbook.experiments.peer import HogPeer
from partbook.experiments.readings import FixedVocabulary, SortedExamples, TiesAccepted, Unequalized
from partbook.experiments.remembering import RememberingParts
from partbook.experiments.retouching import blur, fade, nearest_pixel, retouched, where_resized
from partbook.experiments.robots import (
    TEST_BACKDROPS,
    TRAINING_BACKDROPS,
    robot_scenes,
    save_labelled,
)
from partbook.experiments.runs import SEEDS, run, run_all, train
from partbook.experiments.stock import car_free_photographs
from partbook.experiments.stopwatch import seconds_per_image
from partbook.experiments.stress import box_fit, changed_sets, mosaic, worn_validation
from partbook.experiments.toy_winnow import winnow_steps
from partbook.experiments.windows import (
    benchmark_windows,
    part_classifier,
    separation,
    totals,
    training_windows,
    window_labels,
    window_mean,
)

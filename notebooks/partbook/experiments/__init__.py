"""Running detectors and their variants on test sets, and the uncertainty of what they score."""

from partbook.experiments.fusion_runs import (
    Evidence,
    at_best,
    cars_found,
    fused_evidence,
    ica_evidence,
    part_evidence,
    rejudged,
    share_rescued,
)
from partbook.experiments.peer import HogPeer
from partbook.experiments.readings import TABLES, mean_table, row_errors
from partbook.experiments.runs import SEEDS, Run, run, train
from partbook.experiments.specifications import (
    faces,
    measure_readings,
    robustness,
    specification_curve,
)
from partbook.experiments.statistics import (
    RESAMPLES,
    best_f_measure,
    equal_error_recall,
    estimate,
    estimate_at,
    exact,
    format_value,
    highest_recall,
    over_seeds,
    precision_at_highest_recall,
    ratio,
)
from partbook.experiments.stock import car_free_photographs
from partbook.experiments.stopwatch import seconds_per_image
from partbook.experiments.stress import box_fit, changed_sets, degraded_validation, mosaic
from partbook.experiments.trials import Trial, survey, survey_crops, try_variants
from partbook.experiments.tuning import tuned_on_validation
from partbook.experiments.windows import positive_windows, totals, window_mean, window_tables

import numpy as np
import pytest

from partbook.experiments import (
    Evidence,
    fused_evidence,
    ica_evidence,
    part_evidence,
    run,
    share_rescued,
    survey,
    survey_crops,
    try_variants,
)
from partlib import Detector, IcaClassifier, PartClassifier
from partlib.datasets import Benchmark, single_scale, training_crops
from partlib.evaluation import Ellipse
from partlib.fusion import Combiner


def test_shared_work_gives_the_detectors_own_boxes(database):
    crops, whole, seeds = [each[-150:] for each in training_crops()], single_scale(), [3, 4]
    test_set = Benchmark("some", whole.images[:8], whole.truth[:8], whole.widths, whole.criterion)
    local, labels = PartClassifier(step=(2, 4)), np.arange(300) < 150
    prepared = local.prepare_crops([*crops[0], *crops[1]])
    classifiers = [IcaClassifier(random_state=seed).fit(*crops) for seed in seeds]
    surveys = survey_crops(local, *crops), survey(local, test_set)
    _, on_crops, on_test_set = try_variants({"parts": local}, seeds, surveys[0], *surveys)
    ica = ica_evidence(classifiers, prepared, test_set)[1]
    parts = part_evidence(on_crops["parts"][1], on_test_set["parts"][1])
    shortcuts = [
        ("ica", ica),
        ("ica", Evidence.of(classifiers[1], prepared, test_set)),
        (local, parts),
        ("fusion", fused_evidence([ica, parts], Combiner(random_state=4), labels)),
    ]
    for method, evidence in shortcuts:
        detector = Detector(method=method, threshold=0, random_state=4).fit(*crops)
        expected = run(detector, test_set).found
        assert sum(map(len, expected)) >= len(expected)
        for ours, theirs in zip(evidence.run().found, expected, strict=True):
            assert np.array_equal(ours.xyxy, theirs.xyxy)
            assert detector.classifier_.confidence(ours.scores) == pytest.approx(theirs.scores)


def test_only_missed_objects_can_be_rescued():
    truth = [np.zeros((count, 4)) for count in (3, 0, 2)]
    benchmark = Benchmark("toy", [], truth, (100, 100), Ellipse())
    found = np.array([[1, 0, 0, 0, 0], [1, 1, 1, 0, 0]], bool)
    by_other = np.array([[1, 1, 0, 0, 0], [0, 0, 0, 1, 1]], bool)
    assert share_rescued(found, by_other, benchmark).runs.tolist() == [0.25, 1.0]

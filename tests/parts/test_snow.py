"""SNoW against version 3.0.3 of the original, and against Winnow written out with dictionaries."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from partlib.parts import (
    Snow,
)
from partlib.search import REJECTED

# A made-up training set, and what the original program printed for it.
ORACLE = json.loads(Path(__file__).with_name("snow_expected.json").read_text())


def fit(examples, **parameters):
    features = [np.array(sorted(each), int) for each, _ in examples]
    return Snow(**parameters).fit(features, [label for _, label in examples])


def links(snow, target):
    weights = dict(zip(snow.features_.tolist(), snow.weights_[:, target], strict=True))
    return {str(id): w for id, w in (weights | {"fixed": snow.bias_[target]}).items() if w}


def slow_links(examples, target, snow):
    weights, seen = {}, Counter()
    for cycle in range(snow.cycles):
        for features, label in examples:
            active = [*map(str, sorted(features)), "fixed"]
            if cycle == 0 and label == target:
                seen.update(active)
                weights |= {f: snow.initial_weight for f in active if seen[f] == snow.eligibility}
            total = 0.0
            for feature in active:  # not `sum`, whose rounding changed in Python 3.12
                total += weights.get(feature, 0)
            if (total >= snow.threshold) != (label == target):
                for feature in weights.keys() & active:
                    weights[feature] *= snow.promotion if label == target else snow.demotion
    return weights


@pytest.fixture(scope="module")
def trained():
    return fit([(each["features"], each["label"]) for each in ORACLE["train"]])


def test_defaults_are_those_of_the_oracle():
    assert ORACLE["parameters"].items() <= Snow().get_params().items()


@pytest.mark.parametrize("target", [0, 1])
def test_weights_equal_the_originals(trained, target):
    assert links(trained, target) == pytest.approx(ORACLE["weights"][target], rel=1e-8, abs=0)


def test_sums_activations_and_winners_equal_the_originals(trained):
    sums = trained.sums([each["features"] for each in ORACLE["test"]])
    expected = {key: np.array([t[key] for t in ORACLE["test"]]) for key in ("sum", "activation")}
    is_yes = np.array([each["winner"] == 1 for each in ORACLE["test"]])
    activations = trained.activations(sums)
    np.testing.assert_allclose(sums, expected["sum"], rtol=1e-4)
    np.testing.assert_array_equal(activations > REJECTED, is_yes)
    np.testing.assert_allclose(
        expit(activations[is_yes]), expected["activation"][is_yes, 1], rtol=1e-4
    )


@given(
    st.lists(st.tuples(st.sets(st.integers(-3, 12)), st.integers(0, 1)), min_size=1, max_size=40),
    st.integers(1, 3),
    st.integers(1, 3),
)
def test_learning_equals_the_obvious_winnow(examples, cycles, eligibility):
    snow = fit(examples, cycles=cycles, eligibility=eligibility)
    for target in (0, 1):
        assert links(snow, target) == pytest.approx(slow_links(examples, target, snow))


def test_unknown_features_add_nothing(trained):
    np.testing.assert_array_equal(trained.sums([[], [-7, 10**15]]), [trained.bias_] * 2)


def test_a_tie_is_rejected():
    assert Snow().activations(np.array([[5.0, 5.0], [1.0, 3.0]])).tolist() == [REJECTED, -1.0]

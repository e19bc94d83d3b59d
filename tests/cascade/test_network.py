import os
import pickle
import platform
import subprocess
import sys

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from partlib.cascade.network import Network, against_the_rest

cases = st.tuples(st.integers(0, 99), st.integers(1, 200), st.integers(1, 7), st.integers(0, 9))


def made_up(seed, width, outputs, hidden):
    """A network, and examples with three more features than it reads."""
    rng, network, rows = np.random.default_rng(seed), Network(), outputs + hidden
    network.weights_ = rng.integers(-127, 128, (rows, width), np.int8)
    network.scales_ = rng.uniform(0.001, 0.01, rows).astype("f4")
    network.biases_ = rng.integers(-999, 999, rows).astype("f4")
    network.mixing_ = rng.normal(size=(hidden, outputs)).astype("f4")
    return network, rng.integers(256, size=(5, width + 3), dtype=np.uint8)


def slow_outputs(network, features):
    sums = features[:, :-3].astype(float) @ network.weights_.T + network.biases_
    direct, hidden = np.hsplit(sums * network.scales_, [network.mixing_.shape[1]])
    return direct + np.maximum(hidden, 0) @ network.mixing_


@given(cases)
def test_outputs(case):
    network, features = made_up(*case)
    assert np.allclose(network(features), slow_outputs(network, features))
    network.weights_ = np.asfortranarray(network.weights_)  # as a model file may hold them
    assert np.allclose(network(features[::2]), slow_outputs(network, features[::2]))


@given(cases)
def test_slopes_are_what_a_small_step_in_each_feature_gives(case):
    network, features = made_up(*case)
    moved = features[0] - 1e-5 * np.eye(features.shape[1])[:-3]
    slopes = (slow_outputs(network, features[:1]) - slow_outputs(network, moved)).T / 1e-5
    assert np.allclose(network.slopes(features[0]), slopes, atol=1e-5)


@given(st.integers(0, 99), st.integers(1, 12))
def test_odds_against_the_rest_are_those_of_a_softmax_with_the_background(seed, classes):
    scores = np.random.default_rng(seed).normal(0, 3, (9, classes))
    chances = scipy.special.softmax(np.pad(scores, ((0, 0), (0, 1))), axis=1)[:, :-1]
    assert np.allclose(against_the_rest(scores), scipy.special.logit(chances))


def test_enormous_odds_stay_finite_and_in_order():
    (odds,) = against_the_rest(np.array([[2000.0, 50, -2000]]))
    assert np.inf > odds[0] > 0 > odds[1] > odds[2] > -np.inf


def chequers(count, seed):
    """Two classes in opposite corners of a square, and corrections that only the first has."""
    rng = np.random.default_rng(seed)
    features = rng.integers(256, size=(count, 40), dtype=np.uint8)
    bits = rng.integers(2, size=(count, 3))
    features[:, :15] = features[:, :15] // 4 + 190 * bits.repeat(5, axis=1)
    is_odd, is_object = bits[:, 0] != bits[:, 1], bits[:, 2] == 1
    chances = np.column_stack([is_odd & is_object, ~is_odd & is_object]) * 1.0
    return features, chances, np.where(chances[:, :1], (features[:, -2:] - 60.0) / 600, np.nan)


def test_hidden_units_learn_what_no_line_separates_and_corrections_with_gaps():
    features, chances, corrections = chequers(8000, 0)
    network = Network().fit(features, chances, np.random.default_rng(0), corrections, 32, 12)
    linear = Network().fit(features, chances, np.random.default_rng(0))
    features, chances, corrections = chequers(1000, 1)
    outputs = network(features)
    assert np.mean((against_the_rest(outputs[:, :2]) > 0) == chances) > 0.99
    assert np.mean((against_the_rest(linear(features)) > 0) == chances) < 0.9
    assert np.nanmean(np.abs(outputs[:, 2:] - corrections)) < 0.02


LEARN = """
import pickle, sys
from partlib.cascade.network import Network
pickle.dump(Network().fit(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 instruction sets")
def test_an_older_processor_learns_the_very_same_weights():
    features, chances, corrections = chequers(600, 0)
    arguments = np.tile(features, 20), chances, np.random.default_rng(0), corrections, 16
    optional = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    older = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": " ".join(optional)}
    output = subprocess.check_output(
        [sys.executable, "-c", LEARN], input=pickle.dumps(arguments), env=os.environ | older
    )
    theirs = pickle.loads(output)
    for name, array in vars(Network().fit(*arguments)).items():
        assert np.array_equal(array, getattr(theirs, name)), name

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from partlib import PartlibError
from partlib.classifiers.boosting import AdaBoost, crossing, fit_gaussians


def cross(shares, means, variances):
    return float(crossing(*(np.array(each, float) for each in (shares, means, variances))))


def overlapping_classes(seed, count=80, features=4):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 2 == 0
    return rng.normal(size=(count, features)) + np.outer(labels, rng.normal(size=features)), labels


@given(st.floats(0.1, 0.9), st.floats(0.2, 3), st.booleans(), st.floats(0.3, 3), st.floats(0.3, 3))
def test_crossing_is_the_root_nearer_the_midpoint(share, gap, flipped, first, second):
    means = np.array([1, 1 - gap if flipped else 1 + gap])
    x = means.mean() + np.linspace(-250, 250, 250_001)
    lead = norm.logpdf(x, means[1], second) - norm.logpdf(x, means[0], first)
    roots = x[np.flatnonzero(np.diff(lead + np.log(share / (1 - share)) > 0))]
    expected = roots[np.abs(roots - means.mean()).argmin()] if len(roots) else means.mean()
    found = cross([1 - share, share], means, [first**2, second**2])
    assert found == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(
    ("shares", "means", "variances", "expected"),
    [
        pytest.param([0.5, 0.5], [0, 4], [3, 3], 2, id="equal variances"),
        pytest.param([0.8, 0.2], [0, 4], [1, 1], 2 + np.log(4) / 4, id="unequal shares"),
        pytest.param([0.5, 0.5], [0, 4], [0, 0], 2, id="no variance"),
        pytest.param([0.5, 0.5], [0, 4], [0, 1], 0.002, id="no variance in one class"),
        pytest.param([0.5, 0.5], [3, 3], [0, 0], 3, id="one value throughout"),
        pytest.param([0.5, 0.5], [3, 3], [1, 1], 3, id="one Gaussian twice"),
        pytest.param([0.99, 0.01], [0, 1], [4, 1], 0.5, id="no crossing"),
    ],
)
def test_crossing_in_special_cases(shares, means, variances, expected):
    assert cross(shares, means, variances) == pytest.approx(expected, abs=1e-3)


def test_gaussians_follow_the_weights():
    features, labels = overlapping_classes(0)
    copies = np.random.default_rng(0).integers(1, 4, len(labels))
    shares, means, variances = fit_gaussians(features, labels, copies / copies.sum())
    repeated = np.repeat(features[labels], copies[labels], axis=0)
    assert shares[1] == pytest.approx(len(repeated) / copies.sum())
    assert means[1] == pytest.approx(repeated.mean(axis=0))
    assert variances[1] == pytest.approx(repeated.var(axis=0))


@given(st.integers(0, 1000), st.sampled_from(["gaussian", "stump"]))
def test_exponential_loss_is_the_product_of_the_rounds_factors(seed, rule):
    """Freund and Schapire's identity, which holds only if errors, votes and weights all agree."""
    features, labels = overlapping_classes(seed)
    model = AdaBoost(rounds=12, rule=rule).fit(features, labels)
    loss = np.exp(-np.where(labels, 1, -1) * model.activations(features)).mean()
    if model.errors_.min() > 0:
        assert loss == pytest.approx(np.prod(2 * np.sqrt(model.errors_ * (1 - model.errors_))))
    assert loss < 1


def test_activation_is_equation_4():
    features, labels = overlapping_classes(1)
    model = AdaBoost(rounds=9).fit(features, labels)
    signs = np.sign(features[:, model.features_] - model.thresholds_)
    assert model.activations(features) == pytest.approx(signs @ model.votes_)
    assert model.activations(features, 3) == pytest.approx(signs[:, :3] @ model.votes_[:3])


@given(st.integers(0, 1000))
def test_a_stump_has_the_least_error_of_all_thresholds(seed):
    features, labels = overlapping_classes(seed, count=30)
    features = features.round(1)  # with ties
    errors = [
        np.mean((column > cut) != labels) for column in features.T for cut in np.unique(column)
    ]
    model = AdaBoost(rounds=1, rule="stump").fit(features, labels)
    assert model.errors_[0] == pytest.approx(min(min(errors), 1 - max(errors)))


@pytest.mark.parametrize("rule", ["gaussian", "stump"])
def test_a_faultless_feature_gets_one_finite_vote_and_the_others_still_count(rule):
    features, labels = overlapping_classes(2)
    features[:, 2] = np.where(labels, -1, 1)
    model = AdaBoost(rounds=10, rule=rule).fit(features, labels)
    assert (model.features_[0], model.errors_[0]) == (2, 0)
    assert -np.inf < model.votes_[0] < 0
    assert 2 not in model.features_[1:]
    assert len(np.unique(model.activations(features))) > 2


@pytest.mark.parametrize("rule", ["gaussian", "stump"])
@pytest.mark.parametrize("values", [[1, 2, 1, 2], [7, 7, 7, 7]])
def test_an_error_of_one_half_ends_the_training(rule, values):
    features = np.array(values, float)[:, None]
    model = AdaBoost(rule=rule).fit(features, [0, 0, 1, 1])
    assert len(model.votes_) == 0
    assert not model.activations(features).any()


def test_a_rare_class_weighs_as_much_as_a_common_one():
    features = np.array([[-1.0], [1]] * 50 + [[3], [5]])
    model = AdaBoost(rounds=1).fit(features, features[:, 0] > 2)
    assert model.thresholds_[0] == pytest.approx(2)


def test_bad_input_is_named():
    with pytest.raises(PartlibError, match="both positive and negative"):
        AdaBoost().fit([[1], [2]], [1, 1])
    with pytest.raises(PartlibError, match="'tree'"):
        AdaBoost(rule="tree").fit([[1], [2]], [0, 1])

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from partlib import PartlibError
from partlib.fusion import (
    adaboost,
    crossing,
    fit_gaussians,
    gaussian_rules,
    stump_rules,
    vote,
)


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


def round_error(votes):
    return 1 / (1 + np.exp(2 * abs(votes)))


@given(st.integers(0, 1000), st.sampled_from([gaussian_rules, stump_rules]))
def test_exponential_loss_is_the_product_of_the_rounds_factors(seed, rules):
    """Freund and Schapire's identity, which holds only if errors, votes and weights all agree."""
    features, labels = overlapping_classes(seed)
    features[0], features[2] = features[1], features[3]  # so that no rule is faultless
    model = adaboost(features, labels, 12, rules)
    loss = np.exp(-np.where(labels, 1, -1) * vote(features, *model)).mean()
    errors = round_error(model[2])
    assert loss == pytest.approx(np.prod(2 * np.sqrt(errors * (1 - errors))))
    assert loss < 1


@given(st.integers(0, 1000))
def test_a_stump_has_the_least_error_of_all_thresholds(seed):
    features, labels = overlapping_classes(seed, count=30)
    features = features.round(1)  # with ties
    features[0] = features[1]
    errors = [
        np.mean((column > cut) != labels) for column in features.T for cut in np.unique(column)
    ]
    votes = adaboost(features, labels, 1, stump_rules)[2]
    assert round_error(votes[0]) == pytest.approx(min(min(errors), 1 - max(errors)))


@pytest.mark.parametrize("rules", [gaussian_rules, stump_rules])
def test_a_faultless_feature_gets_one_finite_vote_and_the_others_still_count(rules):
    features, labels = overlapping_classes(2)
    features[:, 2] = np.where(labels, -1, 1)
    chosen, _, votes = model = adaboost(features, labels, 10, rules)
    assert chosen[0] == 2
    assert -np.inf < votes[0] < 0
    assert 2 not in chosen[1:]
    assert len(np.unique(vote(features, *model))) > 2


@pytest.mark.parametrize("rules", [gaussian_rules, stump_rules])
@pytest.mark.parametrize("values", [[1, 2, 1, 2], [7, 7, 7, 7]])
def test_an_error_of_one_half_ends_the_training(rules, values):
    features = np.array(values, float)[:, None]
    assert len(adaboost(features, np.arange(4) > 1, rules=rules)[2]) == 0


def test_a_rare_class_weighs_as_much_as_a_common_one():
    features = np.array([[-1.0], [1]] * 50 + [[3], [5]])
    assert adaboost(features, features[:, 0] > 2, 1)[1] == pytest.approx([2])


def test_one_class_is_refused():
    with pytest.raises(PartlibError, match="both positive and negative"):
        adaboost(np.eye(2), np.ones(2, bool))

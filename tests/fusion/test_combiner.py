import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from partlib import PartlibError
from partlib.fusion import (
    Combiner,
    FixedRule,
    perceptron,
)


def cloud(count=300, members=2):
    return np.random.default_rng(0).normal(size=(count, members))


@pytest.mark.parametrize("learner", ["perceptron", "logistic"])
def test_only_a_quadratic_separates_a_disc_from_its_surroundings(learner):
    points = cloud()
    points = points[np.abs(np.hypot(*points.T) - 1.2) > 0.2]
    inside = np.hypot(*points.T) < 1.2
    linear, quadratic = (Combiner(degree=d, learner=learner).fit(points, inside) for d in (1, 2))
    assert np.mean((quadratic(points) > 0) == inside) == 1
    assert np.mean((linear(points) > 0) == inside) < 0.75
    assert not linear.form_[1:].any()


@pytest.mark.parametrize("members", [1, 2, 4])
def test_the_output_is_the_stated_form(members):
    points = cloud(members=members)
    combiner = Combiner().fit(points, points.sum(axis=1) > 0.5)
    v = np.insert(points, 0, 1, axis=1)
    assert combiner(points) == pytest.approx(np.einsum("ni,ij,nj->n", v, combiner.form_, v))
    assert combiner(points[:0]).shape == (0,)


@given(st.integers(-10, 10), st.sampled_from([Combiner(epochs=5), FixedRule(rule="product")]))
def test_a_members_unit_does_not_matter(power, combiner):
    points = cloud()
    labels, rescaled = points.sum(axis=1) > 0, points * [1, 2.0**power]
    expected = combiner.fit(points, labels)(points)
    assert combiner.fit(rescaled, labels)(rescaled) == pytest.approx(expected)


def test_logistic_regression_gives_log_odds():
    points = 3 * cloud(20_000)
    chance = 1 / (1 + np.exp(-(1 + points @ [0.5, -1])))
    labels = np.random.default_rng(1).random(len(points)) < chance
    combiner = Combiner(degree=1, learner="logistic")
    assert combiner.fit(points, labels).form_[0] == pytest.approx([1, 0.5, -1], abs=0.06)


def test_a_higher_penalty_gives_smaller_weights():
    points = cloud()
    light, heavy = (
        Combiner(degree=1, learner="logistic", penalty=penalty).fit(points, points[:, 0] > 0)
        for penalty in (1, 100)
    )
    assert 0 < heavy.form_[0, 1] < light.form_[0, 1] / 2


def test_a_member_that_never_speaks_does_no_harm():
    points = np.array([[-2.0, 0], [-1, 0], [1, 0], [2, 0]])
    assert list(Combiner().fit(points, [0, 0, 1, 1])(points) > 0) == [False, False, True, True]


@pytest.mark.parametrize(
    ("rule", "expected"), [("mean", 0.0), ("product", 3 / 16 - 1 / 4), ("maximum", 0.25)]
)
def test_fixed_rules(rule, expected):
    combiner = FixedRule(rule=rule).fit([[-1, -1], [1, 1]])
    three_to_one = np.log(3)
    fused = combiner(np.array([[three_to_one, -three_to_one], [0, 0]]))
    assert fused == pytest.approx([expected, 0])


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [(Combiner, "degree", 3), (Combiner, "learner", "svm"), (FixedRule, "rule", "sum")],
)
def test_a_bad_parameter_is_named(kind, name, value):
    with pytest.raises(PartlibError, match=f"{name}.*{value}"):
        kind(**{name: value}).fit([[0], [1]], [0, 1])


def test_the_perceptron_adds_what_it_misses_and_then_rests():
    terms, labels = np.array([[1.0, 2], [1, -1]]), np.array([True, False])
    weights = perceptron(terms, labels, 10, np.random.default_rng(0))
    assert weights.tolist() in ([0, 3], [-1, 1])

"""The classifier relations of config/knn.toml and config/bayes.toml, on scikit-learn.

A relation has a case for each classifier on which it holds. Those named mr… are Xie et al.'s, and look
only at the predicted label. Those named prob_… look at the class probabilities. The label is called the
winner, and the other classes the losers.
"""

import os
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

ATTRIBUTES, CLASSES = 4, 5
INPUTS = int(os.environ.get("RELATION_INPUTS", "12"))
CLASSIFIERS = {
    "knn_nearest": lambda: KNeighborsClassifier(1),
    "knn_three": lambda: KNeighborsClassifier(3),
    "knn_inverse": lambda: KNeighborsClassifier(3, weights="distance"),
    "bayes": GaussianNB,
}
NEAREST, BAYES = ["knn_nearest"], ["bayes"]
KNN = [*NEAREST, "knn_three", "knn_inverse"]


class Problem(NamedTuple):
    rows: np.ndarray
    classes: np.ndarray
    query: np.ndarray

    def with_values(self, change):
        return Problem(change(self.rows), self.classes, change(self.query))

    def with_rows(self, rows, classes):
        return Problem(np.vstack([self.rows, rows]), np.append(self.classes, classes), self.query)

    def keeping(self, chosen):
        return Problem(self.rows[chosen], self.classes[chosen], self.query)


class Prediction(NamedTuple):
    label: int
    probabilities: dict

    @property
    def confidence(self):
        return self.probabilities[self.label]

    @property
    def is_tied(self):
        return sum(abs(it - self.confidence) < 1e-9 for it in self.probabilities.values()) > 1

    def shares(self, classes):
        listed = np.array([self.probabilities[it] for it in classes])
        return listed / listed.sum()


def predict(name, problem):
    model = CLASSIFIERS[name]().fit(problem.rows, problem.classes)
    probabilities = dict(zip(model.classes_, model.predict_proba(problem.query)[0]))
    return Prediction(model.predict(problem.query)[0], probabilities)


def relation(names):
    """Makes a test of a generator, which yields a follow-up input and is sent its prediction."""

    def make(check):
        @pytest.mark.parametrize("name", names)
        def test(name):
            random = np.random.default_rng(int(os.environ.get("MORPHRANK_SEED", "0")))
            for _ in range(INPUTS):
                # Every class has three rows or more, so that it has a variance. No two distances are equal.
                classes = np.append(
                    np.arange(3 * CLASSES) % CLASSES, random.integers(CLASSES, size=random.integers(16))
                )
                rows, query = (random.uniform(1, 20, (count, ATTRIBUTES)) for count in (len(classes), 1))
                x = Problem(rows, classes, query)
                steps = check(x, predict(name, x), np.random.default_rng(random.integers(1 << 32)))
                follow_up = next(steps)
                with pytest.raises(StopIteration):
                    steps.send(predict(name, follow_up))

        return test

    return make


def close(left, right):
    # Naive Bayes adds a billionth of the largest variance to each, and a follow-up may change that.
    return np.allclose(left, right, rtol=0, atol=1e-4)


def same(y2, y):
    return close([y2.probabilities[it] for it in range(CLASSES)], [y.probabilities[it] for it in range(CLASSES)])


def map_affinely(x, random):
    """scikit-learn's neighbours do not scale the attributes, so all get a factor of the same size."""
    factors = random.uniform(0.2, 5) * random.choice([-1, 1], ATTRIBUTES)
    offsets = random.uniform(-50, 50, ATTRIBUTES)
    return x.with_values(lambda it: it * factors + offsets)


def reorder_attributes(x, random):
    order = random.permutation(ATTRIBUTES)
    return x.with_values(lambda it: it[:, order])


def add_constant_attribute(x, random):
    value = random.integers(1, 21)
    return x.with_values(lambda it: np.insert(it, ATTRIBUTES, value, axis=1))


def add_telling_attribute(x, winner):
    return Problem(np.column_stack([x.rows, x.classes == winner]), x.classes, np.insert(x.query, ATTRIBUTES, 1, axis=1))


def duplicate_class(x, chosen):
    return x.with_rows(x.rows[x.classes == chosen], x.classes[x.classes == chosen])


def clone_losers(x, winner):
    return x.with_rows(x.rows[x.classes != winner], x.classes[x.classes != winner] + CLASSES)


def some_losers(x, winner, random):
    return (x.classes != winner) & (random.random(len(x.classes)) < 0.25)


def a_loser(winner, random):
    return (winner + random.integers(1, CLASSES)) % CLASSES


@relation(KNN + BAYES)
def test_mr0_affine(x, y, random):
    y2 = yield map_affinely(x, random)
    assert y2.label == y.label


@relation(KNN + BAYES)
def test_mr1_1_rename_classes(x, y, random):
    names = random.permutation(CLASSES)
    y2 = yield x._replace(classes=names[x.classes])
    assert y.is_tied or y2.label == names[y.label]


@relation(KNN + BAYES)
def test_mr1_2_reorder_attributes(x, y, random):
    y2 = yield reorder_attributes(x, random)
    assert y2.label == y.label


@relation(KNN + BAYES)
def test_mr2_1_constant_attribute(x, y, random):
    y2 = yield add_constant_attribute(x, random)
    assert y2.label == y.label


@relation([*NEAREST, "knn_inverse", *BAYES])
def test_mr2_2_telling_attribute(x, y, random):
    y2 = yield add_telling_attribute(x, y.label)
    assert y2.label == y.label


@relation([*NEAREST, "knn_inverse"])
def test_mr3_1_add_query(x, y, random):
    y2 = yield x.with_rows(x.query, y.label)
    assert y2.label == y.label


@relation(KNN + BAYES)
def test_mr3_2_duplicate_winner(x, y, random):
    y2 = yield duplicate_class(x, y.label)
    assert y2.label == y.label


@relation(NEAREST + BAYES)
def test_mr4_1_clone_losers(x, y, random):
    y2 = yield clone_losers(x, y.label)
    assert y2.label == y.label


@relation(KNN)
def test_mr4_2_split_losers(x, y, random):
    y2 = yield x._replace(classes=x.classes + CLASSES * some_losers(x, y.label, random))
    assert y2.label == y.label


@relation(NEAREST + BAYES)
def test_mr5_1_remove_loser(x, y, random):
    y2 = yield x.keeping(x.classes != a_loser(y.label, random))
    assert y2.label == y.label


@relation(NEAREST)
def test_mr5_2_thin_losers(x, y, random):
    y2 = yield x.keeping(~some_losers(x, y.label, random))
    assert y2.label == y.label


@relation(KNN + BAYES)
def test_prob_reorder_rows(x, y, random):
    y2 = yield x.keeping(random.permutation(len(x.classes)))
    assert same(y2, y)


@relation(KNN + BAYES)
def test_prob_reorder_attributes(x, y, random):
    y2 = yield reorder_attributes(x, random)
    assert same(y2, y)


@relation(KNN + BAYES)
def test_prob_affine(x, y, random):
    y2 = yield map_affinely(x, random)
    assert same(y2, y)


@relation(KNN + BAYES)
def test_prob_rename_classes(x, y, random):
    names = random.permutation(CLASSES)
    y2 = yield x._replace(classes=names[x.classes])
    assert close(y2.shares(names), y.shares(range(CLASSES)))


@relation(KNN + BAYES)
def test_prob_constant_attribute(x, y, random):
    y2 = yield add_constant_attribute(x, random)
    assert same(y2, y)


@relation(KNN)
def test_prob_repeat_attributes(x, y, random):
    y2 = yield x.with_values(lambda it: np.tile(it, 2))
    assert same(y2, y)


@relation(KNN)
def test_prob_relabel_losers(x, y, random):
    y2 = yield x._replace(classes=np.where(some_losers(x, y.label, random), (y.label + 1) % CLASSES, x.classes))
    assert close(y2.probabilities[y.label], y.confidence)


@relation(KNN)
def test_prob_add_query(x, y, random):
    y2 = yield x.with_rows(x.query, y.label)
    assert y2.probabilities[y.label] >= y.confidence - 1e-9


@relation(BAYES)
def test_prob_telling_attribute(x, y, random):
    y2 = yield add_telling_attribute(x, y.label)
    assert y2.probabilities[y.label] >= y.confidence - 1e-9


@relation(BAYES)
def test_prob_duplicate_winner(x, y, random):
    y2 = yield duplicate_class(x, y.label)
    assert y2.probabilities[y.label] >= y.confidence - 1e-9


@relation(BAYES)
def test_prob_clone_losers(x, y, random):
    y2 = yield clone_losers(x, y.label)
    assert close(y2.shares(range(CLASSES)), y.shares(range(CLASSES)))


@relation(BAYES)
def test_prob_remove_loser(x, y, random):
    loser = a_loser(y.label, random)
    y2 = yield x.keeping(x.classes != loser)
    others = [it for it in range(CLASSES) if it != loser]
    assert close(y2.shares(others), y.shares(others))


@relation(BAYES)
def test_prob_independence(x, y, random):
    rows, attribute = x.rows.copy(), random.integers(ATTRIBUTES)
    for own in (x.classes == it for it in range(CLASSES)):
        rows[own, attribute] = np.roll(rows[own, attribute], 1)
    y2 = yield x._replace(rows=rows)
    assert same(y2, y)

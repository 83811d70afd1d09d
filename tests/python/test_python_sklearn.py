import contextlib
import pickle
import unittest

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

import kenyon
from kenyon.sklearn import KenyonClassifier


def small(**more):
    return KenyonClassifier(**{"cells": 1024, "passes": 2, **more})


@pytest.fixture(scope="module")
def drawn():
    batch = next(kenyon.Source("pen", limit=900))
    return batch.frames.reshape(900, -1), batch.labels.astype(int)


def test_cross_validation_of_scikit_learns_own_digits_behind_a_scaler():
    pipeline = make_pipeline(StandardScaler(), small(cells=4096))
    assert cross_val_score(pipeline, *load_digits(return_X_y=True), cv=3).mean() > 0.9


@pytest.mark.parametrize("scaler", [MinMaxScaler, StandardScaler, RobustScaler])
def test_a_scaler_costs_no_accuracy(scaler, drawn):
    plain = cross_val_score(small(), *drawn, cv=2).mean()
    scaled = cross_val_score(make_pipeline(scaler(), small()), *drawn, cv=2).mean()
    assert scaled > plain - 0.03 > 0.7


def test_pictures_floats_and_dark_ink_make_the_same_model(drawn):
    rows, labels = drawn
    forms = [rows, rows.reshape(-1, 28, 28), rows / 255, 255 - rows]
    assert len({small().fit(form, labels).model_.hash for form in forms}) == 1


@pytest.mark.parametrize(
    "names",
    [np.array(["", "x" * 99, "a\nb"], object), np.array([-5, 2**40, 0]), np.array([0.0, 1, 7])],
)
def test_labels_come_back_as_they_were_even_when_sorted(names, frames, labels):
    order = np.argsort(labels % 3)
    rows, truth = frames[order], names[labels[order] % 3]
    fitted = pickle.loads(pickle.dumps(small().fit(rows, truth)))
    assert fitted.predict(rows).dtype == truth.dtype
    assert fitted.score(rows, truth) > 0.95
    assert not hasattr(clone(fitted), "model_")


def test_a_search_tries_settings_and_confidence_ranks_answers(drawn):
    rows, labels = drawn
    search = GridSearchCV(small(), {"cells": [8, 1024]}, cv=2).fit(rows[:500], labels[:500])
    assert search.best_params_ == {"cells": 1024}
    best = search.best_estimator_
    right, sure = best.predict(rows[500:]) == labels[500:], best.confidence(rows[500:])
    assert sure[right].mean() > sure[~right].mean()


@pytest.mark.parametrize(
    ("scoring", "classes", "least"),
    [("roc_auc", 2, 0.99), ("roc_auc_ovr", 10, 0.97), ("top_k_accuracy", 10, 0.9)],
)
def test_scorers_that_need_every_class(scoring, classes, least, drawn):
    rows, labels = (each[drawn[1] < classes] for each in drawn)
    assert cross_val_score(small(), rows, labels, cv=2, scoring=scoring).min() > least


@pytest.mark.parametrize("side", [2, 8, 20])
def test_a_table_that_is_no_picture_gets_one_warning(side):
    rows, labels = make_classification(300, side * side, random_state=0)
    with pytest.warns(kenyon.KenyonWarning, match="table of features") as told:
        small().fit(rows, labels)
    assert len(told) == 1


@pytest.mark.filterwarnings("error")
def test_small_pictures_get_none():
    small().fit(*load_digits(return_X_y=True))


def test_partial_fit(frames, labels):
    learner = small(teach=False)
    with pytest.raises(NotFittedError):
        learner.predict(frames)
    with pytest.raises(ValueError, match="classes must be passed"):
        learner.partial_fit(frames, labels)
    for part in np.array_split(np.arange(1500), 5):
        learner.partial_fit(frames[part], labels[part], classes=range(10))
    assert learner.score(frames, labels) > 0.95
    with pytest.raises(ValueError, match="not in classes"):
        learner.partial_fit(frames, labels + 1)


def test_rows_that_are_not_square_need_a_shape(frames, labels):
    rows = frames[:, 4:24].reshape(1500, -1)
    with pytest.raises(ValueError, match=r"560 feature.*set shape="):
        small().fit(rows, labels)
    fitted = small(shape=(20, 28)).fit(rows, labels)
    assert fitted.score(frames[:, 4:24], labels) > 0.95
    with pytest.raises(ValueError, match=r"\(28, 20\), not \(20, 28\)"):
        fitted.predict(frames[:, :, 4:24])


class AnyRow(KenyonClassifier):
    """scikit-learn's checks have a few features of no picture, so a row is one line of pixels."""

    def _checked(self, X, y, *, reset):
        shape = getattr(X, "shape", None) or np.asarray(X).shape
        before, self.shape = self.shape, (1, shape[1]) if len(shape) == 2 else None
        try:
            return super()._checked(X, y, reset=reset)
        finally:
            self.shape = before

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::kenyon.KenyonWarning")
def test_scikit_learns_checks_of_an_estimator():
    checks = list(estimator_checks_generator(AnyRow(cells=256, passes=3)))
    for estimator, check in checks:
        with contextlib.suppress(unittest.SkipTest):
            check(estimator)
    assert len(checks) > 40

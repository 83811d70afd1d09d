"""The network as a classifier for scikit-learn, which only this module needs."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._network import warn_if_table
from kenyon.errors import ArgumentError
from kenyon.frames import AS_THEY_ARE, Bytes, Shape, guess_shape, to_bytes
from kenyon.model import Model

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as cause:
    raise ImportError(f"kenyon.sklearn needs scikit-learn 1.6 or later: {cause}") from cause

# A cell's window and shifts are made for a digit of about this size.
_USUAL_SIDE, _SMALLEST_SIDE = 28, 16
_PIECE = 16384
# A small set is gone through until the network has had about this many rewards.
_ENOUGH_FRAMES, _FEWEST_PASSES, _MOST_PASSES = 30000, 3, 30


def _pixel_range(rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The values of paper and of ink.

    In most data sets nearly every pixel shows paper in some image. If the pixels do not share one
    lowest or highest value, a scaler has scaled each separately, and per-pixel ranges undo that.
    """
    lows, highs = rows.min(axis=0).astype(float), rows.max(axis=0).astype(float)
    low, high = lows.min(), highs.max()
    at_low, at_high = np.mean(lows == low), np.mean(highs == high)
    if low == high:
        return np.array(low), np.array(low + 1)
    if max(at_low, at_high) >= 0.5:
        is_light = np.median(rows[:_PIECE]) > low + 0.85 * (high - low)
        return (np.array(high), np.array(low)) if is_light else (np.array(low), np.array(high))
    spans = highs - lows
    usual = np.median(spans[spans > 0]) if spans.any() else 1  # for a pixel that never changed
    return lows, lows + np.where(spans > 0, spans, usual)


def _resampling(old: int, new: int) -> NDArray[np.float32]:
    """The matrix that scales one axis: linear, and averaging when it shrinks."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    weights = np.maximum(1 - abs(np.arange(old) - centres[:, None]) / max(old / new, 1), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _resized(frames: Bytes, shape: Shape) -> Bytes:
    if frames.shape[1:] == shape:
        return frames
    down, across = map(_resampling, frames.shape[1:], shape)
    return np.asarray(down @ frames @ across.T + 0.5, np.uint8)


class KenyonClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Classifies images, one per row, with labels of any type.

    As a transformer it gives the activity of the Kenyon cells.

    Parameters
    ----------
    net : "local", "paper" or "edge"
    cells : int or None
        None is the network's default.
    passes : int or None
        The number of shuffled epochs in fit. None is 3, or up to 30 for a small set.
    teach : bool
        True trains on each label. False reveals only whether its answer was right.
    shape : (height, width) or None
        The shape of each row's image. None assumes a square.
    random_state : int, RandomState or None
    settings : dict or None
        Any others that kenyon.Model.create takes, such as {"levels": 4, "threads": 1}.

    Attributes
    ----------
    classes_ : array
    model_ : kenyon.Model
        Its classes are named by their indexes in classes_.
    paper_, ink_ : array
        The values that became 0 and 255: one each, or one for each pixel.
    """

    def __init__(
        self,
        *,
        net: str = "local",
        cells: int | None = None,
        passes: int | None = None,
        teach: bool = True,
        shape: Shape | None = None,
        random_state: int | np.random.RandomState | None = 1,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.net = net
        self.cells = cells
        self.passes = passes
        self.teach = teach
        self.shape = shape
        self.random_state = random_state
        self.settings = settings

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def fit(self, X: ArrayLike, y: ArrayLike) -> "KenyonClassifier":
        """Trains a new model, discarding any earlier one."""
        self.__dict__.pop("model_", None)
        rows, labels, shape = self._checked(X, y, reset=True)
        passes = self._passes(len(rows))
        self.classes_, places = np.unique(labels, return_inverse=True)
        draws = check_random_state(self.random_state)
        model = self._create(rows, shape, draws)
        frames = self._frames(rows, model.shape)
        for _ in range(passes):
            order = draws.permutation(len(rows))
            for first in range(0, len(order), _PIECE):
                picked = order[first : first + _PIECE]
                model.partial_fit(frames[picked], places[picked], teach=self.teach, **AS_THEY_ARE)
        self.model_ = model
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None
    ) -> "KenyonClassifier":
        """One pass, in the order given. The first call needs `classes`, and fixes the cells."""
        is_first = not self.__sklearn_is_fitted__()
        rows, labels, shape = self._checked(X, y, reset=is_first)
        if is_first and classes is None:
            raise ArgumentError("classes must be passed on the first call to partial_fit")
        if is_first:
            self.classes_ = np.unique(np.asarray(classes))
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ArgumentError(f"classes is not the same as on the first call: {self.classes_}")
        if len(unknown := labels[~np.isin(labels, self.classes_)]):
            raise ArgumentError(f"the label {unknown[0]!r} is not in classes {self.classes_}")
        if is_first:
            self.model_ = self._create(rows, shape, check_random_state(self.random_state))
        places = np.searchsorted(self.classes_, labels)
        self.model_.partial_fit(
            self._frames(rows, self.model_.shape), places, teach=self.teach, **AS_THEY_ARE
        )
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        frames = self._fitted_frames(X)
        return np.asarray(self.classes_[self.model_.answer(frames, **AS_THEY_ARE).class_index])

    def confidence(self, X: ArrayLike) -> NDArray[np.float32]:
        """Each answer's confidence, from 0 to 1. Good for ranking, but not calibrated."""
        frames = self._fitted_frames(X)
        return self.model_.answer(frames, **AS_THEY_ARE).confidence

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """A score for each class; with two classes, the second's lead over the first."""
        frames = self._fitted_frames(X)
        scores = self.model_.decision_function(frames, **AS_THEY_ARE).astype(float)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Class probabilities, in the same order as the scores, but not calibrated."""
        frames = self._fitted_frames(X)
        shares = self.model_.predict_proba(frames, **AS_THEY_ARE).astype(float)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def transform(self, X: ArrayLike) -> Bytes:
        """For each Kenyon cell, 1 if it fires and otherwise 0."""
        frames = self._fitted_frames(X)
        return self.model_.transform(frames, **AS_THEY_ARE)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        check_is_fitted(self)
        return np.array([f"cell{i}" for i in range(int(self.model_.network["cells"]))], object)

    def _fitted_frames(self, X: Any) -> Bytes:
        check_is_fitted(self)
        rows = validate_data(self, self._flattened(X, self._shape)[0], reset=False)
        return self._frames(rows, self.model_.shape)

    def _passes(self, count: int) -> int:
        if self.passes is None:
            return min(max(_ENOUGH_FRAMES // count, _FEWEST_PASSES), _MOST_PASSES)
        if not isinstance(self.passes, numbers.Integral) or self.passes < 1:
            raise ArgumentError(f"passes must be None, or at least 1, not {self.passes!r}")
        return self.passes

    @staticmethod
    def _flattened(X: Any, shape: Shape | None) -> tuple[Any, Shape | None]:
        """Rows, and the pictures' shape if it is known."""
        if len(getattr(X, "shape", ())) <= 2 and not isinstance(X, list | tuple):
            return X, shape
        pictures = np.asarray(X)
        if pictures.ndim <= 2:
            return X, shape
        own = guess_shape(pictures)
        if shape is not None and tuple(shape) != own:
            raise ArgumentError(f"the pictures have the shape {own}, not {tuple(shape)}")
        return pictures.reshape(len(pictures), own[0] * own[1]), own

    def _checked(self, X: Any, y: Any, *, reset: bool) -> tuple[NDArray[Any], NDArray[Any], Shape]:
        X, shape = self._flattened(X, self.shape if reset else self._shape)
        rows, labels = validate_data(self, X, y, reset=reset)
        check_classification_targets(labels)
        side = round(rows.shape[1] ** 0.5)
        height, width = shape or (side, side)
        if height * width != rows.shape[1]:
            form = f"{height} by {width}" if shape else "square"
            raise ArgumentError(
                f"X has {rows.shape[1]} feature(s), which are not the pixels of a {form} picture: "
                "set shape=(height, width)"
            )
        return rows, labels, (height, width)

    def _create(self, rows: NDArray[Any], shape: Shape, draws: np.random.RandomState) -> Model:
        self._shape = shape
        self.paper_, self.ink_ = _pixel_range(rows)
        settings: dict[str, Any] = {"net": self.net, "seed": draws.randint(2**31)}
        settings |= {} if self.cells is None else {"cells": self.cells}
        for name, side in zip(("height", "width"), shape, strict=True):
            settings[name] = side if _SMALLEST_SIDE <= side <= _abi.KN_MAX_SIDE else _USUAL_SIDE
        settings |= self.settings or {}
        picked = rows[draws.permutation(len(rows))[:_PIECE]]
        sample = self._frames(picked, (settings["height"], settings["width"]))
        if sample.shape[1:] != shape:  # scaling makes neighbours of any columns
            warn_if_table(np.ascontiguousarray(self._frames(picked, shape)))
        return Model.create(sample, range(len(self.classes_)), value_range=(0, 255), **settings)

    def _frames(self, rows: NDArray[Any], shape: Shape) -> Bytes:
        are_bytes = rows.dtype == np.uint8 and np.all((self.paper_ == 0) & (self.ink_ == 255))
        pixels = rows if are_bytes else to_bytes(rows, paper=self.paper_, ink=self.ink_)
        return _resized(pixels.reshape(-1, *self._shape), shape)

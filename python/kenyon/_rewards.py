"""A caller's verdicts, scores or labels as the library's rewards."""

import ctypes
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._labels import Labels, one_each
from kenyon._library import library, warn, whole_number
from kenyon.answers import Answers
from kenyon.errors import ArgumentError

REWARD: np.dtype[Any] = np.dtype(_abi.kn_reward)


def _verdicts(right: Any, count: int, grader: _abi.kn_grader) -> NDArray[Any]:
    array = one_each(right, count, "rewards") if np.ndim(right) else np.array([right] * count)
    if array.dtype.kind not in "buif" and any(isinstance(value, str | bytes) for value in array):
        raise TypeError("a reward is true, false, a number or None; give names as labels=")
    if array.dtype.kind == "b":
        return np.where(array, _abi.KN_RIGHT, _abi.KN_WRONG)
    values, graded = array.astype(float), np.zeros(count, REWARD)
    are_truths = np.zeros(count, bool)
    if array.dtype.kind == "O":  # True is right, whatever the threshold
        are_truths = np.array([isinstance(value, bool | np.bool_) for value in array], bool)
    numbers = np.where(are_truths, np.nan, values)
    if warning := library().kn_grade(ctypes.byref(grader), numbers.ctypes, count, graded.ctypes):
        warn(warning.decode())
    truths = np.where(values > 0, _abi.KN_RIGHT, _abi.KN_WRONG)
    return np.where(are_truths, truths, graded["verdict"])


def rewards_for(
    answers: Answers,
    right: ArrayLike | None,
    labels: ArrayLike | None,
    grader: _abi.kn_grader,
    *,
    group: int = 1,
    threshold: float = 0,
    costs: bool = False,
    amend: bool = False,
) -> tuple[NDArray[Any], Labels | None]:
    """kn_reward records, in which a label's class_index is its place among the labels' names."""
    if not isinstance(answers, Answers):
        raise TypeError(f"a reward needs the Answers from answer(), not {type(answers).__name__}")
    if (right is None) == (labels is None):
        raise ArgumentError("give either right= or labels=")
    if len(answers) % whole_number("group", group, 1, _abi.KN_MAX_RECORDS):
        raise ArgumentError(f"{len(answers)} answers do not make groups of {group}")
    if not math.isfinite(threshold):
        raise ArgumentError(f"threshold must be a finite number, not {threshold}")
    rewards, named = np.zeros(len(answers), REWARD), None
    rewards["sequence"] = answers.sequence
    if labels is None:
        grader.threshold, grader.are_costs = threshold, bool(costs)
        verdicts = _verdicts(right, len(answers) // group, grader)
        joined = np.where(np.arange(group) > 0, _abi.KN_JOINED, 0)
        rewards["verdict"] = (verdicts[:, None] | joined).ravel()
    elif group > 1:
        raise ArgumentError("a group shares a verdict, not a label")
    else:
        named = Labels.of(labels, len(answers))
        rewards["verdict"] = np.where(named.places >= 0, _abi.KN_LABEL, _abi.KN_NONE)
        rewards["class_index"] = np.maximum(named.places, 0)
    rewards["verdict"] |= np.uint32(_abi.KN_AMENDS if amend else 0)
    return rewards, named

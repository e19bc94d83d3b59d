"""Checking a function that the reader has written.

An exercise is a cell with a stub that raises `NotImplementedError`, and a last line that calls
`check`. Its solution is a fenced block, inside `<details>`, that defines the same function.
"""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np


def check(answer: Callable, reference: Callable, cases: Mapping[str, tuple]) -> None:
    """Say whether `answer` agrees with `reference`, or else where it first does not.

    Parameters
    ----------
    answer, reference : callable
        The reader's function and one known to be right. Each returns a number or an array.
    cases : dict
        The arguments of each trial, under a description that hints at the mistake it catches.
    """
    name = answer.__name__
    for case, arguments in cases.items():
        # Each gets a copy, so that a function which writes into an argument spoils nothing.
        expected = reference(*copy.deepcopy(arguments))
        try:
            problem = _difference(answer(*copy.deepcopy(arguments)), expected)
        except NotImplementedError:
            print(f"Your turn: write the body of `{name}`, then run this cell again.")
            return
        except Exception as error:
            problem = f"raised {type(error).__name__}: {error}"
        if problem:
            print(f"Not yet. Given {case}, `{name}` {problem}.")
            return
    print(f"Correct: `{name}` passes all {len(cases)} cases.")


def _difference(result: Any, expected: Any) -> str:
    """What is wrong with a result, or nothing."""
    if result is None:
        return "returned nothing: is a `return` missing?"
    result, expected = np.asarray(result, float), np.asarray(expected, float)
    if result.shape != expected.shape and (result.size or expected.size):
        return f"returned {_describe(result)}, where {_describe(expected)} was expected"
    wrong = ~np.isclose(result.ravel(), expected.ravel(), rtol=1e-4, atol=1e-6)
    if not wrong.any():
        return ""
    first = wrong.argmax()
    index = [int(each) for each in np.unravel_index(first, expected.shape)]
    place = f" at index {index}" if index else ""
    return f"returned {result.flat[first]:g}{place}, where {expected.flat[first]:g} was expected"


def _describe(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single number"

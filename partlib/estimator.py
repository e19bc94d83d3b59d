"""scikit-learn's estimator conventions, without the second it takes to import them."""

from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field, fields
from functools import wraps
from inspect import formatannotation
from types import UnionType
from typing import Any, ClassVar, Literal, Self, TypeVar, cast, get_args, get_origin

import numpy as np

from partlib.arrays import Shape
from partlib.errors import PartlibError

Fit = TypeVar("Fit", bound=Callable[..., Any])
Shapes = dict[str, tuple[int, ...]]


class NotFittedError(PartlibError, AttributeError):
    """A result of training was asked for, and there is none."""


def learned() -> Any:
    """Declare an attribute that `fit` sets and a model file stores. Its name ends in `_`."""
    return field(init=False, repr=False)


def is_of_type(value: Any, annotation: Any) -> bool:
    """Whether a value suits a field's annotation. One that is not understood here suits all.

    >>> is_of_type(3, float | None), is_of_type((2, 0), Shape)
    (True, False)
    """
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return np.isscalar(value) and value in arguments
    if origin is UnionType:
        return any(is_of_type(value, each) for each in arguments)
    if origin in (tuple, Sequence) and not isinstance(value, tuple | list):
        return False
    if annotation is Shape:
        return len(value) == 2 and all(isinstance(n, int | np.integer) and n > 0 for n in value)
    if origin is Sequence or (origin is tuple and ... in arguments):
        return all(is_of_type(item, arguments[0]) for item in value)
    is_class = isinstance(annotation, type) and annotation is not Any
    return not is_class or isinstance(value, int | float if annotation is float else annotation)


def all_or_nothing(fit: Fit) -> Fit:
    """Let a method train a copy, so that a failure or Ctrl-C leaves the old model whole."""

    @wraps(fit)
    def fit_a_copy(self: Estimator, *arguments: Any, **options: Any) -> Any:
        fitted = fit(copy(self)._forget(), *arguments, **options)
        vars(self._forget()).update(vars(fitted))
        return self

    return cast(Fit, fit_a_copy)


@dataclass(kw_only=True, eq=False)
class Estimator:
    """A dataclass whose keyword fields are parameters and whose `learned()` fields are results.

    A new value of a parameter is never ignored. One in `adjustable` takes effect at once. Any
    other leaves the estimator untrained until the next `fit`. One of the wrong type is refused.
    """

    adjustable: ClassVar[tuple[str, ...]] = ()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's keywords and, if `deep`, their own as `method__patch_size`."""
        params = {each.name: getattr(self, each.name) for each in fields(self) if each.init}
        for name, value in [*params.items()]:
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters, nested ones too, and return the estimator."""
        own = self.get_params(deep=False)
        for key, value in sorted(params.items()):
            name, _, inner = key.partition("__")
            if name not in own or (inner and not hasattr(own[name], "set_params")):
                known = ", ".join(self.get_params())
                raise PartlibError(f"{type(self).__name__} has no parameter {key!r}, only {known}")
            own[name] = deepcopy(own[name]).set_params(**{inner: value}) if inner else value
        for estimator in copy(self), self:  # the copy first, so that a refusal changes nothing
            for name, value in own.items():
                setattr(estimator, name, value)
        return self

    def untrained(self) -> Self:
        """A copy with the same parameters and no results."""
        return deepcopy(copy(self)._forget())

    def shapes(self) -> Shapes:
        """The shape that each learned array must have in a model file. -1 is any length.

        It may also raise `PartlibError` for values that training could not have given.
        """
        return {}

    def _forget(self) -> Self:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        if (parameter := self.__dataclass_fields__.get(name)) and parameter.init:
            value = value.item() if isinstance(value, np.generic) else value
            if not is_of_type(value, parameter.type):
                kind = formatannotation(parameter.type)
                raise PartlibError(f"{name} must be of type {kind}, not {value!r:.60}")
            if name not in self.adjustable and (vars(self).get(name) == value) is not True:
                self._forget()
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and name in self.__dataclass_fields__:
            raise NotFittedError(
                f"this {type(self).__name__} is not trained, or a parameter has changed since: "
                "call fit, or use load_model"
            )
        return super().__getattribute__(name)

"""scikit-learn's estimator conventions, without the second it takes to import them."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self


def learned() -> Any:
    """Declare an attribute that `fit` sets and a model file stores. Its name ends in `_`."""
    return field(init=False, repr=False)


@dataclass(kw_only=True, eq=False)
class Estimator:
    """A dataclass whose keyword fields are parameters and whose `learned()` fields are results."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's keywords."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}

    def set_params(self, **params: Any) -> Self:
        """Change parameters in place. An unknown name is a `TypeError`."""
        vars(self).update(replace(self, **params).get_params())
        return self

    @classmethod
    def learned_names(cls) -> list[str]:
        """The attributes that `fit` sets."""
        return [each.name for each in fields(cls) if not each.init]

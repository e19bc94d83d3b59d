"""Warnings are hidden for one package, for as long as any block asks."""

import warnings

import pytest

from partlib.io.quiet import ignoring_warnings


def warn_from(module):
    warnings.warn_explicit("odd", UserWarning, "file.py", 1, module)


def test_blocks_may_end_out_of_turn():
    before = list(warnings.filters)
    first, second, third = map(ignoring_warnings, ("PIL", "joblib", "PIL"))
    for block in first, second, third:
        block.__enter__()
    first.__exit__(None, None, None)
    warn_from("PIL.Image")
    third.__exit__(None, None, None)
    warn_from("joblib.parallel")
    with pytest.raises(UserWarning):
        warn_from("PIL.Image")
    second.__exit__(None, None, None)
    assert warnings.filters == before

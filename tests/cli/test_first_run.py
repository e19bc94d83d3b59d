"""What the commands do while their loops are being compiled."""

import subprocess
import sys

import numba
import numpy as np

import partlib
from partlib.cli import precompile
from partlib.cli.console import noting_compilation


def test_it_says_so_once_and_leaves_no_helper_behind(monkeypatch, capsys):
    helpers, start = [], subprocess.Popen
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.setattr(
        "subprocess.Popen", lambda *a, **k: helpers.append(start(*a, **k)) or helpers[-1]
    )
    with noting_compilation():
        assert not helpers
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    assert capsys.readouterr().err.count("Compiling") == 1
    (helper,) = helpers
    assert helper.args[-1] == precompile.__name__
    assert helper.returncode is not None


def test_the_helper_compiles_the_very_loops_that_detection_needs():
    def compiled():
        modules = [each for name, each in sys.modules.items() if name.startswith("partlib.")]
        loops = [loop for module in modules for loop in vars(module).values()]
        return {loop: len(loop.signatures) for loop in loops if numba.extending.is_jitted(loop)}

    detector = partlib.load_model()
    detector.classifier_.floor_ = detector.classifier_.second_floor_ = -99.0
    assert len(detector.detect(np.random.default_rng(0).random((90, 200)), threshold=0))
    before = compiled()
    precompile.main()
    assert compiled() == before

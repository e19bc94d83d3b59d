"""Compiles a detection's last steps on a second core, while the command compiles its first.

Numba compiles one loop at a time in each process, but they share its cache on disk.
"""

import numpy as np

import partlib
from partlib.cascade.template import corrected
from partlib.cli.console import starting_up


@starting_up()
def main() -> None:
    boxes = np.array([[0.0, 0, 100, 40]] * 2)
    cascade = partlib.load_model().classifier_
    assert isinstance(cascade, partlib.CascadeClassifier)
    cascade.suppress(boxes, np.zeros(2))
    outputs = cascade.aligner_(np.zeros((2, cascade.layout.blocks), np.uint8))
    corrected(boxes, outputs, 1.0, (100.0, 40.0))
    cascade.verify(np.zeros((40, 100), np.uint8), boxes)


if __name__ == "__main__":
    main()

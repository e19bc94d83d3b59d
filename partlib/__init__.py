"""Part-based object detection: train a detector, run it, and score what it finds."""

import lazy_loader

# The names are listed in `__init__.pyi`. Each is imported on first use, so that `partlib --help`
# does not wait for NumPy and Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

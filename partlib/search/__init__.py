"""From an image to windows, and from scored windows to detections (2004 paper, section 2.4)."""

from partlib.search.elimination import eliminate
from partlib.search.suppression import (
    Neighbourhood,
    clip_widths,
    kept_and_beaten,
    suppress,
    suppress_and_average,
)
from partlib.search.windows import REJECTED, SCALE_RATIO, Grid, Level, Resampler, Widths, pyramid

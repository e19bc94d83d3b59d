"""One image at several scales, so that one window finds objects of several sizes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from partlib.arrays import Floats, Gray, Shape
from partlib.base.kernel import kernel
from partlib.base.resampling import Resampler
from partlib.errors import PartlibError
from partlib.images import MAX_PIXELS

MAX_LEVEL_PIXELS = 1.5 * MAX_PIXELS  # so that the largest image can go one pyramid step up

Widths = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Level:
    """The image resized by `scale`. Divide a box on it by `scale` for the original's pixels."""

    image: Gray
    scale: float


def level_scales(window_width: int, widths: Widths, ratio: float) -> list[float]:
    """The powers of `ratio` that cover objects of these widths, largest image first.

    >>> [round(scale, 2) for scale in level_scales(100, (83, 217), ratio=1.2)]
    [1.2, 1.0, 0.83, 0.69, 0.58, 0.48]
    """
    smallest, largest = widths
    first, last = (round(math.log(width / window_width, ratio)) for width in widths)
    return [
        min(max(ratio**-power, window_width / largest), window_width / smallest)
        for power in range(first, last + 1)
    ]


def pyramid(image: Gray, scales: list[float], least: Shape) -> Iterator[Level]:
    """The image at each scale in turn, for as long as it is no smaller than `least`."""
    height, width = image.shape
    resampler = Resampler(image)
    for scale in scales:
        if height * width * scale * scale > MAX_LEVEL_PIXELS:
            raise PartlibError(
                f"objects this small need the image enlarged {scale:.3g} times, past the limit of "
                f"{MAX_LEVEL_PIXELS / 1e6:.0f} megapixels; raise the smallest width"
            )
        if height * scale + 0.5 < least[0] or width * scale + 0.5 < least[1]:
            return
        yield Level(resampler.rescale(scale), scale)


@kernel
def clip_widths(boxes: Floats, least: float, greatest: float) -> Floats:
    """Grow or shrink boxes about their centres until their widths are in the range."""
    result = boxes.copy()
    for box in result:
        width = box[2] - box[0]
        growth = (min(max(width, least), greatest) / width - 1) / 2
        for axis in range(2):
            extra = growth * (box[axis + 2] - box[axis])
            box[axis] -= extra
            box[axis + 2] += extra
    return result

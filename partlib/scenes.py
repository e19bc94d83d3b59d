"""A picture together with the truth about it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from partlib.arrays import Floats, Pixels
from partlib.boxes import as_boxes
from partlib.errors import PartlibError
from partlib.images import to_pixels

if TYPE_CHECKING:
    from partlib.search import Resampler


@dataclass(frozen=True, eq=False)
class Scene:
    """An image and a box around every object in it."""

    image: Pixels
    """Any array that `detect` takes; kept as 8-bit grey or RGB."""
    boxes: Floats
    """Shape `(n, 4)`: `x0, y0, x1, y1`. Empty for an image with no objects."""
    ignored: Floats = field(default_factory=lambda: np.empty((0, 4)))
    """Regions that count neither as object nor as background."""
    labels: Any = ""
    """The class of each box, or one name for all. Kept as an array of `str`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "image", to_pixels(self.image))
        object.__setattr__(self, "boxes", as_boxes(self.boxes))
        object.__setattr__(self, "ignored", as_boxes(self.ignored))
        names = np.asarray(self.labels, str)
        if names.ndim and names.shape != (len(self.boxes),):
            raise PartlibError(f"{len(self.boxes)} boxes, but {len(names)} labels")
        object.__setattr__(self, "labels", names if names.ndim else names.repeat(len(self.boxes)))

    @property
    def area(self) -> int:
        """How many pixels the image has."""
        return self.image.shape[0] * self.image.shape[1]

    def scaled(self, scale: float, resampler: "type[Resampler] | None" = None) -> "Scene":
        """The scene enlarged or shrunk."""
        from partlib.search import Resampler  # here, since reading labels should not wait for Numba

        image = (resampler or Resampler)(self.image).rescale(scale)
        return Scene(image, self.boxes * scale, self.ignored * scale, self.labels)

    def mirrored(self) -> "Scene":
        """The scene with left and right exchanged."""
        width = self.image.shape[1]
        boxes, ignored = (
            each[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0, width, 0]
            for each in (self.boxes, self.ignored)
        )
        return Scene(self.image[:, ::-1], boxes, ignored, self.labels)

    def transposed(self) -> "Scene":
        """The scene with rows and columns exchanged."""
        boxes, ignored = self.boxes[:, [1, 0, 3, 2]], self.ignored[:, [1, 0, 3, 2]]
        return Scene(self.image.swapaxes(0, 1), boxes, ignored, self.labels)

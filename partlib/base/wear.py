"""What cameras and the street do to a picture."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter

from partlib.arrays import Floats, Gray

_LEVELS = np.arange(256)


def gamma(image: Gray, power: float) -> Gray:
    """Darken (above 1) or brighten the middle greys."""
    return _clipped(255 * (_LEVELS / 255) ** power)[image]


def contrast(image: Gray, gain: float) -> Gray:
    """Scale the grey levels about the middle one."""
    return _clipped(128 + gain * (_LEVELS - 128))[image]


def blur(image: Gray, sigma: float) -> Gray:
    """Gaussian blur."""
    return np.array(Image.fromarray(image).filter(ImageFilter.GaussianBlur(float(sigma))))


def noise(image: Gray, sigma: float, rng: np.random.Generator) -> Gray:
    """Add Gaussian noise of `sigma` grey levels."""
    return _clipped(image + np.float32(sigma) * rng.standard_normal(image.shape, np.float32))


def jpeg(image: Gray, quality: int) -> Gray:
    """Save as JPEG and read back."""
    file = BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))


def occlude(image: Gray, boxes: Floats, share: float, rng: np.random.Generator) -> Gray:
    """Hide `share` of each box's longer side behind a bar of one random grey."""
    result = image.copy()
    for box in boxes:
        axis = int(box[3] - box[1] > box[2] - box[0])
        bar, length = box.copy(), box[axis + 2] - box[axis]
        bar[axis] += rng.uniform(0, 1 - share) * length
        bar[axis + 2] = bar[axis] + share * length
        left, top, right, bottom = np.maximum(np.rint(bar), 0).astype(int)
        result[top:bottom, left:right] = rng.integers(256)
    return result


def _clipped(values: Floats) -> Gray:
    return (values + 0.5).clip(0, 255).astype(np.uint8)

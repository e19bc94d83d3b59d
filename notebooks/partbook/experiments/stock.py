"""Photographs that ship with scikit-image and scikit-learn. None shows a car."""

from importlib.resources import files

from partlib.arrays import Gray
from partlib.io.pictures import read_image

_FILES = {
    "skimage.data": "astronaut.png brick.png camera.png chelsea.png clock_motion.png coffee.png "
    "coins.png grass.png gravel.png hubble_deep_field.jpg ihc.png moon.png motorcycle_left.png "
    "page.png retina.jpg rocket.jpg text.png",
    "sklearn.datasets.images": "china.jpg flower.jpg",
}


def car_free_photographs() -> dict[str, Gray]:
    """All of them, by name. Read from the installed packages, so that nothing is downloaded."""
    return {
        file.partition(".")[0]: read_image(str(files(package) / file), as_gray=True)
        for package, listed in _FILES.items()
        for file in listed.split()
    }

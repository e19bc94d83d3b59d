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
_PLACES = {
    file.partition(".")[0]: (package, file)
    for package, listed in _FILES.items()
    for file in listed.split()
}


def stock_photograph(name: str) -> Gray:
    """Read from the installed package, so that nothing is ever downloaded."""
    package, file = _PLACES[name]
    return read_image(str(files(package) / file), as_gray=True)


def car_free_photographs() -> dict[str, Gray]:
    """All of them, by name."""
    return {name: stock_photograph(name) for name in _PLACES}

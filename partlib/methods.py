"""The names of the methods, apart from their classes so that `partlib --help` starts at once."""

DEFAULT_METHOD = "cascade"
METHODS = {
    "cascade": "CascadeClassifier",
    "parts": "PartClassifier",
    "ica": "IcaClassifier",
    "fusion": "FusionClassifier",
}

"""The data that the papers use, and the blood cells of the book."""

from partlib.datasets.download import DatabaseUnavailableError, blood_cells_folder, database_folder
from partlib.datasets.uiuc import Benchmark, multi_scale, single_scale, training_crops

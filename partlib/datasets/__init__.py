"""The data that the papers use."""

from partlib.datasets.download import DatabaseUnavailableError, database_folder
from partlib.datasets.uiuc import Benchmark, multi_scale, single_scale, training_crops

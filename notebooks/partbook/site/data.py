"""Which data set a chapter needs, and where this computer has it."""

from collections.abc import Iterable
from pathlib import Path

from nbformat import NotebookNode

from partlib.datasets.download import BLOOD_CELLS, CARS, DatabaseUnavailableError, DataSet

Folders = dict[DataSet, Path]

#: What stands in a stored notebook in place of a figure that shows a data set's pixels.
PHOTO_NOTES = {
    CARS: "*This figure shows the database's photographs, which we may not pass on, so it is not "
    "stored. To see it, run this cell after those above it.*",
    BLOOD_CELLS: "*This figure shows BCCD's photographs, which are not part of the book, so it is "
    "not stored. To see it, run this cell after those above it.*",
}


def data_for(notebook: NotebookNode) -> DataSet:
    """The blood cells if the chapter's code asks for their folder, and otherwise the cars."""
    code = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    return BLOOD_CELLS if any("blood_cells_folder" in each for each in code) else CARS


def locate_data(needed: Iterable[DataSet]) -> tuple[Folders, list[str]]:
    """Find or fetch each data set. Returns the folders, and why any are missing."""
    folders, problems = {}, []
    for data in dict.fromkeys(needed):
        try:
            folders[data] = data.locate()
        except DatabaseUnavailableError as error:
            problems.append(str(error))
    return folders, problems

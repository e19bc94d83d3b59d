"""A one-chapter book with the real settings, made in a temporary folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from partbook.site.execution import execute_chapters
from partbook.site.refresh import store

ROOT = Path(__file__).parents[2]
CHAPTER = """\
# %% [markdown]
# # A toy chapter
#
# $$a^2 + b^2$$

# %%
import sys
import time

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display

# %% tags=["photo"]
plt.imshow([[0, 1]])
plt.show()

# %%
plt.plot([0, 1])
plt.show()

# %% tags=["timing"]
print(time.time(), sys.executable)

# %%
print("text", 7 * 1111)

# %%
pd.DataFrame({"recall": [7 * 11.1]})

# %%
display(
    {
        "text/markdown": (text := f"It finds **{7 * 111}** cars."),
        "application/vnd.partbook+json": {"kind": "headline", "name": "", "text": text},
    },
    raw=True,
)
"""
# It names the blood cells' folder, and so counts as a chapter that needs them.
CELLS_CHAPTER = """\
# %% [markdown]
# # Toy cells

# %% tags=["photo"]
import matplotlib.pyplot as plt

from partlib.datasets import blood_cells_folder

plt.imshow([[0, 1]])
plt.show()

# %%
print("cells", 8 * 1111)
"""
# The toy reads no data, and must not go looking for any. A set that is not listed is refused.
WITH_DATA = """\
import pathlib, partlib.datasets.download as d
locate = d.DataSet.locate
d.DataSet.locate = lambda data: pathlib.Path() if data.folder in {} else locate(data)
"""


@pytest.fixture(scope="session")
def original_toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    files = {
        "_config.yml": (ROOT / "_config.yml").read_text(encoding="utf-8"),
        "_toc.yml": "format: jb-book\nroot: book/index\nchapters:\n- glob: notebooks/0*\n",
        "book/references.bib": "",
        "book/static/book.css": "",
        "book/static/book.js": "",
        "book/index.md": "# A toy book\n\n```{computed} headlines\n```\n",
        "notebooks/01_toy.py": CHAPTER,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    for script, executed in execute_chapters([folder / "notebooks/01_toy.py"], {}):
        store(script, executed)
    return folder


@pytest.fixture
def toy(original_toy, tmp_path):
    return shutil.copytree(original_toy, tmp_path / "a reader's book")


@pytest.fixture(scope="session")
def cells_chapter(tmp_path_factory):
    script = tmp_path_factory.mktemp("cells") / "02_cells.py"
    script.write_text(CELLS_CHAPTER, encoding="utf-8")
    store(*next(execute_chapters([script], {})))
    return script.parent


@pytest.fixture
def with_cells(toy, cells_chapter):
    shutil.copytree(cells_chapter, toy / "notebooks", dirs_exist_ok=True)


@pytest.fixture
def run_python(toy):
    """Run code in the toy's folder, in a process that has the data named and no other."""

    def run(code, data=("CarData",), **variables):
        nowhere = dict.fromkeys(("PARTLIB_DATA", "PARTLIB_BCCD"), str(toy / "none"))
        environment = os.environ | nowhere | {"PARTLIB_REQUIRE_DATA": ""}
        return subprocess.run(
            [sys.executable, "-c", WITH_DATA.format(data) + code],
            cwd=toy,
            env=environment | variables,
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def edit(toy):
    def replace(name, old, new):
        text = (toy / name).read_text(encoding="utf-8")
        assert old in text
        (toy / name).write_text(text.replace(old, new), encoding="utf-8")

    return replace

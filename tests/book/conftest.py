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
# The toy needs no database, and must not go looking for one.
WITH_DATABASE = "import pathlib, partlib.datasets.download as d; d.database_folder = pathlib.Path\n"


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
    for script, executed in execute_chapters([folder / "notebooks/01_toy.py"], folder):
        store(script, executed)
    return folder


@pytest.fixture
def toy(original_toy, tmp_path):
    return shutil.copytree(original_toy, tmp_path / "a reader's book")


@pytest.fixture
def run_python(toy):
    """Run code in the toy's folder, in a process that has a database or is sure to have none."""

    def run(code, database=True, **variables):
        environment = os.environ | {"PARTLIB_DATA": str(toy / "none"), "PARTLIB_REQUIRE_DATA": ""}
        return subprocess.run(
            [sys.executable, "-c", (WITH_DATABASE if database else "") + code],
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

"""`jupyter lab notebooks` on a toy book, in Chromium."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys

import pytest
from nbformat.v4 import new_output
from playwright.sync_api import expect

from partbook.site.chapters import read_script
from partbook.site.data import PHOTO_NOTES
from partbook.site.refresh import store
from partlib.datasets.download import CARS

CHAPTER = """\
# %% [markdown]
# # Toy
#
# See [the sources](../book/bibliography.md) and [the tally](../book/report.md).

# %% tags=["photo"]
photograph = 1
"""
PATIENCE = 60_000


@pytest.fixture(scope="module")
def book(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("lab")
    for name in (
        "_config.yml",
        "notebooks/jupytext.toml",
        "book/bibliography.md",
        "book/references.bib",
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(pytestconfig.rootpath / name, folder / name)
    (folder / "book/report.md").write_text("# Report\n\n```{computed} tally\n```\n")
    script = folder / "notebooks/01_toy.py"
    script.write_text(CHAPTER)
    notebook = read_script(script)
    figure = new_output("display_data", {"image/png": "", "text/plain": "<Figure>"})
    notebook.cells[1].update(execution_count=1, outputs=[figure])
    store(script, notebook)
    return folder


@pytest.fixture(scope="module")
def lab(book, browser, pytestconfig):
    """With the extension enabled as installing does it, and with none of the user's settings."""
    home, token = book / ".jupyter", secrets.token_hex()
    (home / "jupyter_server_config.d").mkdir(parents=True)
    shutil.copy(
        pytestconfig.rootpath / "notebooks/partbook/site/lab.json", home / "jupyter_server_config.d"
    )
    folders = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    environment = os.environ | dict.fromkeys(folders, str(home)) | {"JUPYTER_TOKEN": token}
    options = (
        "--no-browser --allow-root --ip=127.0.0.1 --expose-app-in-browser --LabApp.news_url=None"
    )
    offline = (
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    )
    command = [sys.executable, "-m", "jupyterlab", "notebooks", *options.split(), *offline]
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(command, cwd=book, env=environment, stderr=log) as server,
    ):
        try:
            page = browser.new_page()
            while "is running at" not in (home / "log").read_text():
                assert server.poll() is None, (home / "log").read_text()
                page.wait_for_timeout(200)
            address = json.loads(next(home.glob("jpserver-*.json")).read_text())["url"]
            page.goto(f"{address}lab/tree/01_toy.ipynb?token={token}")
            page.wait_for_function(
                "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel",
                timeout=PATIENCE,
            )
            yield page
            page.close()
        finally:
            server.terminate()


def test_an_opened_chapter_is_unchanged_and_explains_its_missing_figure(lab):
    changed = """async () => {
        const { sessionContext, model } = jupyterapp.shell.currentWidget;
        await sessionContext.session.kernel.requestExecute({ code: "" }).done;
        await new Promise(done => setTimeout(done, 500));
        return model.dirty;
    }"""
    assert lab.evaluate(changed) is False
    expect(lab.get_by_text(PHOTO_NOTES[CARS].strip("*"))).to_be_visible()


@pytest.mark.parametrize(
    ("link", "text"), [("the sources", "Agarwal.*Learning to"), ("the tally", "cannot be tested")]
)
def test_a_link_to_a_page_opens_it_to_read(lab, link, text):
    lab.get_by_role("tab", name="01_toy.ipynb").click()
    lab.get_by_role("link", name=link).click()
    shown = lab.locator(".jp-MarkdownViewer:visible")
    expect(shown).to_contain_text(re.compile(text), timeout=PATIENCE)


def test_the_script_saves_after_its_notebook_was_open(lab, book):
    lab.evaluate("jupyterapp.commands.execute('application:close-all')")
    lab.locator(".jp-DirListing-item", has_text="01_toy.py").dblclick()
    lab.locator(".jp-FileEditor .cm-content").click()
    lab.keyboard.press("ControlOrMeta+End")
    lab.keyboard.insert_text("mine = 2\n")
    with lab.expect_response(
        lambda response: response.request.method == "PUT" and "contents/01_toy.py" in response.url
    ):
        lab.keyboard.press("ControlOrMeta+s")
    assert (book / "notebooks/01_toy.py").read_text() == CHAPTER + "mine = 2\n"

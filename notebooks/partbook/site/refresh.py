"""Rewriting the notebooks' stored outputs: `python -m partbook.site.refresh [NOTEBOOK]...`."""

from contextlib import suppress
from pathlib import Path

import click
import nbformat
from nbformat import NotebookNode

from partbook.site.chapters import PHOTO, TIMING, read_script, read_stored, slowest_first, tags_of
from partbook.site.data import PHOTO_NOTES, data_for, locate_data
from partbook.site.execution import execute_chapters
from partlib.errors import PartlibError
from partlib.io.files import replacing


def store(script: Path, executed: NotebookNode, new_timings: bool = False) -> bool:
    """Save the outputs beside the script, less the photographs, and say whether they changed."""
    for cell in executed.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                raise PartlibError(f"{script}: a cell wrote to standard error:\n{output.text}")
            kinds = output.get("data", {})
            if PHOTO in tags_of(cell) and any(kind.startswith("image/") for kind in kinds):
                output.data = {k: v for k, v in kinds.items() if not k.startswith("image/")}
                output.data["text/markdown"] = PHOTO_NOTES[data_for(executed)]
                output.metadata = {}
    with suppress(PartlibError):
        if _results(read_stored(script), new_timings) == _results(executed, new_timings):
            return False
    with replacing(script.with_suffix(".ipynb")) as scratch:
        scratch.write_text(nbformat.writes(executed) + "\n", encoding="utf-8", newline="\n")
    return True


def _results(notebook: NotebookNode, with_timings: bool) -> list[dict]:
    return [notebook.metadata] + [
        cell if with_timings or TIMING not in tags_of(cell) else cell | {"outputs": []}
        for cell in notebook.cells
    ]


@click.command()
@click.argument("notebooks", nargs=-1, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--timings", is_flag=True, help="Store new timings even if nothing else changed.")
def main(notebooks: tuple[Path, ...], timings: bool) -> None:
    """Execute NOTEBOOKS, or else every chapter, and store the outputs."""
    try:
        scripts = sorted({path.with_suffix(".py") for path in notebooks}) or slowest_first(Path())
        needs = {script: data_for(read_script(script)) for script in scripts}
        folders, problems = locate_data(needs.values())
        ready = [script for script in scripts if needs[script] in folders]
        for script, executed in execute_chapters(ready, folders):
            verdict = "rewritten" if store(script, executed, timings) else "unchanged"
            click.echo(f"{script.stem}: {verdict}")
        if problems:
            raise PartlibError(f"not every chapter was refreshed: {' '.join(problems)}")
    except (OSError, PartlibError) as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()

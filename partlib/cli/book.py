"""`partlib book`"""

from pathlib import Path

import click

from partlib.cli.console import say


@click.command()
@click.option("--stored", is_flag=True, help="Build from the stored outputs, executing nothing.")
def book(stored: bool) -> None:
    """Build the book in this folder.

    It executes every notebook whose outputs may have changed since the last build. In a folder
    without the book's sources, it first writes them.
    """
    from partbook.site.build import build_book

    say(f"The book is at {build_book(Path.cwd(), stored)}")

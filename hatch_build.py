"""Puts the book's sources in the wheel, where `partlib book` finds them."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = ("_config.yml", "_toc.yml", "book", "notebooks/[0-9]*", "notebooks/jupytext.toml")


class BookSources(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            return
        for pattern in SOURCES:
            for path in Path(self.root).glob(pattern):
                name = path.relative_to(self.root).as_posix()
                build_data["force_include"][str(path)] = f"partbook/site/sources/{name}"

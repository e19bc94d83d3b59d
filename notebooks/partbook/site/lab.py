"""A Jupyter Server extension that makes the book's own notebooks at home in JupyterLab.

Installing partlib enables it. It does nothing unless the server is started in a book's folder or
its `notebooks`, and imports the rest of partbook only then.
"""

from pathlib import Path
from typing import Any

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager


class BookContents(AsyncLargeFileManager):
    """Files as usual, but chapters name the kernel that will run them, and pages can be read."""

    def _page(self, path: str) -> Path | None:
        """From `notebooks`, JupyterLab follows a link to `../book/NAME.md` as `book/NAME.md`."""
        book = Path(self.root_dir).parent
        pages = {page.relative_to(book).as_posix(): page for page in book.glob("book/**/*.md")}
        return pages.get(path.strip("/"))

    async def get(
        self, path: str, content: bool = True, *arguments: Any, **options: Any
    ) -> dict[str, Any]:
        if page := self._page(path):
            from partbook.site.plain import plain_page

            pages = AsyncLargeFileManager(root_dir=str(page.parent))
            model = await pages.get(page.name, content, *arguments, **options)
            text = {"content": plain_page(page, Path(self.root_dir).parent)} if content else {}
            return model | text | {"path": path.strip("/"), "writable": False}
        model = await super().get(path, content, *arguments, **options)
        if content and model["type"] == "notebook":
            self._match_kernel(model["content"].metadata)
        return model

    def _match_kernel(self, metadata: Any) -> None:
        """JupyterLab would write these in, Python's version included, and call that a change."""
        from ipykernel.ipkernel import IPythonKernel

        if metadata.get("kernelspec", {}).get("name") == "python3":
            server: Any = self.parent
            kernel = server.kernel_spec_manager.get_kernel_spec("python3")
            metadata.kernelspec.display_name = kernel.display_name
            metadata.language_info = IPythonKernel.language_info


def _link_jupyter_server_extension(server: Any) -> None:
    root = Path(server.root_dir)
    settings = (root.parent if root.name == "notebooks" else root) / "_config.yml"
    is_book = settings.is_file() and b"partbook.site.sphinxext" in settings.read_bytes()
    if is_book and server.contents_manager_class is AsyncLargeFileManager:
        server.contents_manager_class = BookContents


def _load_jupyter_server_extension(server: Any) -> None:
    """Jupyter Server requires this. The work was done earlier, before it made its managers."""

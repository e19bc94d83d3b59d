"""One detector over many image files."""

"""Building the book: executing the chapters, the Sphinx extension and the explorer."""

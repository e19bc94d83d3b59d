"""The two papers' own numbers and claims."""

# ruff: noqa: F401
from partbook.published.papers import CLAIMS, PAPER, count_table, published_table

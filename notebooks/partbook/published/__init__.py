"""The two papers' own numbers and claims."""

from partbook.published.papers import CLAIMS, PAPER, count_table, published_table, with_part_ratios

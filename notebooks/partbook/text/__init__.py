"""What a chapter says with computed numbers: prose, captions, tables, and verdicts on claims."""

from partbook.text.claims import claim, verdict
from partbook.text.display import caption, front_picture, headline, say, show_source
from partbook.text.exercises import check
from partbook.text.tables import markdown_table, table, threshold_table

"""What executed notebooks hand to the book's own pages."""

RECORD_TYPE = "application/vnd.partbook+json"

"""What only the book needs. Each group imports only those before it:

`published`, `experiments`, `figures`, `text`, `site`.
"""

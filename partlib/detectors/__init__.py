"""A classifier and a search put together, trained, and saved."""

"""The data that the papers use."""

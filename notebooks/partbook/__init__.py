"""What the notebooks share: published numbers, figure style, statistics and the peer."""

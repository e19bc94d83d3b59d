"""What training needs besides a classifier: a window, a threshold, and workable images."""

"""What training needs besides a classifier: a window, a threshold, and images of a workable size."""

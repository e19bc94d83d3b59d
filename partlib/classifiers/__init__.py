"""Classifiers: each turns an image into an activation map."""

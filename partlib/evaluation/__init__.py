"""Detections against the truth: matching, counts and curves."""

"""Figures of detections and their scores."""

"""From an image to windows, and from scored windows to detections."""

"""Files of labels and detections."""

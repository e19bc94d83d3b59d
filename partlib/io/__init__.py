"""Files: pictures, labels and detections.

Each format's module reads its files into a `listing.Listing`, and writes detections if it can hold
them. `sources` tells the format and the splits of a file or folder. `labels` chooses classes from
a listing, and `found` pairs a listing of detections with one of labels.
"""

"""Files: pictures, labels and detections.

`formats` and `table` read one file into a `listing.Listing`, and write detections. `sources` knows
how data sets are laid out: their splits, their label files and their images. `labels` chooses
classes from a listing, and `found` pairs a listing of detections with one of labels.
"""

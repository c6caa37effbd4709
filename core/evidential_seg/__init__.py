"""Semi-supervised segmentation of medical scans, with evidential uncertainty."""

"""Scans and masks on disk: finding, reading, placing and writing them."""

"""The Slicer module's code. Only `panel` and `selftest` need the desktop application.

Its own imports are relative, since Slicer and import-linter reach this package by different names.
"""

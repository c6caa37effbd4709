"""One module for each family of files.

A reader has `describe(source) -> Header` and `load(source)`, which gives an (i, j, k) array. If its files can
name their structures, it also has `layers(source, onto)`, which gives None for a file that does not.
"""

"""Making cases of the files in a folder: list, stack, group, pair."""

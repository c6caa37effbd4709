"""One module for each family of files. Each has `describe(source) -> Header` and `load(source) -> (i, j, k)`."""

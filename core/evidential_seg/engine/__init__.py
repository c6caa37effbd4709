"""Planning, training and prediction on plain arrays: the only package that imports torch."""

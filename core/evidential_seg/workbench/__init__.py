"""What every front end drives: the public `Project` and its verbs. No Qt and no torch."""

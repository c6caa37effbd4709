"""Starting, watching and stopping engine processes. A job's folder is the only channel to it."""

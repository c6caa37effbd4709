"""A job's process: the only place that joins a project to the engine. `jobs` starts it by name."""

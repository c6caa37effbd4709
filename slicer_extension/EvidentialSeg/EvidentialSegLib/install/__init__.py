"""Getting the core, its dependencies and the engine. This runs before any of them is there."""

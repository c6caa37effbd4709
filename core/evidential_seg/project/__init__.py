"""The project folder on disk. docs/project.md describes its format."""

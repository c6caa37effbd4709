"""The release number, which a front end and its engine must share, and those of its libraries."""

VERSION = "0.1.0"


def installed_version(distribution: str) -> str | None:
    from importlib import metadata  # Slow to import.

    return next((each.version for each in metadata.distributions(name=distribution)), None)

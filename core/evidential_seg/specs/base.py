"""What all records have in common."""

from pydantic import BaseModel, ConfigDict


class Spec(BaseModel):
    """An immutable record that is stored as JSON."""

    # Schemas are built on first use, which keeps short commands quick.
    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())

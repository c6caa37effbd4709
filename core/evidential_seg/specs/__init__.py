"""Plain data that every side reads."""

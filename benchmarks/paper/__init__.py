"""The published tables, by the published protocols. See docs/reproducing.md."""

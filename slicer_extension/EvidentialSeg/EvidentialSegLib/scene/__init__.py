"""The open case as MRML nodes. Nothing here needs Qt."""

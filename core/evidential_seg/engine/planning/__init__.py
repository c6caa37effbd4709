"""From the annotated scans, the device and the time to a plan."""

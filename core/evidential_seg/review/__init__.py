"""Judging masks: scores against the truth, and measurements."""

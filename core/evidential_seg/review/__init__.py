"""Judging masks and models: scores, measurements, and what to look at next."""

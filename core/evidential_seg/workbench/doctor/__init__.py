"""Checking an installation. torch, Qt and the GPU's driver are each asked in a process of their own."""

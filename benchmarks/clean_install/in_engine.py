"""Imports all of the core without napari, whose own dependencies would hide one that we forgot to list."""

import importlib
import pkgutil

import evidential_seg

for module in pkgutil.walk_packages(evidential_seg.__path__, "evidential_seg."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)

"""Segments that belong to no class. They are not trained on, but are kept, being someone's work."""

from collections.abc import Sequence
from pathlib import Path

import slicer
from evidential_seg.specs.atomic import atomic_path
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import file_name

from .geometry import Node
from .segments import segments_of


class Strays:
    def __init__(self, project: Path, case: str) -> None:
        self.path = project / "annotations" / file_name(case) / "other-segments.seg.nrrd"
        self._is_held = False
        """Whether the file's segments are in the scene, so that deleting them there deletes the file."""

    def load_into(self, node: Node) -> None:
        if not self.path.exists():
            return
        holder = _holder()
        if not _storage(self.path).ReadData(holder):
            raise UserError(f"{self.path} cannot be read.", "Restore it from a backup, or delete it.")
        for key, _ in segments_of(holder):
            node.GetSegmentation().CopySegmentFromSegmentation(holder.GetSegmentation(), key)
        self._is_held = True

    def save(self, node: Node, keys: Sequence[str]) -> None:
        if keys:
            holder = _holder()
            holder.GetSegmentation().CopyConversionParameters(node.GetSegmentation())
            for key in keys:
                holder.GetSegmentation().CopySegmentFromSegmentation(node.GetSegmentation(), key)
            with atomic_path(self.path) as partial:
                if not _storage(partial).WriteData(holder):
                    raise UserError(f"{self.path} cannot be written.", "Check the project's disk.")
        elif self._is_held:
            self.path.unlink(missing_ok=True)
        self._is_held = bool(keys)


def _holder() -> Node:
    return slicer.vtkMRMLSegmentationNode()


def _storage(path: Path) -> Node:
    storage = slicer.vtkMRMLSegmentationStorageNode()
    storage.SetFileName(str(path))
    return storage

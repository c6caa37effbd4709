"""DICOM series, segmentations and structure sets."""

from evidential_seg.volumes.formats.dicom.outlines import layers
from evidential_seg.volumes.formats.dicom.series import describe, load

__all__ = ["describe", "layers", "load"]

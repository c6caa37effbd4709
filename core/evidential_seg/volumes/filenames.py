"""What a file's name says of its format."""

import re
from pathlib import Path

SLICER_SEGMENTATION = (".seg.nrrd", ".seg.nhdr")
_FORMATS = {
    "nifti": (".nii.gz", ".nii", ".hdr.gz", ".hdr"),
    "itk": (*SLICER_SEGMENTATION, ".nrrd", ".nhdr", ".mha", ".mhd"),
    "tiff": (".ome.tiff", ".ome.tif", ".tiff", ".tif"),
    "picture": (".png", ".jpeg", ".jpg", ".bmp"),
    "hdf5": (".h5", ".hdf5"),
    "dicom": (".dcm", ".dicom", ".ima"),
}
_FORMAT_OF = {extension: name for name, extensions in _FORMATS.items() for extension in extensions}
_EXTENSION = re.compile(f"({'|'.join(map(re.escape, _FORMAT_OF))})$", re.IGNORECASE)


def format_of(path: Path) -> str | None:
    """The module of `formats` that the extension calls for. DICOM files often have none."""
    found = _EXTENSION.search(path.name)
    return _FORMAT_OF[found[0].lower()] if found else None


def stem_of(path: Path) -> str:
    """The name less a known extension. Other dots stay."""
    return _EXTENSION.sub("", path.name)
